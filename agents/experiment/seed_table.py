"""Every seed's curves from several runs, as one table."""

import os
from collections.abc import Mapping

import numpy as np

from maze_gym import InputError

from .._engine.curves import Curves
from .folder import Run, find_runs, labelled
from .grid import text_of


def seed_curves(*runs: Run | str | os.PathLike[str]) -> Curves:
    """Columns for `pandas.DataFrame`, with a row for each run, seed and point.

    Give runs, their folders, or folders of them such as a sweep. Before the columns of
    `Run.seed_curves` come `run`, `agent`, `maze`, and each setting in which the runs differ.
    """
    if not runs:
        raise InputError("seed_curves needs a run, or a folder of runs")
    found = labelled(
        one for run in runs for one in ([run] if isinstance(run, Run) else find_runs(run))
    )
    tables = [run.seed_curves for run in found.values()]
    sizes = [len(table["seed"]) for table in tables]
    about = [{"run": label, **_options(run)} for label, run in found.items()]
    columns: Curves = {}
    for name in dict.fromkeys(name for options in about for name in options):
        values = [options.get(name) for options in about]
        if name in ("run", "agent", "maze") or values.count(values[0]) < len(values):
            are_numbers = all(type(value) in (int, float) for value in values)
            columns[name] = np.array(values, dtype=None if are_numbers else object).repeat(sizes)
    for name in dict.fromkeys(name for table in tables for name in table):
        parts = zip(tables, sizes, strict=True)
        columns[name] = np.concatenate([one.get(name, np.full(n, np.nan)) for one, n in parts])
    return columns


def _options(run: Run) -> Mapping[str, object]:
    stored = run.settings
    options = {"agent": stored["agent"], "maze": stored["label"]}
    options |= (stored["maze"] or {}) | stored["settings"]
    return {
        name: text_of(value) if isinstance(value, list) else value
        for name, value in options.items()
        if name not in ("seed", "seeds")
    }
