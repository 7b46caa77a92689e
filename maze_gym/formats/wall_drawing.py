"""Wall drawings, as micromouse contests use and `save_maze` writes.

+---+---+
| S |###|
+   +---+
|     G |
+---+---+
"""

import re

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..maze import Cell, Maze, check_size
from .characters import MARKS, UNKNOWN, Line, character_grid, translate, unknown_character

_POSTS = "+oO"
_INSIDE = {" .": Cell.FLOOR, "#": Cell.BLOCK, **MARKS}
_HINT = "a wall drawing has posts + or o, walls --- and |, and S, G, T or ### inside cells"
_POST_LINE = re.compile(r"(\s*)[+oO]([- ]+)[+oO]")


def read(lines: list[Line]) -> Maze | None:
    """The maze, or None if the text is in another format."""
    filled = [Line(number, text.rstrip()) for number, text in lines if text.strip()]
    tops = ((at, match) for at, line in enumerate(filled) if (match := _top_edge(line.text)))
    first, top = next(tops, (0, None))
    if top is None:
        return None
    if first and filled[first - 1].text.lstrip().startswith(("|", "+")):
        raise InputError(
            f"line {filled[first - 1].number}: a wall drawing must begin with a line of posts "
            "and walls, such as +---+---+"
        )
    indent, pitch = len(top[1]), len(top[2]) + 1
    drawing = _alternating(filled[first:], indent)
    width = len(drawing[0].text)
    check_size(len(drawing) // 2, (width - indent) // pitch)
    for number, text in drawing:
        if len(text) > width or text[:indent].strip():
            raise InputError(f"line {number} sticks out past the top edge of the drawing")
    if (width - indent) % pitch != 1:
        raise InputError(f"line {drawing[0].number}: the posts are not evenly spaced")

    characters = character_grid([line.text for line in drawing], width)[:, indent:]
    meanings = _meanings(characters, pitch)
    if (meanings == UNKNOWN).any():
        row, column = np.argwhere(meanings == UNKNOWN)[0] + (0, indent)
        number, text = drawing[row]
        raise unknown_character(number, column + 1, text.ljust(width)[column], _HINT)

    # [line, cell, character]: what stands between each post or wall and the next.
    between = meanings[:, :-1].reshape(len(drawing), -1, pitch)[:, :, 1:]
    strongest = between.max(axis=2)
    clash = ((between != strongest[:, :, None]) & (between != 0)).any(axis=2)
    if clash.any():
        row, cell = np.argwhere(clash)[0]
        column = indent + cell * pitch + 2
        raise InputError(f"line {drawing[row].number}, column {column}: two marks in one cell")
    return Maze(strongest[1::2], meanings[1::2, pitch::pitch], strongest[2::2])


def _top_edge(text: str) -> re.Match[str] | None:
    match = _POST_LINE.match(text)
    return match if match and not re.search(r"[^\W\d_oO]{2}", text) else None


def _alternating(lines: list[Line], indent: int) -> list[Line]:
    """Lines of posts and lines of cells in turn, with the blank lines that are cells put back."""
    drawing: list[Line] = []
    for line in lines:
        has_posts = line.text[indent : indent + 1] in _POSTS
        if has_posts and len(drawing) % 2 == 1:
            if line.number == drawing[-1].number + 1:
                raise InputError(f"line {line.number}: a line of cells is missing above this one")
            drawing.append(Line(line.number - 1, ""))
        drawing.append(line)
    if len(drawing) % 2 == 0 or len(drawing) == 1:
        raise InputError(
            f"line {drawing[-1].number}: a wall drawing must end with a line of posts and walls, "
            "below a line of cells"
        )
    return drawing


def _meanings(characters: Array, pitch: int) -> Array:
    """Read each character by its place: a post, a wall (1 or 0), or the inside of a cell."""
    meanings = np.empty_like(characters)
    meanings[0::2] = translate(characters[0::2], {" ": 0, "-": 1})
    meanings[1::2] = translate(characters[1::2], _INSIDE)
    meanings[0::2, ::pitch] = translate(characters[0::2, ::pitch], {_POSTS + "-|": 0})
    # Inner posts that no wall touches are often left out.
    inner = np.s_[2:-1:2, pitch:-1:pitch]
    meanings[inner][characters[inner] == ord(" ")] = 0
    meanings[1::2, ::pitch] = translate(characters[1::2, ::pitch], {" ": 0, "|": 1})
    return meanings
