"""What the commands share for printing and for saving pictures."""

import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from maze_gym import InputError, Maze
from maze_gym.arrays import Bools
from maze_gym.drawing.notes import notes
from maze_gym.drawing.text import draw_compact_text, draw_text, is_block_grid
from maze_gym.rules import NAMES

from ..experiment.folder import Run

if TYPE_CHECKING:
    from PIL.Image import Image

_WIDTH_OFF_TERMINAL = 300


def print_maze(maze: Maze, best: Bools | None = None, path: Sequence[int] = ()) -> None:
    """As large as the terminal has room for."""
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDTH_OFF_TERMINAL
    rows, columns = maze.shape
    if rows <= _WIDTH_OFF_TERMINAL and 4 * columns + 1 <= room:
        print(draw_text(maze, best, path))
    elif (
        rows <= _WIDTH_OFF_TERMINAL
        and (columns if is_block_grid(maze) else 2 * columns + 1) <= room
    ):
        print(draw_compact_text(maze, path))
    else:
        print(
            f"({rows:,} x {columns:,} cells do not fit the terminal; "
            "`show` and `solve` take --out FILE.png.)"
        )
    sys.stdout.writelines(f"{line}\n" for line in notes(maze))


def without_repeats(count: int, different: int | None) -> str:
    """A small set comes round again, with other starts and goals if those are drawn."""
    return f" ({different:,} without repeats)" if different and different < count else ""


def print_rows(rows: Sequence[Mapping[str, object]], align: str = "left") -> None:
    from tabulate import tabulate

    print(tabulate(rows, headers="keys", disable_numparse=True, stralign=align))


def warn_of_differences(runs: dict[str, Run]) -> None:
    """Among runs on one maze."""

    def task(one: Run) -> dict[str, object]:
        stored = one.settings
        world = stored["maze"] and {k: v for k, v in stored["maze"].items() if k in NAMES}
        return {
            "slip or rewards": world,
            "test mazes": stored.get("mazes_digests", {}).get("test"),
            "discounts": stored["settings"]["gamma"],
        }

    (first_label, first), *others = [(label, task(one)) for label, one in runs.items()]
    for aspect, expected in first.items():
        if differing := [label for label, other in others if other[aspect] != expected]:
            print(
                f"Warning: the runs' {aspect} differ ({first_label} and {differing[0]}), "
                "so their scores do not measure the same thing.",
                file=sys.stderr,
            )


def output_path(text: str, suffixes: Sequence[str], source: str = "") -> Path:
    path = Path(text)
    if path.suffix.lower() not in suffixes:
        raise InputError(f"--out must end in {' or '.join(suffixes)}, not {text!r}")
    if path.exists() and Path(source).exists() and path.samefile(source):
        raise InputError(f"--out {text} would overwrite the maze that it is made from")
    return path


def save_picture(out: Path, picture: "Image", maze: Maze, path: Sequence[int]) -> None:
    """As a PNG, or as a GIF of the walk along `path`."""
    from maze_gym.drawing.picture import encode_png, encode_walk

    from ..experiment.files import write

    animated = out.suffix.lower() == ".gif"
    if animated and not path:
        raise InputError("under this slip the optimal policy has no likeliest path to animate")
    write(out, encode_walk(picture, maze, path) if animated else encode_png(picture, maze))
    print(f"Saved {out}")
