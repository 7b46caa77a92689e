"""How the commands take a maze, and say how they read it."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from maze_gym import InputError, Maze
from maze_gym.formats import is_file
from maze_gym.wording import counted, listed

from ..experiment.env_settings import MazeSettings
from ..settings import kinds
from .flags import add_maze_flags

if TYPE_CHECKING:
    from maze_gym.table import TransitionTable


def add_world_flags(parser: ArgumentParser) -> None:
    """Those of `train` that change what happens in the maze."""
    others = {"maze", "observation", "radius", "picture_size"}
    add_maze_flags(parser, kinds(MazeSettings).keys() - others)


def add_maze_argument(parser: ArgumentParser, metavar: str, help: str) -> None:
    parser.add_argument("source", nargs="?", metavar=metavar, help=help)
    parser.add_argument("--maze", help=f"the same as {metavar}, as train spells it")


def pop_maze_argument(parsed: Namespace, default: str | None = None) -> str:
    options = vars(parsed)
    given: list[str] = [one for one in (options.pop("source"), options.pop("maze")) if one]
    legend = options.get("legend", [])
    if not given and legend[1:] and "=" not in legend[-1]:  # The flag took the maze as well.
        return str(legend.pop())
    if len(given) > 1:
        raise InputError(f"give one maze, not both {given[0]} and --maze {given[1]}")
    if not (source := given[0] if given else default):
        raise InputError("give a maze: a name such as maze16, a spec such as dfs:10x10, or a file")
    return source


def summary(maze: Maze, table: "TransitionTable | None" = None) -> str:
    """One line, by which a user sees whether a file was read as they meant it."""
    from maze_gym import MazeEnv

    table = table or MazeEnv(maze).table
    parts = [f"{maze.shape[0]:,} x {maze.shape[1]:,} cells"]
    parts += [listed("start", maze.starts), listed("goal", maze.goals) if maze.goals else "no goal"]
    parts += [counted(len(maze.traps), "trap")] if maze.traps else []
    if not table.has_goal:
        return f"{', '.join(parts)}.{' Only a time limit ends an episode.' * table.endless}"
    steps = counted(table.steps_to_goal[table.starts[0]], "step")
    origin = " from the first start" if len(table.starts) > 1 else ""
    return f"{', '.join(parts)}. The shortest path takes {steps}{origin}."


def reading(source: object, maze: Maze | None, table: "TransitionTable | None" = None) -> list[str]:
    """The line that says how a file was read; none for other mazes."""
    return [f"Read {source}: {summary(maze, table)}"] if maze and is_file(source) else []
