"""Seeded maze generators. The same spec gives the same maze in every release.

Each carves a spanning tree of the grid, so every cell can reach every other. The start is the
top left cell and the goal the bottom right. Cells are numbered row by row, and `walls[0, cell]`
and `walls[1, cell]` are the cell's right and lower walls.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ._jit.compiling import compiled
from .arrays import Array, Bools
from .errors import InputError, checked_integer, checked_number
from .maze import OFFSETS, Action, Cell, Maze, check_size
from .streams import MAX_SEED, Stream, below, python_stream, seed_words

_UP, _RIGHT, _DOWN, _LEFT = map(int, Action)
_WORTH_COMPILING = 2500  # Cells. Below this, plain Python finishes before numba has loaded.
_WILSON_MAX_SIDE = 2048  # Its walks take the square of the longer side, however thin the maze.


def depth_first(walls: Bools, rows: int, columns: int, stream: Stream) -> None:
    """Dig to a random unvisited neighbour, and back up at dead ends. Gives long corridors."""
    visited = np.zeros(rows * columns, np.bool_)
    trail = np.zeros(rows * columns, np.int64)
    choices = np.zeros(4, np.int64)
    visited[0], depth = True, 0
    while depth >= 0:
        cell, count = int(trail[depth]), 0
        for direction in range(4):
            neighbour = _neighbour(cell, direction, rows, columns)
            if not visited[neighbour]:
                choices[count] = neighbour
                count += 1
        if count == 0:
            depth -= 1
        else:
            chosen = choices[below(count, stream)]
            _join(walls, cell, chosen, columns)
            visited[chosen] = True
            depth += 1
            trail[depth] = chosen


def wilson(walls: Bools, rows: int, columns: int, stream: Stream) -> None:
    """Grow the tree by loop-erased random walks. Every possible maze is equally likely."""
    in_tree = np.zeros(rows * columns, np.bool_)
    last_exit = np.zeros(rows * columns, np.int64)
    in_tree[0] = True
    for origin in range(rows * columns):
        cell, (row, column) = origin, divmod(origin, columns)
        while not in_tree[cell]:
            way = below(4, stream)
            # No `if` here: the processor could not predict it, and would lose a third of its time.
            row += ((way == _DOWN) & (row < rows - 1)) - ((way == _UP) & (row > 0))
            column += ((way == _RIGHT) & (column < columns - 1)) - ((way == _LEFT) & (column > 0))
            # Keeping only the last way out of each cell is what erases the loops.
            last_exit[cell] = row * columns + column
            cell = row * columns + column
        cell = origin
        while not in_tree[cell]:
            in_tree[cell] = True
            _join(walls, cell, last_exit[cell], columns)
            cell = int(last_exit[cell])


def knock_down(walls: Bools, columns: int, share: float, stream: Stream) -> None:
    """Remove a uniform sample of the inner walls, drawn by Fisher and Yates's shuffle."""
    cells = walls.shape[1]
    standing, count = np.zeros(2 * cells, np.int64), 0
    for wall in range(2 * cells - columns):  # The outer edge is no candidate.
        if walls.flat[wall] and (wall >= cells or (wall + 1) % columns):
            standing[count] = wall
            count += 1
    for place in range(round(share * count)):
        other = place + below(count - place, stream)
        walls.flat[standing[other]] = False
        standing[other] = standing[place]


ALGORITHMS = {"dfs": depth_first, "wilson": wilson}


class Family(NamedTuple):
    """The mazes that a generator makes at one size, one for each seed."""

    algorithm: str
    rows: int
    columns: int
    loops: float

    def __str__(self) -> str:
        loops = f",loops={self.loops}" if self.loops else ""
        return f"{self.algorithm}:{self.rows}x{self.columns}{loops}"

    def checked(self) -> "Family":
        name = self.algorithm
        if name not in ALGORITHMS:
            raise InputError(f"unknown generator {name!r}; choose from {', '.join(ALGORITHMS)}")
        rows = checked_integer("rows", self.rows, 1)
        columns = checked_integer("columns", self.columns, 1)
        check_size(rows, columns)
        if rows * columns < 2:
            raise InputError("a maze needs at least two cells: a start and a goal")
        if name == "wilson" and max(rows, columns) > _WILSON_MAX_SIDE:
            raise InputError(
                f"the maze is too large: wilson allows {_WILSON_MAX_SIDE:,} cells a side"
            )
        return Family(name, rows, columns, checked_number("loops", self.loops, 0, 1))

    def cells(self) -> Array:
        cells = np.full((self.rows, self.columns), Cell.FLOOR, dtype=np.uint8)
        cells[0, 0], cells[-1, -1] = Cell.START, Cell.GOAL
        return cells


def generate(algorithm: str, rows: int, columns: int, seed: int = 0, loops: float = 0.0) -> Maze:
    """A random maze. `loops` is the share of the inner walls that is then knocked down."""
    _, rows, columns, loops = family = Family(algorithm, rows, columns, loops).checked()
    word = seed_words([checked_integer("seed", seed, 0, MAX_SEED)])[0]
    walls = np.ones((2, rows * columns), dtype=bool)

    def run(function: Callable[..., None], *arguments: float) -> None:
        if rows * columns < _WORTH_COMPILING:
            function(walls, *arguments, python_stream(word))
        else:
            compiled(function)(walls, *arguments, Stream(word))

    run(ALGORITHMS[algorithm], rows, columns)
    if loops:
        run(knock_down, columns, loops)
    return Maze(family.cells(), *walls.reshape(2, rows, columns))


def is_spec(text: str) -> bool:
    return text.partition(":")[0].lower() in ALGORITHMS


def read_spec(spec: str) -> tuple[Family, int | None]:
    """The family and the seed, if any, of `dfs:20x30` or `wilson:10x10,seed=3,loops=0.1`."""
    algorithm, *parts = re.split(r"[:,]", spec.lower().replace(" ", ""))
    try:
        rows, columns = map(int, parts[0].split("x"))
        options = dict(part.split("=") for part in parts[1:])
        seed = int(options.pop("seed")) if "seed" in options else None
        loops = float(options.pop("loops", 0))
    except (IndexError, ValueError):
        options = {"malformed": ""}
    if options:
        raise InputError(
            f"cannot read the generator spec {spec!r}; the form is "
            f"{algorithm}:ROWSxCOLUMNS[,seed=N][,loops=SHARE], as in {algorithm}:10x20,seed=3"
        )
    return Family(algorithm, rows, columns, loops).checked(), seed


def generate_from_spec(spec: str) -> Maze:
    (algorithm, rows, columns, loops), seed = read_spec(spec)
    return generate(algorithm, rows, columns, seed or 0, loops)


def _neighbour(cell: int, direction: int, rows: int, columns: int) -> int:
    """The next cell in a direction, or the cell itself at the edge of the grid."""
    row = cell // columns + OFFSETS[direction][0]
    column = cell % columns + OFFSETS[direction][1]
    return row * columns + column if 0 <= row < rows and 0 <= column < columns else cell


def _join(walls: Bools, cell: int, neighbour: int, columns: int) -> None:
    walls[1 if abs(cell - neighbour) == columns else 0, min(cell, neighbour)] = False
