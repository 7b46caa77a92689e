"""Observations that show the maze itself, so that what is learned in one can serve in another.

Each works in two stages. A maze's *backdrop* is all that does not depend on the agent, and is
made once. An observation is then a copy of the backdrop, or of a part of it, for the agent's place.
"""

from abc import ABC, abstractmethod

import numpy as np
from gymnasium.spaces import Box

from .arrays import Array, Bools, Ints
from .errors import InputError, checked_integer
from .maze import Action, Cell

PLANES = "wall up", "wall right", "wall down", "wall left", "goal", "trap"
RADIUS, MAX_RADIUS = 2, 128
PICTURE_SIZE, MIN_PICTURE_SIZE, MAX_PICTURE_SIZE = 64, 3, 1024

_GOAL, _TRAP, _AGENT = 4, 5, 6
_BLOCK = np.array([1, 1, 1, 1, 0, 0], np.uint8)  # By plane.


def planes(cells: Array, right_walls: Bools, lower_walls: Bools) -> Array:
    """[maze, plane, row, column] of 0 and 1, from arrays that are [maze, row, column].

    The planes are `PLANES`. As in a `Maze`, the walls must include those of edges and blocks.
    """
    marks = np.ones((len(cells), len(PLANES), *cells.shape[1:]), dtype=bool)
    marks[:, Action.UP, 1:], marks[:, Action.DOWN] = lower_walls[:, :-1], lower_walls
    marks[:, Action.LEFT, :, 1:], marks[:, Action.RIGHT] = right_walls[:, :, :-1], right_walls
    marks[:, _GOAL], marks[:, _TRAP] = cells == Cell.GOAL.value, cells == Cell.TRAP.value
    return marks.view(np.uint8)


class View(ABC):
    """What an agent sees of any maze of one shape. Every observation is a new array."""

    space: Box

    @abstractmethod
    def backdrops(self, cells: Array, right_walls: Bools, lower_walls: Bools) -> Array:
        """[maze, ...], from arrays that are [maze, row, column]."""

    @abstractmethod
    def see(self, backdrops: Array, mazes: Ints, rows: Ints, columns: Ints) -> Array:
        """[agent, ...]: what agents see, each in the maze and at the place given for it."""

    @abstractmethod
    def see_one(self, backdrop: Array, row: int, column: int) -> Array:
        """The same for one agent, without the cost of index arrays."""


class WholeView(View):
    """A view that shows where in the maze the agent is."""

    @abstractmethod
    def agent_marks(self, observation: Array) -> Bools:
        """[row, column]: where the agent is shown."""


class Grid(WholeView):
    """[plane, row, column]: `PLANES`, and then one with a 1 where the agent is."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.space = Box(0, 1, (len(PLANES) + 1, *shape), np.uint8)

    def backdrops(self, cells: Array, right_walls: Bools, lower_walls: Bools) -> Array:
        backdrops = np.zeros((len(cells), *self.space.shape), np.uint8)
        backdrops[:, :_AGENT] = planes(cells, right_walls, lower_walls)
        return backdrops

    def see(self, backdrops: Array, mazes: Ints, rows: Ints, columns: Ints) -> Array:
        seen = backdrops.take(mazes, axis=0)
        seen[np.arange(len(seen)), _AGENT, rows, columns] = 1
        return seen

    def see_one(self, backdrop: Array, row: int, column: int) -> Array:
        seen = backdrop.copy()
        seen[_AGENT, row, column] = 1
        return seen

    def agent_marks(self, observation: Array) -> Bools:
        return np.asarray(observation[_AGENT] == 1)


class Local(View):
    """[plane, row, column]: `PLANES` for a square with the agent at its centre.

    The agent sees over walls. What lies outside the maze looks like blocks.
    """

    def __init__(self, radius: int) -> None:
        self.radius = checked_integer("radius", radius, 0, MAX_RADIUS)
        self._width = 2 * self.radius + 1
        self.space = Box(0, 1, (len(PLANES), self._width, self._width), np.uint8)

    def backdrops(self, cells: Array, right_walls: Bools, lower_walls: Bools) -> Array:
        """[maze, row, column, plane], so that each row of a window is one run of bytes."""
        (count, rows, columns), edge = cells.shape, self.radius
        size = rows + 2 * edge, columns + 2 * edge
        padded = np.tile(np.tile(_BLOCK, (*size, 1)), (count, 1, 1, 1))  # Sooner than in one go.
        marks = planes(cells, right_walls, lower_walls).swapaxes(0, 1)
        padded[:, edge : edge + rows, edge : edge + columns] = np.stack(list(marks), axis=-1)
        return padded

    def see(self, backdrops: Array, mazes: Ints, rows: Ints, columns: Ints) -> Array:
        # [maze, top, left, row of the window]. Moving a run as one item is several times sooner.
        backdrops, width = np.ascontiguousarray(backdrops), self._width
        count, height, breadth, _ = backdrops.shape
        windows: Array = np.ndarray(
            shape=(count, height - width + 1, breadth - width + 1, width),
            dtype=(np.void, width * len(PLANES)),
            buffer=backdrops,
            strides=(*backdrops.strides[:3], backdrops.strides[1]),
        )
        seen = windows[mazes, rows, columns].view(np.uint8).reshape(-1, width, width, len(PLANES))
        return seen.transpose(0, 3, 1, 2).copy()

    def see_one(self, backdrop: Array, row: int, column: int) -> Array:
        window = backdrop[row : row + self._width, column : column + self._width]
        return window.transpose(2, 0, 1).copy()


class Pixels(WholeView):
    """[row, column, RGB]: a square picture of the maze, with walls one pixel thick."""

    _WALL, _AGENT_COLOUR = (128, 128, 128), (0, 64, 255)
    # By `Cell`: floor and start are black, a goal is green and a trap is red.
    _COLOURS = np.array([(0, 0, 0), _WALL, (0, 0, 0), (0, 255, 0), (255, 0, 0)], np.uint8)

    def __init__(self, shape: tuple[int, int], size: int) -> None:
        size = checked_integer("picture_size", size, MIN_PICTURE_SIZE, MAX_PICTURE_SIZE)
        if size < (needed := 2 * max(shape) + 1):
            raise InputError(
                f"a maze of {shape[0]:,} x {shape[1]:,} cells cannot show in a picture of {size} "
                "pixels a side, as each cell and each wall needs a pixel; "
                + (
                    f"give a picture_size of {needed} or more, or "
                    if needed <= MAX_PICTURE_SIZE
                    else ""
                )
                + 'use the observation "local"'
            )
        self.space = Box(0, 255, (size, size, 3), np.uint8)
        self._shape, self._pitch = shape, (size - 1) // max(shape)  # A wall and a cell.
        self._top, self._left = ((size - 1 - cells * self._pitch) // 2 for cells in shape)
        self._agent = np.full((self._pitch - 1, self._pitch - 1, 3), self._AGENT_COLOUR, np.uint8)

    def backdrops(self, cells: Array, right_walls: Bools, lower_walls: Bools) -> Array:
        # First a small picture, in which cells lie at odd places and walls between them.
        count, rows, columns = cells.shape
        small = np.full((count, 2 * rows + 1, 2 * columns + 1), Cell.BLOCK.value, np.uint8)
        small[:, 1::2, 1::2] = cells
        small[:, 1::2, 2::2], small[:, 2::2, 1::2] = right_walls, lower_walls
        beside = right_walls[:, :-1, :-1] | right_walls[:, 1:, :-1]
        small[:, 2:-1:2, 2:-1:2] = beside | lower_walls[:, :-1, :-1] | lower_walls[:, :-1, 1:]
        wide = self._COLOURS.take(small.take(self._stretch(self._left, columns), axis=2), axis=0)
        return wide.take(self._stretch(self._top, rows), axis=1)

    def _stretch(self, margin: int, cells: int) -> Ints:
        """For each line of pixels, the line of the small picture that it shows."""
        cell, within = np.divmod(np.arange(self.space.shape[0]) - margin, self._pitch)
        return np.asarray((2 * cell + (within > 0)).clip(0, 2 * cells))

    def see(self, backdrops: Array, mazes: Ints, rows: Ints, columns: Ints) -> Array:
        seen = backdrops.take(mazes, axis=0)
        self._by_cell(seen)[np.arange(len(seen)), rows, :, columns] = self._agent
        return seen

    def see_one(self, backdrop: Array, row: int, column: int) -> Array:
        seen = backdrop.copy()
        self._by_cell(seen)[row, :, column] = self._agent
        return seen

    def agent_marks(self, observation: Array) -> Bools:
        return np.asarray((self._by_cell(observation)[:, 0, :, 0] == self._AGENT_COLOUR).all(-1))

    def _by_cell(self, pictures: Array) -> Array:
        """[..., row, y, column, x, RGB]: the inside of each cell, in the pictures' own memory."""
        (rows, columns), pitch, top, left = self._shape, self._pitch, self._top, self._left
        maze = pictures[..., top : top + rows * pitch, left : left + columns * pitch, :]
        return maze.reshape(*maze.shape[:-3], rows, pitch, columns, pitch, 3)[..., 1:, :, 1:, :]


def make_view(
    name: str, shape: tuple[int, int], radius: int | None = None, picture_size: int | None = None
) -> View:
    """The view that an env's options name, for mazes of `shape`."""
    options = view_options(name, radius, picture_size)
    match name:
        case "grid":
            return Grid(shape)
        case "local":
            return Local(options["radius"])
        case "pixels":
            return Pixels(shape, options["picture_size"])
    raise InputError(f"observation must be grid, local or pixels, to show the maze, not {name!r}")


def view_options(name: str, radius: int | None, picture_size: int | None) -> dict[str, int]:
    """The option that belongs to an observation, or its default. Any other is refused."""
    if radius is not None and name != "local":
        raise InputError(f'radius is for the observation "local", not for {name!r}')
    if picture_size is not None and name != "pixels":
        raise InputError(f'picture_size is for the observation "pixels", not for {name!r}')
    if name == "local":
        return {"radius": RADIUS if radius is None else radius}
    if name == "pixels":
        return {"picture_size": PICTURE_SIZE if picture_size is None else picture_size}
    return {}
