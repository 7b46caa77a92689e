"""What the page is sent of a desk. page/types.d.ts has the same shapes."""

from collections.abc import Mapping
from dataclasses import fields
from typing import get_args

from maze_gym import Maze
from maze_gym.built_in import NAMED_MAZES
from maze_gym.generators import ALGORITHMS
from maze_gym.observations import ObservationName

from ..experiment.env_settings import MazeSettings
from .choices import Choice
from .desk import Desk
from .edits import RULE_LABELS, rule_values
from .labels import agent_title, setting_label, setting_rank
from .model.form import NAMES
from .model.frames import Report
from .model.run import LabRun
from .model.sweeping import PLANNERS
from .worlds import MAX_FILE_BYTES

View = Mapping[str, object]

_MAZE_HELP = {item.name: item.metadata["help"] for item in fields(MazeSettings)}


def frame_view(desk: Desk) -> View:
    return {"progress": desk.together.progress, "sides": list(map(_side, desk.runs))}


def setup_view(desk: Desk) -> View:
    agents = [
        {"name": name, "title": agent_title(name), "family": _family(desk, name)}
        for name in desk.menu.names
    ]
    choices = desk.choices
    return {
        "link": desk.link,
        "agents": agents,
        "forms": [_form(desk, run, choices, at) for at, run in enumerate(desk.runs)],
        "world": _world(desk.maze),
        "world_name": desk.world_name,
        "worlds": list(NAMED_MAZES),
        "generators": list(ALGORITHMS),
        "can_undo": desk.can_undo,
        "max_file_bytes": MAX_FILE_BYTES,
    }


def _side(run: LabRun) -> View:
    frame = run.frame()
    shown = {name: part for name, part in frame._asdict().items() if name != "maze"}
    return {**shown, "report": frame.report and _report(frame.report), "curves": run.curves()}


def _report(report: Report) -> View:
    equations = [
        {**vars(equation), "numbers": equation.numbers, "cell": cell}
        for equation, cell in report.equations
    ]
    return {**report._asdict(), "equations": equations}


def _world(maze: Maze) -> View:
    rules, values = maze.rules, rule_values(maze.rules)
    leaps = [
        {"kind": kind, "source": source, "target": target}
        for kind, targets in [("jump", rules.jump), ("launch", rules.launch)]
        for source, target in targets.items()
    ]
    return {
        "rows": maze.shape[0],
        "columns": maze.shape[1],
        "cells": maze.cells,
        "right_walls": maze.right_walls,
        "lower_walls": maze.lower_walls,
        "wind": rules.wind,
        "rewards": list(rules.cell_reward.items()),
        "leaps": leaps,
        "rules": [
            _field(name, label, _MAZE_HELP[name].partition(" (default")[0], values[name], True)
            for name, label in RULE_LABELS.items()
        ],
    }


def _family(desk: Desk, agent: str) -> str:
    if agent not in NAMES:
        return "Your own"
    if agent in PLANNERS:
        return "Planners"
    return "Neural networks" if desk.menu.is_neural(agent) else "Tables"


def _form(desk: Desk, run: LabRun, choices: list[Choice], side: int) -> View:
    agent, given = choices[side]
    shown = [
        _field(
            field.name,
            setting_label(field.name),
            field.help,
            field.value,
            field.given,
            (True, False) if field.kind == "flag" else field.choices,
        )
        for field in sorted(run.form(), key=lambda field: setting_rank(field.name))
    ]
    if desk.menu.is_neural(agent):
        name, kinds = "observation", get_args(ObservationName)
        shown.append(
            _field(name, "Observation", _MAZE_HELP[name], given.get(name, "state"), True, kinds)
        )
    # Two of one agent are told apart by the settings in which they differ.
    other = choices[side - 1]
    apart = [k for k in given if other.agent == agent and given[k] != other.settings.get(k)]
    title = ", ".join([agent_title(agent), *(f"{k} {_text(given[k])}" for k in apart[:2])])
    return {"agent": agent, "title": title, "fields": shown}


def _field(
    name: str, label: str, help: str, value: object, given: bool, choices: tuple[object, ...] = ()
) -> View:
    text = _text(value if given or not isinstance(value, float) else float(f"{value:.4g}"))
    texts = list(map(_text, choices))
    return {
        "name": name,
        "label": label,
        "help": help,
        "text": text,
        "given": given,
        "choices": texts,
    }


def _text(value: object) -> str:
    """The reverse of `typed_value`."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list | tuple):
        return " ".join(map(_text, value))
    return "" if value is None else str(value).removesuffix(".0")
