"""Score one policy on many mazes at once. A stack of mazes is one maze, so it has one table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from ..errors import InputError
from ..rules import PLAIN, Rules
from ..sets.stack import MazeStack
from .arrival import chance_of_goal
from .chain import Chain
from .optimum import solve_table
from .policies import best_actions, checked_chances, evenly
from .scale import Scale
from .verdict import Standard


class SetScorer:
    """Solves the mazes once, then scores any number of policies against that.

    As in `grade`, the time limit bears on success and on walking a shortest path, not on regret.
    """

    def __init__(
        self,
        stack: MazeStack,
        rules: Rules = PLAIN,
        gamma: float = 0.95,
        time_limit: int | None = None,
    ) -> None:
        self.stack, self.time_limit = stack, time_limit
        self.table = table = stack.table(rules)
        self.solution = solve_table(table, gamma)
        self.unslipping = table if rules.turns() == PLAIN.turns() else stack.table()
        self._maze_of_start = stack.places[table.starts, 0]
        self._first_starts = self._maze_of_start.searchsorted(np.arange(len(stack)))

    def score(self, chances: Array, preferences: Array | None = None) -> "SetScores":
        """Each is [state, action] or [maze, action, row, column].

        The greedy actions are those with the highest `preferences`, or else chances.
        """
        policy = checked_chances(self._by_state(chances), self.table)
        greedy = best_actions(policy if preferences is None else self._by_state(preferences))
        return SetScores(self, policy, greedy | self.table.terminal[:, None])

    def mean_by_maze(self, by_start: Array) -> Floats:
        totals = np.add.reduceat(by_start, self._first_starts, dtype=float)
        return np.asarray(totals / np.bincount(self._maze_of_start))

    def regrets(self, scaled_values: Floats) -> tuple[Floats, Floats]:
        """[maze]: as `Solution.regrets`, with each maze in a unit of its own."""
        solution, starts = self.solution, self.table.starts
        log_units = solution.scale.log_unit[starts]
        log_unit = np.maximum.reduceat(log_units, self._first_starts)
        weights = np.exp(log_units - log_unit[self._maze_of_start])
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            lost = self.mean_by_maze(solution.regret_by_start(scaled_values) * weights)
            regret = lost * np.exp(log_unit)
            if solution.scale.is_shifted:
                share = regret / abs(self.optimum)
            else:
                share = lost / abs(self.mean_by_maze(solution.scaled_values[starts] * weights))
        return regret, np.select([lost == 0, np.isinf(lost)], [0.0, np.inf], share)

    @cached_property
    def optimum(self) -> Floats:
        """[maze]: the optimal value."""
        return self.mean_by_maze(self.solution.values[self.table.starts])

    @cached_property
    def direct_moves(self) -> Bools:
        """[state, action]: the moves that begin a shortest path to a goal."""
        table = self.unslipping
        nearer = table.steps_to_goal[table.next_state[:, :, 0]] < table.steps_to_goal[:, None]
        return np.where(table.terminated[:, :, 0], table.success[:, :, 0], nearer)

    @property
    def fewest_steps(self) -> Floats:
        """[start]"""
        return self.unslipping.steps_to_goal[self.table.starts]

    def states_of(self, maze: int) -> Ints:
        return np.arange(*self.stack.first_states[maze : maze + 2])

    def _by_state(self, given: Array) -> Floats:
        stack, array = self.stack, np.asarray(given)
        by_cell, by_state = (len(stack), 4, *stack.shape), (self.table.states, 4)
        if array.shape == by_cell:
            array = stack.by_state(array)
        elif array.shape != by_state:
            raise InputError(f"expected an array of {by_cell} or {by_state}, not {array.shape}")
        return array.astype(float, copy=False)


@dataclass(frozen=True, eq=False)
class SetScores:
    """Each score is an array by maze, and is worked out when it is first read."""

    scorer: SetScorer
    policy: Floats  # [state, action]
    greedy: Bools  # [state, action]

    @property
    def value(self) -> Floats:
        scorer = self.scorer
        if np.isfinite(scorer.optimum).all():
            return scorer.optimum - self.regret
        values = Scale.plain(scorer.table, scorer.solution.gamma).values_in(self._chain)[0]
        return scorer.mean_by_maze(values[scorer.table.starts])

    @property
    def regret(self) -> Floats:
        return self._regrets[0]

    @property
    def relative_regret(self) -> Floats:
        return self._regrets[1]

    @cached_property
    def greedy_regret(self) -> Floats:
        """With ties broken at random."""
        scorer, greedy = self.scorer, evenly(self.greedy)
        if np.array_equal(greedy[playing := ~scorer.table.terminal], self.policy[playing]):
            return self.regret
        return scorer.regrets(scorer.solution.scale.values(greedy[None])[0])[0]

    @cached_property
    def success(self) -> Floats:
        """The chance of reaching a goal within the time limit."""
        return self.scorer.mean_by_maze(self._chances)

    @property
    def shortest(self) -> Floats:
        """The share of a maze's starts where the greedy policy walks a shortest path in time."""
        return self.scorer.mean_by_maze(self.shortest_by_start)

    @cached_property
    def shortest_by_start(self) -> Bools:
        """[start]: whether it does.

        It must do so however its ties fall. Slips are left out, as no policy can help them.
        """
        scorer = self.scorer
        strays = np.asarray((self.greedy & ~scorer.direct_moves).any(axis=1))
        on_course = Chain(
            scorer.unslipping, (self.greedy & scorer.direct_moves).astype(float)[None]
        )
        in_time = scorer.fewest_steps <= (scorer.time_limit or scorer.table.states)
        return np.asarray(~on_course.can_reach(strays)[scorer.table.starts] & in_time)

    def passed(self, tolerance: float) -> Bools:
        """Whether the policy is optimal from each of a maze's starts, as `grade` judges it."""
        scorer = self.scorer
        standard = Standard(scorer.solution, scorer.time_limit, tolerance)
        faulty = standard.faulty_starts(self._chain, self._scaled_values, self._chances)
        return np.asarray(scorer.mean_by_maze(faulty) == 0)

    @cached_property
    def _scaled_values(self) -> Floats:
        return np.asarray(self.scorer.solution.scale.values(self.policy[None])[0])

    @cached_property
    def _regrets(self) -> tuple[Floats, Floats]:
        return self.scorer.regrets(self._scaled_values)

    @cached_property
    def _chain(self) -> Chain:
        return Chain(self.scorer.table, self.policy[None])

    @cached_property
    def _chances(self) -> Floats:
        return np.asarray(chance_of_goal(self._chain, self.scorer.time_limit)[0])
