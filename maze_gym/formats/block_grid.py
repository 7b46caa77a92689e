"""Block grids: a character to a cell, bare or between separators, or the same as an array."""

import csv
import re
from itertools import pairwise
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..maze import MAX_CELLS, Cell, Maze, check_size
from .characters import MARKS, Line, character_grid, read_cells, unknown_character

_WALLS, _VISIBLE_FLOOR = "#%X1", ".0F"
_MEANINGS = {_WALLS: Cell.BLOCK, " " + _VISIBLE_FLOOR: Cell.FLOOR, **MARKS}
_KNOWN = frozenset("".join(_MEANINGS) + "".join(_MEANINGS).lower())
_HINT = (
    "a wall is one of # % X 1, floor a space or one of . 0 F, "
    "a start S, A or P, a goal G, E or B, and a trap H or T"
)
_PUNCTUATION = ",;\t[]\"'"


def read(lines: list[Line], from_editor: bool) -> Maze:
    """Editors add and strip trailing spaces; rows from Python mean every space they have."""
    filled = [line for line in lines if line.text.strip(" " + _PUNCTUATION)]
    if not filled:
        raise InputError("the maze is empty")
    if separator := _separator(filled[-1].text):
        rows = _without_title([_split(line, separator) for line in filled])
        return _read_fields(rows)
    rows = _without_title(filled)
    if _is_spaced_out(rows):
        return _read_fields([(number, text.split()) for number, text in rows])
    among_rows = [line for line in lines if rows[0].number <= line.number]
    return _read_characters(among_rows, rows, from_editor)


def read_array(source: Any) -> Maze:
    """A nested list or an array of 0 and 1, or of the grid's characters."""
    if not all(hasattr(row, "__len__") for row in source):
        raise InputError("a maze given as a list or an array must have two dimensions")
    check_size(len(source), max(map(len, source)))
    is_numbers = getattr(source, "ndim", 0) == 2 and source.dtype.kind in "biuf"
    if is_numbers and np.isin(source, (0, 1)).all():
        return Maze(np.where(source, Cell.BLOCK, Cell.FLOOR))
    return _read_fields([(at, list(map(_as_text, row))) for at, row in enumerate(source, start=1)])


def _as_text(item: object) -> str:
    if isinstance(item, bytes):
        return item.decode(errors="replace")
    return str(int(item)) if isinstance(item, bool | np.bool_) else str(item)


def _separator(text: str) -> str | None:
    text = text.strip()
    found = next((separator for separator in ",;\t" if separator in text), None)
    # Numbers as NumPy prints or saves them.
    return found or (" " if re.match(r"\[|[01]\.0+(e\+00)? ", text) else None)


def _split(line: Line, separator: str) -> tuple[int, list[str]]:
    text = re.sub(r"^\s*\[+|\]+,?\s*$", "", line.text).replace("'", '"')
    if text.count(separator) > MAX_CELLS:
        check_size(1, text.count(separator))
    try:
        fields = next(csv.reader([text.strip(" ")], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"line {line.number}: {error}") from None
    return line.number, fields


def _is_spaced_out(rows: list[Line]) -> bool:
    """Whether spaces separate the cells, as in `0 1 0`, and so are not floor themselves."""
    texts = [row.text.strip() for row in rows]
    return all(
        len(text) > 2 and not text[1::2].strip() and " " not in text[::2] for text in texts
    ) and _has_visible_floor("".join(texts))


def _has_visible_floor(text: str) -> bool:
    return any(floor in text for floor in _VISIBLE_FLOOR + _VISIBLE_FLOOR.lower())


def _without_title(rows: list[Any]) -> list[Any]:
    for at, (_, cells) in enumerate(rows[:-1]):
        if not _is_title(cells, rows[-1][1]):
            return rows[at:]
    return rows[-1:]


def _is_title(cells: str | list[str], last_row: str | list[str]) -> bool:
    """Tell a title from a row with a typing mistake, which must be reported and not dropped."""
    written = [_one_character(cell.strip()) for cell in cells if cell.strip()]
    unknown = sum(cell not in _KNOWN for cell in written)
    if not unknown:
        return False
    if len(cells) == len(last_row):
        alike = sum(map({_one_character(cell.strip()) for cell in last_row}.__contains__, written))
        if 2 * alike >= len(written) or (unknown == 1 and len(written) > 1):
            return False
    words = re.findall(r"[^\W\d_]{2,}", cells if isinstance(cells, str) else ",".join(cells))
    return 2 * unknown > len(written) or any(not _KNOWN.issuperset(word) for word in words)


def _one_character(field: str) -> str:
    """`1.0` and `1.000e+00` are the cell `1`."""
    return field[0] if len(field) > 1 and re.fullmatch(r"[01](\.0*)?([eE]\+0+)?", field) else field


def _read_fields(rows: list[tuple[int, list[str]]]) -> Maze:
    check_size(len(rows), max(len(fields) for _, fields in rows))
    lines = []
    for number, fields in rows:
        cells = {field: _one_character(field.strip()) or " " for field in set(fields)}
        if unknown := [field for field, cell in cells.items() if cell not in _KNOWN]:
            column = min(map(fields.index, unknown))
            raise unknown_character(number, column + 1, fields[column].strip(), _HINT)
        lines.append(Line(number, "".join(map(cells.__getitem__, fields))))
    if not _has_visible_floor("".join(line.text for line in lines)):
        return _build(lines)  # A spreadsheet in which an empty cell is floor.
    lines = _trimmed(lines)
    for number, text in lines:
        if " " in text:
            raise InputError(f"line {number}, column {text.index(' ') + 1}: the cell is empty")
    return _build(_even(lines))


def _read_characters(lines: list[Line], rows: list[Line], from_editor: bool) -> Maze:
    """`rows` are the lines that hold something; `lines` include the blank ones among them."""
    inner = "".join(row.text.strip() for row in rows)
    if " " not in inner and _has_visible_floor(inner):
        trimmed = _trimmed(rows)
        if not any(" " in row.text for row in trimmed):
            return _build(_even(trimmed), len(rows[0].text) - len(rows[0].text.lstrip()))

    # Spaces are floor, so a blank line may be a row of floor that lost its trailing spaces.
    walled = all(row.text.rstrip()[-1] in _WALLS + "x" for row in rows)
    if from_editor and walled and _is_wall(rows[0], rows[-1]):
        return _build([Line(number, text.rstrip()) for number, text in rows])
    typed = max(len(row.text) for row in rows)
    width = max(len(row.text.rstrip()) for row in rows) if from_editor else typed
    edge = "".join(row.text.ljust(width)[width - 1] for row in rows).upper()
    if min(len(row.text) for row in rows) > width and re.search("[^#%X1][#%X1]+[^#%X1]", edge):
        raise InputError(
            "every line ends in a space, which could be a way round the right edge or nothing; "
            "write that floor as dots, or remove the spaces"
        )
    kept = [line for line in lines if line.text.strip() or len(line.text) >= width]
    rows = [Line(number, text[:width]) for number, text in kept]
    gaps = [below.number - above.number for above, below in pairwise(rows)]
    if set(gaps) - {1} and not (len(gaps) > 1 and set(gaps) == {2}):
        number = next(row.number + 1 for row, gap in zip(rows, gaps, strict=False) if gap > 1)
        raise InputError(
            f"line {number} is blank, and could be a row of floor or nothing; "
            "write its floor as dots, or remove it"
        )
    return _build(rows)


def _is_wall(*rows: Line) -> bool:
    """Whether the rows are mostly wall, as the top and bottom of a bordered maze are."""
    text = "".join(row.text.rstrip() for row in rows).upper()
    return 2 * sum(map(text.count, _WALLS)) > len(text)


def _trimmed(rows: list[Line]) -> list[Line]:
    indent = min(len(row.text) - len(row.text.lstrip(" ")) for row in rows)
    return [Line(number, text[indent:].rstrip()) for number, text in rows]


def _even(rows: list[Line]) -> list[Line]:
    lengths = [len(row.text) for row in rows]
    check_size(len(rows), max(lengths))
    usual = int(np.bincount(lengths).argmax())
    for number, text in rows:
        if len(text) != usual and _KNOWN.issuperset(text):
            raise InputError(f"line {number} has {len(text)} cells, but other rows have {usual}")
    return rows


def _build(rows: list[Line], indent: int = 0) -> Maze:
    width = max(len(row.text) for row in rows)
    check_size(len(rows), width)
    as_typed = [Line(number, " " * indent + text) for number, text in rows]
    cells = read_cells(as_typed, indent + width, _MEANINGS, _HINT)[:, indent:]
    _check_one_letter_each(rows, cells)
    return Maze(cells)


def _check_one_letter_each(rows: list[Line], cells: Array) -> None:
    """A title such as "Page 1" is made of marks. Mixed letters for one mark give it away."""
    letters = character_grid([row.text.upper() for row in rows], cells.shape[1])
    for kind in MARKS.values():
        used = np.unique(letters[cells == kind])
        if len(used) > 1:
            number = rows[int(np.argmax((cells == kind).any(axis=1)))].number
            raise InputError(
                f"line {number}: the {kind.name.lower()} is marked both {chr(used[0])} and "
                f"{chr(used[1])}; use one letter, and if this line is a title, remove it"
            )
