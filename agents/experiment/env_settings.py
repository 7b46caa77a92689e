"""The settings that choose a run's env."""

import contextlib
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium

from maze_gym import InputError, Maze, load_maze
from maze_gym.formats import LegendSource, MazeSource, is_file
from maze_gym.maze import Places
from maze_gym.observations import ObservationName

from ..settings import Checked, setting

OBJECT = "env object "

_OUR_IDS = "Maze-v0", "Maze16-v0"


@dataclass(frozen=True)
class MazeSettings(Checked):
    maze: MazeSource = setting(
        "maze16", "maze16, dyna, four-rooms, a generator spec such as dfs:10x10,seed=3, or a file"
    )
    start: Places | None = setting(
        None, "a start, as ROW,COLUMN from 0; repeat for more (default: as marked)"
    )
    goal: Places | None = setting(
        None, "a goal, as ROW,COLUMN from 0; repeat for more (default: as marked)"
    )
    legend: LegendSource | None = setting(
        None,
        "what characters of the file mean, as in 0=wall 1=floor; the meanings are wall, floor, "
        "start, goal and trap (default: worked out from the file)",
    )
    observation: ObservationName = setting(
        "state", "what the agent sees: its state's number, that as a vector, or its row and column"
    )
    slip: float = setting(0.0, "the chance that a move goes sideways", 0, 1)
    step_reward: float = setting(0.0, "the reward of an ordinary step")
    goal_reward: float = setting(1.0, "the reward of the step into a goal")
    trap_reward: float = setting(0.0, "the reward of the step into a trap")

    def make(self) -> gymnasium.Env[Any, Any]:
        maze = load_maze(self.maze, self.start, self.goal, self.legend)
        # The agent keeps the time limit, so that `max_steps` can be any length.
        return gymnasium.make("Maze-v0", maze=maze, max_episode_steps=-1, **self.env_options())

    def env_options(self) -> dict[str, Any]:
        """All that the env needs beside its maze."""
        return {**self.dynamics(), "observation": self.observation}

    def dynamics(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if isinstance(value, float)}


def load_mazes(sources: Sequence[str], legend: LegendSource | None) -> list[Maze]:
    """The mazes of a sweep. Its legend is for the files among them."""
    files = list(filter(is_file, sources)) or sources
    return [load_maze(source, legend=legend if source in files else None) for source in sources]


def is_ours(env: object) -> bool:
    return env is None or (isinstance(env, str) and env.removeprefix("maze_gym:") in _OUR_IDS)


def imports_code(env: object) -> bool:
    """Gymnasium imports the module in an id of the form `module:Name`."""
    return ":" in str(env) and not is_ours(env)


def label_of(env: Any) -> str:
    """An id, or enough of an env object to tell it from another: its layers and its table."""
    if not isinstance(env, gymnasium.Env):
        return str(env)
    from maze_gym.exact.tables import layers, observer_of, table_of
    from maze_gym.time_limits import FittingTimeLimit

    # Stored runs have labels from before fitting limits and observations, which must still match.
    names = [type(one).__name__ for one in layers(env) if not isinstance(one, FittingTimeLimit)]
    digest = hashlib.sha256(repr(names).encode())
    with contextlib.suppress(InputError):
        table = table_of(env.unwrapped)
        for array in (table.next_state, table.probability, table.reward, table.start_probability):
            digest.update(array.tobytes())
        if (observer := observer_of(env.unwrapped)).kind != "state":
            digest.update(type(observer).__name__.encode())
    core = env.unwrapped
    return f"{OBJECT}{core.spec.id if core.spec else type(core).__name__} {digest.hexdigest()[:8]}"


def make_other(env: Any, max_steps: int | None) -> Any:
    if not isinstance(env, str):
        return env
    try:
        return gymnasium.make(env, max_episode_steps=max_steps)
    except (gymnasium.error.Error, ImportError, TypeError, ValueError) as error:
        raise InputError(f"cannot make the env {env!r}: {error}") from None
