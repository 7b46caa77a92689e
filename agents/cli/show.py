"""Draw a maze with its best path, or what a run learned."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from maze_gym import InputError, Maze
from maze_gym.arrays import Floats
from maze_gym.built_in import NAMED_MAZES
from maze_gym.formats import file_text

from ..experiment.env_settings import MazeSettings
from .flags import flag
from .maze_argument import add_maze_argument, add_world_flags, pop_maze_argument, summary
from .terminal import output_path, print_maze, save_picture


def add_arguments(parser: ArgumentParser, _: list[str]) -> None:
    add_maze_argument(parser, "MAZE|RUN", "a name, a generator spec, a file or a run folder")
    parser.add_argument(
        "--out",
        metavar="FILE",
        help="save a picture (.png), the walk (.gif) or the maze (.txt, .maze, .toml)",
    )
    add_world_flags(parser)


def run(parsed: Namespace) -> None:
    what, options = pop_maze_argument(parsed), vars(parsed)
    out = options.pop("out")
    out = out and output_path(out, [".png", ".gif", ".txt", ".maze", ".toml"], source=what)
    if what in NAMED_MAZES or not Path(what).is_dir():
        _show_maze(MazeSettings(what, **options), out)
    elif options:
        raise InputError(f"{flag(min(options))} does not apply to a run")
    else:
        _show_run(Path(what), out)


def _show_maze(settings: MazeSettings, out: Path | None) -> None:
    from maze_gym import solve
    from maze_gym.exact.policies import follow

    maze = settings.loaded.with_rules(settings.rules)  # A saved copy keeps what flags changed.
    try:
        solution = solve(settings.make())
    except InputError:  # Draw it all the same: that is how one finds a start, a goal or the gap.
        if not (out and out.suffix.lower() == ".gif"):
            _draw(maze, [], out)
        raise
    path = follow(solution.table, solution.policy)
    _draw(maze, path, out)
    print(summary(maze, solution.table))


def _show_run(folder: Path, out: Path | None) -> None:
    from maze_gym.exact.policies import best_actions, evenly

    from ..experiment.folder import find_run
    from .report import learned_path, print_report

    stored = find_run(folder)
    if out is None:
        print_report(stored)
    elif stored.maze and stored.table is not None and (path := learned_path(stored)):
        _draw(stored.maze, path, out, evenly(best_actions(stored.table)))
    else:
        raise InputError("only a run on a maze can be drawn")


def _draw(maze: Maze, path: list[int], out: Path | None, policy: Floats | None = None) -> None:
    from maze_gym.drawing.picture import draw_picture

    from ..experiment.files import write

    if out is None:
        print_maze(maze, path=path)
    elif out.suffix.lower() in (".png", ".gif"):
        save_picture(out, draw_picture(maze, policy, path=path), maze, path)
    else:
        write(out, file_text(maze, out))
        print(f"Saved {out}")
