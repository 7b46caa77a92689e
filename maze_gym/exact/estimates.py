"""A learner's estimates of values, in any form, and how far they are from the true ones."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..errors import InputError
from ..table import TransitionTable
from .chain import Chain
from .questions import Questions, as_array

_ROUNDING = 1e-12


class WorstError(NamedTuple):
    share: float  # Of the largest true value on the policy's way, and less where it seldom comes.
    state: int
    action: int
    estimate: float
    true: float


def as_q_table(q_values: object, questions: Questions) -> Floats:
    """[state, action], from an array, a dict, a function, a module or one of our agents."""
    q_values = getattr(q_values, "q_values", q_values)
    return _as_table(q_values, questions, "q_values", questions.table.actions)


def as_state_values(values: object, questions: Questions) -> Floats:
    """[state], from an array, a dict, a function or a module."""
    return _as_table(values, questions, "values", 1)[:, 0]


def errors(estimates: Floats, true: Floats) -> Floats:
    with np.errstate(invalid="ignore"):  # Infinite values can be right.
        return np.where(estimates == true, 0.0, estimates - true)


def presence(table: TransitionTable, policy: Floats) -> Floats:
    """[state]: the visits there in one episode from each start, counting at most 1."""
    chain, starts = Chain(table, policy[None]), table.start_probability > 0
    reached = chain.reached_from(starts)[0]
    return np.where(reached, chain.visits(starts.astype(float), 1)[0].clip(0, 1), 0.0)


def worst_error(estimates: Floats, true: Floats, weights: Floats) -> WorstError:
    """All are [state, action], and what has no weight is not judged."""
    judged = weights > 0
    measured = judged & np.isfinite(true)
    # Values on the way may pass through 0, so each is not measured against itself.
    size = (abs(true[measured]) * weights[measured]).max(initial=0)
    weighted = np.where(judged, abs(errors(estimates, true)), 0.0) * weights
    weighted[np.isnan(weighted)] = np.inf
    at = state, action = divmod(int(weighted.argmax()), weighted.shape[1])
    with np.errstate(divide="ignore", over="ignore"):
        share = weighted[at] / size if weighted[at] > _ROUNDING * (size < _ROUNDING) else 0.0
    return WorstError(float(share), state, action, float(estimates[at]), float(true[at]))


def _as_table(given: object, questions: Questions, name: str, width: int) -> Floats:
    shape = questions.table.states, width
    if isinstance(given, Mapping):
        array = _from_mapping(given, name, shape)
    elif callable(given):
        array = questions.tabulate(given, name, width)
    else:
        array = as_array(given, name)
    if width == 1 and array.ndim == 1:
        array = array[:, None]
    if array.shape != shape or np.isnan(array).any():
        raise InputError(
            f"{name} must be {shape[0]} x {width} numbers with no NaN; "
            f"these have the shape {array.shape} and {np.isnan(array).sum()} NaN"
        )
    return array


def _from_mapping(given: Mapping[int, ArrayLike], name: str, shape: tuple[int, int]) -> Floats:
    """From a dict by state, or by (state, action). What it lacks is 0."""
    array = np.zeros(shape)
    for key, entry in given.items():
        try:
            array[key] = (
                [entry.get(action, 0) for action in range(shape[1])]
                if isinstance(entry, Mapping)
                else entry
            )
        except (IndexError, TypeError, ValueError):
            raise InputError(
                f"the entry {key!r} of {name} fits no state or (state, action)"
            ) from None
    return array
