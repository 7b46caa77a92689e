"""Score many policies at once, for training curves."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bools, Floats
from ..errors import checked_integer
from ..maze import Maze
from .chain import Chain
from .optimum import solve
from .policies import as_probabilities, best_actions, evenly
from .questions import Questions
from .tables import AnyEnv, time_limit
from .ties import meets_ties
from .verdict import Standard, usual_tolerance

_REMEMBERED_BYTES = 2**24


class Scores(NamedTuple):
    """Each is an array by policy, and is logged as `exact/<name>`."""

    regret: Floats
    relative_regret: Floats
    greedy_regret: Floats  # With ties broken at random.
    # Whether the greedy policy is optimal from every start, however its ties fall.
    solved: Bools | Floats  # NaN where there is no verdict.


class Scorer:
    """Solves an env once, then scores any number of policies against that.

    `max_steps` is a time limit of the agent's own. The lower of it and the env's is in force.
    """

    def __init__(
        self, env: AnyEnv | Maze, gamma: float | None = None, *, max_steps: int | None = None
    ) -> None:
        self.solution = solve(env, gamma)
        limits = [time_limit(env)]
        if max_steps is not None:
            limits.append(checked_integer("max_steps", max_steps, 1))
        limit = min(filter(None, limits), default=None)
        self.standard = Standard(
            self.solution, limit, usual_tolerance(self.solution, is_greedy=True)
        )
        self._questions = Questions(env, self.solution.table)
        self._verdicts: dict[bytes, bool] = {}  # Greedy policies change seldom, late in a run.

    def __call__(self, policy: object) -> dict[str, float]:
        """The `exact/` curves' values for one policy, in any form that `evaluate` takes."""
        policies = as_probabilities(policy, self._questions)[None]
        scores = self.score(policies, best_actions(policies))
        return {f"exact/{name}": float(values[0]) for name, values in scores._asdict().items()}

    def score(self, policies: Floats, greedy: Bools) -> Scores:
        """Both are [policy, state, action]. `greedy` marks the actions that each policy prefers."""
        solution = self.solution
        regret, relative_regret = solution.regrets(solution.scale.values(policies))
        greedy_regret, solved = np.zeros(len(greedy)), self._like_the_solver(greedy)
        if (rest := ~solved).any():
            packed = np.packbits(greedy[rest].reshape(rest.sum(), -1), axis=1)
            keys, first, copies = np.unique(
                packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
            )
            distinct = greedy[rest][first]
            values = solution.scale.values(evenly(distinct))
            greedy_regret[rest] = solution.regrets(values)[0][copies]
            solved[rest] = self._judge(keys, distinct, values)[copies]
        verdicts = np.full(len(solved), np.nan) if self.standard.unjudged.any() else solved
        return Scores(regret, relative_regret, greedy_regret, verdicts)

    def _judge(self, keys: Array, greedy: Bools, scaled_values: Floats) -> Bools:
        if len(self._verdicts) * (keys.itemsize + 100) > _REMEMBERED_BYTES:
            self._verdicts = {}  # A new one, as other threads may be reading the old.
        standard, known = self.standard, self._verdicts
        passed = np.asarray(standard.keeps_value(scaled_values).all(axis=1))
        hopeful = np.flatnonzero(passed)
        if new := [at for at in hopeful if keys[at].tobytes() not in known]:
            tied = meets_ties(self.solution, greedy[new])
            faults = np.zeros((len(new), len(self.solution.table.starts)), dtype=int)
            faults[tied] = standard.faults_of_ties(greedy[new][tied])
            faults[~tied] = standard.faults(evenly(greedy[new][~tied]), scaled_values[new][~tied])
            known.update(zip(keys[new].tolist(), ~np.asarray(faults.any(axis=1)), strict=True))
        passed[hopeful] = [known[key] for key in keys[hopeful].tolist()]
        return passed

    def _like_the_solver(self, greedy: Bools) -> Bools:
        """A short cut: whether every run of greedy moves is a shortest path to a goal, in time."""
        solution, table, on_route = self.solution, self.solution.table, self._on_route
        if on_route is None:
            return np.zeros(len(greedy), dtype=bool)
        strays: Array = greedy[:, on_route] & ~solution.optimal_actions[on_route]
        alike: Array = np.asarray(~strays.any(axis=(1, 2)))
        if not alike.all() and (solution.optimal_actions[on_route].sum(axis=1) > 1).any():
            doubtful = Chain(table, (greedy[~alike] & solution.optimal_actions).astype(float))
            reached = doubtful.reached_from(table.start_probability > 0)[:, on_route]
            alike[~alike] = ~(strays[~alike] & reached[:, :, None]).any(axis=(1, 2))
        return alike

    @cached_property
    def _on_route(self) -> Bools | None:
        """[state]: where optimal moves lead. None unless they are all shortest paths, in time."""
        solution, table = self.solution, self.solution.table
        if not solution.by_distance:
            return None
        right = Chain(table, solution.optimal_actions[None].astype(float))
        on_route: Bools = right.reached_from(table.start_probability > 0)[0]
        steps, ends = table.steps_to_goal, table.terminated[:, :, 0]
        nearer = steps[table.next_state[:, :, 0]] < steps[:, None]
        direct = np.where(ends, table.success[:, :, 0], nearer)
        in_time = steps[table.starts].max() <= (self.standard.time_limit or table.states)
        return (
            on_route if in_time and (direct | ~solution.optimal_actions)[on_route].all() else None
        )
