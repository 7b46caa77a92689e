"""What the text formats share: lines that know their number, and characters turned to cells."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..maze import MAX_CELLS, Cell

UNKNOWN = 255

MARKS = {"SAP": Cell.START, "GEB": Cell.GOAL, "HT": Cell.TRAP}

# Of block grids.
WALLS, VISIBLE_FLOOR = "#%X1", ".0F"
GRID_MEANINGS = {WALLS: Cell.BLOCK, " " + VISIBLE_FLOOR: Cell.FLOOR, **MARKS}
GRID_CHARACTERS = frozenset("".join(GRID_MEANINGS) + "".join(GRID_MEANINGS).lower())

# Editors and word processors leave these behind, and nobody can see them.
_INVISIBLE = {"\ufeff": "", "\x1a": "", "\xa0": " "}


class Line(NamedTuple):
    number: int
    text: str


def numbered_lines(text: str) -> list[Line]:
    for character, replacement in _INVISIBLE.items():
        text = text.replace(character, replacement)
    if max(text.count("\n"), text.count("\r")) > 2 * MAX_CELLS + 1000:
        raise InputError(f"the maze is too large: the limit is {MAX_CELLS:,} cells")
    return [Line(number, line) for number, line in enumerate(text.splitlines(), start=1)]


def is_all_wall(text: str) -> bool:
    return not text.upper().strip(WALLS)


def character_grid(rows: Sequence[str], width: int) -> Array:
    """The rows as ASCII codes, padded with spaces. Other characters become question marks."""
    joined = "".join(row.ljust(width) for row in rows).encode("ascii", errors="replace")
    return np.frombuffer(joined, dtype=np.uint8).reshape(len(rows), width)


def translate(characters: Array, meanings: Mapping[str, int]) -> Array:
    """Each character's meaning, in either letter case, or UNKNOWN."""
    lookup = np.full(256, UNKNOWN, dtype=np.uint8)
    for group, meaning in meanings.items():
        lookup[list((group.upper() + group.lower()).encode())] = meaning
    return np.asarray(lookup[characters])


def read_cells(lines: Sequence[Line], width: int, meanings: Mapping[str, int], hint: str) -> Array:
    """The meaning of every character, or an error at the first unknown one."""
    cells = translate(character_grid([line.text for line in lines], width), meanings)
    if (cells == UNKNOWN).any():
        row, column = divmod(int(np.argmax(cells == UNKNOWN)), width)
        raise unknown_character(lines[row].number, column + 1, lines[row].text[column], hint)
    return cells


def unknown_character(line: int, column: int, character: str, hint: str) -> InputError:
    return InputError(f"line {line}, column {column}: unknown character {character!r}; {hint}")
