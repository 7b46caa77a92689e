"""A maze whose states keep their numbers while it is edited.

A maze numbers its open cells row by row, so a new block would renumber what an agent has learned.
Here a cell keeps its number for good: a new block's state is cut off, and a newly opened cell gets
the next number. So an agent's arrays only ever grow, and every state that they name stays right.
"""

from copy import copy
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from maze_gym import InputError, Maze
from maze_gym.arrays import Array, Floats, Ints
from maze_gym.exact.tables import Env, observer_of, table_of
from maze_gym.maze import Cell, Position
from maze_gym.observations import Observer, make_observer
from maze_gym.rules import NAMES, PLAIN
from maze_gym.table import TransitionTable
from maze_gym.table_env import TableEnv

from ...experiment.env_settings import MazeSettings

MAX_SIDE = 64
MAX_SEEN_NUMBERS = 2**24  # In the observations of all the states, for a network that needs them.

# The options that a drawn maze replaces, as it has all of them inside.
DRAWN = "start", "goal", "legend", *(name for name in NAMES if name != "gamma")


@dataclass(frozen=True, eq=False)
class World:
    settings: MazeSettings
    numbers: Ints  # [row, column]: the cell's state, or −1 if it has never been open.

    @classmethod
    def of(cls, settings: MazeSettings) -> "World":
        return cls(settings, checked_world(settings.loaded).states)

    @cached_property
    def maze(self) -> Maze:
        """With all its rules inside."""
        return self.settings.loaded.with_rules(self.settings.rules)

    def edited(self, maze: Maze) -> "World":
        """`maze` has this one's shape."""
        numbers, opened = self.numbers.copy(), maze.open & (self.numbers < 0)
        numbers[opened] = self.states + np.arange(opened.sum())
        kept = {item.name: getattr(self.settings, item.name) for item in fields(self.settings)}
        settings = MazeSettings.of(kept | dict.fromkeys(DRAWN) | {"maze": maze}, "a maze")
        return World(settings, numbers)

    @property
    def states(self) -> int:
        return int(self.numbers.max()) + 1

    def cell(self, state: int) -> Position:
        row, column = self._cells[state].tolist()
        return row, column

    def on_grid(self, by_state: Array) -> Floats:
        grid = by_state[self.numbers].astype(float)
        grid[~self.maze.open] = np.nan
        return grid

    def make(self) -> Env:
        """Raises an InputError that says why, if no agent could learn here."""
        maze = self.maze
        if not maze.starts:
            raise InputError("this world has no start; mark one")
        if not maze.goals and maze.rules == PLAIN:
            raise InputError("this world has no goal; mark one")
        env = self.settings.make()
        observer = observer_of(env)
        seen = observer.states * np.prod(observer.space.shape or 1)
        if observer.kind == "features" and seen > MAX_SEEN_NUMBERS:
            raise InputError(
                f"this world is too large for the lab to show as {self.settings.observation!r}"
            )
        if not np.array_equal(self.numbers, maze.states):
            core, own = env.unwrapped, self.numbers[maze.open]
            assert isinstance(core, TableEnv)
            table = _renumbered(table_of(env), own, self.states)
            fixed = {name: getattr(core, name) for name in ("maze", "rules", "action_mask")}
            TableEnv.__init__(core, table, self._observer(), **fixed)
        return env

    def is_floor(self, state: int) -> bool:
        """Whether a walker can act there."""
        return self.maze.cells[self.cell(state)] in (Cell.FLOOR, Cell.START)

    def _observer(self) -> Observer:
        """Of a copy of the maze that goes by these numbers."""
        maze, settings = copy(self.maze), self.settings
        vars(maze).update(open=self.numbers >= 0, states=self.numbers, positions=self._cells)
        return make_observer(settings.observation, maze, settings.radius, settings.picture_size)

    @cached_property
    def _cells(self) -> Ints:
        known = self.numbers >= 0
        return np.argwhere(known)[self.numbers[known].argsort()]


def checked_world(maze: Maze) -> Maze:
    if max(maze.shape) > MAX_SIDE:
        raise InputError(
            f"the maze is too large for the lab: {maze.shape[0]:,} x {maze.shape[1]:,} cells, "
            f"and the limit is {MAX_SIDE} x {MAX_SIDE}"
        )
    return maze


def _renumbered(table: TransitionTable, own: Ints, states: int) -> TransitionTable:
    """State s becomes `own[s]`. The rest are as traps that nothing leads to."""

    def spread(array: Array, elsewhere: object) -> Array:
        result = np.full((states, *array.shape[1:]), elsewhere, array.dtype)
        result[own] = array
        return result

    return TransitionTable(
        probability=spread(table.probability, table.probability[0]),
        next_state=spread(
            own.astype(np.uint32)[table.next_state], np.arange(states)[:, None, None]
        ),
        reward=spread(table.reward, 0),
        terminated=spread(table.terminated, True),
        success=spread(table.success, False),
        start_probability=spread(table.start_probability, 0),
    )
