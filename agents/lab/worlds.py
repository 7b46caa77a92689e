"""The ways in which a page gets a new world. None of them takes a path."""

import base64
from pathlib import PurePath

import numpy as np

from maze_gym import Cell, InputError, Maze, load_maze
from maze_gym.built_in import NAMED_MAZES
from maze_gym.errors import checked_integer
from maze_gym.formats import read_bytes
from maze_gym.formats.legend import parse_legend
from maze_gym.generators import is_spec, read_spec

from .model.world import MAX_SIDE, checked_world

MAX_FILE_BYTES = 4 * 2**20


def is_name(text: str) -> bool:
    return text in NAMED_MAZES or (is_spec(text) and text.isprintable())


def named_world(name: str) -> Maze:
    """A built-in, or the maze of a generator spec."""
    if not is_name(name):
        raise InputError(f"there is no world {name!r:.60}; the lab has {', '.join(NAMED_MAZES)}")
    if is_spec(name):
        family, _ = read_spec(name)
        _check_size(family.rows, family.columns)
    return load_maze(name)


def empty_world(rows: int, columns: int) -> Maze:
    _check_size(rows, columns)
    if rows * columns < 2:
        raise InputError("a world needs at least two cells: a start and a goal")
    cells = np.full((rows, columns), Cell.FLOOR)
    cells[0, 0], cells[-1, -1] = Cell.START, Cell.GOAL
    return Maze(cells)


def dropped_world(name: str, content: str, legend: str) -> Maze:
    """`content` is in base 64. Of the file's name, only the suffix has any effect."""
    try:
        data = base64.b64decode(content, validate=True)
    except ValueError:
        raise InputError(f"{name} did not arrive whole") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{name} is too large: the lab's limit is {MAX_FILE_BYTES >> 20} MiB")
    try:
        meanings = parse_legend(legend.strip().removeprefix("--legend").strip() or None)
        return checked_world(read_bytes(data, meanings, PurePath(name).suffix.lower()))
    except InputError as error:
        where = " (a legend goes under World, Open or download a file)" * ("--legend" in str(error))
        raise InputError(f"{name}: {error}{where}") from None


def _check_size(rows: int, columns: int) -> None:
    checked_integer("in the lab, rows", rows, 1, MAX_SIDE)
    checked_integer("in the lab, columns", columns, 1, MAX_SIDE)
