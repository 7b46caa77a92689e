"""A time limit that fits a maze: long enough for random actions to find the goal."""

import math
from dataclasses import replace
from typing import Any, SupportsFloat
from weakref import WeakKeyDictionary

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import TimeLimit

from .env import MazeEnv
from .exact.chain import Chain
from .registration import LONGEST_LIMIT, Fitting
from .table import TransitionTable

SHORTEST_LIMIT = 1000  # That of the slides.
_TOO_MANY_STATES_TO_ASK = 100_000  # The walk's mean is slow to solve for here, and near the cap.

_walks: WeakKeyDictionary[TransitionTable, float] = WeakKeyDictionary()


def fitting_limit(table: TransitionTable) -> int:
    if _is_maze16(table):
        return SHORTEST_LIMIT
    # Traps cut a random walk short, so also leave room for the way to the goal.
    ways = table.steps_to_goal[table.starts]
    way = float(ways[np.isfinite(ways)].max(initial=0))
    walk = table.states if table.endless else random_walk_steps(table)
    return round(min(max(3 * walk, 10 * way, SHORTEST_LIMIT), LONGEST_LIMIT))


def random_walk_steps(table: TransitionTable) -> float:
    """The mean length of an episode of random actions; infinite where it is out of reach."""
    if table.states > _TOO_MANY_STATES_TO_ASK or table.endless:
        return math.inf
    if table not in _walks:
        at_random = np.full((1, table.states, table.actions), 1 / table.actions)
        _walks[table] = float(Chain(table, at_random).visits(table.start_probability, 1).sum())
    return _walks[table]


def _is_maze16(table: TransitionTable) -> bool:
    """The slides' maze keeps the slides' limit, whatever the rewards and the slip."""
    slides = MazeEnv("maze16").table
    same_starts = np.array_equal(table.start_probability, slides.start_probability)
    return same_starts and np.array_equal(table.steps_to_goal, slides.steps_to_goal)


class FittingTimeLimit(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Gymnasium's `TimeLimit`, with a limit that is not derived until it could be reached."""

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        super().__init__(env)
        self.replacement: int | None = None
        self._derived: int | None = None
        self._elapsed = 0

    @property
    def limit(self) -> int:
        return self.replacement or self._fitting

    @property
    def _fitting(self) -> int:
        self._derived = self._derived or fitting_limit(self.env.get_wrapper_attr("table"))
        return self._derived

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        first = self.env.reset(seed=seed, options=options)
        self._elapsed = 0
        return first

    def step(self, action: int) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        result = self.env.step(action)
        self._elapsed += 1
        if self._elapsed < (self.replacement or SHORTEST_LIMIT) or self._elapsed < self.limit:
            return result
        observation, reward, terminated, _, info = result
        return observation, reward, terminated, True, info

    @property
    def spec(self) -> EnvSpec | None:  # type: ignore[override]
        """Where other libraries look for the limit."""
        return self.env.spec and replace(self.env.spec, max_episode_steps=self._fitting)


def fit_limit(env: gymnasium.Env[Any, Any]) -> gymnasium.Env[Any, Any]:
    """The last step of `gymnasium.make`. A limit that the caller gave, or none, stays as it is."""
    if isinstance(env, TimeLimit) and isinstance(env._max_episode_steps, Fitting):
        return FittingTimeLimit(env.env)
    return env
