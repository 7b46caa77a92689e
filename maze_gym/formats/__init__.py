"""Turn whatever names a maze into a `Maze`. File formats are told apart by content."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..built_in import NAMED_MAZES
from ..errors import InputError
from ..generators import generate_from_spec, is_spec
from ..maze import Maze, Places
from . import block_grid, moving_ai, png, wall_drawing
from .characters import numbered_lines

MazeSource = Maze | str | os.PathLike[str] | Sequence[Any] | np.ndarray[Any, Any]
LegendSource = Mapping[str, str] | Mapping[int, str] | Sequence[str]

MAX_FILE_BYTES = 128 * 2**20


def load_maze(
    source: MazeSource,
    start: Places | None = None,
    goal: Places | None = None,
    legend: LegendSource | None = None,
) -> Maze:
    """Load a built-in name, a generator spec, a file, text, rows of text or a 0/1 array.

    `start` and `goal` replace the maze's own marks. Each is (row, column) or a list of those.
    """
    if legend:
        raise InputError("no format takes a legend yet")
    return _load(source).marked(start, goal)


def save_maze(maze: Maze, path: str | os.PathLike[str]) -> None:
    """Save as a wall drawing, which `load_maze` reads back to an equal maze."""
    if Path(path).suffix.lower() == ".png":
        raise InputError("mazes are saved as text; for a picture, use maze-gym show --out")
    Path(path).write_text(f"{maze}\n", encoding="ascii")


def is_file(source: object) -> bool:
    """Whether `load_maze` takes `source` for the path of a file."""
    if isinstance(source, str):
        return not ("\n" in source or is_spec(source) or _name(source) in NAMED_MAZES)
    return isinstance(source, os.PathLike)


def _name(source: str) -> str:
    return source.lower().replace("_", "-")


def _load(source: MazeSource) -> Maze:
    if isinstance(source, Maze):
        return source
    if isinstance(source, os.PathLike):
        return _read_file(Path(source))
    if isinstance(source, str):
        name = source.lower().replace("_", "-")
        if "\n" in source or name in NAMED_MAZES:
            return _read_text(NAMED_MAZES.get(name, source))
        return generate_from_spec(source) if is_spec(source) else _read_file(Path(source))
    if not isinstance(source, Sequence | np.ndarray) or getattr(source, "ndim", 1) == 0:
        raise InputError(f"cannot make a maze from {type(source).__name__}")
    if all(isinstance(row, str) for row in source):
        return _read_text("\n".join(row.rstrip("\r\n") for row in source), from_editor=False)
    return block_grid.read_array(source)


def _read_file(path: Path) -> Maze:
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise InputError(
            f"no maze {str(path)!r}: it is not a file, a built-in name ({', '.join(NAMED_MAZES)}) "
            "or a generator spec such as dfs:10x10 or wilson:10x10"
        ) from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    try:
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"the file is too large: the limit is {MAX_FILE_BYTES >> 20} MiB")
        if data.startswith(png.SIGNATURE):
            return png.read(data)
        # Only a title can hold other than ASCII, so undecodable bytes lose nothing.
        return _read_text(data.decode(json.detect_encoding(data), errors="replace"))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read_text(text: str, from_editor: bool = True) -> Maze:
    if "\0" in text:
        raise InputError("this is neither text nor a PNG picture")
    lines = numbered_lines(text)
    return moving_ai.read(lines) or wall_drawing.read(lines) or block_grid.read(lines, from_editor)
