"""Solve by graph search, where moves are certain and every ordinary step pays the same.

The best way to any one kind of ending is then a shortest path, so steps decide the optimal
actions however small γ^steps is. At γ = 1 with free steps, dawdling costs nothing; we still call
only shortest paths optimal, as they are for every γ just below 1.
"""

import numpy as np

from ..arrays import Bools, Floats, row_max
from ..table import TransitionTable
from .policies import best_actions
from .scale import Scale, wandering_value
from .solution import Solution

_MAX_PRIZES = 8


def solve_by_distance(
    table: TransitionTable, gamma: float, horizon: int | None = None
) -> Solution | None:
    """The solution, or None where distances do not decide it."""
    step = table.step_reward
    if not table.deterministic or step is None or gamma == 0 or (gamma == 1 and step > 0):
        return None
    # A user's `P` may step into a terminal state without saying so: an ending with no prize.
    if table.as_listed and (table.terminal[table.next_state] & ~table.terminated).any():
        return None
    wandering = wandering_value(table, gamma)
    prizes = np.unique(table.reward[table.endings & (table.reward > wandering)])
    if not 0 < len(prizes) <= _MAX_PRIZES:
        return None
    if horizon is not None and (step != 0 or gamma == 1 or len(prizes) > 1):
        return None

    # A rank orders actions as their values do, but cannot underflow.
    ranks = np.full((table.states, table.actions), -np.inf)
    undiscounted = np.full_like(ranks, wandering) if gamma == 1 else None
    for order, prize in enumerate(prizes):
        waits = _waits(table, table.endings & (table.reward == prize), horizon)
        if gamma < 1:
            rank = np.log(prize - wandering) + waits * np.log(gamma)
        else:
            rank = prize + waits * step if step else order * table.states - waits
        if undiscounted is not None:
            np.copyto(undiscounted, rank if step else prize, where=rank > ranks)
        np.maximum(ranks, rank, out=ranks)
        del waits, rank  # Each is 32 MB for a million cells.

    # An action with no prize ahead either wanders for ever or ends the episode for less.
    ends, pay = table.terminated[:, :, 0], table.reward[:, :, 0]
    best = row_max(ranks)
    hopeful = np.isfinite(best)
    if ends[~hopeful & ~table.terminal].all(axis=1).any():
        return None
    optimal = ranks >= (best - 1e-14 * (1 + abs(best)))[:, None]
    if undiscounted is not None:
        scale, scaled_q = Scale.plain(table, gamma), np.where(ends, pay, undiscounted)
    else:
        log_unit = np.where(hopeful, best, best[hopeful].min())
        log_unit[table.terminal] = 0
        scale = Scale(table, gamma, log_unit, wandering)
        scaled_q = np.exp(np.subtract(ranks, log_unit[:, None], out=ranks), out=ranks)
        np.copyto(scaled_q, scale.rewards, where=ends)

    optimal[~hopeful] = best_actions(scaled_q[~hopeful])
    return Solution(scale, scaled_q, optimal, optimal.argmax(axis=1), horizon, by_distance=True)


def _waits(table: TransitionTable, endings: Bools, horizon: int | None) -> Floats:
    """[state, action]: the fewest steps after that action to one of the endings, or infinity."""
    known = np.array_equal(endings, table.success & table.endings)
    steps = table.steps_to_goal if known else table.steps_to(endings)
    waits = np.where(steps < (horizon or np.inf), steps, np.inf)[table.next_state]
    waits[table.terminated] = np.inf
    waits[endings] = 0
    return np.asarray(waits[:, :, 0])
