"""The settings of a run on a set of mazes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from maze_gym import InputError
from maze_gym.errors import checked_integer
from maze_gym.formats import is_file
from maze_gym.maze import Places
from maze_gym.observations import ObservationName
from maze_gym.rules import BY_PLACE, NAMES, PLAIN, Rules

from .._engine.curves import TEST_MAZES
from ..settings import kinds, setting
from .env_settings import MazeSettings

if TYPE_CHECKING:
    from maze_gym.sets.maze_set import MazeSet
    from maze_gym.sets.places import Placing
    from maze_gym.sets.splits import Split

ENDLESS = "endless"
MAX_TEST_MAZES = 10**6
PLACES = "start", "goal", "test_start", "test_goal"
PLACINGS = "drawn", "fixed"
CHANGED = "are not those that it began with; put them back as they were, or start afresh"


@dataclass(frozen=True)
class SetSettings(MazeSettings):
    """A set takes the place of the one maze, and its mazes share the other settings."""

    observation: ObservationName = setting("grid", "what the agent sees of each maze")
    mazes: Sequence[str] = setting(
        None,
        "train one network on many mazes, and test it on others: generator specs such as "
        "wilson:8x8, or folders and files. --observation is then grid, local or pixels, and "
        "--start and --goal may also be drawn or fixed (default: one maze)",
    )
    train_mazes: str | int = setting(
        ENDLESS, "how many different mazes to train on, or endless for all that there are"
    )
    test_mazes: int = setting(TEST_MAZES, "how many unseen mazes to test on", 1, MAX_TEST_MAZES)
    test_start: Places | None = setting(
        None, "the start of the test mazes: drawn, fixed or ROW,COLUMN (default: as in training)"
    )
    test_goal: Places | None = setting(
        None, "the goal of the test mazes: drawn, fixed or ROW,COLUMN (default: as in training)"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.train_mazes not in (ENDLESS, None):
            checked_integer(f"train_mazes, if not {ENDLESS},", self.train_mazes, 1)
        if self.observation not in ("grid", "local", "pixels"):
            raise InputError(
                f"the observation {self.observation!r} does not show which maze the agent is in; "
                "with mazes, choose grid, local or pixels"
            )
        given = (
            list(self.mazes) if isinstance(self.mazes, list | tuple | np.ndarray) else [self.mazes]
        )
        if not given or not all(isinstance(one, str | os.PathLike) for one in given):
            raise InputError(
                "mazes must be generator specs, folders or files; for others, give "
                'env=gymnasium.make("Mazes-v0", mazes=...)'
            )
        object.__setattr__(self, "mazes", [_findable(str(one)) for one in given])

    @classmethod
    def given(cls, options: dict[str, Any]) -> "SetSettings":
        if "mazes" not in options:
            raise InputError(f"the setting {min(options.keys() & OF_SETS)} needs mazes")
        if misplaced := options.keys() & {"maze", *BY_PLACE}:
            raise InputError(f"the setting {min(misplaced)} is for one maze, not a set of mazes")
        return cls(**options)

    @property
    def label(self) -> str:
        return " ".join(Path(one).name for one in self.mazes)

    @property
    def rules(self) -> Rules:
        return PLAIN.overridden(**self._among(NAMES))

    @cached_property
    def sent(self) -> dict[str, str]:
        """Where to read each folder or file instead, on a machine that was sent copies."""
        return {}

    def make(self) -> gymnasium.Env[Any, Any]:
        options = super().env_options()
        return gymnasium.make("Mazes-v0", mazes=self.maze_set(), max_episode_steps=-1, **options)

    def maze_set(self, split: "Split" = "train") -> "MazeSet":
        from maze_gym.sets.maze_set import MazeSet

        count = None if self.train_mazes in (ENDLESS, None) else int(self.train_mazes)
        start, goal = placing(self.start), placing(self.goal)
        sources = [self.sent.get(source, source) for source in self.mazes]
        return MazeSet(
            sources, split, train_mazes=count, start=start, goal=goal, legend=self.legend
        )

    def test_set(self, training: "MazeSet") -> "MazeSet":
        start, goal = placing(self.test_start or self.start), placing(self.test_goal or self.goal)
        return training.replaced(split="test", start=start, goal=goal)

    def env_options(self) -> dict[str, Any]:
        """All of them, since there is no file of the maze to hold any."""
        own = {name: getattr(self, name) for name in (*OF_SETS, "start", "goal", "legend")}
        return super().env_options() | own


OF_SETS = [item.name for item in fields(SetSettings) if item.name not in kinds(MazeSettings)]


def placing(places: "Places | Placing | Sequence[str] | None") -> "Placing | None":
    """A flag gives a list, even of one word."""
    if isinstance(places, list | tuple) and len(places) == 1 and places[0] in PLACINGS:
        return places[0]  # type: ignore[return-value]
    return places  # type: ignore[return-value]


def _findable(text: str) -> str:
    """A path is made absolute, as a run may go on from another folder."""
    if is_file(text) and (path := Path(text).expanduser()).exists():
        return str(path.resolve())
    return text
