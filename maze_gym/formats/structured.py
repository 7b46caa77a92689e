"""Mazes saved as JSON, as Python's lists or by NumPy. Each is parsed as data, and never run."""

import ast
import contextlib
import io
import json
import re
import textwrap
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..maze import Places

NPY_SIGNATURE = b"\x93NUMPY"

_MAX_PYTHON = 4 * 2**20  # Characters. Python's parser needs some 300 bytes for each.
_NAME = r"[ \t]*(?:[\w.]+(?::[^=\n]{1,80})? *= *)?(?:[\w.]+\()?"  # As in `maze = np.array(`.
_OPENING = (
    r"""\[\s*[\[("']|\[ *(?:#.*)?\r?$|\[ ?[-\d.]+[, ]+[-\d"']|\(\s*\(\w|\{\s*["']|"{3}|'{3}"""
)
_BEGINNING = re.compile(rf"^{_NAME}(?={_OPENING})", re.MULTILINE)
_ASSIGNMENT = re.compile(r"^\w+ *=", re.MULTILINE)
_GRID_KEYS = "maze", "grid", "map", "layout", "desc"
_START_KEY = re.compile(r"(start|entrance|entry|source)s?(_?(pos|position|cell|state|point))?")
_GOAL_KEY = re.compile(r"(goal|end|exit|finish|target)s?(_?(pos|position|cell|state|point))?")
_PART_OF_A_MAZE = re.compile("wall|obstacle|block|trap|hole|pit|lava")


class Content(NamedTuple):
    grid: object  # Rows, or the text of a maze.
    start: Places | None = None
    goal: Places | None = None


def read_npy(data: bytes) -> Array:
    try:
        return np.asarray(np.load(io.BytesIO(data), allow_pickle=False))
    except Exception as error:  # A damaged header fails in many ways.
        raise InputError(f"cannot read the NumPy array: {error}") from None


def read(text: str) -> Content | None:
    """What the text holds, or None if it is in another format."""
    beginning = any(mark in text for mark in "[({\"'") and _BEGINNING.search(text)
    if not beginning:
        return None
    assignment = _ASSIGNMENT.search(text, 0, beginning.start())
    first = (assignment or beginning).start()
    # What follows the last bracket is a caption, or the end of a code fence.
    last = max(map(text.rfind, ["]", ")", "}", '"""', "'''"]))
    code = text[first : text.find("\n", last) + 1 if "\n" in text[last:] else None]
    if code.lstrip().startswith("[[") and "," not in code:  # As NumPy prints an array.
        rows = [" ".join(row.replace("[", " ").split()) for row in code.split("]")]
        return Content("\n".join(rows))
    if not assignment:
        with contextlib.suppress(ValueError, RecursionError):
            return _content(json.loads(_as_json(code[beginning.end() - first :])))
    return _content(_python_values(code, lines_above=text.count("\n", 0, first)))


def _as_json(code: str) -> str:
    """Most Python lists are JSON but for their quotes and last commas, and `json` is far faster."""
    code = re.sub(r",(?=\s*\](?![\"']))", "", code.rstrip("); \r\n"))
    return code if '"' in code else code.replace("'", '"')


def _python_values(code: str, lines_above: int) -> object:
    """The literals that are assigned, by name; or else those that stand alone."""
    if len(code) > _MAX_PYTHON:
        raise InputError("this is not valid JSON, and too large to read as Python; save it as JSON")
    try:
        statements = ast.parse("\n" * lines_above + textwrap.dedent(code)).body
    except SyntaxError as error:
        raise InputError(f"line {error.lineno}: neither JSON nor Python: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError):
        raise InputError("this is neither JSON nor Python") from None
    named: dict[str, object] = {}
    bare: list[object] = []
    for statement in statements:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            name = ast.unparse(target)
            if name in named or not isinstance(target, ast.Name):
                raise InputError(f"line {statement.lineno} changes {name}, and code is never run")
            named[name] = _literal(statement.value)
        elif isinstance(statement, ast.Expr) and not ast.unparse(statement).startswith("print("):
            value = _literal(statement.value)
            bare += value if isinstance(value, tuple) and len(value) == 1 else [value]
        elif not isinstance(statement, ast.Import | ast.ImportFrom | ast.Expr):
            raise InputError(f"line {statement.lineno} is code, which is never run; remove it")
    return named or (bare[0] if len(bare) == 1 else bare)


def _literal(node: ast.expr) -> object:
    if (
        isinstance(node, ast.Call)
        and node.args
        and ast.unparse(node.func).endswith(("array", "tensor"))
    ):
        node = node.args[0]
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise InputError(
            f"line {node.lineno}: only plain numbers, strings and lists are read; code is never run"
        ) from None


def _content(value: object) -> Content:
    if not isinstance(value, dict):
        return Content(value)
    entries = {str(key).lower(): item for key, item in value.items()}
    start = entries.pop(next(filter(_START_KEY.fullmatch, entries), ""), None)
    goal = entries.pop(next(filter(_GOAL_KEY.fullmatch, entries), ""), None)
    grids = [key for key in _GRID_KEYS if _is_grid(entries.get(key))]
    grids = grids or [key for key, item in entries.items() if _is_grid(item)]
    if len(grids) != 1:
        raise InputError(
            f'expected one grid, as in {{"maze": [[0, 1], [0, 0]]}}, but found {len(grids)} '
            f"among the entries {', '.join(map(str, list(value)[:20]))}"
        )
    if unread := [key for key in entries if _PART_OF_A_MAZE.search(key) and entries[key] != []]:
        raise InputError(
            f"cannot use the entry {unread[0]!r}: only a grid named maze, a start and a goal are "
            "read, so put everything else in the grid"
        )
    return Content(entries[grids[0]], start, goal)


def _is_grid(value: object) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and isinstance(value[0], list | tuple | str)
    return isinstance(value, str) and "\n" in value
