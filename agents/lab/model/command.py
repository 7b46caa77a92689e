"""The command that gives the same result as a run in the lab."""

import inspect
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from maze_gym import Maze, load_maze
from maze_gym.built_in import NAMED_MAZES
from maze_gym.formats import file_text
from maze_gym.rules import PLAIN

from ...cli.console import quoted
from ...registry import AGENTS
from .leg import CHANGED, Process
from .sweeping import PLANNERS

_REPEATED = "start", "goal", "cell_reward", "jump", "launch", "legend"


class Command(NamedTuple):
    text: str  # Empty if no command can give the result. The note then says why.
    file_name: str = ""  # A file that the command reads, which the user must save first.
    file_text: str = ""
    note: str = ""


def command_for(options: Mapping[str, object], process: Process) -> Command:
    """`options` are those that the process was started with."""
    maze, labels = process.leg.world.maze, {mark.label for mark in process.leg.marks}
    if labels:
        cause = "a change in mid-run" if CHANGED in labels else "episodes added in mid-run"
        return Command("", note=f"No command gives the result of {cause}. Restart for one.")
    command = _written(options)
    is_plain = not getattr(process.settings, "compiled", True)
    if is_plain and (len(maze.starts) > 1 or len(maze.rules.turns()) > 1):
        note = "Uncompiled, the command draws other starts and slips than the lab does."
        return command._replace(note=f"{command.note} {note}".strip())
    return command


def _written(options: Mapping[str, object]) -> Command:
    options, file = dict(options), Command("")
    if isinstance(maze := options.get("maze"), Maze):
        name = next((name for name in NAMED_MAZES if load_maze(name) == maze), None)
        if name is None:
            name = "maze.txt" if maze.rules == PLAIN else "world.toml"
            note = f"First save the world as {name}, in the folder where you run this."
            file = Command("", name, file_text(maze, Path(name)), note)
        options["maze"] = name
    agent, words = options.pop("agent", "q"), ["maze-gym"]
    if agent in PLANNERS:
        words += ["solve", "--method", str(agent)]
        options = {"maze": "maze16", **options}
    else:
        words += ["train", "--agent", _text(agent)]
    for name, value in options.items():
        words += _flags(name, value)
    return file._replace(text=" ".join(map(quoted, words)))


def _flags(name: str, value: object) -> Iterator[str]:
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        yield f"--{flag}" if value else f"--no-{flag}"
    elif value is not None:
        for text in _each(name, value):
            # Otherwise a value such as -1e-05 would be taken for a flag.
            yield from [f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text]


def _each(name: str, value: object) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{_text(key)}={_text(entry)}" for key, entry in value.items()]
    if name in _REPEATED and isinstance(value, list | tuple) and not isinstance(value[0], int):
        return list(map(_text, value))
    return [_text(value)]


def _text(value: object) -> str:
    if isinstance(value, type):
        own = value in AGENTS.values()
        return getattr(value, "name", "") if own else f"{inspect.getfile(value)}:{value.__name__}"
    return ",".join(map(_text, value)) if isinstance(value, list | tuple) else str(value)
