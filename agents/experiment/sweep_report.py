"""A sweep's ranked table, CSV file and plot."""

import csv
import io
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from .files import write
from .folder import Run
from .grid import Cell, axes_of, text_of
from .plots import HeatPanel, plot_curves, plot_heat, usual_tags
from .statistics import Standing
from .sweep import Sweep

RESULTS, PLOT = "results.csv", "plot.png"

_MAX_PANELS = 12


class Result(NamedTuple):
    cell: Cell
    run: Run
    standing: Standing


def write_report(sweep: Sweep, errors: dict[str, str]) -> list[Result]:
    """Write the CSV file and the plot. Returns the finished cells, best first."""
    runs = [(cell, Run(sweep.folder / cell.name)) for cell in sweep.cells if sweep.finished(cell)]
    results = [Result(cell, run, Standing.of(run)) for cell, run in runs]
    ranked = sorted(results, key=lambda result: result.standing.rank_key())

    rows: list[dict[str, Any]] = [
        {"rank": rank, **cell.varied, **standing.numbers(), "folder": cell.name}
        for rank, (cell, _, standing) in enumerate(ranked, start=1)
    ]
    rows += [
        {**cell.varied, "error": errors[cell.name]} for cell in sweep.cells if cell.name in errors
    ]
    columns = dict.fromkeys(["rank", *axes_of(sweep.grid), *(name for row in rows for name in row)])
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _field(value) for name, value in row.items()} for row in rows)
    write(sweep.folder / RESULTS, text.getvalue())
    if results:
        _plot(sweep, results)
    return ranked


def _field(value: Any) -> str:
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"  # A spreadsheet would run it as a formula.
    return "" if value != value else text_of(value)


def _plot(sweep: Sweep, results: list[Result]) -> None:
    names, grid = axes_of(sweep.grid), sweep.grid
    if len(names) < 2:
        runs = {result.cell.label: result.run for result in results}
        plot_curves(runs, usual_tags(list(runs.values())), "episode", sweep.folder / PLOT)
        return

    exact = not any(np.isnan(result.standing.solved.value) for result in results)

    def measure(values: tuple[Any, ...]) -> float:
        place = dict(zip(names, values, strict=True))
        for cell, run, standing in results:
            if all(place[name] == value for name, value in cell.varied.items()):
                return standing.solved.value if exact else float(run.seeds["final_return"].mean())
        return np.nan

    # Further axes get a panel for each combination of their values.
    panels = []
    for rest in list(product(*(grid[name] for name in names[2:])))[:_MAX_PANELS]:
        values = [
            [measure((row, column, *rest)) for column in grid[names[1]]] for row in grid[names[0]]
        ]
        title = Cell("", dict(zip(names[2:], rest, strict=True)), {}).label if rest else ""
        panels.append(HeatPanel(title, np.array(values)))
    ticks = {name: [text_of(value)[-24:] for value in grid[name]] for name in names[:2]}
    plot_heat(panels, ticks, "share solved" if exact else "final return", sweep.folder / PLOT)
