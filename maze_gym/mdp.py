"""Any finite MDP, from a table such as toy_text's `P`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Bools, Floats
from .errors import InputError, checked_integer
from .observations import StateNumber
from .read_only import Transition
from .rules import MAX_REWARD
from .table import TransitionTable
from .table_env import TableEnv

_ByAction = Mapping[int, Sequence[Transition]] | Sequence[Sequence[Transition]]
Lists = Mapping[int, _ByAction] | Sequence[_ByAction]

_FORM = (
    "P[state][action] must list (probability, next state, reward, terminated) "
    "for every state and action"
)


class MdpEnv(TableEnv):
    """`P[state][action]` lists the outcomes as (probability, next state, reward, terminated).

    States and actions count from 0, and the agent observes its state. `start` is a state, or the
    chance of starting in each. A `success` is one of the endings that pay best.
    """

    def __init__(
        self,
        P: Lists,
        start: int | ArrayLike = 0,
        render_mode: None = None,
        observation: Literal["state"] = "state",
    ) -> None:
        if observation != "state":
            raise InputError(
                f'Mdp-v0 has no maze to show, so its observation is "state", not {observation!r}; '
                "for one-hot vectors, wrap it in gymnasium.wrappers.FlattenObservation"
            )
        try:
            states, widths = len(P), {len(P[state]) for state in range(len(P))}
        except (LookupError, TypeError):
            raise InputError(f"{_FORM}, and both count from 0") from None
        if len(widths) != 1:
            raise InputError(f"{_FORM}, and every state must have the same number of actions")
        if not isinstance(start, Sequence) and np.ndim(start) == 0:
            start = np.arange(states) == checked_integer("start", start, 0, states - 1)
        table = table_from_lists(P, start, states, widths.pop())
        super().__init__(table, StateNumber(states), start=start, action_mask=False)


def table_from_lists(lists: Lists, start: ArrayLike, states: int, actions: int) -> TransitionTable:
    try:
        rows = [
            [outcome for outcome in lists[state][action] if outcome[0] != 0]
            for state in range(states)
            for action in range(actions)
        ]
        width = max(map(len, rows))
        # Short rows are filled with copies of their first outcome that never happen.
        filled = [row + [(0.0, *row[0][1:])] * (width - len(row)) for row in rows]
        columns = np.array(filled, dtype=float).reshape(states, actions, width, 4)
    except (LookupError, TypeError, ValueError):
        raise InputError(_FORM) from None
    probability, next_state, reward, ended = np.ascontiguousarray(np.moveaxis(columns, 3, 0))
    if (wrong := ~_are_chances(probability)).any():
        state, action = np.argwhere(wrong)[0]
        raise InputError(
            f"the probabilities in P[{state}][{action}] must add up to 1, with none below 0"
        )
    if not np.isin(next_state, np.arange(states)).all():
        raise InputError("P holds a state that does not exist")
    if not (abs(reward) <= MAX_REWARD).all():
        raise InputError(f"P holds a reward that is not finite, or is beyond ±{MAX_REWARD}")
    if not np.isin(ended, (0, 1)).all():
        raise InputError(f"{_FORM}, and terminated must be true or false")

    terminated, next_state = ended.astype(bool), next_state.astype(np.uint32)
    listed = probability, _start_chances(start, states)
    probability, starts = map(_normalised, listed)
    table = TransitionTable(probability, next_state, reward, terminated, terminated, starts)
    best = table.endings & (reward == reward[table.endings].max(initial=-np.inf))
    return replace(table, success=best, knows_goals=False, as_listed=listed)


def _normalised(rows: Floats) -> Floats:
    """Near γ = 1, a sum of 1.000009 would make values grow without bound."""
    sums = rows.sum(axis=-1, keepdims=True)
    return rows / np.where(abs(sums - 1) > 1e-14, sums, 1.0)


def _start_chances(start: ArrayLike, states: int) -> Floats:
    chances = np.array(start)
    if chances.shape != (states,) or chances.dtype.kind not in "biuf" or not _are_chances(chances):
        raise InputError(
            f"the chances of starting in each of the {states:,} states must add up to 1"
        )
    return chances.astype(float)


def _are_chances(rows: Floats) -> Bools:
    return np.asarray(np.isclose(rows.sum(axis=-1), 1) & (rows >= 0).all(axis=-1))
