"""Curves, and other columns of numbers, as CSV files."""

import csv
import io
from pathlib import Path

import numpy as np

from .._engine.curves import Curves
from .files import reading
from .held_files import newest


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
