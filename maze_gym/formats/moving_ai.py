"""Moving AI `.map` files. They have no marks: G and S are kinds of ground."""

import re

from ..errors import InputError
from ..maze import Cell, Maze, check_size
from .characters import Line, read_cells

_MEANINGS = {".GS": Cell.FLOOR, "@OTW": Cell.BLOCK}
_HINT = "in a Moving AI map, floor is one of . G S and a block one of @ O T W"
_HEADER_LINES = 50


def read(lines: list[Line]) -> Maze | None:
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
    for number, text in rows:
        if len(text) != width:
            raise InputError(f"line {number} has {len(text)} cells; the header says width {width}")
    return Maze(read_cells(rows, width, _MEANINGS, _HINT))
