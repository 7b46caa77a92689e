"""Learning curves: for each tag, a mean over seeds and a band, at no more than 1,000 points."""

import csv
import io
from pathlib import Path

import numpy as np

from maze_gym.arrays import Array, Floats

from .files import reading
from .held_files import newest

BAND = 10, 90  # Percentiles over seeds.
BANDED = (
    "episode/return",
    "episode/length",
    "exact/regret",
    "exact/relative_regret",
    "exact/greedy_regret",
)

# Columns by name: "episode", "steps" (a seed's mean so far), then the tags. NaN is a gap.
Curves = dict[str, Array]


def band_tags(tag: str) -> list[str]:
    return [f"percentiles/{tag}/{percentile}" for percentile in BAND]


def over_seeds(tag: str, values: Floats) -> Curves:
    """The mean of [seed, …] values and, where there are seeds to spread, the band."""
    columns = {tag: values.mean(axis=0)}
    if tag in BANDED and len(values) > 1:
        ranks = np.round(np.divide(BAND, 100) * (len(values) - 1)).astype(int)
        columns |= dict(zip(band_tags(tag), np.sort(values.T)[..., ranks].T, strict=True))
    return columns


def as_csv(curves: Curves) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(curves)
    writer.writerows(
        zip(*(map(_field, column.tolist()) for column in curves.values()), strict=True)
    )
    return text.getvalue()


def _field(value: float) -> str:
    return str(value) if isinstance(value, int) else "" if value != value else f"{value:.12g}"


def read_csv(path: Path) -> Curves:
    with reading(path), newest(path).open(encoding="utf-8-sig", newline="") as file:
        header, *rows = filter(None, csv.reader(file))
        values = np.array([[float(field or "nan") for field in row] for row in rows])
        return dict(zip(header, values.reshape(len(rows), len(header)).T, strict=True))
