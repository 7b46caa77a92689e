"""`evaluate` and `grade` for a set of mazes: exactly where that can be done, else by rollouts."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from gymnasium.spaces import Discrete

from ..arrays import Array, Floats, Ints
from ..errors import InputError, checked_integer
from ..sets.maze_set import MazeSet
from ..sets.stack import MazeStack
from ..views import Local
from .policies import as_probabilities, follow, gamma_of
from .predictors import as_predictor
from .questions import Questions, as_array
from .rollouts import Rollouts, Walk, episodes_to_play, has_memory, intervals_of
from .set_report import WORST_KEPT, Case, SetEvaluation, SetGrade
from .set_scoring import SetScorer
from .set_task import SetTask
from .tables import AnyEnv, usual_gamma
from .verdict import usual_tolerance

MAX_MAZES = 10**6

_MAZES = 1000  # Of a set that has no end.


class _Part(NamedTuple):
    """The scores of one stack."""

    columns: dict[str, Array]
    show: Callable[[int], tuple[Floats | None, list[int]]]  # A maze's policy and path.
    tolerance: float
    regrets: Floats | None = None  # [maze, episode]


def score_set(
    source: MazeSet | AnyEnv,
    policy: object,
    gamma: float | None,
    grades: bool = False,
    tolerance: float | None = None,
    /,
    mazes: int | None = None,
    episodes: int | None = None,
    seed: int = 0,
) -> SetEvaluation:
    task = SetTask.of(source)
    gamma = gamma_of(policy) if gamma is None else gamma
    gamma = usual_gamma(source) if gamma is None else gamma
    count = task.mazes.size or _MAZES
    count = count if mazes is None else checked_integer("mazes", mazes, 1, MAX_MAZES)
    if episodes is not None or has_memory(policy, lambda: task.observer(task.mazes.stack([0]))):
        if task.time_limit is None:
            raise InputError("rollouts need a time limit, so make the env with max_episode_steps")
        episodes = episodes_to_play(episodes, task.time_limit, count)
    random = np.random.default_rng(checked_integer("seed", seed))

    columns: list[dict[str, Array]] = []
    ranked: list[tuple[tuple[float, float, int], Case]] = []
    regrets, allowed, layouts = [], 0.0, set[int]()
    for numbers, stack in task.parts(count):
        scorer = SetScorer(stack, task.rules, gamma, task.time_limit)
        questions = Questions(stack, scorer.table, observer=task.observer(stack))
        tabulate = partial(_tabulated, policy, task, questions)
        if episodes and task.time_limit:
            rollouts = Rollouts(scorer.solution, task.time_limit, questions, random)
            firsts = scorer.table.starts.searchsorted(stack.first_states).repeat(episodes)
            starts = scorer.table.starts[random.integers(firsts[:-episodes], firsts[episodes:])]
            walks = rollouts.walks(policy, starts, tabulate)
            part = _estimated(scorer, rollouts, walks, episodes, tolerance)
        else:
            part = _exact(scorer, tabulate(), grades, tolerance)
        names = {"number": numbers, "maze": np.array(stack.names), "optimum": scorer.optimum}
        columns.append(names | part.columns)
        ranked = sorted([*ranked, *_worst(part, numbers, stack)], key=lambda pair: pair[0])
        ranked, allowed = ranked[:WORST_KEPT], max(allowed, part.tolerance)
        layouts.update(stack.layouts())
        regrets += [] if part.regrets is None else [part.regrets]

    kept = [name for name in columns[0] if grades or name != "passed"]
    by_maze = {name: np.concatenate([part[name] for part in columns]) for name in kept}
    intervals = intervals_of(by_maze, np.concatenate(regrets)) if regrets else {}
    worst, is_local = [case for _, case in ranked], isinstance(task.view, Local)
    scored = task.mazes.split, len(layouts), gamma, task.time_limit, is_local
    found = by_maze, worst, *scored, episodes, intervals
    return SetGrade(*found, allowed) if grades else SetEvaluation(*found)


def _tabulated(policy: object, task: SetTask, questions: Questions) -> Floats:
    """[state, action]"""
    if callable(policy) or as_predictor(policy):
        return as_probabilities(policy, questions)
    space, stack = task.view.space, questions.stack
    if not isinstance(space, Discrete):
        if not hasattr(policy, "probabilities_in"):
            raise InputError(
                "on a set, a policy is a function of an observation, a module, a model with "
                'predict or one of our neural agents; a table needs the observation "state"'
            )
        return as_array(policy.probabilities_in(stack, task.view), "the agent's policy")
    if hasattr(policy, "probabilities"):
        own = getattr(getattr(policy, "task", None), "maze", None)
        if own is not None and (own.shape != stack.shape or not own.open.all()):
            raise InputError(
                "this agent's table is for the states of its own maze, "
                "which are not the cells of this set's grid"
            )
        policy = policy.probabilities()[0]
    if isinstance(policy, Mapping):
        policy = [policy.get(cell, 0) for cell in range(space.n)]
    by_cell = as_array(policy, "a policy")
    if by_cell.shape[:1] != (space.n,):
        raise InputError(f"a table must have a row for each of the {space.n:,} cells")
    return as_probabilities(by_cell[task.view.see(by_cell, *stack.places.T)], questions)


def _exact(scorer: SetScorer, chances: Floats, grades: bool, tolerance: float | None) -> _Part:
    scores = scorer.score(chances)
    names = "value", "regret", "relative_regret", "greedy_regret", "success", "shortest"
    columns = {name: getattr(scores, name) for name in names}
    if tolerance is None:
        is_greedy = np.isin(scores.policy[~scorer.table.terminal], (0, 1)).all()
        tolerance = usual_tolerance(scorer.solution, bool(is_greedy))
    if grades:
        columns["passed"] = scores.passed(tolerance)

    def show(maze: int) -> tuple[Floats, list[int]]:
        states = scorer.states_of(maze)
        # Of its greedy moves, those that stray: they are why it is not counted as shortest.
        actions = (scores.greedy[states] * (2 - scorer.direct_moves[states])).argmax(axis=1)
        table = MazeStack.of([scorer.stack[maze]], [""]).table()
        own_starts = np.isin(scorer.table.starts, states)
        start = int(scores.shortest_by_start[own_starts].argmin())
        return scores.policy[states], follow(table, actions, start)

    return _Part(columns, show, tolerance)


def _estimated(
    scorer: SetScorer,
    rollouts: Rollouts,
    walks: Iterator[Walk],
    episodes: int,
    tolerance: float | None,
) -> _Part:
    columns, paths, regrets, allowed = rollouts.estimate(walks, episodes, scorer.optimum, tolerance)
    firsts = scorer.stack.first_states
    return _Part(columns, lambda at: (None, (paths[at] - firsts[at]).tolist()), allowed, regrets)


def _worst(
    part: _Part, numbers: Ints, stack: MazeStack
) -> Iterator[tuple[tuple[float, float, int], Case]]:
    """Each with its rank. Where all is lost in several mazes, the most that was at stake counts."""
    shares, regrets = -part.columns["relative_regret"].round(9), -part.columns["regret"]
    for at in np.lexsort((regrets, shares))[:WORST_KEPT].tolist():
        case = Case(int(numbers[at]), stack.names[at], stack[at], *part.show(at))
        yield (shares[at], regrets[at], case.number), case
