"""The mazes that `reset` is given, in place of those that a set would deal."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from ..errors import InputError
from ..maze import Maze
from .maze_set import MazeSet
from .places import Placer
from .stack import MazeStack


def given_stack(maze_set: MazeSet, mazes: Sequence[object]) -> MazeStack:
    """Each is a name, a number in the set, or a `Maze`."""
    names, found = zip(*(_named_maze(maze_set, maze) for maze in mazes), strict=True)
    return MazeStack.of(found, names, maze_set.shape)


def _named_maze(maze_set: MazeSet, given: object) -> tuple[str, Maze]:
    if isinstance(given, Integral):
        stack = maze_set.stack(np.array([given]))
        return stack.names[0], stack[0]
    if not isinstance(given, str | Maze):
        raise InputError(
            f"reset's maze must be a name, a number or a Maze from load_maze, not {given!r}"
        )
    name, maze = (str(given), maze_set.named(given)) if isinstance(given, str) else ("given", given)
    if maze.shape[0] > maze_set.shape[0] or maze.shape[1] > maze_set.shape[1]:
        raise InputError(
            "reset's maze has {} x {} cells, and this env has room for {} x {}".format(
                *maze.shape, *maze_set.shape
            )
        )
    try:
        return name, Placer("fixed", "fixed").prepared(maze)[0]
    except InputError as error:
        raise InputError(f"reset cannot use this maze: {error}") from None
