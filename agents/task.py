"""What an agent knows of its env, and the plain Gymnasium loop that serves any env."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from maze_gym import InputError, MazeEnv, load_maze
from maze_gym.exact import tables
from maze_gym.exact.chain import Chain
from maze_gym.streams import Stream, below
from maze_gym.table import TransitionTable

from .step import Step

_SLIDES_LIMIT = 1000
_LONGEST_DEFAULT_LIMIT = 10**7
_TOO_MANY_STATES_TO_ASK = 100_000  # The walk's mean is slow to solve for here, and near the cap.
_LIMIT_WITHOUT_TABLE = 10_000


class Spaces(NamedTuple):
    inputs: int  # The number of states, or the length of a flattened Box observation.
    discrete: bool
    actions: int
    first_state: int
    first_action: int

    @classmethod
    def of(cls, env: tables.Env) -> "Spaces":
        seen, done = env.observation_space, env.action_space
        if not isinstance(done, Discrete):
            raise InputError(f"the agents need a Discrete action space, and this env has {done}")
        if isinstance(seen, Discrete):
            return cls(int(seen.n), True, int(done.n), int(seen.start), int(done.start))
        if isinstance(seen, Box):
            return cls(math.prod(seen.shape), False, int(done.n), 0, int(done.start))
        raise InputError(
            f"the agents need a Discrete observation space (or Box, for reinforce), not {seen}"
        )

    def encode(self, observation: Any) -> Any:
        """A state counted from 0, or a flat copy of a Box observation."""
        if self.discrete:
            state = int(observation) - self.first_state
            if 0 <= state < self.inputs and state + self.first_state == observation:
                return state
        elif (features := np.array(observation, dtype=np.float32).ravel()).size == self.inputs:
            return features
        raise InputError(f"the observation {observation!r} is outside the observation space")


class Task:
    """Given `Spaces` in place of an env, a loaded agent can act but not train."""

    def __init__(self, env: tables.Env | str | Spaces) -> None:
        self._env = None
        self.transitions: TransitionTable | None = None
        self.why_no_table = "the agent was loaded without an env"
        if isinstance(env, Spaces):
            self.spaces, self.maze = env, None
            return
        self._env = gymnasium.make(env) if isinstance(env, str) else env
        if not isinstance(self._env, gymnasium.Env):
            raise InputError(f"expected one env from gymnasium.make, not {type(env).__name__}")
        self.spaces, self.maze = Spaces.of(self._env), tables.maze_of(self._env)
        try:
            self.transitions = tables.table_of(self._env)
        except InputError as reason:
            self.why_no_table = str(reason)

    @property
    def env(self) -> tables.Env:
        if self._env is None:
            raise InputError("this agent was loaded without an env; call load(path, env)")
        return self._env

    @property
    def is_bare_maze(self) -> bool:
        return bool(self.maze) and self.spaces.discrete and tables.equals_its_table(self.env)

    @cached_property
    def shortest(self) -> float | None:
        """The fewest steps from a start to a goal, where the table is known."""
        table = self.transitions
        return float(table.steps_to_goal[table.starts].min()) if table else None

    def step_limit(self, wanted: int | None) -> int:
        """The limit in force: the lower of the wanted one and the env's, or one that fits."""
        limits = [wanted]
        if self._env is not None:
            with tables.fitting_limit_replaced(self._env, wanted):
                limits.append(tables.time_limit(self._env))
        return min(filter(None, limits), default=0) or self._fitting_limit()

    def default_episodes(self, on_maze16: int) -> int:
        """30 per reachable state, with a floor for each kind of env."""
        if self.is_maze16:
            return on_maze16
        floor = on_maze16 if self.maze else 10_000 if self.spaces.discrete else 1000
        return max(30 * int(self._layout.reachable.sum()) if self._layout else 0, floor)

    def _fitting_limit(self) -> int:
        table = self._layout
        if table is None:
            return _LIMIT_WITHOUT_TABLE
        if self.is_maze16:
            return _SLIDES_LIMIT
        # Traps cut a random walk short, so also leave room for the way to the goal.
        way = table.steps_to_goal[table.starts].max()
        return round(
            min(max(3 * self.random_walk, 10 * way, _SLIDES_LIMIT), _LONGEST_DEFAULT_LIMIT)
        )

    @cached_property
    def random_walk(self) -> float:
        """The mean length of an episode of random actions; infinite where it is out of reach."""
        table = self._layout
        if table is None or table.states > _TOO_MANY_STATES_TO_ASK:
            return math.inf
        at_random = np.full((1, table.states, table.actions), 1 / table.actions)
        return float(Chain(table, at_random).visits(table.start_probability, 1).sum())

    @property
    def _layout(self) -> TransitionTable | None:
        """A table good enough for choosing defaults, even under a wrapper."""
        core = self.env.unwrapped
        return core.table if isinstance(core, MazeEnv) else self.transitions

    @cached_property
    def is_maze16(self) -> bool:
        return self.maze == load_maze("maze16")

    @cached_property
    def _goal_reward(self) -> float:
        table = self.transitions
        return table.reward[table.success].min(initial=np.inf) if table else np.inf

    def play(
        self, choose: Callable[[Any], int], episode: int, limit: int, luck: Stream
    ) -> Iterator[Step]:
        """One episode through `env.step`, wrappers and all."""
        with tables.fitting_limit_replaced(self.env, limit):
            yield from self._steps(choose, episode, limit, luck)

    def _steps(
        self, choose: Callable[[Any], int], episode: int, limit: int, luck: Stream
    ) -> Iterator[Step]:
        env, spaces = self.env, self.spaces
        # Seeding each episode lets many learners share the env without affecting one another.
        state, total = spaces.encode(env.reset(seed=below(2**31, luck))[0]), 0.0
        for length in range(1, limit + 1):
            action = int(choose(state))
            observation, pay, terminated, truncated, info = env.step(action + spaces.first_action)
            reward, next_state = float(pay), spaces.encode(observation)
            total += reward
            success = bool(info.get("is_success", terminated and reward >= self._goal_reward))
            ends = bool(terminated), bool(truncated) or length == limit
            yield Step(state, action, reward, next_state, *ends, success, episode, length, total)
            if any(ends):
                return
            state = next_state
