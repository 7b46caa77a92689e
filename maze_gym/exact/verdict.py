"""The one definition of "optimal", behind `grade`, `assert_optimal`, `Scorer` and `solved`.

A policy is optimal if it has no `Fault` from any start. Values alone would not do: they cannot
see a goal that is missed at γ = 0, nor a time limit. Where the optimum is infinite, a share of it
means nothing, so there is no verdict.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints
from .arrival import NEGLIGIBLE, chance_of_goal, falls_below
from .chain import Chain
from .scale import wandering_value
from .solution import Solution
from .ties import worst_choices

TOLERANCE = 0.01


def usual_tolerance(solution: Solution, is_greedy: bool) -> float:
    """Where neither the moves nor the policy leave anything to chance, only a best path will do."""
    return 0.0 if solution.by_distance and is_greedy else TOLERANCE


class Fault(IntEnum):
    NONE = 0
    NO_TIME = 1  # The time limit ends every episode before even the optimum can arrive.
    LOSES_VALUE = 2  # See `Solution.shortfalls`.
    MISSES_GOAL = 3  # Within the time limit, it arrives less often than the optimum.
    DAWDLES = 4  # Where moves are certain and time is free, it takes longer than the optimum.
    NO_VERDICT = 5  # The optimum is infinite. No policy passes, and none is to blame.


@dataclass(frozen=True, eq=False)
class Standard:
    """A policy may fall short of the solver's by `tolerance`, as a share, on each count."""

    solution: Solution
    time_limit: int | None
    tolerance: float

    def faults(self, policies: Floats, scaled_values: Floats) -> Ints:
        """[policy, start]. The later counts cost more, so only policies still faultless go on."""
        faults = np.select(
            [self.unjudged, ~self.keeps_value(scaled_values)], [Fault.NO_VERDICT, Fault.LOSES_VALUE]
        )
        if (left := ~faults.any(axis=1)).any():
            chain = Chain(self.solution.table, policies[left])
            misses = self._misses(chain, falls_below(chain, self.time_limit, self._needed_chances))
            faults[left] = np.select(
                [self.out_of_time, misses, self._dawdles(chain)],
                [Fault.NO_TIME, Fault.MISSES_GOAL, Fault.DAWDLES],
            )
        return faults

    def faulty_starts(self, chain: Chain, scaled_values: Floats, chances: Floats) -> Bools:
        """[start], of one policy whose chances of a goal are known. No start cuts another short."""
        misses = self.out_of_time | self._misses(chain, chances < self._needed_chances)
        loses = self.unjudged | ~self.keeps_value(scaled_values)
        return np.ravel(loses | misses | self._dawdles(chain))

    def faults_of_ties(self, greedy: Bools) -> Ints:
        """[policy, start]: the faults of [policy, state, action] choices, if ties fall badly."""
        faults = np.zeros((len(greedy), len(self.solution.table.starts)), dtype=int)
        for worst in worst_choices(self.solution, greedy) if len(greedy) else ():
            if (left := ~faults.any(axis=1)).any():
                faults[left] = self.faults(worst[left], self.solution.scale.values(worst[left]))
        return faults

    def keeps_value(self, scaled_values: Floats) -> Bools:
        return self.solution.shortfalls(scaled_values) <= self.tolerance

    @property
    def unjudged(self) -> Bools:
        """[start]: those that have no verdict."""
        return np.isinf(self.solution.values[self.solution.table.starts])

    @cached_property
    def best_chances(self) -> Floats:
        """[start]: the chance that the solver's policy reaches a goal within the time limit."""
        return np.asarray(chance_of_goal(self._optimum, self.time_limit)[0])

    @cached_property
    def out_of_time(self) -> Bools:
        """[start]: where the optimum makes for a goal, and the time limit always stops it."""
        table, never = self.solution.table, self.best_chances == 0
        if never.any() and not table.knows_goals:
            never &= _chance_of_ending(self._optimum, self.time_limit)[0] == 0
        if not never.any():
            return np.asarray(never)
        prize = table.reward[table.success & table.endings].max(initial=-np.inf)
        is_worth_it = table.step_reward is None or prize >= wandering_value(
            table, self.solution.gamma
        )
        return np.asarray(never & is_worth_it & (chance_of_goal(self._optimum, None)[0] > 0))

    @property
    def _needed_chances(self) -> Floats:
        return (1 - self.tolerance) * self.best_chances - NEGLIGIBLE

    def _misses(self, chain: Chain, arrives_less: Bools) -> Bools:
        """Where goals are unknown, an ending may be as good as another. It must only be in time."""
        if self.solution.table.knows_goals or not arrives_less.any():
            return arrives_less
        late, late_at_best = (
            _chance_of_ending(one, None) - _chance_of_ending(one, self.time_limit)
            for one in (chain, self._optimum)
        )
        return np.asarray(arrives_less & (late > late_at_best + self.tolerance + NEGLIGIBLE))

    def _dawdles(self, chain: Chain) -> Bools:
        if not self.solution.time_is_free:
            return np.array(False)
        return _mean_steps(chain) > (1 + self.tolerance + NEGLIGIBLE) * _mean_steps(self._optimum)

    @cached_property
    def _optimum(self) -> Chain:
        return self.solution.chain()


def _chance_of_ending(chain: Chain, limit: int | None) -> Floats:
    table = replace(chain.table, success=chain.table.endings)
    return chance_of_goal(Chain(table, chain.policies), limit)


def _mean_steps(chain: Chain) -> Floats:
    return chain.totals(np.ones(chain.policies.shape[:2]), 1)[:, chain.table.starts]
