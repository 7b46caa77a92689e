"""Sums over a Markov chain's future at γ = 1, each the limit of the discounted sum.

Near γ = 1 a discounted sum is gain / (1 − γ) + bias + O(1 − γ), where the gain is what a step pays
on average in the long run (Puterman, Markov Decision Processes, chapter 8). So the limit is ±∞
where there is a gain, and otherwise it is the bias.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import SuperLU

from ..arrays import Bools, Floats, Ints
from ..table import distances
from .elimination import Elimination, factorise

NEARLY_ONE = 1 - 1e-6
ROUNDING = 1e-12  # As a share of the sizes that were added up.

_TRUSTED_STEPS = 1e8  # Ordinary elimination loses a digit for each digit of an episode's length.
_FEW_STATES, _FEW_STEPS = 1000, 1e3
_ROUGH_STEPS = 1e13  # Up to here it still finds which entries of the factors are not zero.


class Sum(NamedTuple):
    """With the sum of its terms' sizes, which tells what has cancelled from what is only small."""

    value: Floats
    size: Floats

    def rounded(self) -> "Sum":
        """Exactly 0 where only rounding is left."""
        cancelled = np.isfinite(self.value) & (abs(self.value) <= ROUNDING * self.size)
        return Sum(np.where(cancelled, 0.0, self.value), self.size)

    def negated(self) -> "Sum":
        return Sum(-self.value, self.size)

    def plus(self, other: "Sum") -> "Sum":
        return Sum(self.value + other.value, self.size + other.size).rounded()

    def weighted(self, weights: Floats | sparse.csr_array) -> "Sum":
        return Sum(weights @ self.value, weights @ self.size).rounded()


def limit(gain: Floats, bias: Floats) -> Floats:
    return np.where(gain == 0, bias, np.copysign(np.inf, gain))


class Undiscounted:
    """`moves` is [state, state], and `exits` each state's chance of ending the episode."""

    def __init__(self, moves: sparse.csr_array, exits: Floats) -> None:
        self._moves, self._exits = moves, exits

    @cached_property
    def looping(self) -> Bools:
        """[state]: those of the loops that an episode never leaves."""
        moves, group = self._moves.tocoo(), self._groups
        has_way_out = np.zeros(group.max() + 1, dtype=bool)
        has_way_out[group[self._exits > 0]] = True
        has_way_out[group[moves.row[group[moves.row] != group[moves.col]]]] = True
        return np.asarray(~has_way_out[group])

    @cached_property
    def until_loops(self) -> SuperLU | Elimination:
        """Factors of I − P, where entering an endless loop counts as an exit."""
        return self._until(self.looping)

    def totals(self, per_step: Sum) -> Floats:
        rises, falls = (self._can_reach(self.looping & (s * per_step.value > 0)) for s in (1, -1))
        if not (rises & falls).any():
            # No loop can cancel another, or itself, so its sign is all that is needed of it.
            before = self._sum(self.until_loops, self.looping, per_step)
            return limit(rises.astype(float) - falls, before.value)
        terms = self.terms(per_step)
        return limit(next(terms).value, next(terms).value)

    def terms(self, per_step: Sum) -> Iterator[Sum]:
        """The gain, the bias, and the terms of ever less weight that follow them."""
        gain = self._long_run_mean(per_step)
        yield gain
        excess = per_step.plus(gain.negated())
        while True:
            relative = self._sum(self._until_anchors, self._anchors, excess)
            term = relative.plus(self._long_run_mean(relative).negated())
            yield term
            excess = term.negated()

    def _long_run_mean(self, per_step: Sum) -> Sum:
        if not per_step.size[self.looping].any():
            return Sum(np.zeros_like(self._exits), np.zeros_like(self._exits))
        means = per_step.weighted(self._shares_of_time)
        sizes = np.where(means.value == 0, 0.0, means.size)
        return Sum(*map(self._until_anchors.solve, (means.value, sizes))).rounded()

    @cached_property
    def _shares_of_time(self) -> sparse.csr_array:
        """[anchor, state]: the share of its time that the anchor's loop spends in each state."""
        members, anchors = np.flatnonzero(self.looping), np.flatnonzero(self._anchors)
        first_steps = self._anchors.astype(float) @ self._moves
        # SciPy's type stubs leave out the argument for the transpose.
        round_trip = self._until_anchors.solve(first_steps, "T")  # type: ignore[call-overload]
        loop, visits = self._groups[members], round_trip[members]
        anchor_of = np.zeros(len(self._exits), int)
        anchor_of[self._groups[anchors]] = anchors
        shares = visits / np.bincount(loop, visits)[loop]
        return sparse.csr_array((shares, (anchor_of[loop], members)), shape=self._moves.shape)

    @cached_property
    def _anchors(self) -> Bools:
        """[state]: one in each loop, and its busiest, so that round trips from there are short."""
        members = np.flatnonzero(self.looping)
        loop, anchors = self._groups[members], self.looping.copy()
        if len(np.unique(loop)) < len(members):
            within = sparse.eye_array(len(members)) - NEARLY_ONE * self._moves[members][:, members]
            order = np.argsort(-factorise(within.T).solve(np.ones(len(members))))
            anchors[np.delete(members[order], np.unique(loop[order], return_index=True)[1])] = False
        return anchors

    @cached_property
    def _until_anchors(self) -> SuperLU | Elimination:
        """Gains must cancel to `ROUNDING`, so these are exact where that is quick."""
        if len(self._exits) <= _FEW_STATES:
            return self._until(self._anchors, trusted_steps=_FEW_STEPS)
        is_same = np.array_equal(self._anchors, self.looping)
        return self.until_loops if is_same else self._until(self._anchors)

    @cached_property
    def _groups(self) -> Ints:
        return np.asarray(csgraph.connected_components(self._moves, connection="strong")[1])

    def _can_reach(self, targets: Bools) -> Bools:
        return np.isfinite(distances(self._moves.T, targets))

    @staticmethod
    def _sum(factors: SuperLU | Elimination, stops: Bools, per_step: Sum) -> Sum:
        return Sum(*(factors.solve(np.where(stops, 0.0, part)) for part in per_step)).rounded()

    def _until(self, stops: Bools, trusted_steps: float = _TRUSTED_STEPS) -> SuperLU | Elimination:
        moves = sparse.csr_array(sparse.diags_array(1.0 - stops) @ self._moves)
        exits = np.where(stops, 1.0, self._exits)
        try:
            factors = factorise(sparse.eye_array(len(exits), format="csr") - moves)
        except RuntimeError:  # A pivot was rounded to zero.
            return Elimination(moves, exits)
        if moves.max() > 1 + ROUNDING:  # Rescaled moves are no chances, so count no steps.
            return factors
        steps = factors.solve(np.ones(len(exits)))
        if not 0.5 < steps.min() <= steps.max() < _ROUGH_STEPS:
            return Elimination(moves, exits)
        return factors if steps.max() < trusted_steps else Elimination(moves, exits, factors)
