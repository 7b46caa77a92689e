"""Settings are documented dataclasses. They check themselves, and become the command line."""

import math
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Self

import numpy as np

from maze_gym.errors import InputError, checked_integer, checked_number

MAX_STEPS = 10**9

Code = str | Callable[..., object]  # A user's own class or object, or its place as FILE.py:NAME.


def setting(
    default: object,
    help: str,
    low: float = -math.inf,
    high: float = math.inf,
    positive: bool = False,
) -> Any:
    """A field with its help text and its range.

    With a default of None, and a type that does not allow None, the agent derives the value from
    its task. The help says how.
    """
    return field(
        default=default, metadata={"help": help, "range": (low, high), "positive": positive}
    )


@dataclass(frozen=True)
class Checked:
    """A base for dataclasses of `setting` fields, which checks their types and ranges."""

    def __post_init__(self) -> None:
        for item in fields(self):
            value = getattr(self, item.name)
            if value is not None or item.default is not None:
                limits = item.metadata.get("range", (-math.inf, math.inf))
                checked = _checked(item.name, value, kinds(type(self))[item.name], limits)
                if item.metadata.get("positive") and checked <= 0:
                    raise InputError(f"{item.name} must be above 0, not {value}")
                object.__setattr__(self, item.name, checked)

    @classmethod
    def of(cls, values: Mapping[str, object], owner: str) -> Self:
        if unknown := sorted(values.keys() - kinds(cls).keys()):
            raise InputError(
                f"the setting {unknown[0]} does not apply to {owner}, "
                f"which has: {', '.join(kinds(cls))}"
            )
        return cls(**values)


@dataclass(frozen=True)
class Settings(Checked):
    """What every agent has."""

    episodes: int = setting(
        None,
        "episodes for each seed. Off Maze16, the default is fitted to the task",
        1,
        10**12,
    )
    gamma: float = setting(
        None,
        "the discount γ (default: the world's own, or 0.95, or 0.99 for Box observations)",
        0,
        1,
    )
    seed: int = setting(0, "the first random seed", 0, 2**62)
    seeds: int = setting(1, "how many independent learners to train, from --seed up", 1, 10**7)
    max_steps: int = setting(
        None,
        "the time limit of an episode (default: the env's own, or one that fits the task)",
        1,
        MAX_STEPS,
    )
    defaults: Literal["sources", "fitted"] = setting(
        None,
        "where the settings that you leave open come from: the plain algorithm of the sources, or "
        "rules that fit them to the task (default: sources on plain Maze16, fitted elsewhere)",
    )
    compiled: bool = setting(
        True, "use the compiled loop where it can run; turn it off to step through a rule"
    )


def kinds(owner: type) -> dict[str, Any]:
    """The type of each field of a dataclass, less any `| None`."""
    return _kinds(owner)


@cache
def _kinds(owner: Any) -> dict[str, Any]:
    hints = typing.get_type_hints(owner)
    return {item.name: _without_none(hints[item.name]) for item in fields(owner)}


def allows_none(owner: type, name: str) -> bool:
    return NoneType in typing.get_args(typing.get_type_hints(owner)[name])


def _without_none(hint: Any) -> Any:
    if typing.get_origin(hint) in (UnionType, typing.Union):
        return next(option for option in typing.get_args(hint) if option is not NoneType)
    return hint


def _checked(name: str, value: Any, kind: Any, limits: tuple[float, float]) -> Any:
    if kind is int:
        return checked_integer(name, value, *limits)
    if kind is float:
        return checked_number(name, value, *limits)
    if kind is bool:
        if not isinstance(value, bool | np.bool_):
            raise InputError(f"{name} must be true or false, not {value!r}")
        return bool(value)
    if typing.get_origin(kind) is Literal and value not in typing.get_args(kind):
        raise InputError(f"{name} must be one of {', '.join(typing.get_args(kind))}, not {value!r}")
    if kind == tuple[int, ...]:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(checked_integer(name, item, *limits) for item in items)
    return value
