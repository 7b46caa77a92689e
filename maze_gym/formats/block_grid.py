"""Block grids as text: a character to a cell, bare or between separators."""

import csv
import re
from collections.abc import Callable
from itertools import pairwise
from statistics import mode

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..maze import MAX_CELLS, Cell, Maze, check_size
from . import fields
from .captions import Row, grid_rows, legend_in, plain_lines
from .legend import Legend
from .lines import Line, character_grid, place
from .shapes import is_closed
from .symbols import Symbols, read_cells

_BLANK = " ,;\t\"'"
_FIELD = re.compile(r"['\"]?\S['\"]?|[-+.\de]+|True|False")


def read(lines: list[Line], legend: Legend, from_editor: bool) -> Maze:
    """Editors add and strip spaces around a grid; rows from Python mean every space they have."""
    filled = [line for line in lines if line.text.strip(_BLANK)]
    if not filled:
        raise InputError("the maze is empty")
    sample = plain_lines(filled)
    separator = _separator([line.text for line in sample], legend)
    rows: dict[int, Row] = {
        line.number: _split(line, separator) if separator else line.text for line in lines
    }
    kept = grid_rows(
        [rows[line.number] for line in filled], [rows[line.number] for line in sample], legend
    )
    above, below = filled[: kept.start], filled[kept.stop :]
    legend = legend_in(above + below) | legend
    lines = lines[above[-1].number if above else 0 : below[0].number - 1 if below else None]
    _check_one_maze(filled[kept])
    if separator:
        table = {line.number: rows[line.number] for line in lines if line.text.strip(" ")}
        return fields.read(table, legend, place, from_editor)
    return Maze(_narrowed(_read_characters(lines, legend, from_editor)))


def _separator(sample: list[str], legend: Legend) -> str | None:
    inner = sample[1:-1] or sample[-1:]
    # A tab at the end of a line is a separator only if the lines have as many each.
    tabbed = len({text.count("\t") for text in sample}) == 1 < sample[0].count("\t")
    for separator in [one for one in "\t;," if one not in legend]:
        if 2 * sum(separator in (text if tabbed else text.strip()) for text in inner) > len(inner):
            return separator
    # Spaces separate the cells, as in `0 1 0`, where something else is the floor.
    rows = [text.split() for text in sample]
    spaced = [row for row in rows if row[1:] and all(map(_FIELD.fullmatch, set(row)))]
    width = mode(map(len, spaced or [[]]))
    even = [row for row in spaced if len(row) == width]
    symbols = {fields.symbol_of(field.strip("'\"")) for row in even for field in set(row)}
    is_zero_wall = "0" in symbols and "1" not in symbols and len(even) < len(rows) - 1
    has_floor = fields.has_visible_floor(symbols, legend) and not is_zero_wall
    return " " if 2 * len(even) > len(rows) and has_floor else None


def _split(line: Line, separator: str) -> list[str]:
    text = line.text.strip(" ").replace("'", '"')
    if text.count(separator) > MAX_CELLS:
        check_size(1, text.count(separator))
    try:
        row = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"line {line.number}: {error}") from None
    return fields.symbols_of(row)


def _check_one_maze(rows: list[Line]) -> None:
    gaps = [(above, below) for above, below in pairwise(rows) if below.number > above.number + 1]
    twice = [below for above, below in gaps if len(set(above.text + below.text) - set(_BLANK)) == 1]
    if twice and len(gaps) < len(rows) - 1:
        raise InputError(f"line {twice[0].number} seems to begin a second maze; keep one to a file")


def _read_characters(lines: list[Line], legend: Legend, from_editor: bool) -> Array:
    rows = [line for line in lines if line.text.strip(_BLANK)]
    indent = min(len(row.text) - len(row.text.lstrip(" ")) for row in rows)
    trimmed = [Line(number, text[indent:].rstrip()) for number, text in rows]
    symbols = _symbols(trimmed, lambda column: indent + column)
    has_spaces = any(" " in row.text for row in trimmed)
    if not has_spaces and fields.has_visible_floor(symbols.counts, legend):
        fields.check_even({row.number: row.text for row in trimmed}, "line")
        return read_cells(symbols, legend)

    # Spaces are cells, so those around the grid, and blank lines, may or may not be cells.
    if symbols.codes.shape[1] > 2 and (symbols.codes[:, 1::2] == ord(" ")).all():
        spaced = [Line(number, text[::2]) for number, text in trimmed]
        halved = _symbols(spaced, lambda column: indent + 2 * column)
        if halved.border_wall():
            return read_cells(halved, legend)
        cells = read_cells(halved, legend) == Cell.BLOCK
        if from_editor and " " not in legend and (cells[:, 1:] & cells[:, :-1]).any():
            raise InputError(
                "every other column is blank, and could be floor or only spacing; "
                "write the floor as dots"
            )
    if not from_editor:
        return read_cells(_symbols([line for line in lines if line.text]), legend)

    width = indent + symbols.codes.shape[1]
    bordered = symbols.border_wall()
    cells = read_cells(symbols if bordered else _symbols(_open_rows(lines, width)), legend)
    if min(len(row.text) for row in rows) > width:
        fields.check_no_way_round(cells[:, -1], "every line ends in a space")
    if bordered and indent:
        fields.check_no_way_round(cells[:, 0], "every line is indented")
    return cells


def _open_rows(lines: list[Line], width: int) -> list[Line]:
    """The rows of a grid that has no border, and spaces for floor."""
    kept = [line for line in lines if line.text.strip() or len(line.text) >= width]
    gaps = {above.number + 1: below.number - above.number for above, below in pairwise(kept)}
    double_spaced = len(gaps) > 1 and set(gaps.values()) == {2}
    blank = [number for number, gap in gaps.items() if gap > 1]
    if blank and not double_spaced:
        raise InputError(
            f"line {blank[0]} is blank, and could be a row of floor or nothing; "
            "write its floor as dots, or remove it"
        )
    return [Line(number, text[:width]) for number, text in kept]


def _symbols(rows: list[Line], as_typed: Callable[[int], int] = int) -> Symbols:
    width = max(len(row.text) for row in rows)
    check_size(len(rows), width)
    return Symbols(
        character_grid(rows, width), lambda row, column: place(rows[row].number, as_typed(column))
    )


def _narrowed(cells: Array) -> Array:
    """Cells are often printed two characters wide, to look square. The border gives that away."""
    left, right = cells[:, 0::2], cells[:, 1::2]
    walls = left == Cell.BLOCK
    if not np.array_equal(walls, right == Cell.BLOCK) or not is_closed(walls) or walls[1].all():
        return cells
    two_marks = (left != right) & (left != Cell.FLOOR) & (right != Cell.FLOOR)
    return cells if two_marks.any() else np.asarray(np.maximum(left, right))
