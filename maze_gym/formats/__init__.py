"""Turn whatever names a maze into a `Maze`. File formats are told apart by content."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..built_in import NAMED_MAZES
from ..errors import InputError
from ..generators import generate_from_spec, is_spec
from ..maze import Maze, Places
from . import block_grid, fields, moving_ai, structured, wall_drawing, world_file
from .legend import Legend, LegendSource, parse_legend
from .lines import numbered_lines, visible

__all__ = [
    "LegendSource",
    "MazeSource",
    "file_text",
    "is_file",
    "load_maze",
    "read_bytes",
    "save_maze",
]

MazeSource = Maze | str | os.PathLike[str] | Sequence[Sequence[object]] | Array

MAX_FILE_BYTES = 128 * 2**20

_BINARY = re.compile(r"^%PDF|^\{\\rtf|[\0-\x08\x0e-\x19]")
_SPREADSHEET = re.compile(rb"^\xd0\xcf\x11\xe0|xl/workbook|opendocument\.spreadsheet|Index/Tables")


def load_maze(
    source: MazeSource,
    start: Places | None = None,
    goal: Places | None = None,
    legend: LegendSource | None = None,
) -> Maze:
    """Load a built-in name, a generator spec, a file, text, rows of text or an array.

    `start` and `goal` replace the maze's own marks. Each is (row, column) or a list of those.
    `legend` says what characters mean, as in `{"0": "wall", "1": "floor"}`.
    """
    return _load(source, parse_legend(legend)).marked(start, goal)


def save_maze(maze: Maze, path: str | os.PathLike[str]) -> None:
    """Save as a wall drawing or a world file, which `load_maze` reads back to an equal maze."""
    if Path(path).suffix.lower() == ".png":
        raise InputError("mazes are saved as text; for a picture, use maze-gym show --out")
    Path(path).write_text(file_text(maze, Path(path)), encoding="ascii")


def file_text(maze: Maze, path: Path) -> str:
    return f"{maze.as_world_file() if path.suffix.lower() == '.toml' else maze}\n"


def is_file(source: object) -> bool:
    """Whether `load_maze` takes `source` for the path of a file."""
    if isinstance(source, str):
        return not ("\n" in source or is_spec(source) or _name(source) in NAMED_MAZES)
    return isinstance(source, os.PathLike)


def _name(source: str) -> str:
    return source.lower().replace("_", "-")


def _load(source: MazeSource, legend: Legend) -> Maze:
    if isinstance(source, str | os.PathLike) and is_file(source):
        return _read_file(Path(source), legend)
    if isinstance(source, Maze) or (isinstance(source, str) and "\n" not in source):
        if legend:
            raise InputError(f"a legend is for a file, text or an array, not for {source!r}")
        if isinstance(source, Maze):
            return source
        if is_spec(source):
            return generate_from_spec(source)
        source = NAMED_MAZES[_name(source)]
    return _read_text(source, legend) if isinstance(source, str) else _read_rows(source, legend)


def _read_file(path: Path, legend: Legend) -> Maze:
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
        return read_bytes(data, legend, path.suffix.lower())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_bytes(data: bytes, legend: Legend, suffix: str) -> Maze:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"the file is too large: the limit is {MAX_FILE_BYTES >> 20} MiB")
    if data.startswith(structured.NPY_SIGNATURE):
        return _read_rows(structured.read_npy(data), legend)
    encoding = json.detect_encoding(data)
    if not _BINARY.search(data[:4096].decode(encoding, errors="replace")):
        return _read_text(data.decode(encoding, errors="replace"), legend, suffix)
    from . import pictures  # Pillow is slow to load.

    if maze := pictures.read(data, legend):
        return maze
    if _SPREADSHEET.search(data):
        raise InputError("this looks like a spreadsheet; save it as CSV, and load that")
    raise InputError(
        "this kind of file is not read. A maze can be text (a grid, a wall drawing, CSV, JSON, "
        "a Python list or a Moving AI map), a NumPy .npy array, or a picture (PNG, JPEG, GIF, "
        "BMP, WebP or TIFF)"
    )


def _read_text(text: str, legend: Legend, suffix: str = "") -> Maze:
    text = visible(text)
    # A script that sets a grid and a gamma can look like TOML.
    if suffix == ".toml" or (suffix != ".py" and world_file.is_world(text)):
        return world_file.read(text, legend)
    content = structured.read(text)
    if content is None:
        return _read_lines(text, legend, from_editor=True)
    if isinstance(content.grid, str):
        maze = _read_lines(content.grid, legend, from_editor=True)
    else:
        maze = _read_rows(content.grid, legend)
    return maze.marked(content.start, content.goal)


def _read_rows(rows: object, legend: Legend) -> Maze:
    if not isinstance(rows, Sequence | np.ndarray) or getattr(rows, "ndim", 1) == 0:
        raise InputError(f"cannot make a maze from {type(rows).__name__}")
    if all(isinstance(row, str) for row in rows):
        text = "\n".join(row.rstrip("\r\n") for row in rows)
        return _read_lines(visible(text), legend, from_editor=False)
    return fields.read_array(rows, legend)


def _read_lines(text: str, legend: Legend, from_editor: bool) -> Maze:
    lines = numbered_lines(text)
    return (
        moving_ai.read(lines, legend)
        or wall_drawing.read(lines, legend)
        or block_grid.read(lines, legend, from_editor)
    )
