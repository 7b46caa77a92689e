"""Walk a maze with the arrow keys."""

import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, cast

from maze_gym import Action, InputError
from maze_gym.drawing.notes import notes
from maze_gym.drawing.text import draw_text
from maze_gym.wording import counted

from ..experiment.env_settings import MazeSettings
from .maze_argument import add_maze_argument, add_world_flags, pop_maze_argument, reading

if TYPE_CHECKING:
    from blessed import Terminal

    from maze_gym import MazeEnv

_KEYS = {f"KEY_{action.name}": action for action in Action} | dict(zip("wdsa", Action, strict=True))
_HELP = "Arrows or WASD move, R restarts, Q quits."


def add_arguments(parser: ArgumentParser, _: list[str]) -> None:
    add_maze_argument(parser, "MAZE", "a name, a generator spec or a file (default: maze16)")
    add_world_flags(parser)


def run(parsed: Namespace) -> None:
    from blessed import Terminal

    source = pop_maze_argument(parsed, default="maze16")
    env = cast("MazeEnv", MazeSettings(source, **vars(parsed)).make().unwrapped)
    sys.stdout.writelines(f"{line}\n" for line in reading(source, env.maze, env.table))
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError("play needs a terminal to read the keys from")
    terminal, lines = Terminal(), draw_text(env.maze).splitlines()
    explained = notes(env.maze)
    start = state = env.reset()[0]
    steps, total, ended = 0, 0.0, False
    with terminal.fullscreen(), terminal.cbreak(), terminal.hidden_cursor():
        while not ended:
            view = _view(terminal, lines, *env.maze.position(int(state)))
            below = [f"Steps: {steps}. Rewards: {total:g}. {_HELP}", *explained]
            frame = view + [line[: terminal.width - 1] for line in below]
            frame = frame[: max(terminal.height, 2)]
            body = "\n".join(line + terminal.clear_eol for line in frame)
            print(terminal.home + body + terminal.clear_eos, end="", flush=True)
            pressed = terminal.inkey()
            key = pressed.name if pressed.is_sequence else pressed.lower()
            if key in ("q", "KEY_ESCAPE"):
                return
            if key == "r":
                start = state = env.reset()[0]
                steps, total = 0, 0.0
            elif key in _KEYS:
                state, reward, ended, _, info = env.step(_KEYS[key])
                steps, total = steps + 1, total + reward
    outcome = "You reached the goal in" if info["is_success"] else "You fell into a trap after"
    shortest = env.table.steps_to_goal[start]
    way = f" The shortest path takes {shortest:,.0f}." if env.table.has_goal else ""
    print(f"{outcome} {counted(steps, 'step')}.{way} Your rewards add up to {total:g}.")


def _view(terminal: "Terminal", lines: list[str], row: int, column: int) -> list[str]:
    """The part of the drawing around the player that fits the screen."""
    y, x = 2 * row + 1, 4 * column + 2
    height, width = max(terminal.height - 1, 1), max(terminal.width - 1, 1)
    top = max(min(y - height // 2, len(lines) - height), 0)
    left = max(min(x - width // 2, len(lines[0]) - width), 0)
    view = [line[left : left + width] for line in lines[top : top + height]]
    here = view[y - top]
    view[y - top] = here[: x - left] + terminal.bold_yellow("@") + here[x - left + 1 :]
    return view
