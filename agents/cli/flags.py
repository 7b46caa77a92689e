"""Command-line flags, made from the settings' dataclasses."""

import typing
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Iterable
from dataclasses import Field, fields
from typing import Any

from maze_gym import InputError

from ..experiment.env_settings import MazeSettings
from ..experiment.grid import text_of
from ..registry import BUILT_IN, settings_class
from ..settings import kinds

_SIZES = tuple[int, ...]
_METAVARS = {int: "N", float: "X", _SIZES: "N"}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_maze_flags(parser: ArgumentParser, names: Iterable[str], grid: bool = False) -> None:
    group = parser.add_argument_group("the maze")
    for item in fields(MazeSettings):
        if item.name in names:
            _add(group, item, kinds(MazeSettings)[item.name], grid)


def add_run_flags(parser: ArgumentParser, arguments: list[str], grid: bool = False) -> None:
    """The flags that `train` and `sweep` share. In a grid, each takes several values."""
    many: dict[str, Any] = {
        "default": SUPPRESS,
        **({"nargs": "+", "action": "extend"} if grid else {}),
    }
    parser.add_argument(
        "--agent", **many, help=f"{', '.join(BUILT_IN)}, or your own as FILE.py:CLASS (default: q)"
    )
    parser.add_argument(
        "--env",
        metavar="ID",
        **many,
        help="any Gymnasium env, in place of a maze (default: Maze16-v0)",
    )
    parser.add_argument(
        "--out",
        metavar="DIR",
        default=SUPPRESS,
        help="where the new folder is made (default: runs)",
    )
    parser.add_argument(
        "--name", default=SUPPRESS, help="the new folder's name (default: from the date and time)"
    )
    parser.add_argument(
        "--exact-points", metavar="N", type=int, **many,
        help="how often to score the policy exactly (default: up to 100, fewer in large runs)",
    )  # fmt: skip
    add_maze_flags(parser, kinds(MazeSettings), grid)

    owners = BUILT_IN | {spec: settings_class(spec) for spec in _own_agents(arguments)}
    groups: dict[str, Any] = {}
    added = set()
    for owner in owners.values():
        for item in fields(owner):
            if item.name not in added:
                added.add(item.name)
                users = [name for name, other in owners.items() if item.name in kinds(other)]
                title = "every agent" if len(users) == len(owners) else ", ".join(users)
                if title not in groups:
                    groups[title] = parser.add_argument_group(f"for {title}")
                _add(groups[title], item, kinds(owner)[item.name], grid)


def check_flags_apply(options: dict[str, Any], agents: Iterable[str]) -> None:
    """Say so in the flags' own spelling, and name the agents that do have the flag."""
    known = {name for agent in agents for name in kinds(settings_class(agent))}
    for name in options.keys() - known:
        if users := [agent for agent, owner in BUILT_IN.items() if name in kinds(owner)]:
            raise InputError(
                f"{flag(name)} does not apply to --agent {' '.join(agents)}; "
                f"it is for {', '.join(users)}"
            )


def _own_agents(arguments: list[str]) -> list[str]:
    """A user's agent brings its own flags, so it must be found before the rest is parsed."""
    scout = ArgumentParser(add_help=False, allow_abbrev=False)
    scout.add_argument("--agent", nargs="*", default=[])
    return [spec for spec in scout.parse_known_args(arguments)[0].agent if ":" in spec]


def _add(group: Any, item: Field[Any], kind: Any, grid: bool) -> None:
    text = item.metadata.get("help", "").replace("%", "%%")
    if item.default is not None:
        default: Any = item.default
        shown = ("on" if default else "off") if kind is bool else text_of(default)
        text += f" (default: {shown})"
    how: dict[str, Any] = {"metavar": _METAVARS.get(kind), "nargs": "+" if grid else None}
    if item.name in ("start", "goal"):
        how = {"type": _position, "action": "append", "metavar": "R,C"}
    elif item.name == "legend":
        how = {"nargs": "+", "action": "extend", "metavar": "CHARACTER=MEANING"}
    elif kind is bool and grid:
        how = {"type": _truth, "nargs": "*", "metavar": "true|false"}
    elif kind is bool:
        how = {"action": BooleanOptionalAction}
    elif kind == _SIZES:
        how |= {"type": _integers} if grid else {"type": _integers, "nargs": "+"}
    elif typing.get_origin(kind) is typing.Literal:
        how["choices"] = typing.get_args(kind)
    elif kind in (int, float):
        how["type"] = kind
    if grid:
        how.setdefault("action", "extend")  # A repeated flag adds its values.
    group.add_argument(flag(item.name), default=SUPPRESS, help=text, **how)


def _integers(text: str) -> list[int]:
    try:
        return [int(part) for part in text.strip("()[] ").split(",")]
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not whole numbers with commas between") from None


def _position(text: str) -> list[int]:
    if len(numbers := _integers(text)) != 2:
        raise ArgumentTypeError(f"{text!r} is not ROW,COLUMN")
    return numbers


def _truth(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ArgumentTypeError(f"{text!r} is neither true nor false")
    return text.lower() == "true"
