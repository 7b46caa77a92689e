"""A world file is TOML with a grid, its legend and its rules. docs/worlds.md describes it."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, cast

import numpy as np

from ..errors import InputError
from ..maze import Cell, Maze, Places, Position, check_size
from ..rules import BY_CELL, NAMES, PLAIN, checked_reward, checked_target
from . import wall_drawing
from .legend import MEANINGS, Legend
from .lines import Line, numbered_lines
from .toml_text import read_toml

_KEYS = "grid", "legend", "start", "goal", *NAMES
_USUAL = {".": Cell.FLOOR, "#": Cell.BLOCK, "S": Cell.START, "G": Cell.GOAL, "T": Cell.TRAP}
_GRID = re.compile(r"""^[ \t]*grid\s*=\s*("{3}|'{3}|\[\s*["'])""", re.MULTILINE | re.IGNORECASE)
_RULE = re.compile(
    rf"^[ \t]*\[?(legend|{'|'.join(NAMES).replace('_', '[-_]')})\s*[]=.]",
    re.MULTILINE | re.IGNORECASE,
)


class _Entry(NamedTuple):
    """What the legend says of a symbol."""

    kind: Cell
    reward: float | None = None
    jump: object = None
    launch: object = None


def is_world(text: str) -> bool:
    lines = text.replace("\r", "\n") if "=" in text else ""
    return bool(_GRID.search(lines) and _RULE.search(lines))


def read(text: str, legend: Legend) -> Maze:
    """`legend` is the caller's, and overrides the kinds of cell in the file's."""
    content = _by_name(read_toml("\n".join(text.splitlines()), "a world"), _KEYS, "a world")
    lines, entries = _lines(content.pop("grid", None)), _entries(content.pop("legend", {}))
    for symbol, kind in legend.items():
        entries[symbol] = entries.get(symbol, _Entry(kind))._replace(kind=kind)
    is_drawing = re.match(r"\s*\+-+\+-*", lines[0].text) and "|" in lines[:2][-1].text
    plan, places = (_read_drawing if is_drawing else _read_cells)(lines, entries)

    by_cell: dict[str, dict[Position, object]] = {name: {} for name in BY_CELL}
    for symbol, (_, reward, jump, launch) in entries.items():
        for name, value in zip(BY_CELL, [reward, jump, launch], strict=True):
            if value is not None and places.get(symbol):
                value = value if name == "cell_reward" else _target(symbol, value, places)
                by_cell[name] |= dict.fromkeys(places[symbol], value)
    start, goal = (cast(Places | None, content.pop(name, None)) for name in ("start", "goal"))
    return plan.marked(start, goal).with_rules(PLAIN.overridden(**by_cell).overridden(**content))


def _by_name(table: Mapping[str, object], known: Iterable[str], owner: str) -> dict[str, object]:
    named = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(named) < len(table):
        raise InputError(f"{owner} sets one thing twice, in two spellings")
    if unknown := sorted(named.keys() - set(known)):
        raise InputError(f"{owner} has no setting {unknown[0]!r}; it has {', '.join(known)}")
    return named


def _lines(grid: object) -> list[Line]:
    if isinstance(grid, list) and all(isinstance(row, str) for row in grid):
        grid = "\n".join(grid)
    if not isinstance(grid, str) or not grid.strip():
        raise InputError('a world needs its rows of cells, between grid = """ and """')
    return [line for line in numbered_lines(grid) if line.text.strip()]


def _entries(legend: object) -> dict[str, _Entry]:
    if not isinstance(legend, dict):
        raise InputError('the legend must be a table: [legend], then lines such as W = "wall"')
    if misplaced := [key for key in legend if key.lower().replace("-", "_") in _KEYS]:
        raise InputError(f"{misplaced[0]} is in the legend; move it above the line [legend]")
    entries = {symbol: _Entry(kind) for symbol, kind in _USUAL.items()}
    entries |= {symbol: _entry(symbol, said) for symbol, said in legend.items()}
    # A symbol that only marks where a jump lands needs no line of its own.
    targets = [to for entry in entries.values() for to in (entry.jump, entry.launch)]
    landings = [to for to in targets if isinstance(to, str) and to.upper() not in _USUAL]
    return dict.fromkeys(landings, _Entry(Cell.FLOOR)) | entries


def _entry(symbol: str, said: object) -> _Entry:
    owner = f"the legend's {symbol!r}"
    if not isinstance(said, dict):
        said = {"kind" if isinstance(said, str) else "reward": said}
    named = _by_name(said, _Entry._fields, owner)
    word = named.get("kind")
    kind = _USUAL.get(symbol, Cell.FLOOR) if word is None else MEANINGS.get(str(word).lower())
    if kind is None:
        raise InputError(f"{owner} is {word!r}, but the kinds of cell are {', '.join(MEANINGS)}")
    reward = checked_reward(f"{owner} reward", named["reward"]) if "reward" in named else None
    return _Entry(kind, reward, named.get("jump"), named.get("launch"))


def _read_cells(
    lines: list[Line], entries: dict[str, _Entry]
) -> tuple[Maze, dict[str, list[Position]]]:
    """A character to a cell or, if there are spaces between the cells, a word."""
    words = [line.text.split() for line in lines]
    rows = words if max(map(len, words)) > 1 else [list(row[0]) for row in words]
    check_size(len(rows), len(rows[0]))
    if uneven := [at for at, row in enumerate(rows) if len(row) != len(rows[0])]:
        raise InputError(
            f"row {uneven[0]} of the grid has {len(rows[uneven[0]])} cells, and row 0 has "
            f"{len(rows[0])}; write the floor as dots, as spaces only separate cells"
        )
    cells = np.zeros((len(rows), len(rows[0])), dtype=np.uint8)
    found: dict[str, list[Position]] = {}
    for row, symbols in enumerate(rows):
        for column, symbol in enumerate(symbols):
            found.setdefault(symbol, []).append((row, column))
    places: dict[str, list[Position]] = {}
    for typed, where in found.items():
        symbol = typed if typed in entries else typed.swapcase()
        if symbol not in entries:
            raise InputError(f"the grid has {typed!r} at {where[0]}, which is not in the legend")
        cells[tuple(np.transpose(where))] = entries[symbol].kind
        places[symbol] = places.get(symbol, []) + where
    return Maze(cells), places


def _read_drawing(
    lines: list[Line], entries: dict[str, _Entry]
) -> tuple[Maze, dict[str, list[Position]]]:
    kinds = {symbol: entry.kind for symbol, entry in entries.items()}

    def drawn(**changed: Cell) -> Maze:
        maze = wall_drawing.read(lines, kinds | changed)
        if maze is None:
            raise InputError("the grid is not a wall drawing, or + - or | is in its legend")
        return maze

    # A symbol is in the cells that change when its meaning does.
    plan, places = drawn(), {}
    for symbol in kinds.keys() - {"."}:  # A drawing may leave its floor blank.
        other = drawn(**{symbol: Cell.GOAL if kinds[symbol] == Cell.TRAP else Cell.TRAP})
        places[symbol] = [(r, c) for r, c in np.argwhere(other.cells != plan.cells).tolist()]
    taken = {place for where in places.values() for place in where}
    places["."] = [(r, c) for r, c in plan.positions.tolist() if (r, c) not in taken]
    return plan, places


def _target(symbol: str, target: object, places: dict[str, list[Position]]) -> object:
    owner = f"the legend's {symbol!r}"
    if not isinstance(target, str) or target.lower() == "start" or "," in target:
        return checked_target(owner, target)
    found = places.get(target) or places.get(target.upper() if target.upper() in _USUAL else "", [])
    if len(found) != 1:
        raise InputError(
            f"{owner} leads to {target!r}, which must be in the grid once, not {len(found)} times"
        )
    return found[0]
