"""Block grids: a character to a cell, bare or between separators, or the same as an array."""

import csv
import re
from itertools import pairwise
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..maze import MAX_CELLS, Cell, Maze, check_size
from .characters import (
    GRID_CHARACTERS,
    GRID_MEANINGS,
    MARKS,
    VISIBLE_FLOOR,
    WALLS,
    Line,
    character_grid,
    is_all_wall,
    read_cells,
    unknown_character,
)
from .titles import count_title_lines

_HINT = (
    "a wall is one of # % X 1, floor a space or one of . 0 F, "
    "a start S, A or P, a goal G, E or B, and a trap H or T"
)
_PUNCTUATION = " ,;\t[]\"'"


def read(lines: list[Line], from_editor: bool) -> Maze:
    """Editors add and strip spaces around a grid; rows from Python mean every space they have."""
    filled = [line for line in lines if line.text.strip(_PUNCTUATION)]
    if not filled:
        raise InputError("the maze is empty")
    separator = _separator(filled[-1].text, filled[0].text)
    titles = count_title_lines([line.text for line in filled]) if separator is None else 0
    if separator is None and _is_spaced_out(filled[titles:]):
        separator = " "
    if separator:
        fields = {line.number: _split(line, separator) for line in lines if line.text.strip()}
        titles = count_title_lines([fields[line.number] for line in filled])
    begins = filled[titles - 1].number if titles else 0
    if separator:
        return _read_fields([row for row in fields.items() if row[0] > begins], from_editor)
    return _read_characters([line for line in lines if line.number > begins], from_editor)


def read_array(source: Any) -> Maze:
    """A nested list or an array of 0 and 1, or of the grid's characters."""
    if not all(hasattr(row, "__len__") for row in source):
        raise InputError("a maze given as a list or an array must have two dimensions")
    check_size(len(source), max(map(len, source)))
    is_numbers = getattr(source, "ndim", 0) == 2 and source.dtype.kind in "biuf"
    if is_numbers and np.isin(source, (0, 1)).all():
        return Maze(np.where(source, Cell.BLOCK, Cell.FLOOR))
    rows = [(at, _cells(list(map(_as_text, row)))) for at, row in enumerate(source, start=1)]
    return _read_fields(rows, from_editor=False)


def _as_text(item: object) -> str:
    if isinstance(item, bytes):
        return item.decode(errors="replace")
    return str(int(item)) if isinstance(item, bool | np.bool_) else str(item)


def _separator(text: str, first: str) -> str | None:
    """From the last row. A tab at its end is a separator only if the first line has as many."""
    text = text if text.count("\t") == first.count("\t") > 1 else text.strip()
    found = next((separator for separator in ",;\t" if separator in text), None)
    # Numbers as NumPy prints or saves them.
    return found or (" " if re.match(r"\s*(\[|[01]\.0+(e\+00)? )", text) else None)


def _is_spaced_out(rows: list[Line]) -> bool:
    """Whether spaces separate the cells, as in `0 1 0`, and so are not floor themselves."""
    texts = [row.text.strip() for row in rows]
    spaced = [
        text for text in texts if text[2:] and not text[1::2].strip() and " " not in text[::2]
    ]
    return 2 * len(spaced) > len(texts) and _has_visible_floor("".join(spaced))


def _split(line: Line, separator: str) -> list[str]:
    text = re.sub(r"^\s*\[+|\]+,?\s*$", "", line.text).replace("'", '"')
    if text.count(separator) > MAX_CELLS:
        check_size(1, text.count(separator))
    try:
        return _cells(
            next(csv.reader([text.strip(" ")], delimiter=separator, skipinitialspace=True))
        )
    except csv.Error as error:
        raise InputError(f"line {line.number}: {error}") from None


def _cells(fields: list[str]) -> list[str]:
    """An empty field is a space, and `1.0` or `1.000e+00` is the cell `1`."""
    plain = {
        field: re.sub(r"^([01])(\.0*)?([eE]\+0+)?$", r"\1", field.strip()) for field in set(fields)
    }
    return [plain[field] or " " for field in fields]


def _has_visible_floor(text: str) -> bool:
    return any(floor in text for floor in VISIBLE_FLOOR + VISIBLE_FLOOR.lower())


def _read_fields(rows: list[tuple[int, list[str]]], from_editor: bool) -> Maze:
    check_size(len(rows), max(len(cells) for _, cells in rows))
    for number, cells in rows:
        if unknown := set(cells) - GRID_CHARACTERS:
            column = min(map(cells.index, unknown))
            raise unknown_character(number, column + 1, cells[column], _HINT)
    lines = [Line(number, "".join(cells)) for number, cells in rows if cells]
    if not _has_visible_floor("".join(line.text for line in lines)):  # Empty cells are the floor.
        return _build(_without_blank_ends(lines) if from_editor else lines)
    lines = _trimmed([line for line in lines if line.text.strip()])
    for number, text in lines:
        if " " in text:
            raise InputError(f"line {number}, column {text.index(' ') + 1}: the cell is empty")
    return _build(_even(lines))


def _read_characters(lines: list[Line], from_editor: bool) -> Maze:
    rows = [line for line in lines if line.text.strip(_PUNCTUATION)]
    trimmed = _trimmed(rows)
    indent = len(rows[0].text.rstrip()) - len(trimmed[0].text)
    whole = "".join(row.text for row in trimmed)
    if " " not in whole and _has_visible_floor(whole):
        return _build(_even(trimmed), indent)
    if not from_editor:
        return _build([line for line in lines if line.text])

    # Spaces are floor, so those around the grid, and blank lines, may or may not be cells.
    width = max(len(row.text.rstrip()) for row in rows)
    check_size(len(rows), width)
    right_edge = "".join(row.text.ljust(width)[width - 1] for row in rows)
    if min(len(row.text) for row in rows) > width:
        _check_no_way_round(right_edge, "every line ends in a space")
    if _has_border(trimmed):
        if indent:
            _check_no_way_round("".join(row.text[0] for row in trimmed), "every line is indented")
        return _build(trimmed, indent)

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


def _has_border(rows: list[Line]) -> bool:
    """Whether the top, bottom and right are wall, but for a gap or two."""
    edges = rows[0].text + rows[-1].text + "".join(row.text[-1] for row in rows[1:-1])
    gaps = len(edges) - sum(map(edges.upper().count, WALLS))
    corners = rows[0].text[0] + rows[0].text[-1] + rows[-1].text[0] + rows[-1].text[-1]
    return gaps <= max(2, len(edges) // 10) and is_all_wall(corners)


def _without_blank_ends(lines: list[Line]) -> list[Line]:
    filled = [at for at, line in enumerate(lines) if line.text.strip()]
    for edge, outside in [(filled[0], filled[0] - 1), (filled[-1], filled[-1] + 1)]:
        if 0 <= outside < len(lines):
            row = lines[edge].text.ljust(len(lines[outside].text))
            _check_no_way_round(row, f"line {lines[outside].number} has only empty cells")
    return lines[filled[0] : filled[-1] + 1]


def _check_no_way_round(edge: str, doubt: str) -> None:
    """Floor beyond an edge changes a path only if the edge has openings with a wall between."""
    if re.search(f"[^{WALLS}][{WALLS}]+[^{WALLS}]", edge.upper()):
        raise InputError(
            f"{doubt}, which could be a way round the edge of the maze or nothing; "
            "write the floor as dots, or remove what is not floor"
        )


def _trimmed(rows: list[Line]) -> list[Line]:
    indent = min(len(row.text) - len(row.text.lstrip(" ")) for row in rows)
    return [Line(number, text[indent:].rstrip()) for number, text in rows]


def _even(rows: list[Line]) -> list[Line]:
    lengths = [len(row.text) for row in rows]
    check_size(len(rows), max(lengths))
    usual = int(np.bincount(lengths).argmax())
    for number, text in rows:
        if len(text) != usual and GRID_CHARACTERS.issuperset(text):
            raise InputError(f"line {number} has {len(text)} cells, but other rows have {usual}")
    return rows


def _build(rows: list[Line], indent: int = 0) -> Maze:
    width = max(len(row.text) for row in rows)
    check_size(len(rows), width)
    as_typed = [Line(number, " " * indent + text) for number, text in rows]
    cells = read_cells(as_typed, indent + width, GRID_MEANINGS, _HINT)[:, indent:]
    _check_one_letter_each(rows, cells)
    return Maze(cells)


def _check_one_letter_each(rows: list[Line], cells: Array) -> None:
    """A title such as "PAGE 1" is made of marks. Mixed letters for one mark give it away."""
    letters = character_grid([row.text.upper() for row in rows], cells.shape[1])
    for kind in MARKS.values():
        used = np.unique(letters[cells == kind])
        if len(used) > 1:
            number = rows[int(np.argmax((cells == kind).any(axis=1)))].number
            raise InputError(
                f"line {number}: the {kind.name.lower()} is marked both {chr(used[0])} and "
                f"{chr(used[1])}; use one letter, and if this line is a title, remove it"
            )
