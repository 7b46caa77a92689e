"""Draw a maze with characters."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, Bools
from ..floor_plan import Cell, FloorPlan
from .notes import marks

_MARKS = " #SGT"  # By `Cell`.
ARROWS = "↑→↓←"  # By `Action`.


def draw_text(
    maze: FloorPlan, best: Bools | None = None, path: Sequence[int] = (), agent: int | None = None
) -> str:
    """A wall drawing. Given a plain maze alone, it is the format for saving.

    `best[state, action]` marks the arrows to draw; a cell with more than two shows a dot.
    States on the `path` get a star, and the `agent` an @.
    """
    rows, columns = maze.shape
    canvas = np.full((2 * rows + 1, 4 * columns + 2), ord(" "), dtype="<u2")
    canvas[:, -1] = ord("\n")
    canvas[::2, :-1] = ord("-")
    canvas[::2, ::4] = ord("+")
    canvas[1::2, 0] = ord("|")
    canvas[1::2, 4::4][maze.right_walls] = ord("|")
    left, middle, right = (canvas[1::2, at:-1:4] for at in (1, 2, 3))
    for at in (1, 2, 3):
        canvas[2::2, at:-1:4][~maze.lower_walls] = ord(" ")
    middle[:] = _symbols(maze, path, None)
    left[~maze.open] = right[~maze.open] = ord("#")

    if best is not None:
        walked = np.isin(maze.cells, (Cell.FLOOR, Cell.START))
        best = best[maze.states[walked]]
        count, arrows = best.sum(axis=1), _codes(ARROWS)
        left[walked] = middle[walked]
        middle[walked] = np.where(count > 2, ord("·"), arrows[best.argmax(axis=1)])
        right[walked] = np.where(count == 2, arrows[3 - best[:, ::-1].argmax(axis=1)], ord(" "))
    if agent is not None:
        middle[maze.position(agent)] = ord("@")
    return _text(canvas)


def draw_compact_text(maze: FloorPlan, path: Sequence[int] = (), agent: int | None = None) -> str:
    """A character to a cell: a block grid, or else a wall drawing with narrow cells."""
    symbols = _symbols(maze, path, agent)
    if is_block_grid(maze):
        symbols[symbols == ord(" ")] = ord(".")  # Spaces at the edges would not load again.
    else:
        canvas = np.full(2 * np.array(maze.shape) + 1, ord("+"), dtype="<u2")
        canvas[1::2, ::2], canvas[::2, 1::2], canvas[1::2, 1::2] = ord("|"), ord("-"), symbols
        canvas[1::2, 2::2][~maze.right_walls] = canvas[2::2, 1::2][~maze.lower_walls] = ord(" ")
        cells = maze.positions[list(path)]
        moved = abs(cells[1:] - cells[:-1]).sum(axis=1) == 1
        canvas[tuple((cells[1:] + cells[:-1] + 1)[moved].T)] = ord("*")
        symbols = canvas
    return _text(np.pad(symbols, ((0, 0), (0, 1)), constant_values=ord("\n")))


def is_block_grid(maze: FloorPlan) -> bool:
    """Whether all its walls are blocks. Without any, a path of stars would be read as walls."""
    return not maze.has_thin_walls and not maze.open.all()


def _symbols(maze: FloorPlan, path: Sequence[int], agent: int | None) -> Array:
    symbols: Array = _codes(_MARKS)[maze.cells]
    if len(path):
        on_path = tuple(maze.positions[list(path)].T)
        symbols[on_path] = np.where(maze.cells[on_path] == Cell.FLOOR, ord("*"), symbols[on_path])
    for place, mark in marks(maze).items():
        if maze.cells[place] == Cell.FLOOR:
            symbols[place] = ord(mark)
    if agent is not None:
        symbols[maze.position(agent)] = ord("@")
    return symbols


def _codes(characters: str) -> Array:
    return np.frombuffer(characters.encode("utf-16-le"), dtype="<u2")


def _text(canvas: Array) -> str:
    return canvas.tobytes().decode("utf-16-le")[:-1]
