"""Someone else's run, read from the event files that `Board` or any other writer left."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
from tensorboard.util.tensor_util import make_ndarray

from maze_gym import Maze, load_maze
from maze_gym.arrays import Floats

from .._engine.curves import Curves, over_seeds
from .folder import MAZE, SETTINGS, SPLITS

_SEED = re.compile(r"(^|[-_.])seed[-_=]?\d+(?=$|[-_.])", re.IGNORECASE)

Scalars = dict[str, tuple[Floats, Floats]]  # By tag: the steps, which count episodes, and values.


class OutsideRun:
    """It has the `curves` and `seeds` of a `Run`, as far as its tags give them."""

    def __init__(self, folder: Path, by_seed: Sequence[Scalars], maze: Maze | None) -> None:
        self.folder, self.maze = folder, maze
        self._by_seed = [scalars | _env_steps(scalars) for scalars in by_seed]

    @cached_property
    def curves(self) -> Curves:
        """Seeds need not share their points: each is read off its lines, where all have one."""
        shared = [tag for tag in self._by_seed[0] if all(tag in one for one in self._by_seed)]
        logged = (steps for scalars in self._by_seed for steps, _ in scalars.values())
        episodes = np.unique(np.concatenate(list(logged)))
        curves: Curves = {}
        # `Board` logs one seed as its own band, which is not the band of them all.
        for tag in (tag for tag in shared if not tag.startswith("percentiles/")):
            lines = [np.interp(episodes, *one[tag], np.nan, np.nan) for one in self._by_seed]
            curves |= over_seeds(tag, np.array(lines))
        return curves | {"episode": episodes}

    @cached_property
    def seeds(self) -> Curves:
        rows = list(map(_results, self._by_seed))
        shared = [name for name in rows[0] if all(name in row for row in rows)]
        columns: Curves = {name: np.array([row[name] for row in rows]) for name in shared}
        return {"seed": np.arange(len(rows)), **columns}


def find_logs(path: Path) -> dict[Path, Scalars]:
    """The curves in `path`, in the folders inside it, and in their seeds' folders; but not ours."""
    seeds = [folder for folder in sorted(path.glob("*/*/")) if _SEED.fullmatch(folder.name)]
    return {
        folder: scalars
        for folder in [path, *sorted(path.glob("*/")), *seeds]
        if not _is_ours(folder) and (scalars := _read_scalars(folder))
    }


def _is_ours(folder: Path) -> bool:
    is_split = folder.name in SPLITS and (folder.parent / SETTINGS).exists()
    return is_split or (folder / SETTINGS).exists()


def outside_runs(logs: Mapping[Path, Scalars]) -> list[OutsideRun]:
    """`ppo-seed1` and `ppo-seed2` are seeds of one run, and so are `ppo/seed1` and `ppo/seed2`."""
    seeds_of: dict[Path, list[Path]] = defaultdict(list)
    for folder in {folder.resolve(): folder for folder in logs}.values():
        name = _SEED.sub("", folder.name)
        seeds_of[folder.parent / name.lstrip("-_.") if name != folder.name else folder] += [folder]
    runs = []
    for run, folders in seeds_of.items():
        copies = (place / MAZE for place in (run, *folders) if (place / MAZE).exists())
        maze = next(map(load_maze, copies), None)
        runs.append(OutsideRun(run, [logs[folder] for folder in folders], maze))
    return runs


def _read_scalars(folder: Path) -> Scalars:
    """A curve that goes back to an earlier step was restarted, and drops what it had from there."""
    points: dict[str, list[tuple[int, float]]] = defaultdict(list)
    plugins: dict[str, str] = {}  # Only a tag's first value need name its plugin.
    for file in sorted(filter(Path.is_file, folder.glob("*tfevents*"))):
        for event in LegacyEventFileLoader(str(file.resolve())).Load():
            for value in event.summary.value:
                plugin = plugins.setdefault(value.tag, value.metadata.plugin_data.plugin_name)
                if value.HasField("simple_value"):
                    number = value.simple_value
                elif value.HasField("tensor") and plugin in ("scalars", ""):
                    array = make_ndarray(value.tensor)
                    if array.size != 1 or array.dtype.kind not in "biuf":
                        continue
                    number = float(array.item())
                else:
                    continue
                curve = points[value.tag]
                while curve and curve[-1][0] >= event.step:
                    curve.pop()
                curve.append((event.step, number))
    columns = {tag: np.array(curve, dtype=float).T for tag, curve in points.items()}
    return {tag: (steps, values) for tag, (steps, values) in columns.items()}


def _env_steps(scalars: Scalars) -> Scalars:
    """Each logged length stands for the episodes since the one before."""
    if "episode/length" not in scalars:
        return {}
    episodes, lengths = scalars["episode/length"]
    start = min(episodes[0] - 1, 0)  # Some count episodes from 0.
    steps = np.cumsum(lengths * np.diff(episodes, prepend=start))
    return {"steps": (np.append(start, episodes), np.append(0, steps))}


def _results(scalars: Scalars) -> dict[str, float]:
    """One seed's row of what `seeds.csv` would hold."""
    row = {}
    if "episode/return" in scalars:
        episodes, returns = scalars["episode/return"]
        row["final_return"] = returns[episodes >= episodes[-1] - 0.1 * np.ptp(episodes)].mean()
    if "exact/regret" in scalars:
        row["regret"] = scalars["exact/regret"][1][-1]
    if "exact/solved" in scalars:
        episodes, shares = scalars["exact/solved"]
        stays_solved = np.logical_and.accumulate(shares[::-1] == 1)[::-1]
        row["solved"] = float(stays_solved[-1])
        if "steps" in scalars:
            steps = np.interp(episodes[stays_solved], *scalars["steps"])
            row["steps_until_solved"] = steps.min(initial=np.inf)
    return row
