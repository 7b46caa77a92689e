"""Command-line flags, made from the settings' dataclasses."""

import typing
from argparse import (
    SUPPRESS,
    Action,
    ArgumentParser,
    ArgumentTypeError,
    BooleanOptionalAction,
    Namespace,
)
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import MISSING, fields
from typing import NamedTuple, TypedDict

from maze_gym import InputError
from maze_gym.rules import BY_CELL

from ..experiment.env_settings import MazeSettings
from ..experiment.grid import DEFAULT_SEEDS, SEEDS_ON_A_SET, text_of
from ..experiment.set_settings import OF_SETS, PLACES, PLACINGS, SetSettings
from ..registry import AGENTS, agent_class, settings_class
from ..settings import Checked, Settings, kinds

_SIZES = tuple[int, ...]
_METAVARS: dict[object, str] = {int: "N", float: "X", _SIZES: "N"}


class _Setting(NamedTuple):
    """What one owner means by a flag. Agents that share the flag may differ in all three."""

    kind: object
    help: str
    default: str  # Empty where the help explains it.


class _Parsing(TypedDict, total=False):
    """Arguments of `add_argument`."""

    action: str | type[Action]
    choices: list[object]
    metavar: str | None
    nargs: str
    type: Callable[[str], object]


class _Joined(Action):
    """Makes one list of `64,64 32`."""

    def __call__(
        self,
        parser: ArgumentParser,
        namespace: Namespace,
        values: Sequence[Iterable[object]] | None,
        option_string: str | None = None,
    ) -> None:
        setattr(namespace, self.dest, [item for part in values or () for item in part])


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_maze_flags(parser: ArgumentParser, names: Iterable[str], grid: bool = False) -> None:
    _add_group(parser, "the maze", _settings(MazeSettings), names, grid)


def place_parsing() -> _Parsing:
    return {"type": _position, "action": "append", "metavar": "R,C"}


def _add_group(
    parser: ArgumentParser,
    title: str,
    settings: Mapping[str, _Setting],
    names: Iterable[str],
    grid: bool,
) -> None:
    group = parser.add_argument_group(title)
    for name, setting in settings.items():
        if name in names:
            parsing = _parsing(name, [setting.kind], grid)
            group.add_argument(flag(name), default=SUPPRESS, help=_help({"": setting}), **parsing)


def add_run_flags(parser: ArgumentParser, arguments: list[str], grid: bool = False) -> None:
    """The flags that `train` and `sweep` share. In a grid, each takes several values."""
    many: _Parsing = {"nargs": "+", "action": "extend"} if grid else {}
    parser.add_argument(
        "--agent", default=SUPPRESS, **many,
        help=f"{', '.join(AGENTS)}, or your own as FILE.py:CLASS; with --help, show only that "
        "agent's flags (default: q)",
    )  # fmt: skip
    parser.add_argument(
        "--env",
        default=SUPPRESS,
        **(many | {"metavar": "ID"}),
        help="any Gymnasium env, in place of a maze (default: Maze16-v0)",
    )
    parser.add_argument(
        "--out",
        metavar="DIR",
        default=SUPPRESS,
        help="where the new folder is made (default: runs)",
    )
    parser.add_argument(
        "--name", default=SUPPRESS, help="the new folder's name (default: from the flags)"
    )
    parser.add_argument(
        "--exact-points", default=SUPPRESS, **_parsing("exact_points", [int], grid),
        help="how often to score the policy exactly (default: up to 100, fewer in large runs)",
    )  # fmt: skip
    add_maze_flags(parser, kinds(MazeSettings), grid)
    _add_group(parser, "a set of mazes", _settings(SetSettings), OF_SETS, grid)
    _add_agent_flags(parser, _named_agents(arguments), grid)


def check_flags_apply(names: Collection[str], agents: Sequence[str]) -> None:
    """Say so in the flags' own spelling, and name the agents that do have the flag."""
    known = {name for agent in agents for name in kinds(settings_class(agent))}
    owners = _by_flag(_settings_of(AGENTS))
    if foreign := [name for name in names if name in owners and name not in known]:
        raise InputError(
            f"{flag(foreign[0])} does not apply to --agent {' '.join(agents)}; "
            f"it is for {', '.join(owners[foreign[0]])}"
        )
    if "batch_mazes" in names and not {"mazes", "env"} & {*names}:  # Mazes-v0 is an env.
        raise InputError("--batch-mazes needs --mazes")


def _named_agents(arguments: list[str]) -> list[str]:
    """A user's agent brings its own flags, so it must be found before the rest is parsed."""
    scout = ArgumentParser(add_help=False, allow_abbrev=False)
    scout.add_argument("--agent", nargs="*", action="extend", default=[])
    named = scout.parse_known_args(arguments)[0].agent
    return [spec for spec in named if ":" in spec or spec in AGENTS]


def _add_agent_flags(parser: ArgumentParser, named: list[str], grid: bool) -> None:
    """Flags go under the agents that have them. If agents are named, only theirs are shown."""
    chosen = _settings_of(named or AGENTS)
    shown = _by_flag(chosen)
    for agent, setting in shown["episodes"].items():
        usual = setting.default or f"{agent_class(agent).maze16_episodes}"
        shown["episodes"][agent] = setting._replace(default=usual)
    if grid:
        shown["seeds"] = dict.fromkeys(
            chosen,
            _Setting(
                int, "seeds for each trial", f"{DEFAULT_SEEDS}, or {SEEDS_ON_A_SET} with --mazes"
            ),
        )

    # Each family of agents stays together, with the flags that more of them share first.
    order = list(chosen)
    families = sorted(
        dict.fromkeys(tuple(owners) for owners in shown.values()),
        key=lambda owners: (order.index(owners[0]), -len(owners)),
    )
    for family in families:
        title = "every agent" if len(family) == len(chosen) and not named else ", ".join(family)
        group = parser.add_argument_group(f"for {title}")
        for name, owners in shown.items():
            if tuple(owners) == family:
                parsing = _parsing(name, [setting.kind for setting in owners.values()], grid)
                group.add_argument(flag(name), default=SUPPRESS, help=_help(owners), **parsing)

    # The others are parsed all the same, so that `check_flags_apply` can say whose they are.
    for name, owners in _by_flag(_settings_of(AGENTS)).items():
        if name not in shown:
            parsing = _parsing(name, [setting.kind for setting in owners.values()], grid)
            parser.add_argument(flag(name), default=SUPPRESS, help=SUPPRESS, **parsing)


def _settings_of(agents: Iterable[str]) -> dict[str, type[Settings]]:
    return {agent: settings_class(agent) for agent in agents}


def _by_flag(agents: Mapping[str, type[Checked]]) -> dict[str, dict[str, _Setting]]:
    """For each setting's name, what each agent that has it means by it."""
    found: dict[str, dict[str, _Setting]] = defaultdict(dict)
    for agent, owner in agents.items():
        for name, setting in _settings(owner).items():
            found[name][agent] = setting
    return dict(found)


def _settings(owner: type[Checked]) -> dict[str, _Setting]:
    def text(default: object) -> str:
        if isinstance(default, bool):
            return "on" if default else "off"
        return "" if default is None or default is MISSING else text_of(default) or "none"

    return {
        item.name: _Setting(
            kinds(owner)[item.name], item.metadata.get("help", ""), text(item.default)
        )
        for item in fields(owner)
    }


def _help(owners: Mapping[str, _Setting]) -> str:
    """Says once what the agents agree on, and names them where they differ."""
    sentences = []
    meanings = _sharing({agent: setting.help for agent, setting in owners.items()})
    for meaning, agents in meanings.items():
        defaults = _sharing({agent: owners[agent].default for agent in agents})
        listed = "; ".join(
            f"{default or 'none'} for {', '.join(whose)}" if len(defaults) > 1 else default
            for default, whose in defaults.items()
        )
        text = f"{meaning} (default: {listed})" if listed else meaning
        sentences.append(f"For {', '.join(agents)}: {text}." if len(meanings) > 1 else text)
    return " ".join(sentences).replace("%", "%%")


def _sharing(texts: Mapping[str, str]) -> dict[str, list[str]]:
    """For each text, the agents that have it."""
    return {text: [agent for agent in texts if texts[agent] == text] for text in texts.values()}


def _parsing(name: str, owners_kinds: Collection[object], grid: bool) -> _Parsing:
    """Only turns words into values. Each agent's settings then check them against its own range."""
    kind, *others = dict.fromkeys(owners_kinds)
    how: _Parsing = {"metavar": _METAVARS.get(kind)}
    if grid:
        how |= {"nargs": "+", "action": "extend"}  # A repeated flag adds its values.
    if name in PLACES:
        return place_parsing()
    if name == "mazes":
        return {"nargs": "+", "action": "extend", "metavar": "SPEC_OR_FOLDER"}
    if name == "train_mazes":
        return {**how, "type": _any_value, "metavar": "N|endless"}
    if name in BY_CELL:
        return {"action": "append", **how, "metavar": "R,C=X" if "reward" in name else "R,C=R,C"}
    if name == "legend":
        return {"nargs": "+", "action": "extend", "metavar": "CHARACTER=MEANING"}
    if kind is bool and not others and not grid:
        return {"action": BooleanOptionalAction}

    if all(typing.get_origin(one) is typing.Literal for one in owners_kinds):
        choices = [choice for one in owners_kinds for choice in typing.get_args(one)]
        how["choices"] = list(dict.fromkeys(choices))
    elif others:
        how |= {"type": _any_value, "metavar": "VALUE"}
    elif kind is bool:
        how |= {"type": _truth, "nargs": "*", "metavar": "true|false"}
    elif kind == _SIZES:
        how |= {"type": _integers, "nargs": "+", "action": "extend" if grid else _Joined}
    elif kind in (int, float):
        how["type"] = int if kind is int else float
    return how


def _any_value(text: str) -> object:
    """For a flag whose type differs from agent to agent."""
    for read in (int, float, _truth, _integers):
        with suppress(ValueError, ArgumentTypeError):
            return read(text)
    return text


def _integers(text: str) -> list[int]:
    try:
        return [int(part) for part in text.strip("()[] ").split(",")]
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not whole numbers with commas between") from None


def _position(text: str) -> list[int] | str:
    if text in PLACINGS:
        return text
    if len(numbers := _integers(text)) != 2:
        raise ArgumentTypeError(f"{text!r} is not ROW,COLUMN")
    return numbers


def _truth(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ArgumentTypeError(f"{text!r} is neither true nor false")
    return text.lower() == "true"
