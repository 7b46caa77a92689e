"""What `solve` returns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints, row_max
from ..table import TransitionTable
from .scale import Scale, wandering_value


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """The optimum. With a horizon, the arrays are for the first step, with all steps to go."""

    scale: Scale
    scaled_q: Floats
    optimal_actions: Bools  # [state, action]: true for every best action, ties included.
    policy: Ints  # [state]: one optimal action each, which together reach the optimum.
    horizon: int | None = None
    by_distance: bool = False  # Whether a policy is optimal just when all its moves are.

    @property
    def table(self) -> TransitionTable:
        return self.scale.table

    @property
    def gamma(self) -> float:
        return self.scale.gamma

    @cached_property
    def scaled_values(self) -> Floats:
        return row_max(self.scaled_q)

    @cached_property
    def q_values(self) -> Floats:
        """[state, action]: Q*."""
        return np.where(self.table.terminal[:, None], 0.0, self.scale.unscaled(self.scaled_q))

    @cached_property
    def values(self) -> Floats:
        """[state]: V*."""
        return row_max(self.q_values)

    @cached_property
    def value(self) -> float:
        """The optimal value of the start."""
        return float(Scale.plain(self.table, self.gamma).at_start(self.values))

    @cached_property
    def scaled_gaps(self) -> Floats:
        """[state, action]: V*(s) − Q*(s,a), scaled."""
        with np.errstate(invalid="ignore"):  # Infinite values tie.
            return np.where(self.optimal_actions, 0.0, self.scaled_values[:, None] - self.scaled_q)

    def regrets(self, scaled_values: Floats) -> tuple[Floats, Floats]:
        """The regret at the start, and its share of the optimum, of [..., state] scaled values."""
        optimum, value = self.scale.at_start(self.scaled_values), self.scale.at_start(scaled_values)
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            equal = np.isclose(value, optimum, rtol=1e-10, atol=0) | (value > optimum)
            lost = np.where(equal, 0.0, optimum - value)
            regret = lost * np.exp(self.scale.start_log_unit)
            share = regret / abs(self.value) if self.scale.offset else lost / abs(optimum)
        return regret, np.select([equal, np.isinf(lost)], [0.0, np.inf], share)

    def shortfall(self, scaled_values: Floats) -> Floats:
        """The regret as a share of the optimum, or of its gain over wandering if that is less.

        Where steps cost, wandering for ever can be within 1% of the optimum.
        """
        scale, (_, share) = self.scale, self.regrets(scaled_values)
        optimum = gain = scale.at_start(self.scaled_values)
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            if not scale.offset:
                gain = optimum - wandering_value(self.table, self.gamma)
            of_gain = (optimum - scale.at_start(scaled_values)) / abs(gain)
        return np.fmax(share, np.where(of_gain > 1e-9, of_gain, 0.0))

    def __repr__(self) -> str:
        return f"Solution(value={self.value:.7g}, gamma={self.gamma}, horizon={self.horizon})"
