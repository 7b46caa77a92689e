"""The chance of reaching a goal before a time limit, which may be millions of steps away."""

import math

import numpy as np
from scipy import sparse

from ..arrays import Bools, Floats
from .chain import Chain

NEGLIGIBLE = 1e-9  # A smaller chance counts as none.

_MOMENTS = 60
_FEW_STEPS = 200  # Following this many costs less than trying to avoid it.
_DENSE_STATES = 700
_WORTH_DROPPING = 0.3  # Rebuild the matrix once only this share of its states still matter.
_OVERHEAD = 5000  # Of one sparse product, in entries.


def chance_of_goal(chain: Chain, limit: int | None, effort: float = math.inf) -> Floats:
    """[policy, start]. It is NaN where it would take more than `effort` multiplications."""
    table = chain.table
    chances = chain.chance(table.success)
    if limit is not None:
        unsure = np.ones(len(chances), dtype=bool)
        if limit > _FEW_STEPS:
            unsure = _may_be_late(chain, chances, limit)
        if unsure.any():
            on_way = chain.reached_from(table.start_probability > 0) & (chances > 0)
            if on_way.mean() > 0.5 and on_way[unsure].sum() > _DENSE_STATES:
                on_way[:] = True  # Leaving a few out would only break up the diagonals.
            on_way[~unsure] = False
            moves = chain.moves[on_way.ravel()][:, on_way.ravel()]
            # The late episodes are those still under way at the limit that would go on to arrive.
            chances[on_way] -= _after(limit, moves, chances[on_way], effort)
    chances = chances[:, table.starts]
    return np.where(chances < NEGLIGIBLE, 0.0, chances)


def falls_below(chain: Chain, limit: int | None, needed: Floats) -> Bools:
    """[policy, start]: whether `chance_of_goal` is under what is needed from that start."""
    table = chain.table
    below = np.ones((len(chain.policies), len(table.starts)), dtype=bool)
    if limit is not None and _FEW_STEPS < limit < 1 / NEGLIGIBLE:
        # One discounted solve clears most policies: a late arrival is worth at most γ^limit.
        gamma = 1 - 0.1 / limit
        goals = chain.expected(table.expected(table.success))
        worth, late = chain.totals(goals, gamma)[:, table.starts], gamma**limit
        below = (worth - late) / (1 - late) < needed
    if (unsure := below.any(axis=1)).any():
        below[unsure] = chance_of_goal(Chain(table, chain.policies[unsure]), limit) < needed
    return below


def _may_be_late(chain: Chain, chances: Floats, limit: int) -> Bools:
    """[policy]. Markov's inequality on the moments of an arrival's time T clears most policies:

    P(T > limit) ≤ E[T (T + 1) … (T + k − 1)] / ((limit + 1) … (limit + k)), for every k.
    """
    bounds, least = chances, np.full(len(chances), np.inf)
    for k in range(1, _MOMENTS):
        with np.errstate(over="ignore", invalid="ignore"):
            bounds = chain.totals_before_loops(bounds) * (k / (limit + k))
        latest = bounds[:, chain.table.starts].max(axis=1)
        improving, least = latest < least, np.fmin(least, latest)
        if not (improving & (least > NEGLIGIBLE / 10)).any():
            break
    return least > NEGLIGIBLE / 10


def _after(steps: int, moves: sparse.csr_array, chances: Floats, effort: float) -> Floats:
    """moves^steps @ chances."""
    size, work = len(chances), steps * (moves.nnz + _OVERHEAD)
    if size <= _DENSE_STATES and size**3 < work:
        return np.asarray(np.linalg.matrix_power(moves.toarray(), steps) @ chances)
    if work > effort:
        return np.full(size, np.nan)
    # A chance of arriving late only falls, so a state where it is negligible can be dropped.
    kept, product = np.arange(size), _quickest(moves)
    for step in range(steps):
        chances = product @ chances
        if step % 16 == 0 and (matters := chances >= NEGLIGIBLE / 10).mean() < _WORTH_DROPPING:
            kept, chances, moves = kept[matters], chances[matters], moves[matters][:, matters]
            if not len(kept):
                break
            product = _quickest(moves)
    return np.bincount(kept, chances, size).astype(float)


def _quickest(moves: sparse.csr_array) -> sparse.csr_array | sparse.dia_array:
    """Moves on a grid lie on a few diagonals, which multiply several times faster than rows."""
    diagonals = len(np.unique(moves.indices - moves.tocoo().row))
    is_banded = 0 < diagonals * moves.shape[0] <= 4 * moves.nnz and diagonals < 100
    return moves.todia() if is_banded else moves
