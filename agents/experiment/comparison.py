"""Runs side by side. Scores on different mazes measure different things, so each has a table."""

from collections.abc import Mapping
from itertools import compress
from typing import NamedTuple

import numpy as np

from maze_gym import Maze

from .._engine.curves import Curves
from .folder import Run
from .outside_run import OutsideRun
from .statistics import AnyStanding, SetStanding, Standing

AnyRun = Run | OutsideRun

UNKNOWN_MAZE = "maze not recorded"


class Ranked(NamedTuple):
    rank: int
    label: str
    standing: AnyStanding


def by_maze(runs: Mapping[str, AnyRun]) -> dict[str, dict[str, AnyRun]]:
    """The runs on each maze or env, under its name.

    An outside run that does not say which is its own joins the others if they are all on one.
    """
    groups: dict[Maze | str | None, dict[str, AnyRun]] = {}
    for label, run in runs.items():
        env = run.settings["label"] if isinstance(run, Run) else None
        groups.setdefault(run.maze or env, {})[label] = run
    if None in groups and len(groups) == 2:
        return {_title(runs): dict(runs)}
    titled: dict[str, dict[str, AnyRun]] = {}
    for key, group in groups.items():
        title = UNKNOWN_MAZE if key is None else _title(group)
        # Two mazes may have one name, as with two goals.
        titled[f"{title}, as in {next(iter(group))}" if title in titled else title] = group
    return titled


def ranked(runs: Mapping[str, AnyRun]) -> list[Ranked]:
    """Best first, by the measures that all of them have."""
    exact = all("regret" in run.seeds for run in runs.values())
    on_sets = all("test_shortest" in run.seeds for run in runs.values())
    standings = {
        label: SetStanding.of(run.seeds) if on_sets else Standing.of(_judged(run), not exact)
        for label, run in runs.items()
    }
    keys = {label: standing.rank_key() for label, standing in standings.items()}
    shared = [not np.isnan(parts).any() for parts in zip(*keys.values(), strict=True)]
    order = sorted(keys, key=lambda label: list(compress(keys[label], shared)))
    return [Ranked(rank, label, standings[label]) for rank, label in enumerate(order, start=1)]


def _judged(run: AnyRun) -> Curves:
    """Its seeds. Earlier releases counted them as solved even where the optimum is infinite."""
    if isinstance(run, Run) and "solved" in run.seeds and run.summary["optimal_value"] is None:
        return run.seeds | dict.fromkeys(["solved", "steps_until_solved"], np.array([np.nan]))
    return run.seeds


def _title(runs: Mapping[str, AnyRun]) -> str:
    names = (str(run.settings["label"]) for run in runs.values() if isinstance(run, Run))
    return next(names, f"the maze of {next(iter(runs))}")
