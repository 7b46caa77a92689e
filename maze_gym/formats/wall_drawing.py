"""Wall drawings, as micromouse contests use and `save_maze` writes.

+---+---+
| S |###|
+   +---+
|     G |
+---+---+
"""

import re

import numpy as np

from ..arrays import Array, Bools
from ..errors import InputError
from ..maze import Cell, Maze, check_size
from .captions import legend_in
from .legend import Legend
from .lines import Line, character_grid, place
from .shapes import mark_gaps, reached
from .symbols import MARKS, TRAIL, Symbols, check_meanings

_POSTS = "+oO"
_WIDEST_LONE_CELL = 5  # Characters, in a drawing of one column.
# Unicode's box-drawing block is level lines, upright lines, and the places where they meet or end.
_FROM_BOXES = str.maketrans(
    dict.fromkeys(map(chr, range(0x2500, 0x2580)), "+")
    | dict.fromkeys("─━═", "-")
    | dict.fromkeys("│┃║", "|")
)
_EMPTY = dict.fromkeys(" .↑→↓←·^>v<", Cell.FLOOR)  # With the arrows of a policy.
_INSIDE = _EMPTY | MARKS | {"#": Cell.BLOCK}
_HINT = "a wall drawing has posts + or o, walls --- and |, and S, G, T or ### inside cells"
_EDGE = re.compile(r"\s*[+oO](?!.*[^\W\d_oO]{2}).*[-+oO]$")  # Begins with a post; has no word.
_LABEL = re.compile(r"\W*(s|g|e|in|out|start|goal|end|exit|finish|entrance)\W*", re.IGNORECASE)


def read(lines: list[Line], legend: Legend) -> Maze | None:
    """The maze, or None if the text is in another format."""
    filled = [
        Line(number, (text if text.isascii() else text.translate(_FROM_BOXES)).rstrip())
        for number, text in lines
        if text.strip()
    ]
    found = _find(filled)
    if found is None or legend.keys() & set("+-|"):
        return None
    captions = filled[: found.start] + filled[found.stop :]
    indent = len(filled[found.start].text) - len(filled[found.start].text.lstrip())
    drawing = _alternating(filled[found], indent)
    width = len(drawing[0].text)
    check_size(len(drawing) // 2, (width - indent) // (_first_span(drawing[0].text) + 1))
    if long := [n for n, text in drawing if len(text) > width or text[:indent].strip()]:
        raise InputError(f"line {long[0]} sticks out past the top edge of the drawing")
    characters = character_grid(drawing, width)[:, indent:]
    sheet = _Sheet(characters, [line.number for line in drawing], indent)

    cells = sheet.cells(legend_in(captions) | legend)
    upright, level = sheet.walls()
    # Labels outside the drawing may say that the way in is the second opening.
    if not any(_LABEL.fullmatch(line.text) for line in captions):
        mark_gaps(cells, upright, level)
    return Maze(cells, upright[:, 1:], level[1:])


def _find(lines: list[Line]) -> slice | None:
    """From the first line of posts to the last."""
    first = next((at for at, line in enumerate(lines) if _EDGE.match(line.text)), None)
    if first is None or not _first_span(lines[first].text):
        return None
    last = next(at for at in reversed(range(len(lines))) if _EDGE.match(lines[at].text))
    if not any("-" in text or "|" in text for _, text in lines[first : last + 2]):
        return None
    for at, end in [(first - 1, "begin"), (last + 1, "end")]:
        if 0 <= at < len(lines) and lines[at].text.lstrip().startswith(("|", "+")):
            raise InputError(
                f"line {lines[at].number}: a wall drawing must {end} with a line of posts and "
                "walls, such as +---+---+"
            )
    return slice(first, last + 1)


def _first_span(top: str) -> int:
    """The characters between the first two posts."""
    match = re.match(r"\s*[+oO]([- ]+|[- ]*[^-+oO ][- ]+|[- ]+[^-+oO ])[+oO]", top)
    return len(match[1]) if match else 0


def _alternating(lines: list[Line], indent: int) -> list[Line]:
    """Lines of posts and lines of cells in turn, with the blank lines that are cells put back."""
    drawing: list[Line] = []
    for line in lines:
        if line.text[indent : indent + 1] in _POSTS and len(drawing) % 2 == 1:
            if line.number == drawing[-1].number + 1:
                raise InputError(
                    f"line {line.number}: a wall drawing has one line of cells between each two "
                    "lines of posts, but a line of cells is missing above this one, or one is extra"
                )
            if " " not in line.text.strip() + drawing[-1].text.strip() and "|" in lines[1].text:
                raise InputError(f"line {line.number} begins a second maze; keep one to a file")
            drawing.append(Line(line.number - 1, ""))
        drawing.append(line)
    if len(drawing) == 1:
        raise InputError(
            f"line {drawing[0].number}: a wall drawing must end with a line of posts and walls, "
            "below a line of cells"
        )
    return drawing


class _Sheet:
    """The characters of a drawing. Each is read by its place: a post, a wall, or inside a cell."""

    def __init__(self, characters: Array, numbers: list[int], indent: int) -> None:
        self._characters, self._numbers, self._indent = characters, numbers, indent
        # Posts may be drawn only where walls meet, so any line of them can show the cells' width.
        posts = _among(characters[0::2], _POSTS)
        pitch = int(np.gcd.reduce(np.flatnonzero(posts.any(axis=0))))
        self._pitch = pitch if pitch > 1 else int(np.gcd.reduce(np.flatnonzero(posts[0])))
        if self._pitch < 2 or (characters.shape[1] - 1) % self._pitch:
            raise InputError(f"line {numbers[0]}: the posts are not evenly spaced")
        check_size(len(characters) // 2, characters.shape[1] // self._pitch)
        bare = ~(posts | (characters[0::2] == ord("-"))).any(axis=1)
        if len(bare) > 3 and bare[1::2].all():
            raise InputError(f"line {numbers[2]}: the cells of a drawing must be one line high")
        if characters.shape[1] - 1 == self._pitch > _WIDEST_LONE_CELL:
            raise InputError(
                f"line {numbers[0]}: this is a frame, not a wall drawing; remove it from round "
                "the grid, or draw a post at every corner of a cell"
            )
        # A mark in the outer wall stands for the cell behind it.
        self._outer = np.zeros(characters.shape, dtype=bool)
        self._outer[1::2, [0, -1]] = True
        self._outer[[0, -1]] = np.arange(characters.shape[1]) % self._pitch > 0

    def cells(self, legend: Legend) -> Array:
        written = self._characters != ord(" ")
        inside = np.zeros_like(written)
        inside[1::2] = np.arange(written.shape[1]) % self._pitch > 0
        inside[self._outer] = ~_among(self._characters[self._outer], "-|" + TRAIL)
        rows, columns = np.divmod(np.flatnonzero(written & inside), written.shape[1])
        shape = len(written) // 2, written.shape[1] // self._pitch
        cells = np.zeros(shape, dtype=np.uint8)
        if not len(rows):
            return cells
        symbols = Symbols(
            self._characters[None, rows, columns], lambda _, at: self._place(rows[at], columns[at])
        )
        owner = (
            np.minimum(rows // 2, shape[0] - 1),
            np.minimum(columns // self._pitch, shape[1] - 1),
        )
        settled = symbols.among(_EMPTY) | symbols.named(legend)
        meanings = symbols.among(_INSIDE) | settled
        trail = {TRAIL: Cell.FLOOR} if TRAIL in symbols.counts.keys() - meanings.keys() else {}
        kinds = symbols.cells(meanings | trail)[0]
        np.maximum.at(cells, owner, kinds)
        if trail:
            stars = np.zeros(shape, dtype=bool)
            np.logical_or.at(stars, owner, symbols.mask(TRAIL)[0])
            if reached(stars, cells)[stars].all():
                meanings, settled = meanings | trail, settled | trail
        check_meanings(symbols, meanings, settled)
        if len(clash := np.flatnonzero((kinds != Cell.FLOOR) & (kinds != cells[owner]))):
            at = self._place(rows[clash[0]], columns[clash[0]])
            raise InputError(f"{at}: two marks in one cell")
        return cells

    def walls(self) -> tuple[Bools, Bools]:
        """Those left of each cell and those above, with one more for the far edge."""
        characters, pitch = self._characters, self._pitch
        dashes, bars = characters[0::2] == ord("-"), characters[1::2, ::pitch] == ord("|")
        fits = self._outer | (characters == ord(" ")) | (characters == ord(TRAIL))
        fits[0::2] |= dashes
        fits[0::2, ::pitch] |= _among(characters[0::2, ::pitch], _POSTS + "|")
        bar_fits = fits[1::2, ::pitch] | bars
        fits[1::2] = True
        fits[1::2, ::pitch] = bar_fits
        if not fits.all():
            row, column = np.argwhere(~fits)[0]
            character = chr(characters[row, column])
            raise InputError(
                f"{self._place(row, column)}: unknown character {character!r}; {_HINT}"
            )
        spans = [dashes[:, at::pitch] for at in range(1, pitch)]
        if (halved := spans[0] != spans[-1]).any():
            row, cell = np.argwhere(halved)[0]
            at = self._place(2 * row, cell * pitch + 1)
            raise InputError(f"{at}: this wall reaches only part of the way between two posts")
        return bars, np.logical_or.reduce(spans)

    def _place(self, row: int, column: int) -> str:
        return place(self._numbers[row], self._indent + column)


def _among(characters: Array, choices: str) -> Bools:
    return np.asarray(np.logical_or.reduce([characters == ord(one) for one in choices]))
