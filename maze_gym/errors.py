"""The one kind of error that is the caller's to fix."""

import math
from numbers import Integral, Real


class InputError(ValueError):
    """Bad input. The message names the cause, and the command line prints it alone."""


def checked_number(
    name: str, value: object, low: float = -math.inf, high: float = math.inf
) -> float:
    """`value` as a float, if it is a finite number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not _is_finite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    _check_range(name, float(value), low, high)
    return float(value)


def checked_integer(name: str, value: object, low: float = 0, high: float = math.inf) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    _check_range(name, int(value), low, high)
    return int(value)


def _is_finite(value: Real) -> bool:
    try:
        return math.isfinite(value)
    except OverflowError:  # An int too large to be a float.
        return False


def _check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        allowed = f"at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise InputError(f"{name} must be {allowed}, not {value}")
