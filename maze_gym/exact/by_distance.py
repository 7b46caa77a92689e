"""Solve by graph search, where moves are certain and every ordinary step pays the same.

The best way to any one kind of ending is then a shortest path, so steps decide the optimal
actions however small γ^steps is. At γ = 1 with free steps, dawdling costs nothing; we still call
only shortest paths optimal, as they are for every γ just below 1.
"""

import numpy as np

from ..arrays import Bools, Floats
from ..table import Table
from .scale import Scale, wandering_value
from .solution import Solution

_MAX_PRIZES = 8


def solve_by_distance(table: Table, gamma: float, horizon: int | None = None) -> Solution | None:
    """The solution, or None where distances do not decide it."""
    step = table.step_reward
    if not table.deterministic or step is None or gamma == 0 or (gamma == 1 and step > 0):
        return None
    wandering = wandering_value(table, gamma)
    prizes = np.unique(table.reward[table.endings & (table.reward > wandering)])
    if not 0 < len(prizes) <= _MAX_PRIZES:
        return None
    if horizon is not None and (step != 0 or gamma == 1 or len(prizes) > 1):
        return None

    # A rank orders actions as their values do, but cannot underflow.
    ranks = np.full((table.states, table.actions), -np.inf)
    undiscounted = np.full_like(ranks, wandering)
    for order, prize in enumerate(prizes):
        steps = _steps_after_each_action(table, table.endings & (table.reward == prize))
        arrives = np.isfinite(steps) & (steps <= (horizon or np.inf))
        waits = np.where(arrives, steps - 1, 0)
        if gamma < 1:
            rank = np.log(prize - wandering) + waits * np.log(gamma)
        else:
            rank = prize + waits * step if step else order * table.states - waits
        better = arrives & (rank > ranks)
        np.copyto(ranks, rank, where=better)
        np.copyto(undiscounted, prize + waits * step, where=better)

    # An action with no prize ahead either wanders for ever or ends the episode for less.
    ends, pay = table.terminated[:, :, 0], table.reward[:, :, 0]
    best = ranks.max(axis=1)
    hopeful = np.isfinite(best)
    if (ends.all(axis=1) & ~hopeful & ~table.terminal).any():
        return None
    if gamma == 1:
        scale, scaled_q = Scale.plain(table, gamma), np.where(ends, pay, undiscounted)
    else:
        log_unit = np.where(hopeful, best, best[hopeful].min())
        log_unit[table.terminal] = 0
        scale = Scale(table, gamma, log_unit, wandering)
        scaled_q = np.where(ends, scale.rewards, np.exp(ranks - log_unit[:, None]))

    optimal = np.where(
        hopeful[:, None],
        np.isclose(ranks, best[:, None], rtol=1e-14, atol=1e-14),
        scaled_q == scaled_q.max(axis=1, keepdims=True),
    )
    return Solution(scale, scaled_q, optimal, optimal.argmax(axis=1), horizon, by_distance=True)


def _steps_after_each_action(table: Table, endings: Bools) -> Floats:
    """[state, action]: the fewest steps to one of the endings, beginning with that action."""
    known = np.array_equal(endings, table.success & table.endings)
    steps = table.steps_to_goal if known else table.steps_to(endings)
    onward = np.where(table.terminated, np.inf, 1 + steps[table.next_state])
    return np.where(endings, 1.0, onward)[:, :, 0]
