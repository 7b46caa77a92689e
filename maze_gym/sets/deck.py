"""The mazes that an env's copies are in, and those that they will be in next.

Making one maze's table costs nearly as much as making dozens. So each copy has a ring of *slots*,
which are filled ahead, many at a time. All the slots make one table, in which the state of a cell
is (slot * rows + row) * columns + column.
"""

import numpy as np
from numpy.typing import ArrayLike

from .._jit.dynamics import Dynamics
from ..arrays import Array, Ints
from ..errors import InputError
from ..maze import Action, Cell, Maze
from ..maze_table import unchecked_table
from ..rules import Rules
from ..streams import MAX_SEED, first_word, seed_words
from ..views import View
from .maze_set import MazeSet
from .stack import MazeStack

MAX_ENV_CELLS = 2**24  # Of all copies together. Each cell's part of the table takes 60 bytes.

_CELLS_AHEAD = 2**18
_MOST_SLOTS = 64  # For one copy.
_BYTES_LIKE_A_CELL = 64
_MAZES = 3  # The purpose, for `seed_words`.


class Deck:
    """The maze of a copy's nth episode depends on the copy's seed and on n alone."""

    def __init__(self, maze_set: MazeSet, rules: Rules, view: View, copies: int) -> None:
        self._set, self._rules, self._view = maze_set, rules, view
        shape, chances = maze_set.shape, list(rules.turns().values())
        self.cells = shape[0] * shape[1]  # In one slot.
        if copies * self.cells * len(chances) > MAX_ENV_CELLS:
            raise InputError(
                f"too many cells: {copies:,} copies of {shape[0]:,} x {shape[1]:,}, and the "
                f"limit{' with this slip' * (len(chances) > 1)} is "
                f"{MAX_ENV_CELLS // len(chances):,} cells in all"
            )
        backdrop = view.backdrops(*maze_set.stack([0]).arrays)[0]
        self._weight = max(self.cells * len(chances), backdrop.nbytes // _BYTES_LIKE_A_CELL)
        self._depth = min(max(_CELLS_AHEAD // (copies * self._weight), 1), _MOST_SLOTS)
        slots = copies * self._depth
        self.backdrops = np.zeros((slots, *backdrop.shape), backdrop.dtype)
        self.names = np.full(slots, None, dtype=object)
        self._shapes = np.ones((slots, 2), np.int64)
        self._layouts = np.zeros((3, slots, *shape), np.uint8)
        self._starts = np.zeros(slots, np.int64)
        self.open_moves = np.zeros((slots * self.cells, len(Action)), bool)
        size = *self.open_moves.shape, len(chances)
        self.table = Dynamics(
            probability=np.zeros(size),
            next_state=np.zeros(size, np.uint32),
            reward=np.zeros(size),
            terminated=np.zeros(size, bool),
            success=np.zeros(size, bool),
            starts=np.zeros(1, np.int64),  # Unused, as `deal` gives the starts.
            start_weights=np.empty(0),
        )
        if len(chances) > 1:  # Otherwise nothing reads them, and untouched memory is free.
            self.table.probability[:] = chances
        self._keys = seed_words(np.random.default_rng().integers(MAX_SEED, size=copies))[:, 0]
        self._dealt, self._filled = np.zeros(copies, np.int64), np.zeros(copies, np.int64)

    def seed(self, copies: Ints, seeds: ArrayLike) -> None:
        """They must be dealt to next."""
        self._keys[copies] = seed_words(seeds, _MAZES)[:, 0]
        self._dealt[copies] = self._filled[copies] = 0

    def deal(self, copies: Ints, given: MazeStack | None = None) -> Ints:
        """The start state of each copy's next episode. `given` replaces the mazes that were due."""
        episodes = self._dealt[copies]
        if given is not None:
            self._fill(copies, episodes, given)
            self._filled[copies] = np.maximum(self._filled[copies], episodes + 1)
        elif (episodes == self._filled[copies]).any():
            self._fill_ahead(copies)
        self._dealt[copies] = episodes + 1
        return self._starts[self._slots(copies, episodes)]

    def see(self, states: Ints) -> Array:
        slots, cells = np.divmod(states.astype(np.intp, copy=False), self.cells)
        return self._view.see(self.backdrops, slots, *np.divmod(cells, self._set.shape[1]))

    def maze_at(self, state: int, padded: bool = False) -> Maze:
        slot = state // self.cells
        rows, columns = self._set.shape if padded else self._shapes[slot]
        cells, right_walls, lower_walls = self._layouts[:, slot, :rows, :columns]
        return Maze(cells, right_walls, lower_walls)

    def _slots(self, copies: Ints, episodes: Ints) -> Ints:
        return copies * self._depth + episodes % self._depth

    def _fill_ahead(self, finished: Ints) -> None:
        room = np.full(len(self._dealt), self._depth - 1)  # One slot holds the episode in play.
        room[finished] += 1
        # No further ahead than it has come, so that seeding every episode wastes nothing.
        targets = self._dealt + np.minimum(room, self._dealt + 1)
        counts = np.maximum(targets - self._filled, 0)
        copies = np.repeat(np.arange(len(counts)), counts)
        self._filled += counts
        episodes = self._filled[copies] - (np.cumsum(counts)[copies] - np.arange(len(copies)))
        batch = max(_CELLS_AHEAD // self._weight, 1)
        for first in range(0, len(copies), batch):
            self._fill(copies[first : first + batch], episodes[first : first + batch])

    def _fill(self, copies: Ints, episodes: Ints, stack: MazeStack | None = None) -> None:
        slots = self._slots(copies, episodes)
        words = first_word(self._keys[copies] + episodes.astype(np.uint64), _MAZES)
        stack = stack or self._set.stack(words >> 1)
        self.backdrops[slots] = self._view.backdrops(*stack.arrays)
        self._layouts[:, slots] = stack.arrays
        self.names[slots], self._shapes[slots] = stack.names, stack.shapes

        table = unchecked_table(stack.maze, self._rules)
        by_cell = np.add.outer(slots * self.cells, np.arange(self.cells))
        states = by_cell.ravel()[stack.maze.open.ravel()]  # Ours, for each of that table's.
        _set_rows(self.table.next_state, states, states.astype(np.uint32).take(table.next_state))
        for name in ("reward", "terminated", "success"):
            _set_rows(getattr(self.table, name), states, getattr(table, name))
        _set_rows(self.open_moves, states, stack.maze.moves() != np.arange(table.states)[:, None])

        starts = states[table.starts]
        counts = np.bincount(np.flatnonzero(stack.cells == Cell.START.value) // self.cells)
        chosen = (first_word(words, _MAZES) >> 1).astype(np.int64) % counts
        self._starts[slots] = starts[np.cumsum(counts) - counts + chosen]


def _set_rows(array: Array, rows: Ints, values: Array) -> None:
    """`array[rows] = values`, several times sooner for moving each short row as one item."""
    row = np.dtype((np.void, array[0].nbytes))
    items = np.ascontiguousarray(values).reshape(-1).view(row)
    array.reshape(-1).view(row)[rows] = items
