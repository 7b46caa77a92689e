"""What `grade` returns: the verdict, its reasons, and where the policy goes wrong."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import Floats, Ints, row_max
from ..drawing.chart import Chart
from ..maze import Action, Maze, Position
from ..wording import FULL_SIGHT, NO_VERDICT, counted, percent
from .arrival import chance_of_goal
from .chain import Chain
from .estimates import WorstError
from .evaluation import Evaluation
from .solution import Solution
from .verdict import TOLERANCE, Fault, Standard

if TYPE_CHECKING:
    from PIL import Image

_MISTAKES_SHOWN = 5
_EFFORT = 1e9  # Multiplications to spend on a figure that no verdict needs.


class Mistake(NamedTuple):
    state: int
    position: Position | None  # None outside mazes.
    cost: float  # Its part of the regret.
    share: float  # The same, as a share of the whole.
    action: int  # The action that loses most there.
    chance: float  # How often the policy takes that action.
    optimal_actions: list[int]


@dataclass(frozen=True, eq=False, repr=False)
class Grade:
    """Prints as a report, shows as a picture in a notebook, and is true if it `passed`."""

    standard: Standard
    maze: Maze | None
    chart: Chart | None  # For an env that is no maze, but can be drawn as one.
    is_local: bool  # Whether the policy sees only a part of the maze.
    policy: Floats
    evaluation: Evaluation  # As from `evaluate`, so with no time limit.
    faults: Ints  # [start]
    ties_matter: bool  # Whether the faults come only when the greedy policy's ties fall badly.
    ties_as_solver: bool  # Whether ties that Q* has too were broken as the solver breaks them.
    shares: Floats  # [state]: each state's share of the regret.
    q_error: Floats | None  # [state, action]: Q − Q*, and 0 where the agent can never act.
    worst_q: WorstError | None  # None unless Q-values were given, to be judged.
    worst_value: WorstError | None  # The same for a critic's values.
    value_tolerance: float

    @property
    def solution(self) -> Solution:
        return self.standard.solution

    @property
    def tolerance(self) -> float:
        return self.standard.tolerance

    @property
    def regret(self) -> float:
        return self.evaluation.regret

    @property
    def relative_regret(self) -> float:
        return self.evaluation.relative_regret

    @property
    def costs(self) -> Floats:
        """[state]: each state's part of the regret. They add up to the whole."""
        return self.shares * np.where(self.shares > 0, self.regret, 0.0)

    @property
    def passed(self) -> bool | None:
        """None if there is no verdict, as the optimum is infinite."""
        return self.policy_passed and self.values_passed is not False

    @property
    def policy_passed(self) -> bool | None:
        return None if Fault.NO_VERDICT in self.faults else not self.faults.any()

    @property
    def values_passed(self) -> bool | None:
        """None if no values were given."""
        shares = [worst.share for worst in (self.worst_q, self.worst_value) if worst]
        return max(shares) <= self.value_tolerance if shares else None

    @property
    def mistakes(self) -> list[Mistake]:
        """The states that cost regret, dearest first."""
        return self._mistakes(self._ranked())

    def picture(self) -> "Image.Image":
        """The policy's arrows over each cell's share of the regret."""
        from ..drawing.picture import draw_picture, draw_policy_grid

        chart = Chart.of_maze(self.maze) if self.maze else self.chart
        if chart is None or chart.plan.open.sum() < len(self.policy):  # It might hide a mistake.
            return draw_policy_grid(self.policy)
        return draw_picture(chart, self.policy, self.shares, heat_label="share of the regret")

    def _ranked(self) -> Ints:
        return np.argsort(-self.shares, kind="stable")[: np.count_nonzero(self.shares)]

    def _mistakes(self, states: Ints) -> list[Mistake]:
        losses, costs = self.solution.scaled_losses(self.policy), self.costs
        # In an undiscounted endless loop every step ties with the best, so name the way out.
        loses = row_max(losses) > 0
        actions = np.where(loses, losses.argmax(axis=1), self.policy.argmax(axis=1))
        optimal = self.solution.optimal_actions & loses[:, None]
        optimal[np.arange(len(optimal)), self.solution.policy] = True
        return [
            Mistake(
                state,
                self.maze.position(state) if self.maze else None,
                float(costs[state]),
                float(self.shares[state]),
                int(actions[state]),
                float(self.policy[state, actions[state]]),
                np.flatnonzero(optimal[state]).tolist(),
            )
            for state in states.tolist()
        ]

    def _place(self, state: int) -> str:
        return f"cell {self.maze.position(state)}, state {state}" if self.maze else f"state {state}"

    def _move(self, action: int) -> str:
        return Action(action).name.lower() if self.maze else f"action {action}"

    @property
    def _goal(self) -> str:
        return "a goal" if self.solution.table.knows_goals else "a best-paying ending"

    def __str__(self) -> str:
        if self.passed is None:
            return f"{NO_VERDICT} Give a lower gamma.\n{self._arrival()}"
        lines = [*self._verdict(), *self._faults(), self._arrival(), *self._regret_by_state()]
        return "\n".join([*lines, *self._estimates(), *[FULL_SIGHT] * self.is_local])

    def _verdict(self) -> list[str]:
        word, optimum = "Passed" if self.passed else "Failed", self.solution.value
        regret = f"regret {self.regret:.4g}, "
        if self.relative_regret < 1e6:
            regret += f"which is {self.relative_regret:.1%} of the optimum {optimum:.4g}"
        else:
            regret += f"from an optimum of {round(optimum, 12) + 0:.4g}"
        regret += f" (allowed: {self.tolerance:.1%})." if self.tolerance else " (allowed: none)."
        if self.values_passed is None and self.passed == (self.relative_regret <= self.tolerance):
            return [f"{word}: {regret}"]
        halves = f"the policy is {'' if self.policy_passed else 'not '}optimal"
        if (self.faults == Fault.NO_TIME).any():
            halves = "the time limit is too short"
        if self.values_passed is not None:
            halves += f", {'and' if self.values_passed == self.policy_passed else 'but'} "
            halves += f"the values are {'right' if self.values_passed else 'wrong'}"
        unlimited = "With no time limit, the" if self.standard.out_of_time.any() else "The"
        ties = ", with ties broken at random," if self.ties_matter else ""
        return [f"{word}: {halves}.", f"{unlimited} policy{ties} has {regret}"]

    def _faults(self) -> list[str]:
        """Why the policy failed, where its regret does not tell."""
        standard, starts = self.standard, self.solution.table.starts
        if self.ties_as_solver:
            return ["The true Q-values tie too, so the ties were broken as the solver breaks them."]
        if self.policy_passed:
            return []
        shortfalls = self.solution.shortfalls(self.evaluation.scaled_values)
        at = int(np.where(self.faults > 0, shortfalls, -1).argmax())
        fault, start = self.faults[at], self._place(int(starts[at]))
        if fault == Fault.NO_TIME:
            limit = counted(standard.time_limit or 0, "step")
            way = counted(self.solution.table.steps_to_goal[starts[at]], "step")
            return [
                f"From {start}, even the optimum reaches no goal within the time limit of "
                f"{limit}; the nearest is {way} away. Raise max_episode_steps."
            ]
        if self.ties_matter:
            return [f"From {start}, it is not optimal if its ties fall badly."]
        if fault == Fault.MISSES_GOAL:
            return [
                f"From {start}, it reaches {self._goal} in {percent(self._chances[at])} of "
                f"episodes, and the optimum in {percent(standard.best_chances[at])}."
            ]
        if fault == Fault.DAWDLES:
            return [f"From {start}, it takes more steps than the optimum, though they are free."]
        if len(starts) == 1 and self.relative_regret > max(self.tolerance, TOLERANCE):
            return []
        lost = f"{shortfalls[at]:.1%} of" if shortfalls[at] < 1e6 else "more than"
        whole = "the optimum's value"
        if self.solution.table.step_reward and self.solution.gamma < 1:
            whole += " or of what it gains over never finishing"
        return [f"From {start}, it loses {lost} {whole}."]

    @cached_property
    def _chances(self) -> Floats:
        """[start]: the chance of a goal within the time limit; NaN if too slow to work out."""
        chain = Chain(self.solution.table, self.policy[None])
        effort = np.inf if (self.faults == Fault.MISSES_GOAL).any() else _EFFORT
        return np.asarray(chance_of_goal(chain, self.standard.time_limit, effort)[0])

    def _arrival(self) -> str:
        table, limit, result = self.solution.table, self.standard.time_limit, self.evaluation
        length = f"the mean length is {result.mean_steps:.5g} steps"
        if np.isinf(result.mean_steps):
            length = "some episodes never end"
        if not table.has_goal:
            return f"With no time limit, {length}."
        if limit is None:
            return f"It reaches {self._goal} in {percent(result.success)} of episodes; {length}."
        if np.isnan(chance := float(self._chances @ table.start_probability[table.starts])):
            return (
                f"With no time limit, it reaches {self._goal} in {percent(result.success)} of "
                f"episodes and {length}."
            )
        return (
            f"It reaches {self._goal} in {percent(chance)} of episodes within the time limit of "
            f"{counted(limit, 'step')}. With no limit, {length}."
        )

    def _regret_by_state(self) -> list[str]:
        ranked = self._ranked()
        lines = ["Where the regret comes from:"] if len(ranked) else []
        for mistake in self._mistakes(ranked[:_MISTAKES_SHOWN]):
            lines.append(
                f"{mistake.share:8.1%}  {self._place(mistake.state)}: takes "
                f"{self._move(mistake.action)} in {mistake.chance:.0%} of visits; "
                f"best is {' or '.join(map(self._move, mistake.optimal_actions))}"
            )
        if len(rest := ranked[_MISTAKES_SHOWN:]):
            lines.append(f"{self.shares[rest].sum():8.1%}  {len(rest):,} more")
        return lines

    def _estimates(self) -> list[str]:
        lines = []
        if self.q_error is not None and abs(self.q_error).max() < 1e-12 and self.passed:
            lines.append("The Q-values are exact.")
        elif self.q_error is not None:
            mean = abs(self.q_error[self.solution.table.reachable]).mean()
            lines.append(f"Q-values: mean error {mean:.3g}")
            if worst := self.worst_q:
                where = f"{self._move(worst.action)} in {self._place(worst.state)}"
                lines[-1] += f". Where the greedy policy goes, {self._error(worst, where)}"
            else:
                lines[-1] += "; they are judged only when given as q_values=."
        if worst := self.worst_value:
            error = self._error(worst, self._place(worst.state))
            lines.append(f"Values, against the policy's own: where it goes, {error}")
        return lines

    def _error(self, worst: WorstError, where: str) -> str:
        if worst.share < 1e-12:
            return "they are exact."
        share = f"off by {worst.share:.1%}; " if worst.share < 1e6 else ""
        return (
            f"the worst is {where}: {worst.estimate:.4g} for a true {worst.true:.4g} "
            f"({share}allowed: {self.value_tolerance:.1%})."
        )

    __repr__ = __str__

    def __bool__(self) -> bool:
        return bool(self.passed)

    def _repr_png_(self) -> bytes:
        from ..drawing.picture import encode_png

        return encode_png(self.picture())
