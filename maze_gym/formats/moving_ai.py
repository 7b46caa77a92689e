"""Moving AI `.map` files. They have no marks: G and S are kinds of ground."""

import re

from ..errors import InputError
from ..maze import Cell, Maze, check_size
from .legend import Legend
from .lines import Line, character_grid, place
from .symbols import Symbols, check_meanings, either_case

_MEANINGS = either_case({".GS": Cell.FLOOR, "@OTW": Cell.BLOCK})
_HEADER_LINES = 50


def read(lines: list[Line], legend: Legend) -> Maze | None:
    """The maze, or None if the text is in another format."""
    filled = [Line(number, text.strip()) for number, text in lines if text.strip()]
    header = [line.text.lower() for line in filled[:_HEADER_LINES]]
    sizes = dict(re.findall(r"^(height|width)\s+(\d{1,18})$", "\n".join(header), re.MULTILINE))
    if not sizes or "map" not in header:
        return None
    if len(sizes) < 2:
        raise InputError("the header of a Moving AI map needs both a height and a width")
    height, width = int(sizes["height"]), int(sizes["width"])
    check_size(height, width)

    rows = filled[len(header) - header[::-1].index("map") :]
    if len(rows) != height:
        raise InputError(f"the header says height {height}, but the map has {len(rows)} rows")
    if odd := [row for row in rows if len(row.text) != width]:
        number, text = odd[0]
        raise InputError(f"line {number} has {len(text)} cells; the header says width {width}")
    symbols = Symbols(character_grid(rows, width), lambda row, at: place(rows[row].number, at))
    meanings = symbols.among(_MEANINGS) | symbols.named(legend)
    check_meanings(symbols, meanings, settled=meanings)
    return Maze(symbols.cells(meanings))
