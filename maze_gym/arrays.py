"""Short names for the kinds of array that the project passes around, and an aid to speed."""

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
