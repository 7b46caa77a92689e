"""Figures of several runs."""

import io
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from maze_gym.arrays import Bools, Floats

from .._engine.curves import BAND, band_tags
from .comparison import AnyRun
from .files import write

_PANELS_TO_A_FILE = 12
_BAND_NOTE = f"means over seeds, with bands from the {BAND[0]}th to the {BAND[1]}th percentile"

_Item = TypeVar("_Item")


class HeatPanel(NamedTuple):
    title: str
    values: Floats  # [row, column]
    finished: Bools  # Where a trial finished and yet has no value, it has no verdict.


def usual_tags(runs: Iterable[AnyRun]) -> list[str]:
    shared = set.intersection(*(set(run.curves) for run in runs))
    if "exact/test_shortest" in shared:
        return ["exact/test_shortest", "exact/test_regret", "exact/train_regret"]
    if "exact/regret" in shared:
        return ["exact/regret", "exact/solved", "episode/length"]
    return ["episode/return", "episode/length"]


def plot_curves(
    mazes: Mapping[str, Mapping[str, AnyRun]], tags: Sequence[str], x: str, path: Path
) -> list[Path]:
    """A panel for each maze, with a chart for each of `tags`, or else of the usual ones.

    `x` is "episode" or "steps". Returns the files.
    """
    pages = _pages(list(mazes), path)
    for file, titles in pages.items():
        with _style([*titles, *tags, *(label for title in titles for label in mazes[title])]):
            shown = {title: tags or usual_tags(mazes[title].values()) for title in titles}
            width = max(4.2 * max(map(len, shown.values())), 7)
            across = {title: _legend_columns(mazes[title], width) for title in titles}
            heights = [3.8 + 0.22 * -(-len(mazes[title]) // across[title]) for title in titles]
            figure = Figure(figsize=(width, sum(heights)), layout="constrained")
            panels = figure.subfigures(len(titles), squeeze=False, height_ratios=heights)
            for panel, title in zip(panels.flat, titles, strict=True):
                panel.suptitle(title, fontweight="bold")
                charts = panel.subplots(1, len(shown[title]), squeeze=False).flat
                lines: dict[str, Line2D] = {}
                for axes, tag in zip(charts, shown[title], strict=True):
                    lines |= _chart(axes, mazes[title], tag, x)
                panel.legend(
                    lines.values(),
                    lines,
                    loc="outside lower center",
                    ncols=across[title],
                    title=_BAND_NOTE,
                    frameon=False,
                )
            _save(figure, file)
    return list(pages)


def _chart(axes: Axes, runs: Mapping[str, AnyRun], tag: str, x: str) -> dict[str, Line2D]:
    lines = {}
    for index, (label, run) in enumerate(runs.items()):
        if tag not in run.curves:
            continue
        known = np.isfinite(run.curves[tag])
        along, style = run.curves[x][known], ["-", "--", ":"][index // 10 % 3]
        style += "o" if len(along) == 1 else ""
        (lines[label],) = axes.plot(along, run.curves[tag][known], style, color=f"C{index}")
        edges = [run.curves[edge][known] for edge in band_tags(tag) if edge in run.curves]
        if edges:
            axes.fill_between(along, edges[0], edges[1], color=f"C{index}", alpha=0.15, linewidth=0)
    axes.set(title=tag, xlabel="episodes" if x == "episode" else "env steps of a seed")
    axes.grid(alpha=0.3)
    axes.locator_params(axis="x", nbins=5)
    if tag in ("episode/length", "agent/gradient_variance"):
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")
    return lines


def _legend_columns(labels: Iterable[str], width: float) -> int:
    return int(np.clip(width // (0.8 + 0.085 * max(map(len, labels))), 1, 3))


def _pages(items: Sequence[_Item], path: Path) -> dict[Path, Sequence[_Item]]:
    """Panels that would make one figure too large go on in `NAME-2.png` and so on."""
    return {
        path.with_stem(f"{path.stem}-{number}") if at else path: items[at : at + _PANELS_TO_A_FILE]
        for number, at in enumerate(range(0, len(items), _PANELS_TO_A_FILE), start=1)
    }


def plot_heat(
    panels: Sequence[HeatPanel], axes_values: Mapping[str, Sequence[str]], measure: str, path: Path
) -> list[Path]:
    """`axes_values` names the rows' setting and then the columns', with their values."""
    pages = _pages(panels, path)
    for file, page in pages.items():
        _heat_page(page, axes_values, measure, file)
    return list(pages)


def _heat_page(
    panels: Sequence[HeatPanel], axes_values: Mapping[str, Sequence[str]], measure: str, path: Path
) -> None:
    (row_name, rows), (column_name, columns) = axes_values.items()
    across = min(len(panels), 3)
    down = -(-len(panels) // across)
    everything = np.array([panel.values for panel in panels])
    low, high = (
        (0, 1) if measure.startswith("share") else (np.nanmin(everything), np.nanmax(everything))
    )
    with _style([*rows, *columns, *(panel.title for panel in panels)]):
        size = (
            across * min(1.4 + 0.7 * len(columns), 12) + 1.2,
            down * min(1.2 + 0.45 * len(rows), 10),
        )
        figure = Figure(figsize=size, layout="constrained")
        for index, (title, values, finished) in enumerate(panels, start=1):
            axes = figure.add_subplot(down, across, index)
            shown = axes.imshow(values, vmin=low, vmax=high, aspect="auto", origin="lower")
            axes.set(title=title, xlabel=column_name, ylabel=row_name)
            slant = 30 if max(map(len, columns)) > 7 else 0
            axes.set_xticks(
                range(len(columns)), columns, rotation=slant, ha="right" if slant else "center"
            )
            axes.set_yticks(range(len(rows)), rows)
            for (row, column), value in np.ndenumerate(values):
                why_none = "no\nverdict" if finished[row, column] else "failed"
                text = why_none if np.isnan(value) else f"{value:.3g}"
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
