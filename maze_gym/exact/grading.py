"""Judge a policy, a Q-table or a critic against the exact answer."""

from typing import TypedDict, Unpack, cast, overload

import numpy as np

from ..arrays import Bools, Floats
from ..drawing.chart import toy_text_chart
from ..errors import InputError, checked_number
from ..maze import Maze
from ..sets.maze_set import MazeSet
from .estimates import WorstError, as_q_table, as_state_values, errors, presence, worst_error
from .evaluation import Evaluation, evaluate_against
from .optimum import near_best, solve
from .policies import as_probabilities, best_actions, evenly, gamma_of
from .questions import Questions
from .report import Grade
from .set_options import SetOptions, scorer_by_maze
from .set_report import SetGrade
from .solution import Solution
from .tables import AnyEnv, maze_of, time_limit
from .ties import meets_ties
from .verdict import TOLERANCE, Standard, usual_tolerance

_FLOAT32_TIE = 1e-6


class _Options(TypedDict, total=False):
    q_values: object
    values: object
    observations: object
    tolerance: float | None
    value_tolerance: float | None


class _AllOptions(_Options, SetOptions):
    pass


@overload
def grade(  # type: ignore[overload-overlap]  # An env's type does not say if it has a set.
    env: AnyEnv | Maze,
    policy: object = None,
    gamma: float | None = None,
    **options: Unpack[_Options],
) -> Grade: ...
@overload
def grade(
    env: AnyEnv | MazeSet,
    policy: object,
    gamma: float | None = None,
    *,
    tolerance: float | None = None,
    **on_set: Unpack[SetOptions],
) -> SetGrade: ...
def grade(
    env: AnyEnv | Maze | MazeSet,
    policy: object = None,
    gamma: float | None = None,
    *,
    q_values: object = None,
    values: object = None,
    observations: object = None,
    tolerance: float | None = None,
    value_tolerance: float | None = None,
    **on_set: Unpack[SetOptions],
) -> Grade | SetGrade:
    """Grade a policy (in any form that `evaluate` takes), Q-values, or both.

    The policy must be optimal from every start. Without one, the greedy policy of `q_values`
    must be, however its ties fall. `tolerance` is 1%, or 0 where nothing is left to chance.
    `q_values` must match Q* where their greedy policy goes, and a critic's `values` the policy's
    own, to within `value_tolerance`: by default the `tolerance` given, or 1%.
    `gamma` is that of one of our agents, or else the world's own, or else 0.95.

    On a `MazeSet`, or an env of one, a policy must be optimal in every maze. One with memory is
    judged by rollouts, as in `evaluate`.
    """
    if tolerance is not None:
        tolerance = checked_number("tolerance", tolerance, 0)
    exact_options = {"q_values": q_values, "values": values, "observations": observations}
    exact_options["value_tolerance"] = value_tolerance
    if by_maze := scorer_by_maze(env, policy, on_set, exact_options):
        return cast(SetGrade, by_maze(env, policy, gamma, True, tolerance, **on_set))
    env = cast("AnyEnv | Maze", env)
    if policy is None and q_values is None:
        raise InputError("give a policy, or a Q-table as q_values=")
    if value_tolerance is None:
        value_tolerance = TOLERANCE if tolerance is None else tolerance
    solution = solve(env, gamma_of(policy, q_values) if gamma is None else gamma)
    table = solution.table
    questions = Questions(env, table, observations)
    chances = None if policy is None else as_probabilities(policy, questions)
    if tolerance is None:
        is_greedy = chances is None or np.isin(chances[table.reachable], (0, 1)).all()
        tolerance = usual_tolerance(solution, bool(is_greedy))
    standard = Standard(solution, time_limit(env), tolerance)
    value_tolerance = checked_number("value_tolerance", value_tolerance, 0)

    # An agent's own Q-values are shown but not judged: they need not have converged to act well.
    shown = getattr(policy, "q_values", None) if q_values is None else q_values
    q_error = worst_q = worst_value = None
    ties_as_solver = ties_matter = False
    if shown is not None:
        q = as_q_table(shown, questions)
        q_error = np.where(table.reachable[:, None], errors(q, solution.q_values), 0.0)
    if q_values is not None:
        greedy, worst_q, ties_as_solver = _judge_q_values(q, standard, value_tolerance)

    chances = evenly(greedy) if chances is None else chances
    evaluation = evaluate_against(solution, chances)
    faults = standard.faults(chances[None], evaluation.scaled_values[None])[0]
    if policy is None and not faults.any() and meets_ties(solution, greedy[None])[0]:
        faults = standard.faults_of_ties(greedy[None])[0]
        ties_matter = bool(faults.any())
    if values is not None:
        columns = as_state_values(values, questions), evaluation.values, presence(table, chances)
        worst_value = worst_error(*(column[:, None] for column in columns))

    return Grade(
        standard=standard,
        maze=maze_of(env),
        chart=toy_text_chart(env),
        is_local=questions.observer.is_local,
        policy=chances,
        evaluation=evaluation,
        faults=faults,
        ties_matter=ties_matter,
        ties_as_solver=ties_as_solver and policy is None and not faults.any(),
        shares=_shares(solution, chances, evaluation),
        q_error=q_error,
        worst_q=worst_q,
        worst_value=worst_value,
        value_tolerance=value_tolerance,
    )


def assert_optimal(
    env: AnyEnv | Maze | MazeSet,
    policy: object = None,
    gamma: float | None = None,
    **options: Unpack[_AllOptions],
) -> None:
    """For tests: as `grade`, and a failure raises AssertionError with the report."""
    __tracebackhide__ = True
    result = grade(env, policy, gamma, **options)  # type: ignore[call-overload]
    if not result.passed:
        raise AssertionError(str(result))


def _judge_q_values(
    q: Floats, standard: Standard, tolerance: float
) -> tuple[Bools, WorstError, bool]:
    """The greedy actions, the worst error where they go, and whether the solver broke ties.

    At γ = 0 or 1, or far from the goal, Q* itself ties a step towards the goal with a step away.
    Right values are not blamed for that.
    """
    solution = standard.solution

    def judge(greedy: Bools) -> WorstError:
        weights = presence(solution.table, evenly(greedy))[:, None] * greedy
        return worst_error(q, solution.q_values, weights)

    greedy, solvers = best_actions(q), np.eye(q.shape[1], dtype=bool)[solution.policy]
    truly_tied = (near_best(solution.q_values, _FLOAT32_TIE) | ~greedy).all(axis=1)
    excused = np.asarray(truly_tied & (near_best(q) & solvers).any(axis=1))
    helped = np.where(excused[:, None], solvers, greedy)
    if (helped != greedy)[solution.table.reachable].any():
        worst = judge(helped)
        if worst.share <= tolerance and standard.faults_of_ties(greedy[None]).any():
            return helped, worst, True
    return greedy, judge(greedy), False


def _shares(solution: Solution, policy: Floats, evaluation: Evaluation) -> Floats:
    """Regret = Σ_s visits(s) Σ_a π(a|s) (V*(s) − Q*(s,a)), with discounted visits."""
    if not solution.shortfalls(evaluation.scaled_values).any():
        return np.zeros(len(policy))
    chain = solution.scale.chain(policy[None])
    visits = chain.visits(solution.scale.start_weights, solution.gamma)[0]
    per_visit = solution.scaled_losses(policy).sum(axis=1)
    if solution.gamma == 1:  # No single step of an endless loop need lose, but entering it does.
        best, own = solution.scaled_values, solution.scale.values_in(chain)[0]
        looping = chain.looping & (visits > 0) & (own < best)
        per_visit[looping] = best[looping] - own[looping]
    costs = visits * np.where(visits > 0, per_visit, 0.0)
    if np.isinf(costs).any():
        costs = np.isinf(costs).astype(float)
    return np.asarray(costs / (costs.sum() or 1))
