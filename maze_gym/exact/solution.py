"""What `solve` returns."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from ..arrays import Bools, Floats, Ints, row_max
from ..table import TransitionTable
from .chain import Chain, solves_densely
from .scale import Scale, start_value, wandering_value

TIE = 1e-9  # Values this close, relative to their size, are equal.


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """The optimum. With a horizon, the arrays are for the first step, with all steps to go."""

    scale: Scale
    scaled_q: Floats
    optimal_actions: Bools  # [state, action]: true for every best action, ties included.
    policy: Ints  # [state]: one optimal action each, which together reach the optimum.
    horizon: int | None = None
    by_distance: bool = False  # Whether a policy is optimal just when all its moves are.
    limits: Floats | None = None  # Q* at γ = 1, which cannot be had from a scale with a gain.

    @property
    def table(self) -> TransitionTable:
        return self.scale.table

    @property
    def gamma(self) -> float:
        return self.scale.gamma

    @property
    def time_is_free(self) -> bool:
        """Whether every path to a goal is worth the same, so that only its length tells."""
        return self.by_distance and self.gamma == 1 and self.table.step_reward == 0

    def chain(self) -> Chain:
        """Of its policy, on the table's own chances."""
        return Chain(self.table, np.eye(self.table.actions)[self.policy][None])

    @cached_property
    def scaled_values(self) -> Floats:
        return row_max(self.scaled_q)

    @cached_property
    def q_values(self) -> Floats:
        """[state, action]: Q*."""
        if self.limits is not None:
            return self.limits
        return np.where(self.table.terminal[:, None], 0.0, self.scale.unscaled(self.scaled_q))

    @cached_property
    def values(self) -> Floats:
        """[state]: V*."""
        return row_max(self.q_values)

    @cached_property
    def value(self) -> float:
        """The optimal value of the start."""
        return start_value(self.table, self.values, self.policy)

    @cached_property
    def scaled_gaps(self) -> Floats:
        """[state, action]: V*(s) − Q*(s,a), scaled."""
        with np.errstate(invalid="ignore"):  # Infinite values tie.
            return np.where(self.optimal_actions, 0.0, self.scaled_values[:, None] - self.scaled_q)

    def scaled_losses(self, policy: Floats) -> Floats:
        """[state, action]: π(a|s) (V*(s) − Q*(s,a)), scaled."""
        return policy * np.where(policy > 0, self.scaled_gaps, 0.0)

    def regrets(self, scaled_values: Floats) -> tuple[Floats, Floats]:
        """The regret at the start, and its share of the optimum, of [..., state] scaled values."""
        scale, starts = self.scale, self.table.starts
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            lost = (self.regret_by_start(scaled_values) * scale.start_weights[starts]).sum(axis=-1)
            regret = lost * np.exp(scale.start_log_unit)
            optimum = scale.at_start(self.scaled_values)
            share = regret / abs(self.value) if scale.is_shifted else lost / abs(optimum)
        return regret, np.select([lost == 0, np.isinf(lost)], [0.0, np.inf], share)

    def shortfalls(self, scaled_values: Floats) -> Floats:
        """[..., start]: the regret as a share of the optimum, or of its gain over wandering.

        The larger share counts: where steps cost, wandering can be within 1% of the optimum.
        """
        scale, starts = self.scale, self.table.starts
        lost, optimum = self.regret_by_start(scaled_values), self.scaled_values[starts]
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            if scale.offset:
                gain, optimum = optimum, self.values[starts] / np.exp(scale.log_unit[starts])
            else:
                gain = optimum - wandering_value(self.table, self.gamma)
            shares = lost / np.fmin(abs(optimum), abs(gain))
        return np.select([lost == 0, np.isfinite(lost)], [0.0, shares], np.inf)

    def regret_by_start(self, scaled_values: Floats) -> Floats:
        """[..., start]: the scaled regret, and 0 where it is only rounding."""
        optimum, values = (
            self.scaled_values[self.table.starts],
            scaled_values[..., self.table.starts],
        )
        with np.errstate(invalid="ignore"):
            return np.where(values >= optimum - self._rounding, 0.0, optimum - values)

    @cached_property
    def _rounding(self) -> Floats:
        """[start]. It goes by the size of what was added up, as gains and costs may cancel."""
        scale, sizes = self.scale, abs(self.scaled_values)
        if (pay := scale.pay()).min() < 0 < pay.max():
            chain = scale.chain(np.eye(self.table.actions)[self.policy][None])
            paid = scale.paid(chain)
            if self.gamma == 1 and self.horizon is None:
                _, bias = islice(chain.undiscounted.terms(paid), 2)
                sizes = np.fmax(sizes, bias.size)
            else:
                sizes = np.fmax(sizes, chain.totals(paid.size[None], self.gamma, self.horizon)[0])
        rounding = 2 * TIE * sizes[self.table.starts]
        if solves_densely(self.table, self.gamma):
            rounding += 1e-14 * abs(scale.rewards).max() / (1 - self.gamma)
        return np.where(np.isfinite(rounding), rounding, 0.0)

    def __repr__(self) -> str:
        return f"Solution(value={self.value:.7g}, gamma={self.gamma}, horizon={self.horizon})"
