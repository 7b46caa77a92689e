"""Short names for the kinds of array that the project passes around, and a note to malloc."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]


def keep_freed_memory() -> None:
    """Spare loops that make large temporary arrays a page fault for every 4 kB of each.

    glibc hands freed blocks back to the system, until it has seen a larger one freed; see
    M_MMAP_THRESHOLD in mallopt(3). This block is never touched, so it costs nothing.
    """
    np.empty(30 * 2**20, dtype=np.uint8)
