"""What the text formats share: lines that know their number, and their characters as an array."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..maze import MAX_CELLS

# Editors and word processors leave these behind, and nobody can see them.
_INVISIBLE = {"\ufeff": "", "\x1a": "", "\ufe0f": "", "\u200b": "", "\xa0": " ", "\u3000": " "}
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}


class Line(NamedTuple):
    number: int
    text: str


def visible(text: str) -> str:
    """Without what cannot be seen, and with plain characters for full-width ones."""
    for character, replacement in _INVISIBLE.items():
        text = text.replace(character, replacement)
    return text.translate(_FULL_WIDTH) if re.search("[\uff01-\uff5e]", text) else text


def numbered_lines(text: str) -> list[Line]:
    if max(text.count("\n"), text.count("\r")) > 2 * MAX_CELLS + 1000:
        raise InputError(f"the maze is too large: the limit is {MAX_CELLS:,} cells")
    return [Line(number, line) for number, line in enumerate(text.splitlines(), start=1)]


def character_grid(lines: Sequence[Line], width: int) -> Array:
    """The lines as code points, padded with spaces."""
    joined = "".join(line.text.ljust(width) for line in lines)
    encoding, kind = ("ascii", "u1") if joined.isascii() else ("utf-32-le", "<u4")
    return np.frombuffer(joined.encode(encoding, "replace"), kind).reshape(len(lines), width)


def place(line: int, column: int) -> str:
    """`column` counts from 0, and editors from 1."""
    return f"line {line}, column {column + 1}"
