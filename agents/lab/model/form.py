"""An agent's settings as a form, and the check of values that come from a page or a link."""

import math
import typing
from collections.abc import Collection, Mapping
from dataclasses import fields
from types import MappingProxyType
from typing import Literal, NamedTuple

from maze_gym import InputError

from ...agent import Agent
from ...registry import AGENTS, AgentSpec, settings_class
from ...settings import Checked, kinds
from .sweeping import PLANNERS, PlannerSettings

NAMES = [*AGENTS, *PLANNERS]

# So that no one step can take long, and no agent much memory. They allow all that is fitted.
LIMITS = {
    "episodes": 10**9,
    "seed": 2**53 - 1,  # A browser's numbers hold no more.
    "max_steps": 10**7,
    "planning_steps": 1000,
    "model_outcomes": 16,
    "n_steps": 256,
    "hidden": 128,
    "batch_episodes": 1000,
    "batch_steps": 2**17,
    "minibatch_size": 2**14,
    "replay_size": 2**22,
    "epochs": 10,
    "minibatches": 8,
}
OTHER_INTEGERS = 10**5
MAX_LAYERS = 3

# These are for the command line alone, as are all settings that are text or code.
_NOT_IN_FORM = "seeds", "compiled", "check_bounds", "check_gradient", "network", "batch_mazes"

Kind = Literal["integer", "number", "flag", "choice", "sizes"]
_KINDS: dict[object, Kind] = {
    int: "integer",
    float: "number",
    bool: "flag",
    tuple[int, ...]: "sizes",
}


class Field(NamedTuple):
    name: str
    kind: Kind
    help: str
    choices: tuple[object, ...]
    low: float  # These two may be infinite.
    high: float
    value: object  # The one in force.
    given: bool


def settings_of(agent: AgentSpec) -> type[Checked]:
    return PlannerSettings if agent in PLANNERS else settings_class(agent)


def form(settings: Checked, given: Collection[str]) -> list[Field]:
    owner, found = type(settings), []
    for item in fields(settings):
        hint = kinds(owner)[item.name]
        kind = "choice" if typing.get_origin(hint) is Literal else _KINDS.get(hint)
        if kind is None or item.name in _NOT_IN_FORM:
            continue
        low, high = item.metadata.get("range", (-math.inf, math.inf))
        if kind in ("integer", "sizes"):
            low, high = max(low, -OTHER_INTEGERS), min(high, LIMITS.get(item.name, OTHER_INTEGERS))
        found.append(
            Field(
                name=item.name,
                kind=kind,
                help=item.metadata.get("help", ""),
                choices=typing.get_args(hint) if kind == "choice" else (),
                low=low,
                high=high,
                value=getattr(settings, item.name),
                given=item.name in given,
            )
        )
    return found


def checked_options(
    agent: object,
    settings: Mapping[str, object],
    own: Mapping[str, type[Agent]] = MappingProxyType({}),
) -> dict[str, object]:
    """Options for `LabRun`, less the maze, from a name and values that anyone may have written.

    `own` are the classes that the command line named. A value of None leaves its setting open.
    """
    if not isinstance(agent, str) or agent not in (*own, *NAMES):
        raise InputError(f"unknown agent {agent!r:.60}; choose from {', '.join([*own, *NAMES])}")
    spec = own.get(agent, agent)
    owner = settings_of(spec)
    allowed = {field.name: field for field in form(owner(), ())}
    if refused := [name for name in settings if name not in allowed]:
        raise InputError(f"the lab has no setting {refused[0]!r:.60} for {agent}")
    given = {name: value for name, value in settings.items() if value is not None}
    checked = owner.of(given, agent)
    values = {name: _within(allowed[name], getattr(checked, name)) for name in given}
    return {"agent": spec, **values}


def _within(field: Field, value: object) -> object:
    numbers = value if isinstance(value, tuple) else (value,)
    if len(numbers) > MAX_LAYERS:
        raise InputError(f"in the lab, {field.name} may have at most {MAX_LAYERS} numbers")
    is_whole = field.kind in ("integer", "sizes")
    if is_whole and not all(field.low <= number <= field.high for number in numbers):
        raise InputError(f"in the lab, {field.name} must be from {field.low:,} to {field.high:,}")
    return value
