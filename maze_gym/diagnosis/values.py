"""Check the Q-function or critic that `train` returned against the solver's values."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..exact.questions import as_array
from .bugs import BUGS, Belief, Bug
from .env import observe
from .layout import Layout

_CROOKED = 0.2  # How far from midway between "bad" and "good" the value of "zero" may be.
_BETTER_FIT = 3.0  # The factor by which a bug must explain the values better than no bug does.
_ROUNDING = 1e-3

# A critic may rightly learn from returns that stop at a time-out, whatever its actor does.
_SEEN_IN_VALUES = [bug for bug in BUGS if not bug.scrambles and bug.fault != "timeout-as-terminal"]


class UnreadableError(Exception):
    """What `train` returned cannot be checked. The message says why."""


def tabulate(returned: object, layout: Layout, discrete: bool) -> Floats:
    """[state, 1 or action]: the values, in the units of the env's own rewards."""
    count = int(layout.observation.max()) + 1
    try:
        rows = [_ask(returned, number, count, discrete).ravel() for number in range(count)]
        table = np.array(rows)[layout.observation]
    except Exception as error:  # It is the user's code, and perhaps was never meant for us.
        raise UnreadableError(
            f"the {type(returned).__name__} that train returned gave none for an observation "
            f"({type(error).__name__}: {error})"
        ) from None
    if table.shape[1] not in (1, 2) or not np.isfinite(table).all():
        raise UnreadableError("what train returned does not give one or two finite numbers a state")
    bad, zero, good = table[layout.anchors].max(axis=1)
    unit = (good - bad) / 2
    if not abs(zero - (good + bad) / 2) < _CROOKED * unit:
        raise UnreadableError(
            f"states worth −1, 0 and 1 got {bad:.3g}, {zero:.3g} and {good:.3g}, as from a policy, "
            "an untrained critic, or one that expects normalised observations"
        )
    return np.asarray((table - (good + bad) / 2) / unit)


def _ask(returned: object, number: int, count: int, discrete: bool) -> Floats:
    observation = observe(number, count, discrete)
    if callable(returned) and hasattr(returned, "parameters"):  # A PyTorch module.
        batch = next(returned.parameters()).new_tensor(observation)[None]
        return as_array(returned(batch.long() if discrete else batch), "a value")
    if callable(returned):
        return as_array(returned(observation), "a value")
    if isinstance(returned, Mapping):
        return as_array(returned[number], "a value")
    table = as_array(returned, "a table of values")
    if table.shape[:1] != (count,):
        raise ValueError(f"a table needs a row for each of the {count} observations")
    return np.asarray(table[number])


@dataclass(frozen=True)
class ValueFit:
    """Root-mean-square errors of the values where the probes' choices are made."""

    error: float  # From those of a right learner.
    bug: Bug | None  # One that explains them far better.
    error_with_bug: float

    @classmethod
    def of(cls, table: Floats, layout: Layout, steps: Ints, gamma: float) -> "ValueFit":
        states = layout.choices.ravel()
        late = np.bincount(steps[-len(steps) // 8 :], minlength=layout.reward.size).reshape(-1, 2)
        policy = (late[states] + 1e-9) / (late[states] + 1e-9).sum(axis=1, keepdims=True)
        values = (policy * table[states]).sum(axis=1)

        def error(bugs: list[Bug]) -> float:
            beliefs = (Belief.of(layout, gamma, bugs, bootstraps) for bootstraps in (True, False))
            expected = np.array([(policy * b.q_values()[states]).sum(axis=1) for b in beliefs])
            return float(np.sqrt(((values - expected) ** 2).mean(axis=1)).min())

        innocent = error([])
        guilty, bug = min(((error([bug]), bug) for bug in _SEEN_IN_VALUES), key=lambda fit: fit[0])
        return cls(innocent, bug if _BETTER_FIT * guilty + _ROUNDING < innocent else None, guilty)
