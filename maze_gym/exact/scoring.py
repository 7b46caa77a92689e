"""Score many policies at once, for training curves."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Bools, Floats
from ..maze import Maze
from .chain import Chain
from .optimum import NEARLY_ONE, TIE, solve
from .policies import as_probabilities, best_actions, evenly
from .tables import Env

SOLVED_TOLERANCE = 0.01


class Scores(NamedTuple):
    """Each is an array by policy, and is logged as `exact/<name>`."""

    regret: Floats
    relative_regret: Floats
    greedy_regret: Floats  # With ties broken at random.
    solved: Bools  # Whether the greedy policy is optimal from the start, however its ties fall.


class Scorer:
    """Solves an env once, then scores any number of policies against that."""

    def __init__(self, env: Env | Maze, gamma: float = 0.95) -> None:
        self.solution = solve(env, gamma)

    def __call__(self, policy: Any) -> dict[str, float]:
        """The `exact/` curves' values for one policy, in any form that `evaluate` takes."""
        policies = as_probabilities(policy, self.solution.table)[None]
        scores = self.score(policies, best_actions(policies))
        return {f"exact/{name}": float(values[0]) for name, values in scores._asdict().items()}

    def score(self, policies: Floats, greedy: Bools) -> Scores:
        """Both are [policy, state, action]. `greedy` marks the actions that each policy prefers."""
        regret, relative_regret = self.solution.regrets(self.solution.scale.values(policies))
        if not self.solution.by_distance:
            values = self.solution.scale.values(evenly(greedy))
            greedy_regret, solved = self.solution.regrets(values)[0], self._close_enough(values)
            ties = (greedy.sum(axis=2) > 1)[:, self.solution.table.reachable]
            tied = solved & ties.any(axis=1)
            if tied.any():
                solved[tied] = self._close_enough(self._worst_values(greedy[tied]))
            return Scores(regret, relative_regret, greedy_regret, solved)

        solved = self._never_strays(greedy)
        greedy_regret = np.zeros(len(greedy))
        if not solved.all():
            values = self.solution.scale.values(evenly(greedy[~solved]))
            greedy_regret[~solved] = self.solution.regrets(values)[0]
        return Scores(regret, relative_regret, greedy_regret, solved)

    def _never_strays(self, greedy: Bools) -> Bools:
        """Whether no run of greedy moves from a start leaves the optimal actions."""
        solution, table = self.solution, self.solution.table
        on_route = self._on_route
        strays: Array = greedy[:, on_route] & ~solution.optimal_actions[on_route]
        solved: Array = np.asarray(~strays.any(axis=(1, 2)))
        if not solved.all() and (solution.optimal_actions[on_route].sum(axis=1) > 1).any():
            doubtful = Chain(table, (greedy[~solved] & solution.optimal_actions).astype(float))
            reached = doubtful.reached_from(table.start_probability > 0)[:, on_route]
            solved[~solved] = ~(strays[~solved] & reached[:, :, None]).any(axis=(1, 2))
        return solved

    @cached_property
    def _on_route(self) -> Bools:
        """[state]: where optimal moves lead, and so where a first wrong move can be made."""
        table = self.solution.table
        right = Chain(table, self.solution.optimal_actions[None].astype(float))
        return np.asarray(right.reached_from(table.start_probability > 0)[0])

    def _close_enough(self, scaled_values: Floats) -> Bools:
        return self.solution.shortfall(scaled_values) <= SOLVED_TOLERANCE

    def _worst_values(self, greedy: Bools) -> Floats:
        """Policy iteration for an opponent who breaks the ties."""
        scale = replace(self.solution.scale, gamma=min(self.solution.gamma, NEARLY_ONE))
        actions = greedy.argmax(axis=2)
        tried = set()
        while (key := hash(actions.tobytes())) not in tried:
            tried.add(key)
            values = scale.values(np.eye(greedy.shape[2])[actions])
            q = np.where(greedy, scale.backup(values), np.inf)
            worse = q.min(axis=2) < values - TIE * abs(values)
            actions = np.where(worse, q.argmin(axis=2), actions)
        return values
