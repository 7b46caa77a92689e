"""Break a greedy policy's ties as an opponent would. `argmax` is often one: it bumps a wall."""

from dataclasses import replace

import numpy as np

from ..arrays import Bools, Floats
from .chain import Chain
from .scale import Scale
from .solution import TIE, Solution
from .undiscounted import NEARLY_ONE


def meets_ties(solution: Solution, greedy: Bools) -> Bools:
    """[policy]: whether an episode can come to a state with several greedy actions."""
    table = solution.table
    ties = (greedy.sum(axis=2) > 1) & table.reachable
    if ties.any():
        ties &= Chain(table, greedy.astype(float)).reached_from(table.start_probability > 0)
    return np.asarray(ties.any(axis=1))


def worst_choices(solution: Solution, greedy: Bools) -> tuple[Floats, Floats]:
    """The policies within `greedy` that are worth least, and that are slowest to reach a goal."""
    table = solution.table
    only_goals_pay = replace(table, reward=(table.success & table.endings).astype(float))
    return (
        _worst(replace(solution.scale, gamma=min(solution.gamma, NEARLY_ONE)), greedy),
        _worst(Scale.plain(only_goals_pay, NEARLY_ONE), greedy),
    )


def _worst(scale: Scale, greedy: Bools) -> Floats:
    """Policy iteration, downhill."""
    actions = greedy.argmax(axis=2)
    tried = set()
    while (key := hash(actions.tobytes())) not in tried:
        tried.add(key)
        policies: Floats = np.eye(greedy.shape[2])[actions]
        values = scale.values(policies)
        q = np.where(greedy, scale.backup(values), np.inf)
        worse = q.min(axis=2) < values - TIE * abs(values)
        actions = np.where(worse, q.argmin(axis=2), actions)
    return policies
