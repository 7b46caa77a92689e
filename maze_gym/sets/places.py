"""Where the mazes of a set have their starts and goals."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ..arrays import Array, Ints
from ..errors import InputError
from ..maze import Cell, Maze, Places
from ..rules import PLAIN

Placing = Literal["drawn", "fixed"] | Places


class Placer:
    """Applies a set's `start` and `goal` options. Each is "drawn", "fixed" or (row, column)."""

    def __init__(self, start: Placing, goal: Placing) -> None:
        options = {Cell.START: start, Cell.GOAL: goal}
        words = {kind: how for kind, how in options.items() if isinstance(how, str)}
        if unknown := [kind for kind, how in words.items() if how not in ("drawn", "fixed")]:
            raise InputError(
                f'{unknown[0].name.lower()} must be "drawn", "fixed" or a (row, column) pair, '
                f"not {words[unknown[0]]!r}"
            )
        self.drawn = [kind for kind, how in words.items() if how == "drawn"]
        self._fixed = [kind for kind in options if kind not in self.drawn]
        self.given: dict[str, Places] = {
            kind.name.lower(): how for kind, how in options.items() if not isinstance(how, str)
        }

    def prepared(self, maze: Maze) -> tuple[Maze, Ints]:
        """The maze with its fixed marks only, and [n, 2]: the cells that the others are drawn from.

        Refuses a maze unless every draw leaves it solvable.
        """
        if maze.rules != PLAIN:
            raise InputError(
                "it is a world with rules of its own, and the mazes of a set share theirs; "
                "use it with Maze-v0"
            )
        maze = maze.marked(**{kind.name.lower(): () for kind in self.drawn} | self.given)
        cells = maze.cells[maze.open]
        if unmarked := [kind.name.lower() for kind in self._fixed if kind not in cells]:
            raise InputError(f"it has no {' and no '.join(unmarked)} marked")
        regions, floor = _regions(maze), cells == Cell.FLOOR
        starts = np.flatnonzero(cells == Cell.START)
        if Cell.GOAL in self._fixed:
            with_goal = regions[cells == Cell.GOAL]
        elif Cell.START in self._fixed:
            with_goal = regions[starts[:1]]
        else:
            with_goal = np.bincount(regions).argmax(axis=0, keepdims=True)
        connected = np.isin(regions, with_goal)
        if (cut_off := starts[~connected[starts]]).size:
            start = maze.position(cut_off[0])
            raise InputError(f"the goal cannot be reached: there is no path from the start {start}")
        free = maze.positions[connected & floor]
        if len(free) < len(self.drawn):
            raise InputError("it has no room for a start and a goal with a path between them")
        return maze, free


class FreeCells:
    """The cells that starts and goals are drawn from, for each of several mazes."""

    def __init__(self, by_maze: Sequence[Ints], shape: tuple[int, int]) -> None:
        self.grids = np.zeros((len(by_maze), *shape), dtype=bool)
        for grid, free in zip(self.grids, by_maze, strict=True):
            grid[tuple(free.T)] = True
        self._positions = np.concatenate(by_maze)
        self._counts = np.array([len(free) for free in by_maze])
        self._firsts = np.cumsum(self._counts) - self._counts

    def draw(self, mazes: Ints, words: Array, count: int) -> list[Ints]:
        """One or two arrays [maze, 2] of different cells. Each takes half of a random word."""
        counts, halves = self._counts[mazes], words.view(np.uint32).reshape(-1, 2)
        drawn = [halves[:, 0] % counts]
        if count == 2:
            drawn.append((drawn[0] + 1 + halves[:, 1] % (counts - 1)) % counts)
        return [self._positions[self._firsts[mazes] + nth] for nth in drawn]


def _regions(maze: Maze) -> Ints:
    """[state]: a number that two states share if a path with no trap on it joins them."""
    moves, safe = maze.moves(), maze.cells[maze.open] != Cell.TRAP
    if not len(moves):
        raise InputError("it has no open cell")
    sources, actions = np.nonzero(safe[:, None] & safe[moves])
    edges = np.ones(len(sources), dtype=bool), (sources, moves[sources, actions])
    graph = sparse.csr_array(edges, shape=(len(moves), len(moves)))
    return np.asarray(csgraph.connected_components(graph, directed=False)[1])
