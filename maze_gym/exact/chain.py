"""The Markov chain that a policy makes of a table, and the sums over its future.

Many policies make one chain, with a block of states each. Arrays are [policy, state].
"""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import SuperLU

from ..arrays import Bools, Floats, Ints
from ..table import TransitionTable, distances
from .elimination import Elimination, factorise
from .undiscounted import Sum, Undiscounted

_DENSE_STATES = 64


def solves_densely(table: TransitionTable, gamma: float) -> bool:
    """A dense solve is accurate only beside the largest value, so values must not get tiny."""
    return gamma < 1 and table.states <= _DENSE_STATES and gamma**table.states > 1e-6


class Chain:
    """`policies` is [policy, state, action]. `flow` replaces the table's, for rescaled values."""

    def __init__(
        self, table: TransitionTable, policies: Floats, flow: sparse.csr_array | None = None
    ) -> None:
        self.table, self.policies = table, policies
        self._flow = table.flow if flow is None else flow
        self._shape = policies.shape[:2]
        self._factors: dict[float, SuperLU] = {}

    def expected(self, per_action: Floats) -> Floats:
        """The mean over the policy's actions of a [state, action] array."""
        return np.asarray(np.einsum("psa,sa->ps", self.policies, per_action))

    def totals(self, per_step: Floats, gamma: float, horizon: int | None = None) -> Floats:
        """From each state, the expected discounted sum of `per_step` over the episode."""
        if horizon is not None:
            return self._series(self.moves, per_step, gamma, horizon)
        if gamma == 1:
            terms = Sum(per_step.ravel(), abs(per_step).ravel())
            return self.undiscounted.totals(terms).reshape(self._shape)
        if solves_densely(self.table, gamma):
            return np.asarray(np.linalg.solve(self._dense(gamma), per_step[..., None])[..., 0])
        return np.asarray(self._factor(gamma).solve(per_step.ravel())).reshape(self._shape)

    def totals_before_loops(self, per_step: Floats) -> Floats:
        """The undiscounted sum, up to the end of the episode or its entry to an endless loop."""
        counted = np.where(self.looping, 0.0, per_step.ravel())
        return np.asarray(self._factor(1).solve(counted)).reshape(self._shape)

    def visits(self, start: Floats, gamma: float, horizon: int | None = None) -> Floats:
        """The expected discounted number of steps that an episode takes from each state.

        Undiscounted and with no horizon, a state in an endless loop counts only the arrival.
        """
        start = np.broadcast_to(start, self._shape)
        if horizon is not None:
            return self._series(self.moves.T, start, gamma, horizon)
        # SciPy's type stubs leave out the argument for the transpose.
        visits = self._factor(gamma).solve(start.flatten(), "T")  # type: ignore[call-overload]
        return np.asarray(visits).reshape(self._shape)

    def chance(self, endings: Bools) -> Floats:
        """From each state, the chance that the episode ends by one of the marked outcomes."""
        wanted = self.expected(self.table.expected(endings)).ravel()
        others = self.expected(self.table.expected(self.table.terminated & ~endings)).ravel()
        certain = ~self.can_reach((others > 0) | self.looping)
        if certain.all() or not wanted.any():
            return certain.reshape(self._shape).astype(float)
        chances = np.where(certain, 1.0, self._factor(1).solve(wanted))
        return np.asarray(chances.clip(0, 1)).reshape(self._shape)

    @cached_property
    def moves(self) -> sparse.csr_array:
        """[policy × state, policy × state]: the chance of each move that does not end play."""
        flow, (count, states) = self._flow, self._shape
        blocks = np.arange(count, dtype=np.int32)[:, None]
        chances = self.policies.reshape(count, -1)[:, self._choice_of_entry] * flow.data
        columns = flow.indices + blocks * states
        rows = np.append(flow.indptr[: -1 : self.table.actions] + blocks * flow.nnz, chances.size)
        arrays = chances.ravel(), columns.ravel(), rows.astype(np.int32)
        moves = sparse.csr_array(arrays, shape=(count * states, count * states))
        moves.eliminate_zeros()
        moves.sum_duplicates()
        return moves

    def can_reach(self, targets: Bools) -> Bools:
        return np.isfinite(distances(self.moves.T, targets.ravel()))

    def reached_from(self, sources: Bools) -> Bools:
        sources = np.broadcast_to(sources, self._shape).ravel()
        return np.isfinite(distances(self.moves, sources)).reshape(self._shape)

    @cached_property
    def undiscounted(self) -> Undiscounted:
        exits = self.expected(self.table.expected(self.table.terminated))
        return Undiscounted(self.moves, exits.ravel())

    @property
    def looping(self) -> Bools:
        """[policy × state]: the states of the loops that an episode never leaves."""
        return self.undiscounted.looping

    @property
    def _choice_of_entry(self) -> Ints:
        """For each entry of the flow, its state × action row."""
        return np.repeat(np.arange(self._flow.shape[0]), np.diff(self._flow.indptr))

    def _dense(self, gamma: float) -> Floats:
        """[policy, state, state]: I − γP."""
        count, states = self._shape
        choices = self._choice_of_entry
        cells = choices // self.table.actions * states + self._flow.indices
        cells = cells + np.arange(count)[:, None] * states**2
        chances = self.policies.reshape(count, -1)[:, choices] * (-gamma * self._flow.data)
        matrices = np.bincount(cells.ravel(), chances.ravel(), count * states**2).astype(
            float, copy=False
        )
        matrices.reshape(count, -1)[:, :: states + 1] += 1
        return matrices.reshape(count, states, states)

    def _series(
        self, moves: sparse.csr_array | sparse.csc_array, first: Floats, gamma: float, horizon: int
    ) -> Floats:
        total = first = first.flatten()
        for _ in range(horizon - 1):
            total, before = first + gamma * (moves @ total), total
            if np.array_equal(total, before):
                break
        return total.reshape(self._shape)

    def _factor(self, gamma: float) -> SuperLU | Elimination:
        if gamma == 1:
            return self.undiscounted.until_loops
        if gamma not in self._factors:
            identity = sparse.eye_array(self.moves.shape[0], format="csr")
            self._factors[gamma] = factorise(identity - gamma * self.moves)
        return self._factors[gamma]
