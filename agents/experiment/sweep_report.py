"""A sweep's ranked table, CSV file and plot."""

import csv
import io
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .comparison import AnyRun, ranked
from .files import write
from .folder import Run
from .grid import Trial, axes_of, text_of
from .plots import HeatPanel, plot_curves, plot_heat
from .statistics import AnyStanding, numbers_of
from .sweep import Sweep

RESULTS, PLOT = "results.csv", "plot.png"

_MAZE_AXES = "maze", "mazes", "env"
_MAX_PANELS = 12  # Heat maps of one maze.
_MEASURES = {  # For heat maps: the first of these columns that every trial has.
    "solved": "share solved",
    "test_shortest": "share of test mazes walked by a shortest path",
    "final_return": "final return",
}


class Result(NamedTuple):
    rank: int  # Among the trials on its maze.
    trial: Trial
    run: Run
    standing: AnyStanding


class Report(NamedTuple):
    by_maze: dict[str, list[Result]]  # The finished trials, best first.
    plots: list[Path]


def write_report(sweep: Sweep, errors: dict[str, str]) -> Report:
    """Write the CSV file and the plot."""
    by_maze = _results(sweep)
    rows: list[dict[str, object]] = [
        {"rank": rank, **trial.varied, **numbers_of(standing), "folder": trial.name}
        for results in by_maze.values()
        for rank, trial, _, standing in results
    ]
    rows += [
        {**trial.varied, "error": errors[trial.name]}
        for trial in sweep.trials
        if trial.name in errors
    ]
    columns = dict.fromkeys(["rank", *axes_of(sweep.grid), *(name for row in rows for name in row)])
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _field(value) for name, value in row.items()} for row in rows)
    content = text.getvalue()
    # Excel reads UTF-8 only after a byte order mark.
    write(
        sweep.folder / RESULTS,
        content.encode("ascii" if content.isascii() else "utf-8-sig", "replace"),
    )
    return Report(by_maze, _plot(sweep, by_maze) if by_maze else [])


def _results(sweep: Sweep) -> dict[str, list[Result]]:
    groups: dict[str, dict[str, Trial]] = {}
    for trial in filter(sweep.finished, sweep.trials):
        # Of a grid with both axes, only the trials on our own env have a maze.
        maze = next(filter(None, map(trial.options.get, _MAZE_AXES)), "maze16")
        groups.setdefault(text_of(maze), {})[trial.name] = trial
    by_maze = {}
    for maze, trials in groups.items():
        runs = {name: Run(sweep.folder / name) for name in trials}
        by_maze[maze] = [
            Result(rank, trials[name], runs[name], standing)
            for rank, name, standing in ranked(runs)
        ]
    return by_maze


def _field(value: object) -> str:
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"  # A spreadsheet would run it as a formula.
    return "" if value != value else text_of(value)


def _plot(sweep: Sweep, by_maze: dict[str, list[Result]]) -> list[Path]:
    grid, path = sweep.grid, sweep.folder / PLOT
    names = [name for name in axes_of(grid) if name not in _MAZE_AXES]
    if len(names) < 2:
        return plot_curves(
            {maze: _lines(one) for maze, one in by_maze.items()}, (), "episode", path
        )

    runs = [one.run for results in by_maze.values() for one in results]
    measured = next(name for name in _MEASURES if all(name in run.seeds for run in runs))

    def measure(results: list[Result], values: tuple[object, ...]) -> float | None:
        place = dict(zip(names, values, strict=True))
        for _, trial, run, _ in results:
            if all(trial.varied.get(name, value) == value for name, value in place.items()):
                return float(run.seeds[measured].mean())
        return None

    # Further axes get a panel for each combination of their values.
    panels = []
    others = islice(product(*(grid[name] for name in names[2:])), _MAX_PANELS)
    for (maze, results), rest in product(by_maze.items(), others):
        values = [
            [measure(results, (row, column, *rest)) for column in grid[names[1]]]
            for row in grid[names[0]]
        ]
        title = [Trial("", dict(zip(names[2:], rest, strict=True)), {}).label] if rest else []
        finished = np.array([[value is not None for value in row] for row in values])
        panels.append(HeatPanel("\n".join([maze[-32:], *title]), np.array(values, float), finished))
    ticks = {name: [text_of(value)[-24:] for value in grid[name]] for name in names[:2]}
    return plot_heat(panels, ticks, _MEASURES[measured], path)


def _lines(results: list[Result]) -> dict[str, AnyRun]:
    """In the grid's order, so that a value has one colour in every panel."""
    lines: dict[str, AnyRun] = {}
    for _, trial, run, _ in sorted(results, key=lambda one: int(one.trial.name.partition("-")[0])):
        varied = {name: value for name, value in trial.varied.items() if name not in _MAZE_AXES}
        lines[trial._replace(varied=varied).label] = run
    return lines
