"""Score a policy by playing it, where it has memory and so no table of chances."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Floats, Ints
from ..observations import in_batches
from ..streams import choose
from .policies import chances_of
from .predictors import Predictor
from .questions import Questions, as_rows
from .scale import wandering_value
from .set_scoring import SetScorer

_Z = 1.96  # For 95% intervals.


class Walk(NamedTuple):
    """One episode."""

    states: Ints  # One more than the actions.
    actions: Ints
    arrived: bool


class Rollouts:
    """Plays episodes in a scorer's mazes, by sampling its table. It must have a time limit."""

    def __init__(
        self, scorer: SetScorer, questions: Questions, random: np.random.Generator
    ) -> None:
        assert scorer.time_limit
        self._scorer, self._questions, self._random = scorer, questions, random
        self._table, self._limit = scorer.table, scorer.time_limit

    def starts(self, episodes: int) -> Ints:
        """[maze × episode]: each maze's episodes come together."""
        table, stack = self._table, self._scorer.stack
        firsts = table.starts.searchsorted(stack.first_states).repeat(episodes)
        return table.starts[self._random.integers(firsts[:-episodes], firsts[episodes:])]

    def of_table(self, policy: Floats, starts: Ints) -> Iterator[Walk]:
        for batch in in_batches(starts, ()):
            yield from self._together(batch, lambda states, _: policy[states])

    def of_predictor(self, predictor: Predictor, starts: Ints) -> Iterator[Walk]:
        observer, memory = self._questions.observer, None

        def act(states: Ints, begins: bool) -> Floats:
            nonlocal memory
            answers, memory = predictor(observer(states), None if begins else memory, begins)
            return chances_of(as_rows(answers, len(states), "the policy"), self._table.actions)

        for batch in in_batches(starts, observer.space.shape):
            yield from self._together(batch, act)

    def of_function(self, policy: Callable[..., object], starts: Ints) -> Iterator[Walk]:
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
            yield Walk(np.array(states), np.array(actions), table.success.item(at))

    def regret(self, walk: Walk) -> float:
        """What the episode's actions lost, each given best play after it.

        Its mean is the regret, and it varies less than the return does. An episode that times out
        also loses what finishing would have gained over never finishing.
        """
        solution, last = self._scorer.solution, walk.states[-1]
        visited = walk.states[:-1]
        losses = solution.scaled_gaps[visited, walk.actions]
        losses = losses * np.exp(solution.scale.log_unit[visited])
        unfinished = solution.values[last] - wandering_value(self._table, solution.gamma)
        if self._table.terminal[last] or not 0 < unfinished < np.inf:
            unfinished = 0.0
        return float(np.append(losses, unfinished) @ solution.gamma ** np.arange(len(losses) + 1))

    def is_shortest(self, walk: Walk) -> bool:
        fewest = self._scorer.unslipping.steps_to_goal[walk.states[0]]
        return bool(walk.arrived and len(walk.actions) == fewest)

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
        lengths, arrived = np.zeros(len(starts), int), np.zeros(len(starts), bool)
        while len(actions) < self._limit and (playing := ~table.terminal[states[-1]]).any():
            actions.append(self._draw(act(states[-1], not actions)).astype(np.uint8))
            taken = states[-1], actions[-1]
            at = *taken, self._draw(table.probability[taken])
            states.append(table.next_state[at])
            lengths += playing
            arrived |= table.success[at] & playing
        all_states, all_actions = np.array(states).T, np.array(actions).T
        for episode, length in enumerate(lengths.tolist()):
            way = all_states[episode, : length + 1].copy()
            yield Walk(way, all_actions[episode, :length].copy(), bool(arrived[episode]))

    def _draw(self, chances: Floats) -> Array:
        """An index for each row."""
        sums = chances.cumsum(axis=1)
        return np.asarray((sums <= self._random.random((len(sums), 1)) * sums[:, -1:]).sum(axis=1))


def intervals_of(by_maze: dict[str, Array], regrets: Floats) -> dict[str, tuple[float, float]]:
    """They take all episodes as one sample, which errs on the wide side where mazes differ."""
    count, mean = regrets.size, float(regrets.mean())
    margin = _Z * float(regrets.std(ddof=1)) / math.sqrt(count) if count > 1 else math.inf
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
