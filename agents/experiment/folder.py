"""Read a run folder. docs/runs.md describes its files."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, TypeVar

from maze_gym import InputError, Maze, load_maze
from maze_gym.arrays import Array, Floats

from .._engine.curves import Curves
from .curves import read_csv
from .files import read_json, reading

SETTINGS, SUMMARY, MAZE = "settings.json", "summary.json", "maze.txt"
CURVES, SEEDS, TABLE, PICTURE = "curves.csv", "seeds.csv", "table.csv", "policy.png"

SWEEP = "sweep.json"
SPLITS = "train", "test"  # A run on a set of mazes has a folder of curves for each.

_SETTINGS_KEYS = "agent", "label", "maze", "settings", "exact_points"


class Run:
    """A stored run. Its files are read when they are first asked for."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.settings = read_json(self.folder / SETTINGS)
        with reading(self.folder / SETTINGS):
            for key in _SETTINGS_KEYS:
                self.settings[key]

    @property
    def finished(self) -> bool:
        return (self.folder / SUMMARY).exists()

    @cached_property
    def summary(self) -> dict[str, Any]:
        return read_json(self._result(SUMMARY))

    @cached_property
    def seeds(self) -> Curves:
        """Each seed's results, by column."""
        return read_csv(self._result(SEEDS))

    @cached_property
    def curves(self) -> Curves:
        return read_csv(self.folder / CURVES)

    @cached_property
    def maze(self) -> Maze | None:
        return load_maze(self.folder / MAZE) if (self.folder / MAZE).exists() else None

    @cached_property
    def table(self) -> Floats | None:
        """The first seed's Q-values or probabilities, as of the last checkpoint."""
        return self._checkpointed("table").get("table")

    @cached_property
    def seed_curves(self) -> Curves:
        """Columns for `pandas.DataFrame`: a row for each seed and point, to the last checkpoint."""
        from .._engine.seed_curves import GROUP, as_columns

        stored = self._checkpointed(f"{GROUP}/")
        if not stored:
            raise InputError(
                f"the run {self.folder} began in format 1, which kept only means and percentiles "
                "over the seeds; train it again to get each seed's curves"
            )
        with reading(self.folder):
            return as_columns({name.partition("/")[2]: array for name, array in stored.items()})

    def _checkpointed(self, prefix: str) -> dict[str, Array]:
        from .checkpoint import NAME, Checkpoint

        if not (self.folder / NAME).exists():
            raise InputError(f"{self.folder} has no checkpoint yet; go on with train --resume")
        return Checkpoint.read(self.folder / NAME, only=prefix).contents

    def _result(self, name: str) -> Path:
        if not self.finished:
            raise InputError(f"the run {self.folder} has not finished; go on with train --resume")
        return self.folder / name

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"


class _InFolder(Protocol):
    folder: Path


_RunType = TypeVar("_RunType", bound=_InFolder)


def labelled(runs: Iterable[_RunType]) -> dict[str, _RunType]:
    """Each run once, by its folder's name or, where names repeat, by its path."""
    found = {run.folder.resolve(): run for run in runs}
    by_name = {folder.name: run for folder, run in found.items()}
    return by_name if len(by_name) == len(found) else {str(r.folder): r for r in found.values()}


def find_runs(path: str | os.PathLike[str]) -> list[Run]:
    """The run at `path`, or those directly inside it, as in a sweep."""
    path = Path(path)
    if (path / SETTINGS).exists():
        return [Run(path)]
    if runs := [Run(found.parent) for found in sorted(path.glob(f"*/{SETTINGS}"))]:
        return runs
    raise InputError(
        f"{path} is not a run folder: "
        + (f"it has no {SETTINGS}" if path.exists() else "it does not exist")
    )


def find_run(path: str | os.PathLike[str]) -> Run:
    runs = find_runs(path)
    if len(runs) > 1 and (Path(path) / SWEEP).exists():
        raise InputError(
            f"{path} is a sweep; name one of its trials, or use sweep --resume or compare"
        )
    if len(runs) > 1:
        raise InputError(f"{path} holds {len(runs)} runs; name one, such as {runs[-1].folder}")
    return runs[0]
