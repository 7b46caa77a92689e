"""Figures of several runs."""

import io
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.figure import Figure

from maze_gym.arrays import Floats

from .._engine.curves import BAND, band_tags
from .files import write
from .folder import Run


class HeatPanel(NamedTuple):
    title: str
    values: Floats  # [row, column]


def usual_tags(runs: Sequence[Run]) -> list[str]:
    exact = all("exact/regret" in run.curves for run in runs)
    return ["exact/regret", "exact/solved", "episode/length"] if exact else ["episode/return"]


def plot_curves(runs: Mapping[str, Run], tags: Sequence[str], x: str, path: Path) -> None:
    """A panel for each tag, against `x`: "episode" or "steps"."""
    with _style(runs):
        legend_rows = -(-len(runs) // 3)
        figure = Figure(
            figsize=(max(4.2 * len(tags), 7), 3.6 + 0.22 * legend_rows), layout="constrained"
        )
        lines = {}
        for axes, tag in zip(figure.subplots(1, len(tags), squeeze=False)[0], tags, strict=True):
            for index, (label, run) in enumerate(runs.items()):
                if tag not in run.curves:
                    continue
                known = np.isfinite(run.curves[tag])
                along, style = run.curves[x][known], ["-", "--", ":"][index // 10 % 3]
                (lines[label],) = axes.plot(along, run.curves[tag][known], style, color=f"C{index}")
                edges = [run.curves[edge][known] for edge in band_tags(tag) if edge in run.curves]
                if edges:
                    axes.fill_between(along, *edges, color=f"C{index}", alpha=0.15, linewidth=0)
            axes.set(title=tag, xlabel="episodes" if x == "episode" else "env steps of a seed")
            axes.grid(alpha=0.3)
            axes.locator_params(axis="x", nbins=5)
            if tag in ("episode/length", "agent/gradient_variance"):
                axes.set_yscale("log")
                axes.yaxis.set_major_formatter("{x:g}")
                axes.yaxis.set_minor_formatter("")
        note = f"means over seeds, with bands from the {BAND[0]}th to the {BAND[1]}th percentile"
        figure.legend(
            lines.values(), lines, loc="outside lower center", ncols=3, title=note, frameon=False
        )
        _save(figure, path)


def plot_heat(
    panels: Sequence[HeatPanel], axes_values: Mapping[str, Sequence[str]], measure: str, path: Path
) -> None:
    """`axes_values` names the rows' setting and then the columns', with their values."""
    (row_name, rows), (column_name, columns) = axes_values.items()
    across = min(len(panels), 3)
    down = -(-len(panels) // across)
    everything = np.array([panel.values for panel in panels])
    low, high = (
        (0, 1) if measure == "share solved" else (np.nanmin(everything), np.nanmax(everything))
    )
    with _style([*rows, *columns, *(panel.title for panel in panels)]):
        size = (
            across * min(1.4 + 0.7 * len(columns), 12) + 1.2,
            down * min(1.2 + 0.45 * len(rows), 10),
        )
        figure = Figure(figsize=size, layout="constrained")
        for index, (title, values) in enumerate(panels, start=1):
            axes = figure.add_subplot(down, across, index)
            shown = axes.imshow(values, vmin=low, vmax=high, aspect="auto", origin="lower")
            axes.set(title=title, xlabel=column_name, ylabel=row_name)
            slant = 30 if max(map(len, columns)) > 7 else 0
            axes.set_xticks(
                range(len(columns)), columns, rotation=slant, ha="right" if slant else "center"
            )
            axes.set_yticks(range(len(rows)), rows)
            for (row, column), value in np.ndenumerate(values):
                text = "failed" if np.isnan(value) else f"{value:.3g}"
                dark = value < (low + high) / 2
                axes.text(column, row, text, ha="center", va="center", color="w" if dark else "k")
        figure.colorbar(shown, ax=figure.axes, label=measure)
        _save(figure, path)


@contextmanager
def _style(labels: Iterable[str]) -> Iterator[None]:
    """Labels are users' text: a dollar sign is no formula, and any script may come."""
    families = ["DejaVu Sans"]
    missing = {ord(character) for label in labels for character in label if not character.isascii()}
    fonts = font_manager.fontManager.ttflist
    for font in sorted(fonts, key=lambda font: font.name not in families):
        if missing and Path(font.fname).exists() and not font.name.startswith("Last Resort"):
            found = missing & font_manager.get_font(font.fname).get_charmap().keys()
            families += [font.name] if found else []
            missing -= found
    with (
        matplotlib.rc_context({"text.parse_math": False, "font.size": 10, "font.family": families}),
        warnings.catch_warnings(),
    ):
        # What no installed font has is drawn as a box, which says as much.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _save(figure: Figure, path: Path) -> None:
    data = io.BytesIO()
    figure.savefig(data, format=path.suffix[1:].lower(), dpi=110)
    write(path, data.getvalue())
