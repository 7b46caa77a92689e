"""What each of the page's requests does."""

from pathlib import Path
from typing import NamedTuple

from maze_gym import Cell, InputError, Maze
from maze_gym.formats import file_text
from maze_gym.rules import PLAIN

from ..cli.console import quoted
from . import edits
from .desk import Desk
from .messages import Message, typed_value
from .model.run import LabRun
from .model.together import Together
from .worlds import dropped_world, empty_world

PLAY_SECONDS = 0.012  # Of training for one frame, which leaves time to score and send it.

MOVES = "step", "episode", "update", "back", "seek", "play", "pause"  # They change no setting.


class Handout(NamedTuple):
    """Something for the user to copy or to download."""

    note: str = ""
    text: str = ""
    file_name: str = ""
    file_text: str = ""


def act(desk: Desk, request: Message) -> list[Handout] | None:
    match action := request.text("do"):
        case _ if action in MOVES:
            _move(desk.together, action, request)
        case "go_on":
            desk.together.go_on()
        case "restart":
            desk.together.restart()
        case "agent":
            desk.choose_agent(_side(desk, request), request.text("name"))
        case "setting":
            desk.set(_side(desk, request), request.text("name"), typed_value(request.text("text")))
        case "compare":
            desk.compare(request.get("on", bool))
        case "open" | "follow":
            desk.follow(request.get("link", str))
        case "pick":
            desk.pick(request.text("name"), request.text("name"))
        case "empty":
            desk.pick(empty_world(request.integer("rows"), request.integer("columns")), "drawn")
        case "file":
            name = request.text("name")
            desk.pick(dropped_world(name, request.get("data", str), request.text("legend")), name)
        case "undo":
            desk.undo()
        case "download":
            name = "maze.txt" if desk.maze.rules == PLAIN else "world.toml"
            return [Handout(file_name=name, file_text=file_text(desk.maze, Path(name)))]
        case "link":
            return [_link(desk)]
        case "command":
            return list(map(_command, desk.runs))
        case "save":
            return [_save(run, desk.out) for run in desk.runs]
        case _:
            desk.edit(_edited(desk.maze, action, request))
    return None


def _move(runs: Together, action: str, request: Message) -> None:
    match action:
        case "step":
            runs.step()
        case "episode":
            runs.episode()
        case "update":
            runs.update()
        case "back":
            runs.back()
        case "seek":
            runs.seek(request.integer("position"))
        case "pause":  # Playing keeps no report, and going to the same place makes one.
            if not any(run.problem for run in runs.runs):
                runs.seek(runs.progress.position)
        case "play":
            is_paced = request.content.get("steps") is not None
            runs.play(PLAY_SECONDS, request.integer("steps") if is_paced else None)


def _edited(maze: Maze, action: str, request: Message) -> Maze:
    match action:
        case "walls":
            right, lower = request.places("right"), request.places("lower")
            return edits.with_walls(maze, right, lower, request.get("standing", bool))
        case "cells":
            kind = Cell(request.integer("kind", 0, max(Cell)))
            return edits.with_cells(
                maze, request.places("places"), kind, request.get("alone", bool)
            )
        case "rewards":
            reward = typed_value(request.text("text"))
            return edits.with_rewards(maze, request.places("places"), reward)
        case "rule":
            return edits.with_rule(maze, request.text("name"), typed_value(request.text("text")))
    raise InputError(f"the lab cannot {action!r:.60}")


def _side(desk: Desk, request: Message) -> int:
    return request.integer("side", 0, len(desk.runs) - 1)


def _link(desk: Desk) -> Handout:
    note = "It restores this world and these settings for anyone who is running maze-gym lab."
    if left_out := sorted({name for run in desk.runs for name in desk.menu.left_out(run)}):
        flags = " and ".join(f"--{name.replace('_', '-')}" for name in left_out)
        note += f" They must give {flags} on their own command line."
    return Handout(note, desk.link)


def _command(run: LabRun) -> Handout:
    text, file_name, file_text, note = run.command()
    return Handout(note or "This gives the same result in a terminal.", text, file_name, file_text)


def _save(run: LabRun, out: Path) -> Handout:
    folder, note = run.save(out)
    command = f"tensorboard --logdir {quoted(folder.parent)}"
    return Handout(f"The run is in {folder}. {note} To see its curves:", command)
