"""What an agent knows of its env."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, cast

import gymnasium
import numpy as np
from gymnasium.wrappers import TimeLimit
from numpy.typing import ArrayLike

from maze_gym import InputError, Maze, MazeEnv, load_maze
from maze_gym.exact import tables
from maze_gym.observations import MazeInView, Observer
from maze_gym.table import TransitionTable
from maze_gym.table_env import TableEnv
from maze_gym.time_limits import FittingTimeLimit, fitting_limit, random_walk_steps
from maze_gym.views import WholeView

from .spaces import Spaces

if TYPE_CHECKING:
    from maze_gym.sets.env import MazeSetEnv
    from maze_gym.sets.maze_set import MazeSet

_LIMIT_WITHOUT_TABLE = 10_000


EnvSource = tables.Env | str | Spaces


class Task:
    """Given `Spaces` in place of an env, a loaded agent can act but not train.

    `max_steps` replaces the env's own time limit.
    """

    def __init__(self, source: EnvSource, max_steps: int | None) -> None:
        self._env: tables.Env | None = None
        self._max_steps = max_steps
        self.maze: Maze | None = None
        self.cells: str | None = None  # The maze's `numbering`, if what is learned goes by it.
        self.transitions: TransitionTable | None = None
        self.observer: Observer | None = None
        self.maze_in_view: MazeInView | None = None
        self.set_env: MazeSetEnv | None = None  # Unless a wrapper may change what it does.
        self.why_no_table = "the agent was loaded without an env"
        if isinstance(source, Spaces):
            self.spaces = source
            return
        env = gymnasium.make(source) if isinstance(source, str) else source
        if not isinstance(env, gymnasium.Env):
            raise InputError(f"expected one env from gymnasium.make, not {type(env).__name__}")
        self._env = env if max_steps is None else _allowing(env, max_steps)
        self.maze, self.maze_in_view = tables.maze_of(env), _maze_in_view(env)
        self.spaces = Spaces.of(env)._replace(shows_maze=self.maze_in_view is not None)
        try:
            self.transitions, self.observer = tables.table_of(env), tables.observer_of(env)
        except InputError as reason:
            self.why_no_table = str(reason)
        if self.maze and self.one_hot and self.states == len(self.maze.positions):
            self.cells = self.maze.numbering
        if self.maze_set and not self.spaces.discrete:
            try:
                self.set_env = _exact_set_env(env)
            except InputError as reason:
                self.why_no_table = str(reason)

    @property
    def env(self) -> tables.Env:
        if self._env is None:
            raise InputError("this agent was loaded without an env; call load(path, env)")
        return self._env

    @property
    def has_env(self) -> bool:
        return self._env is not None

    @property
    def equals_its_table(self) -> bool:
        return self._env is not None and tables.equals_its_table(self._env)

    @property
    def maze_set(self) -> "MazeSet | None":
        return getattr(self._env and self._env.unwrapped, "maze_set", None)

    @property
    def set_observation(self) -> str | None:
        """The name of what a set's env shows, unless a wrapper has changed its shape."""
        core = cast("MazeSetEnv", self.env.unwrapped)
        is_kept = self.maze_set and core.observation_space.shape == self.spaces.shape
        return core.observation if is_kept else None

    @property
    def equals_its_stacks(self) -> bool:
        """Whether sampling a set's tables in place of calling the env would skip nothing."""
        return self.set_env is not None and tables.is_bare(self.env)

    @property
    def states(self) -> int:
        """How many there are, where they can be told from the observations; else 0."""
        if self.spaces.discrete:
            return self.spaces.inputs
        return self.observer.states if self.observer else 0

    @property
    def one_hot(self) -> bool:
        """Whether a network sees a state as a one-hot vector."""
        return self.spaces.discrete or (
            self.observer is not None and self.observer.kind == "one-hot"
        )

    @property
    def has_own_inputs(self) -> bool:
        """Whether each state lights inputs of its own, so that little spreads to the others."""
        shown = self.maze_in_view if self.observer else None
        return self.one_hot or (shown is not None and isinstance(shown.view, WholeView))

    def state_now(self, observation: ArrayLike) -> int:
        """As `encode`, for what the env has just shown. It tells apart states that look alike."""
        if self.observer and self.maze_in_view:
            return tables.state_reader(self.env)(observation)
        return self.encode(observation)

    def encode(self, observation: ArrayLike) -> int:
        """A state that looks like this, counted from 0.

        Where `states` is 0, a flat copy of the observation stands in.
        """
        spaces = self.spaces
        if spaces.parts:
            if (state := spaces.state_of_parts(observation)) is not None:
                return state
        elif spaces.discrete:
            state = int(cast(int, observation)) - spaces.first_state
            if 0 <= state < spaces.inputs and state + spaces.first_state == observation:
                return state
        elif self.observer:
            return self.observer.state_of(observation)
        elif (features := np.array(observation, dtype=np.float32).ravel()).size == spaces.inputs:
            return cast(int, features)
        raise InputError(f"the observation {observation!r} is outside the observation space")

    def require_transitions(self, purpose: str) -> None:
        if self.has_env and self.transitions is None:
            raise InputError(f"{purpose} needs exact answers, but {self.why_no_table}")

    # Measures of the task, for defaults and advice.

    @property
    def layout(self) -> TransitionTable | None:
        """Transitions that are good enough for choosing defaults, even under a wrapper."""
        core = self._env and self._env.unwrapped
        return core.table if isinstance(core, TableEnv) else self.transitions

    @cached_property
    def step_limit(self) -> int:
        if limit := self._max_steps or tables.time_limit(self.env):
            return limit
        if self.maze_set:
            return cast("MazeSetEnv", self.env.unwrapped).fitting_limit
        return fitting_limit(self.layout) if self.layout else _LIMIT_WITHOUT_TABLE

    @property
    def reachable_states(self) -> int:
        return int(self.layout.reachable.sum()) if self.layout else 0

    @cached_property
    def shortest(self) -> float | None:
        """The fewest steps from a start to a goal, where the transitions are known."""
        transitions = self.transitions
        return float(transitions.steps_to_goal[transitions.starts].min()) if transitions else None

    @property
    def random_walk(self) -> float:
        """The mean length of an episode of random actions; infinite where it is out of reach."""
        return random_walk_steps(self.layout) if self.layout else math.inf

    @property
    def first_length(self) -> float:
        """About how long an untrained agent's episodes are."""
        return min(self.random_walk, self.step_limit)

    @cached_property
    def goal_reward(self) -> float:
        transitions = self.transitions
        return (
            transitions.reward[transitions.success & transitions.endings].min(initial=np.inf)
            if transitions
            else np.inf
        )

    @cached_property
    def is_maze16(self) -> bool:
        return self.maze == load_maze("maze16")

    @property
    def is_plain_maze16(self) -> bool:
        """Whether this is the sources' own task: their maze, moves, rewards and observations."""
        if not (self.is_maze16 and self.one_hot and self.layout):
            return False
        return np.array_equal(self.layout.reward, MazeEnv().table.reward)


def _maze_in_view(env: tables.Env) -> MazeInView | None:
    """Our planes or pixels, unless a wrapper has changed their space other than by flattening."""
    core = env.unwrapped
    if not (isinstance(core, MazeEnv) and isinstance(shown := core.observer, MazeInView)):
        return None
    return shown if env.observation_space in (shown.space, shown.flattened().space) else None


def _exact_set_env(env: tables.Env) -> "MazeSetEnv":
    tables.check_unchanged(env)
    if env.observation_space != env.unwrapped.observation_space:
        raise InputError("a wrapper changes the shape of the observations")
    return cast("MazeSetEnv", env.unwrapped)


def _allowing(env: tables.Env, steps: int) -> tables.Env:
    """The env without a shorter time limit. `gymnasium.make` puts its limit on the outside."""
    while isinstance(env, gymnasium.Wrapper) and type(env) in (TimeLimit, FittingTimeLimit):
        env = env.env
    with tables.fitting_limit_replaced(env, steps):
        limit = tables.time_limit(env) or steps
    if limit < steps:
        raise InputError(
            f"max_steps is {steps:,}, but under its wrappers the env stops at {limit:,} steps; "
            f"make it with max_episode_steps={steps}"
        )
    return env
