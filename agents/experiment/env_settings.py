"""The settings that choose a run's env."""

import contextlib
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import gymnasium

from maze_gym import InputError, Maze, load_maze
from maze_gym.built_in import NAMED_MAZES
from maze_gym.formats import LegendSource, MazeSource, is_file
from maze_gym.maze import Places
from maze_gym.observations import MazeInView, ObservationName
from maze_gym.rules import BY_PLACE, NAMES, PLAIN, ByCell, Rules
from maze_gym.views import (
    MAX_PICTURE_SIZE,
    MAX_RADIUS,
    MIN_PICTURE_SIZE,
    PICTURE_SIZE,
    RADIUS,
    view_options,
)

from ..settings import Checked, setting

OBJECT = "env object "

_OUR_IDS = "Maze-v0", "Maze16-v0"
_NUMBERS = [name for name in NAMES if name not in ("gamma", *BY_PLACE)]


def _or(plain: object) -> str:
    return f"(default: the world's own, or {plain})"


@dataclass(frozen=True)
class MazeSettings(Checked):
    maze: MazeSource = setting(
        "maze16", f"{', '.join(NAMED_MAZES)}, a generator spec such as dfs:10x10,seed=3, or a file"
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
        "state",
        "what the agent sees: its state's number, that as a vector, its row and column, planes of "
        "the whole maze, planes of the cells near it, or a picture",
    )
    radius: int | None = setting(
        None, f"how many cells --observation local sees each way (default: {RADIUS})", 0, MAX_RADIUS
    )
    picture_size: int | None = setting(
        None,
        f"the side of the picture of --observation pixels (default: {PICTURE_SIZE})",
        MIN_PICTURE_SIZE,
        MAX_PICTURE_SIZE,
    )
    # Each of these is as the world's file has it, unless it is given.
    slip: float | None = setting(None, f"the chance that a move goes sideways {_or(0)}", 0, 1)
    slip_left: float | None = setting(
        None, f"the chance that it goes to its left {_or('half of --slip')}", 0, 1
    )
    slip_right: float | None = setting(
        None, f"the chance that it goes to its right {_or('half of --slip')}", 0, 1
    )
    slip_back: float | None = setting(None, f"the chance that it goes backwards {_or(0)}", 0, 1)
    step_reward: float | None = setting(None, f"the reward of an ordinary step {_or(0)}")
    goal_reward: float | None = setting(None, f"the reward of the step into a goal {_or(1)}")
    trap_reward: float | None = setting(None, f"the reward of the step into a trap {_or(0)}")
    bump_reward: float | None = setting(
        None, f"the reward of a move into a wall {_or('that of an ordinary step')}"
    )
    cell_reward: ByCell | None = setting(
        None, f"a cell's own reward, as in 1,3=-1; repeat for more {_or('none')}"
    )
    jump: ByCell | None = setting(
        None,
        "a step into one cell leads to another, as in 3,1=0,0 or 3,1=start; repeat for more "
        + _or("none"),
    )
    launch: ByCell | None = setting(
        None, f"any action in one cell leads to another; written as --jump is {_or('none')}"
    )
    wind: tuple[int, ...] | None = setting(
        None, f"for each column, how many cells it blows upward, as in 0,1,1,0 {_or('none')}"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        PLAIN.overridden(**self._among(NAMES))
        view_options(self.observation, self.radius, self.picture_size)

    def make(self) -> gymnasium.Env[Any, Any]:
        # The agent keeps the time limit, so that `max_steps` can be any length.
        options = self.env_options()
        return gymnasium.make("Maze-v0", maze=self.loaded, max_episode_steps=-1, **options)

    @cached_property
    def loaded(self) -> Maze:
        """The maze, with all the settings that belong to its places."""
        maze = load_maze(self.maze, self.start, self.goal, self.legend)
        return maze.with_rules(maze.rules.overridden(**self._among(BY_PLACE)))

    @property
    def rules(self) -> Rules:
        return self.loaded.rules.overridden(**self._among(_NUMBERS))

    def env_options(self) -> dict[str, Any]:
        """All that the env needs beside `loaded`."""
        rules = vars(self.rules)
        numbers = {name: rules[name] for name in _NUMBERS if rules[name] is not None}
        sight = view_options(self.observation, self.radius, self.picture_size)
        return {**numbers, "observation": self.observation, **sight}

    def _among(self, names: Sequence[str]) -> dict[str, object]:
        return {name: getattr(self, name, None) for name in names}


def load_mazes(sources: Sequence[str], legend: LegendSource | None) -> list[Maze]:
    """The mazes of a sweep. Its legend is for the files among them."""
    files = list(filter(is_file, sources)) or sources
    return [load_maze(source, legend=legend if source in files else None) for source in sources]


def is_ours(env: object) -> bool:
    return env is None or (isinstance(env, str) and env.removeprefix("maze_gym:") in _OUR_IDS)


def is_maze(env: object) -> bool:
    """Of an env's id, or of the env itself."""
    from maze_gym import MazeEnv  # It loads SciPy, which `--help` must not wait for.

    return is_ours(env) or isinstance(getattr(env, "unwrapped", None), MazeEnv)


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
        chances, starts = table.as_listed or (table.probability, table.start_probability)
        for array in (table.next_state, chances, table.reward, starts):
            digest.update(array.tobytes())
        if (observer := observer_of(env.unwrapped)).kind != "state":
            digest.update(type(observer).__name__.encode())
            if isinstance(observer, MazeInView):
                digest.update(repr(observer.space.shape).encode())
    core = env.unwrapped
    return f"{OBJECT}{core.spec.id if core.spec else type(core).__name__} {digest.hexdigest()[:8]}"


def make_other(env: Any, max_steps: int | None) -> Any:
    if not isinstance(env, str):
        return env
    try:
        return gymnasium.make(env, max_episode_steps=max_steps)
    except (gymnasium.error.Error, ImportError, TypeError, ValueError) as error:
        raise InputError(f"cannot make the env {env!r}: {error}") from None
