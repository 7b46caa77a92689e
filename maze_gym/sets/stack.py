"""Several mazes in one set of arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..arrays import Array, Bools, Ints
from ..errors import InputError
from ..maze import Cell, Maze
from ..maze_table import unchecked_table
from ..rules import PLAIN, Rules
from ..table import TransitionTable

Shape = tuple[int, int]

MAX_STACK_CELLS = 2**27


@dataclass(frozen=True, eq=False)
class MazeStack:
    """A maze's three arrays, as [maze, row, column].

    Smaller mazes are padded with blocks at the right and below. As in a `Maze`, edges and blocks
    count as walls.
    """

    cells: Array
    right_walls: Bools
    lower_walls: Bools
    shapes: Ints  # [maze, 2]: each maze's own rows and columns.
    names: Sequence[str]

    @classmethod
    def of(cls, mazes: Sequence[Maze], names: Sequence[str], shape: Shape | None = None) -> Self:
        """They are padded to `shape`, or else to the least shape that holds each of them."""
        shapes = np.array([maze.shape for maze in mazes])
        size = len(mazes), *(shape or shapes.max(axis=0).tolist())
        check_stack_size(*size)
        cells = np.full(size, Cell.BLOCK, dtype=np.uint8)
        right_walls, lower_walls = np.ones((2, *size), dtype=bool)
        for index, maze in enumerate(mazes):
            own = index, slice(maze.shape[0]), slice(maze.shape[1])
            cells[own] = maze.cells
            right_walls[own], lower_walls[own] = maze.right_walls, maze.lower_walls
        return cls(cells, right_walls, lower_walls, shapes, names)

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, index: int) -> Maze:
        """One of the mazes, without its padding."""
        rows, columns = self.shapes[index]
        cells, right, lower = (array[index, :rows, :columns] for array in self.arrays)
        return Maze(cells, right, lower)

    @property
    def arrays(self) -> tuple[Array, Bools, Bools]:
        return self.cells, self.right_walls, self.lower_walls

    @property
    def shape(self) -> Shape:
        """The rows and columns of each maze with its padding."""
        return self.cells.shape[1], self.cells.shape[2]

    def taken(self, indices: Ints) -> Self:
        """A stack of the mazes at these indices, in new arrays."""
        cells, right, lower = (array.take(indices, axis=0) for array in self.arrays)
        names = [self.names[index] for index in indices.tolist()]
        return type(self)(cells, right, lower, self.shapes.take(indices, axis=0), names)

    @cached_property
    def maze(self) -> Maze:
        """All of them as one maze, one above the other and walled apart, to make a table of."""
        cells, right, lower = (array.reshape(-1, self.shape[1]) for array in self.arrays)
        return Maze(cells, right, lower)

    def table(self, rules: Rules = PLAIN) -> TransitionTable:
        """The table of `maze`. An episode is as likely to start in one maze as in another."""
        table = unchecked_table(self.maze, rules)
        mazes = self.places[table.starts, 0]
        chances = np.zeros(table.states)
        chances[table.starts] = 1 / (np.bincount(mazes)[mazes] * len(self))
        return replace(table, start_probability=chances)

    @cached_property
    def places(self) -> Ints:
        """[state, 3]: for each state of `maze`, which maze it is in, and its row and column."""
        return np.argwhere(self.cells != Cell.BLOCK)

    @cached_property
    def first_states(self) -> Ints:
        """[maze + 1]: maze i has the states of `maze` from entry i up to entry i + 1."""
        return np.searchsorted(self.places[:, 0], np.arange(len(self) + 1))

    def layouts(self) -> set[int]:
        """Hashes of the mazes' walls and traps, to count them without repeats."""
        marks = self.right_walls, self.lower_walls, self.cells == Cell.TRAP.value
        return {hash(maze.tobytes()) for maze in np.stack(marks, axis=1)}

    def by_state(self, by_cell: Array) -> Array:
        """[state, number], from [maze, number, row, column]."""
        mazes, rows, columns = self.places.T
        return np.asarray(by_cell[mazes, :, rows, columns])

    def __repr__(self) -> str:
        return f"<MazeStack of {len(self):,} mazes in {self.shape[0]} x {self.shape[1]} cells>"


def check_stack_size(count: int, rows: int, columns: int) -> None:
    if count * rows * columns > MAX_STACK_CELLS:
        raise InputError(
            f"too many cells: {count:,} mazes of up to {rows:,} x {columns:,}, "
            f"and the limit is {MAX_STACK_CELLS:,} cells in all"
        )
