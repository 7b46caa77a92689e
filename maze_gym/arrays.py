"""Short names for the kinds of array that the project passes around, and two aids to speed."""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]


def row_max(array: Array) -> Array:
    """The maximum over a short last axis, several times faster than `max` finds it."""
    return np.asarray(reduce(np.maximum, np.moveaxis(array, -1, 0)))


def keep_freed_memory() -> None:
    """Spare loops that make large temporary arrays a page fault for every 4 kB of each.

    glibc hands freed blocks back to the system, until it has seen a larger one freed; see
    M_MMAP_THRESHOLD in mallopt(3). This block is never touched, so it costs nothing.
    """
    np.empty(30 * 2**20, dtype=np.uint8)
