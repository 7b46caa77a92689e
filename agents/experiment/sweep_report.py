"""A sweep's ranked table, CSV file and plot."""

import csv
import io
from itertools import product
from typing import NamedTuple

import numpy as np

from .files import write
from .folder import Run
from .grid import Trial, axes_of, text_of
from .plots import HeatPanel, plot_curves, plot_heat, usual_tags
from .statistics import Standing
from .sweep import Sweep

RESULTS, PLOT = "results.csv", "plot.png"

_MAX_PANELS = 12


class Result(NamedTuple):
    trial: Trial
    run: Run
    standing: Standing


def write_report(sweep: Sweep, errors: dict[str, str]) -> list[Result]:
    """Write the CSV file and the plot. Returns the finished trials, best first."""
    runs = [
        (trial, Run(sweep.folder / trial.name)) for trial in sweep.trials if sweep.finished(trial)
    ]
    results = [Result(trial, run, Standing.of(run)) for trial, run in runs]
    ranked = sorted(results, key=lambda result: result.standing.rank_key())

    rows: list[dict[str, object]] = [
        {"rank": rank, **trial.varied, **standing.numbers(), "folder": trial.name}
        for rank, (trial, _, standing) in enumerate(ranked, start=1)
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
    if results:
        _plot(sweep, results)
    return ranked


def _field(value: object) -> str:
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"  # A spreadsheet would run it as a formula.
    return "" if value != value else text_of(value)


def _plot(sweep: Sweep, results: list[Result]) -> None:
    names, grid = axes_of(sweep.grid), sweep.grid
    if len(names) < 2:
        runs = {result.trial.label: result.run for result in results}
        plot_curves(runs, usual_tags(list(runs.values())), "episode", sweep.folder / PLOT)
        return

    exact = not any(np.isnan(result.standing.solved.value) for result in results)

    def measure(values: tuple[object, ...]) -> float:
        place = dict(zip(names, values, strict=True))
        for trial, run, standing in results:
            if all(place[name] == value for name, value in trial.varied.items()):
                return standing.solved.value if exact else float(run.seeds["final_return"].mean())
        return np.nan

    # Further axes get a panel for each combination of their values.
    panels = []
    for rest in list(product(*(grid[name] for name in names[2:])))[:_MAX_PANELS]:
        values = [
            [measure((row, column, *rest)) for column in grid[names[1]]] for row in grid[names[0]]
        ]
        title = Trial("", dict(zip(names[2:], rest, strict=True)), {}).label if rest else ""
        panels.append(HeatPanel(title, np.array(values)))
    ticks = {name: [text_of(value)[-24:] for value in grid[name]] for name in names[:2]}
    plot_heat(panels, ticks, "share solved" if exact else "final return", sweep.folder / PLOT)
