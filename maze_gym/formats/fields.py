"""Block grids whose cells come apart already: a spreadsheet's fields, nested lists or an array."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from itertools import chain

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..maze import Cell, Maze, check_size
from .captions import Row
from .legend import Legend
from .lines import visible
from .symbols import USUAL, Symbols, read_cells

_TRUTH = {"true": "1", "false": "0"}


def read_array(source: Sequence[Sequence[object]] | Array, legend: Legend) -> Maze:
    def place(row: int, column: int) -> str:
        return f"row {row}, column {column}"

    if getattr(source, "ndim", 2) > 2 or not all(isinstance(row, Sized) for row in source):
        raise InputError("a maze given as a list or an array must have two dimensions")
    check_size(len(source), max(map(len, source)))
    is_numbers = isinstance(source, np.ndarray) and source.dtype.kind in "biuf"
    if is_numbers and np.isin(np.asarray(source), (0, 1)).all():
        return Maze(read_cells(Symbols(np.asarray(source, dtype=np.uint8), place, "01"), legend))
    rows = source.tolist() if isinstance(source, np.ndarray) else source
    try:
        table = dict(enumerate(map(symbols_of, rows)))
    except TypeError:  # A list is no key.
        raise InputError("each cell of a maze must be one number or character") from None
    return read(table, legend, place, from_editor=False)


def read(
    rows: Mapping[int, Row], legend: Legend, place: Callable[[int, int], str], from_editor: bool
) -> Maze:
    """`rows` are by the numbers that `place` takes."""
    check_size(len(rows), max(map(len, rows.values())))
    rows, skipped = _without_labels(rows) if from_editor else (rows, 0)
    names = sorted({" "}.union(*rows.values()))
    filled = [number for number, row in rows.items() if any(map(str.strip, row))] or list(rows)
    zero_is_wall = "1" not in names and set(rows[filled[0]]) == set(rows[filled[-1]]) == {"0"}
    empty_is_floor = " " in legend or zero_is_wall or not has_visible_floor(names, legend)
    if not empty_is_floor:
        margin = min(_count_empty(rows[number]) for number in filled)
        ends = {number: len(rows[number]) - _count_empty(rows[number][::-1]) for number in filled}
        rows = {number: rows[number][margin:end] for number, end in ends.items()}
        skipped += margin
        _check_none_empty(rows, lambda number, column: place(number, skipped + column))
        check_even(rows, "line" if from_editor else "row")

    numbers = [n for n in rows if not from_editor or filled[0] <= n <= filled[-1]]
    width = max(len(rows[number]) for number in numbers)
    code = {name: at for at, name in enumerate(names)}
    padded = chain.from_iterable([*rows[n], *" " * (width - len(rows[n]))] for n in numbers)
    codes = np.fromiter(map(code.__getitem__, padded), np.int32).reshape(len(numbers), width)
    symbols = Symbols(codes, lambda row, column: place(numbers[row], skipped + column), names)
    cells = read_cells(symbols, legend)
    for edge, outside in [(0, numbers[0] - 1), (-1, numbers[-1] + 1)]:
        if outside in rows:
            row = np.pad(cells[edge], (0, max(len(rows[outside]) - width, 0)))
            check_no_way_round(row, f"line {outside} has only empty cells")
    return Maze(cells)


def symbols_of(row: Iterable[object]) -> list[str]:
    symbols = {item: symbol_of(item) for item in set(row)}
    return list(map(symbols.__getitem__, row))


def symbol_of(item: object) -> str:
    """An empty field is a space, and `1.0`, `1.000e+00` and `True` are all `1`."""
    text = (item.decode(errors="replace") if isinstance(item, bytes) else str(item)).strip()
    text = visible(text)
    whole = re.fullmatch(r"(-?\d+)([.,]0*)?([eE]\+0+)?", text)
    return whole[1] if whole else _TRUTH.get(text.lower(), text or " ")


def has_visible_floor(symbols: Iterable[str], legend: Legend) -> bool:
    meanings = USUAL | {symbol.swapcase(): cell for symbol, cell in legend.items()} | legend
    return any(meanings.get(symbol) == Cell.FLOOR for symbol in symbols if symbol != " ")


def check_even(rows: Mapping[int, Row], noun: str) -> None:
    usual = int(np.bincount([len(row) for row in rows.values()]).argmax())
    if odd := [number for number, row in rows.items() if len(row) != usual]:
        raise InputError(
            f"{noun} {odd[0]} has {len(rows[odd[0]])} cells, but other rows have {usual}"
        )


def check_no_way_round(edge: Array, doubt: str) -> None:
    """Floor beyond an edge changes a path only if the edge has openings with a wall between."""
    if (np.diff(np.flatnonzero(edge != Cell.BLOCK)) > 1).any():
        raise InputError(
            f"{doubt}, which could be a way round the edge of the maze or nothing; "
            "write the floor as dots, or remove what is not floor"
        )


def _check_none_empty(rows: Mapping[int, Row], place: Callable[[int, int], str]) -> None:
    if holed := [number for number, row in rows.items() if " " in row]:
        raise InputError(f"{place(holed[0], rows[holed[0]].index(' '))}: the cell is empty")


def _count_empty(row: Row) -> int:
    return next((at for at, symbol in enumerate(row) if symbol != " "), len(row))


def _without_labels(rows: Mapping[int, Row]) -> tuple[Mapping[int, Row], int]:
    """Drop a first row and a first column that count up, as pandas and spreadsheets add them.

    Also returns how many columns went.
    """
    first, *others = [number for number, row in rows.items() if any(map(str.strip, row))] or [0]
    top = rows.get(first, "")
    # Two labels look like two cells, unless an empty corner shows what they are.
    least = 2 if top and top[0] == " " and _counts_up([rows[n][0] for n in others], 2) else 3
    if others and _counts_up([label for label in top if label != " "], least):
        rows = {number: row for number, row in rows.items() if number > first}
    if _counts_up([row[0] for row in rows.values() if any(map(str.strip, row))], least):
        return {number: row[1:] for number, row in rows.items()}, 1
    return rows, 0


def _counts_up(labels: Row, least: int) -> bool:
    """From 0, 1 or A."""
    steps = range(len(labels))
    counts = [str(n) for n in steps], [str(n + 1) for n in steps], [chr(65 + n % 26) for n in steps]
    return len(labels) >= least and list(labels) in counts
