"""Score a policy by playing it, where it has memory and so no table of chances."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from ..errors import checked_integer
from ..observations import Observer, in_batches
from ..streams import choose
from .optimum import solve_table
from .policies import chances_of, sees_every_cell
from .predictors import Predictor, as_predictor
from .questions import Questions, as_rows
from .scale import wandering_value
from .solution import Solution
from .undiscounted import NEARLY_ONE
from .verdict import TOLERANCE

MAX_EPISODES = 10**6

_EPISODES, _STEPS = 1000, 10**6  # To play in all: this many episodes, or steps if those are fewer.
_Z = 1.96  # For 95% intervals.


class Walk(NamedTuple):
    """One episode."""

    states: Ints  # One more than the actions.
    actions: Ints
    ended: bool  # As opposed to running out of time.
    arrived: bool


class Estimates(NamedTuple):
    columns: dict[str, Array]  # By maze.
    worst_paths: list[Ints]
    regrets: Floats  # [maze, episode]
    tolerance: float


def has_memory(policy: object, observer: Callable[[], Observer]) -> bool:
    """It says so by returning a state from `predict`, or by having a `reset` method."""
    if predictor := as_predictor(policy):
        return predictor(observer()(np.zeros(1, int)), None, begins=True)[1] is not None
    return callable(policy) and callable(getattr(policy, "reset", None))


def episodes_to_play(given: int | None, time_limit: int, mazes: int) -> int:
    """In each maze."""
    if given is None:
        return math.ceil(min(_EPISODES, _STEPS / time_limit) / mazes)
    return checked_integer("episodes", given, 1, max(MAX_EPISODES // mazes, 1))


class Rollouts:
    """Plays episodes by sampling a solution's table."""

    def __init__(
        self, solution: Solution, time_limit: int, questions: Questions, random: np.random.Generator
    ) -> None:
        self._solution, self._questions, self._random = solution, questions, random
        self._table, self._limit = solution.table, time_limit

    def walks(self, policy: object, starts: Ints, tabulate: Callable[[], Floats]) -> Iterator[Walk]:
        if predictor := as_predictor(policy):
            return self._of_predictor(predictor, starts)
        if callable(policy) and not sees_every_cell(policy):
            return self._of_function(policy, starts)
        return self._of_table(tabulate(), starts)

    def estimate(
        self, walks: Iterator[Walk], episodes: int, optimum: Floats, tolerance: float | None
    ) -> Estimates:
        """`optimum` is by maze, and each maze's episodes come together."""
        tolerance = TOLERANCE if tolerance is None else tolerance
        results, paths = [], []
        for _ in optimum:
            own = list(islice(walks, episodes))
            results.append(list(map(self._scores, own)))
            paths.append(own[np.argmax([result[0] for result in results[-1]])].states)
        regrets, returns, arrivals, shortest, should_arrive, faults = np.transpose(
            results, (2, 0, 1)
        )
        regret = regrets.mean(axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            share = np.select([regret == 0, np.isinf(regret)], [0.0, np.inf], regret / abs(optimum))
            gain = optimum - wandering_value(self._table, self._solution.gamma)
            value = np.where(np.isinf(optimum), returns.mean(axis=1), optimum - regret)
            keeps_value = regret <= tolerance * np.fmin(abs(optimum), abs(gain))
        arrives = arrivals.any(axis=1) | ~should_arrive.any(axis=1)
        columns = {"value": value, "regret": regret, "relative_regret": share}
        columns |= {"success": arrivals.mean(axis=1), "shortest": shortest.mean(axis=1)}
        columns["passed"] = keeps_value & arrives & (faults.mean(axis=1) <= tolerance)
        return Estimates(columns, paths, regrets, tolerance)

    def _scores(self, walk: Walk) -> tuple[float, float, bool, bool, bool, bool]:
        solution, start, taken = self._solution, walk.states[0], (walk.states[:-1], walk.actions)
        is_shortest = walk.arrived and len(walk.actions) == self._table.steps_to_goal[start]
        dawdles = solution.time_is_free and not solution.optimal_actions[taken].all()
        return (
            self._regret(walk),
            self._rewards[taken].sum() if solution.gamma == 1 else np.nan,  # For infinite optima.
            walk.arrived,
            is_shortest,
            self._seeks_goal[start],
            dawdles or np.isinf(solution.values[start]),
        )

    @cached_property
    def _rewards(self) -> Floats:
        return self._table.expected(self._table.reward)

    @cached_property
    def _seeks_goal(self) -> Bools:
        """[state]: whether the optimum makes for a goal from there."""
        table, chain = self._table, self._solution.chain()
        goals = table.expected(table.success & table.knows_goals)
        return chain.can_reach(chain.expected(goals) > 0)

    @cached_property
    def _purposeful(self) -> Bools:
        """[state, action]: the optimal actions, less those that at γ = 1 only put things off."""
        solution, table = self._solution, self._table
        if solution.gamma < 1:
            return solution.optimal_actions
        solvers = np.eye(table.actions, dtype=bool)[solution.policy]
        return solution.optimal_actions & (solve_table(table, NEARLY_ONE).optimal_actions | solvers)

    def _of_table(self, policy: Floats, starts: Ints) -> Iterator[Walk]:
        for batch in in_batches(starts, ()):
            yield from self._together(batch, lambda states, _: policy[states])

    def _of_predictor(self, predictor: Predictor, starts: Ints) -> Iterator[Walk]:
        observer, memory = self._questions.observer, None

        def act(states: Ints, begins: bool) -> Floats:
            nonlocal memory
            answers, memory = predictor(observer(states), None if begins else memory, begins)
            return chances_of(as_rows(answers, len(states), "the policy"), self._table.actions)

        for batch in in_batches(starts, observer.space.shape):
            yield from self._together(batch, act)

    def _of_function(self, policy: Callable[..., object], starts: Ints) -> Iterator[Walk]:
        """It has one memory, so it plays one episode at a time, each after its `reset()`."""
        table, draw = self._table, self._random.random
        for start in starts.tolist():
            if callable(reset := getattr(policy, "reset", None)):
                reset()
            states, actions = [start], list[int]()
            while True:
                actions.append(self._action(policy, states[-1]))
                taken = states[-1], actions[-1]
                at = *taken, 0 if table.deterministic else choose(table.probability[taken], draw())
                states.append(table.next_state.item(at))
                if table.terminated.item(at) or len(actions) == self._limit:
                    break
            ending = table.terminated.item(at), table.success.item(at)
            yield Walk(np.array(states), np.array(actions), *ending)

    def _regret(self, walk: Walk) -> float:
        """What the episode's actions lost, each given best play after it.

        Its mean is the regret, and it varies less than the return does. An episode that strays and
        times out also loses what finishing would have gained over never finishing.
        """
        solution, taken = self._solution, (walk.states[:-1], walk.actions)
        losses = solution.scaled_gaps[taken] * np.exp(solution.scale.log_unit[taken[0]])
        unfinished = 0.0
        if not (walk.ended or self._purposeful[taken].all()):
            # With no discount, a loop is worth the average over its states.
            last = walk.states[-(len(walk.states) // 2 if solution.gamma == 1 else 1) :]
            with np.errstate(invalid="ignore"):
                left = solution.values[last].mean() - wandering_value(self._table, solution.gamma)
            unfinished = left if 0 < left < np.inf else 0.0
        return float(np.append(losses, unfinished) @ solution.gamma ** np.arange(len(losses) + 1))

    def _action(self, policy: Callable[..., object], state: int) -> int:
        answer = self._questions.ask_once(policy, state)
        if len(answer) == 1 and answer.item() in range(self._table.actions):
            return int(answer.item())
        chances = chances_of(answer[None], self._table.actions, source=policy)
        return choose(chances[0], self._random.random())

    def _together(self, starts: Ints, act: Callable[[Ints, bool], Floats]) -> Iterator[Walk]:
        """An episode that is over waits where it ended, so that a policy's memory stays in line."""
        table = self._table
        states, actions = [starts], list[Ints]()
        lengths, (ended, arrived) = np.zeros(len(starts), int), np.zeros((2, len(starts)), bool)
        while len(actions) < self._limit and (playing := ~ended).any():
            chosen = self._draw(act(states[-1], not actions))
            actions.append(chosen.astype(np.min_scalar_type(table.actions)))
            taken = states[-1], actions[-1]
            at = *taken, self._draw(table.probability[taken])
            states.append(np.where(playing, table.next_state[at], states[-1]).astype(np.uint32))
            lengths += playing
            ended |= table.terminated[at]
            arrived |= table.success[at] & playing
        all_states, all_actions = np.array(states).T, np.array(actions).T
        for episode, length in enumerate(lengths.tolist()):
            way = all_states[episode, : length + 1].copy()
            ending = bool(ended[episode]), bool(arrived[episode])
            yield Walk(way, all_actions[episode, :length].copy(), *ending)

    def _draw(self, chances: Floats) -> Array:
        """An index for each row."""
        sums = chances.cumsum(axis=1)
        return np.asarray((sums <= self._random.random((len(sums), 1)) * sums[:, -1:]).sum(axis=1))


def intervals_of(by_maze: dict[str, Array], regrets: Floats) -> dict[str, tuple[float, float]]:
    """They take all episodes as one sample, which errs on the wide side where mazes differ."""
    count, mean = regrets.size, float(regrets.mean())
    margin = 0.0 if math.isinf(mean) else math.inf
    if count > 1 and math.isfinite(mean):
        margin = _Z * float(regrets.std(ddof=1)) / math.sqrt(count)
    intervals = {"regret": (max(mean - margin, 0.0), mean + margin)}
    for name in ("success", "shortest"):  # Wilson's interval, which has a width at 0% and 100% too.
        share, extra = float(by_maze[name].mean()), _Z**2 / count
        middle = (share + extra / 2) / (1 + extra)
        margin = math.sqrt(extra * (share * (1 - share) + extra / 4)) / (1 + extra)
        intervals[name] = (
            max(min(middle - margin, share), 0.0),
            min(max(middle + margin, share), 1.0),
        )
    return intervals
