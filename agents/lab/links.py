"""A world and its agents' settings, as the fragment of an address."""

import base64
import json
import zlib
from collections.abc import Sequence

import numpy as np

from maze_gym import Cell, InputError, Maze
from maze_gym.rules import BY_CELL, NAMES, PLAIN

from .choices import Choice
from .messages import Message
from .model.world import checked_world
from .worlds import is_name, named_world

MAX_AGENTS = 2
MAX_BYTES = 2**20  # Of a link's content, unpacked.

_VERSION = "1."
# A cell is one letter: its kind, counted on by 8 for a right wall and by 16 for a lower one.
_FIRST_LETTER, _RIGHT_WALL, _LOWER_WALL = ord("A"), 8, 16


def write_link(name: str, maze: Maze, choices: Sequence[Choice]) -> str:
    """A world that `name` gives is sent as that name."""
    world = name if is_name(name) and named_world(name) == maze else _described(maze)
    content = {"world": world, "agents": [choice._asdict() for choice in choices]}
    packed = zlib.compress(json.dumps(content, separators=(",", ":")).encode(), 9)
    return _VERSION + base64.urlsafe_b64encode(packed).decode().rstrip("=")


def read_link(link: str) -> tuple[str | Maze, list[Choice]]:
    """The world, or its name, and the agents. `Menu` checks those."""
    try:
        if not link.startswith(_VERSION):
            raise ValueError
        unpacker = zlib.decompressobj()
        packed = base64.urlsafe_b64decode(link.removeprefix(_VERSION) + "==")
        text = unpacker.decompress(packed, MAX_BYTES)
        if not unpacker.eof:
            raise ValueError
    except (ValueError, zlib.error):
        raise InputError("the link is damaged; perhaps only a part of it was copied") from None
    content = Message.read(text)
    agents = list(map(Message, content.get("agents", list)))
    if not 1 <= len(agents) <= MAX_AGENTS:
        raise InputError(f"a link must have from 1 to {MAX_AGENTS} agents")
    choices = [Choice(agent.text("agent"), agent.get("settings", dict)) for agent in agents]
    if isinstance(world := content.content.get("world"), str):
        return content.text("world"), choices
    return _maze(Message(world)), choices


def _described(maze: Maze) -> dict[str, object]:
    letters = _FIRST_LETTER + maze.cells + _RIGHT_WALL * maze.right_walls
    letters = (letters + _LOWER_WALL * maze.lower_walls).astype(np.uint8)
    rules = {name: rule for name, rule in vars(maze.rules).items() if rule != getattr(PLAIN, name)}
    for name in rules.keys() & BY_CELL:
        rules[name] = {f"{row},{column}": to for (row, column), to in sorted(rules[name].items())}
    return {"columns": maze.shape[1], "cells": letters.tobytes().decode(), "rules": rules}


def _maze(world: Message) -> Maze:
    codes = np.array([ord(letter) - _FIRST_LETTER for letter in world.get("cells", str)], dtype=int)
    columns, rules = world.integer("columns", 1), world.get("rules", dict)
    are_cells = (
        (codes >= 0) & (codes < 2 * _LOWER_WALL) & (codes % _RIGHT_WALL <= max(Cell))
    ).all()
    if not are_cells or not codes.size or codes.size % columns or rules.keys() - set(NAMES):
        raise InputError("the link's world cannot be read")
    codes = codes.reshape(-1, columns)
    walls = codes & _RIGHT_WALL > 0, codes & _LOWER_WALL > 0
    maze = checked_world(Maze(codes % _RIGHT_WALL, *walls, PLAIN.overridden(**rules)))
    maze.rules.turns()  # Refuses chances that add up to more than 1.
    return maze
