"""Say how far a policy or a Q-table is from optimal, and where it goes wrong."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints, row_max
from ..errors import InputError, checked_number
from ..maze import Action, Maze, Position
from .evaluation import Evaluation, evaluate_against
from .optimum import solve
from .policies import as_array, as_probabilities, best_actions, evenly, from_mapping
from .solution import Solution
from .tables import Env, maze_of

if TYPE_CHECKING:
    from PIL import Image

_MISTAKES_SHOWN = 5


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

    solution: Solution
    evaluation: Evaluation
    maze: Maze | None
    policy: Floats
    shares: Floats  # [state]: each state's share of the regret.
    q_error: Floats | None  # [state, action]: Q − Q*, and 0 where the agent can never act.
    tolerance: float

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
    def passed(self) -> bool:
        return self.evaluation.shortfall <= self.tolerance

    @property
    def mistakes(self) -> list[Mistake]:
        """The states that cost regret, dearest first."""
        return self._mistakes(self._ranked())

    def picture(self) -> "Image.Image":
        """The policy's arrows over each cell's share of the regret."""
        from ..drawing.picture import draw_picture, draw_policy_grid

        if self.maze is None:
            return draw_policy_grid(self.policy)
        return draw_picture(self.maze, self.policy, self.shares, heat_label="share of the regret")

    def _ranked(self) -> Ints:
        return np.argsort(-self.shares, kind="stable")[: np.count_nonzero(self.shares)]

    def _mistakes(self, states: Ints) -> list[Mistake]:
        losses, costs = _losses(self.solution, self.policy), self.costs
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

    def __str__(self) -> str:
        result, ranked = self.evaluation, self._ranked()
        lines = [
            f"{'Passed' if self.passed else 'Failed'}: regret {self.regret:.4g}, which is "
            f"{self.relative_regret:.1%} of the optimum {self.solution.value:.4g} "
            f"(allowed: {self.tolerance:.1%}).",
            f"It reaches a goal in {result.success:.1%} of episodes; "
            f"the mean length is {result.mean_steps:.5g} steps.",
        ]
        if self.relative_regret <= self.tolerance < result.shortfall:
            lines.append(
                f"It loses {result.shortfall:.1%} of what the optimum gains over never finishing."
            )
        if len(ranked):
            lines.append("Where the regret comes from:")
        for mistake in self._mistakes(ranked[:_MISTAKES_SHOWN]):
            lines.append(
                f"{mistake.share:8.1%}  {self._place(mistake.state)}: takes "
                f"{self._move(mistake.action)} in {mistake.chance:.0%} of visits; "
                f"best is {' or '.join(map(self._move, mistake.optimal_actions))}"
            )
        if len(rest := ranked[_MISTAKES_SHOWN:]):
            lines.append(f"{self.shares[rest].sum():8.1%}  {len(rest):,} more")
        if self.q_error is not None and abs(self.q_error).max() < 1e-12:
            lines.append("The Q-values are exact.")
        elif self.q_error is not None:
            errors = abs(self.q_error)
            state, action = divmod(int(errors.argmax()), errors.shape[1])
            true = self.solution.q_values[state, action]
            lines.append(
                f"Q-values: mean error {errors[self.solution.table.reachable].mean():.3g}. "
                f"The worst is {self._move(action)} in {self._place(state)}: "
                f"{true + self.q_error[state, action]:.4g} for a true {true:.4g}."
            )
        return "\n".join(lines)

    __repr__ = __str__

    def __bool__(self) -> bool:
        return self.passed

    def _repr_png_(self) -> bytes:
        from ..drawing.picture import encode_png

        return encode_png(self.picture())


def grade(
    env: Env | Maze,
    policy: Any = None,
    gamma: float = 0.95,
    *,
    q_values: Any = None,
    tolerance: float = 0.01,
) -> Grade:
    """Grade a policy (in any form that `evaluate` takes), a Q-table, or both.

    A Q-table alone is graded by its greedy policy, with ties broken at random. The grade passes
    if the regret is at most `tolerance` of the optimum, and of its gain over never finishing.
    """
    solution = solve(env, gamma)
    table = solution.table
    if q_values is None:
        q_values = getattr(policy, "q_values", None)
    q_error = None
    if q_values is not None:
        q_values = as_array(from_mapping(q_values, table), "a Q-table")
        if q_values.shape != solution.q_values.shape or np.isnan(q_values).any():
            raise InputError(
                f"a Q-table must be {table.states} x {table.actions} numbers with no NaN; "
                f"this one has the shape {q_values.shape} and {np.isnan(q_values).sum()} NaN"
            )
        q_error = np.where(table.reachable[:, None], q_values - solution.q_values, 0.0)
    elif policy is None:
        raise InputError("give a policy, or a Q-table as q_values=")
    policy = evenly(best_actions(q_values)) if policy is None else as_probabilities(policy, table)

    evaluation = evaluate_against(solution, policy)
    shares = _shares(solution, policy, evaluation)
    tolerance = checked_number("tolerance", tolerance, 0)
    return Grade(solution, evaluation, maze_of(env), policy, shares, q_error, tolerance)


def assert_optimal(
    env: Env | Maze, policy: Any = None, gamma: float = 0.95, **options: Any
) -> None:
    """For tests: as `grade`, and a failure raises AssertionError with the report."""
    __tracebackhide__ = True
    result = grade(env, policy, gamma, **options)
    if not result.passed:
        raise AssertionError(str(result))


def _losses(solution: Solution, policy: Floats) -> Floats:
    """[state, action]: π(a|s) (V*(s) − Q*(s,a)), scaled."""
    return policy * np.where(policy > 0, solution.scaled_gaps, 0.0)


def _shares(solution: Solution, policy: Floats, evaluation: Evaluation) -> Floats:
    """Regret = Σ_s visits(s) Σ_a π(a|s) (V*(s) − Q*(s,a)), with discounted visits."""
    if evaluation.shortfall == 0:
        return np.zeros(len(policy))
    chain = solution.scale.chain(policy[None])
    visits = chain.visits(solution.scale.start_weights, solution.gamma)[0]
    per_visit = _losses(solution, policy).sum(axis=1)
    if solution.gamma == 1:  # No single step of an endless loop need lose, but entering it does.
        looping = chain.looping & (visits > 0)
        per_visit[looping] = solution.values[looping] - evaluation.values[looping]
    costs = visits * np.where(visits > 0, per_visit, 0.0)
    if np.isinf(costs).any():
        costs = np.isinf(costs).astype(float)
    return np.asarray(costs / (costs.sum() or 1))
