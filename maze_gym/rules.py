"""What a world adds to its floor plan: rewards, slip, wind, jumps and a discount."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Literal, Self, TypeVar

import numpy as np

from .errors import InputError, checked_integer, checked_number

Position = tuple[int, int]
Target = Position | Literal["start"]
# For some cells, a value each: a mapping from (row, column), or words such as "1,3=-1".
ByCell = Mapping[Position, object] | Mapping[str, object] | Sequence[str]
Value = TypeVar("Value")

MAX_REWARD = 1e100  # So that sums of rewards, and their squares, stay far from overflow.
BY_CELL = "cell_reward", "jump", "launch"
BY_PLACE = "wind", *BY_CELL

_MAX_WIND = 10**6
_ROUNDING = 1e-15


@dataclass(frozen=True)
class Rules:
    """The defaults are those of a plain maze. `overridden` checks its input; this does not."""

    gamma: float | None = None
    step_reward: float = 0.0
    goal_reward: float = 1.0
    trap_reward: float = 0.0
    bump_reward: float | None = None  # With None, a bump pays as any step that ends in that cell.
    slip: float = 0.0
    slip_left: float | None = None  # With None, each side has half of `slip`.
    slip_right: float | None = None
    slip_back: float | None = None
    wind: tuple[int, ...] = ()  # [column]: how many cells it blows upward.
    cell_reward: Mapping[Position, float] = field(default_factory=dict)
    jump: Mapping[Position, Target] = field(default_factory=dict)  # On stepping into the cell.
    launch: Mapping[Position, Target] = field(default_factory=dict)  # On any action in the cell.

    def overridden(self, **given: object) -> Self:
        """A copy with the values that are not None. Those by cell are added to the others."""
        values = {k: _CHECKS[k](k, value) for k, value in given.items() if value is not None}
        if "slip" in values:  # So that slip=0 means no slip of any kind.
            values = dict.fromkeys(["slip_left", "slip_right", "slip_back"]) | values
        for name in values.keys() & BY_CELL:
            values[name] = getattr(self, name) | values[name]
        return replace(self, **values) if values else self  # type: ignore[arg-type]

    def without_rewards_at(self, places: Iterable[Position]) -> Self:
        kept = self.cell_reward.keys() - set(places)
        return replace(self, cell_reward={place: self.cell_reward[place] for place in kept})

    def turns(self) -> dict[int, float]:
        """The chance of each turn that a move can take, in quarters clockwise."""
        sides = {-1: self.slip_left, 1: self.slip_right}
        slips = {turn: self.slip / 2 if own is None else own for turn, own in sides.items()}
        slips[2] = self.slip_back or 0.0
        straight = 1 - math.fsum(slips.values())
        if straight < -_ROUNDING:
            raise InputError(f"the chances of a slip add up to {1 - straight:g}, which is over 1")
        chances = {0: straight if straight > _ROUNDING else 0.0} | slips
        return {turn: chance for turn, chance in chances.items() if chance > 0}

    def as_toml(self) -> str:
        """The lines of a world file that say how these differ from a plain maze's."""
        lines = []
        for name in NAMES:
            if (value := getattr(self, name)) == getattr(PLAIN, name):
                continue
            if name in BY_CELL:
                lines += [f"\n[{name}]"]
                lines += [f'"{r},{c}" = {json.dumps(value[r, c])}' for r, c in sorted(value)]
            else:
                lines.append(f"{name} = {json.dumps(value)}")
        return "\n".join(lines)


PLAIN = Rules()
NAMES = tuple(item.name for item in fields(Rules))


def checked_reward(name: str, reward: object) -> float:
    return checked_number(name, reward, -MAX_REWARD, MAX_REWARD)


def checked_target(name: str, target: object) -> Target:
    if isinstance(target, str) and target.lower() == "start":
        return "start"
    return _checked_position(name, target)


def _checked_position(name: str, place: object) -> Position:
    parts = _items(place)
    if len(parts) != 2 or not all(isinstance(part, int | np.integer) for part in parts):
        raise InputError(f"{name}: {place!r} is not a row and a column, such as 1,3")
    row, column = (checked_integer(f"{name}: a row or a column", part) for part in parts)
    return row, column


def _checked_wind(name: str, wind: object) -> tuple[int, ...]:
    return tuple(checked_integer(name, one, -_MAX_WIND, _MAX_WIND) for one in _items(wind))


def _checked_by_cell(
    check: Callable[[str, object], Value], name: str, given: object
) -> dict[Position, Value]:
    pairs: list[tuple[object, object]]
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        text = " ".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
        words = re.sub(r"\s*([,=])\s*", r"\1", text).split()
        if bad := [word for word in words if word.count("=") != 1]:
            example = "1,3=-1" if check is checked_reward else "1,3=0,0"
            raise InputError(f"cannot read {bad[0]!r} in {name}: write it as in {example}")
        pairs = [(word.split("=")[0], _number(word.split("=")[1])) for word in words]
    return {_checked_position(name, place): check(name, value) for place, value in pairs}


def _items(given: object) -> list[object]:
    if isinstance(given, str):
        return list(map(_number, given.strip("()[] ").replace(",", " ").split()))
    if isinstance(given, np.ndarray):
        return list(np.atleast_1d(given))
    return list(given) if isinstance(given, Sequence) else [given]


def _number(text: str) -> object:
    """The text itself if it is no number, for the error to quote."""
    try:
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    except ValueError:
        return text


_CHECKS: dict[str, Callable[[str, object], object]] = {
    **dict.fromkeys(NAMES, partial(checked_number, low=0, high=1)),
    **{name: checked_reward for name in NAMES if name.endswith("_reward")},
    "wind": _checked_wind,
    "cell_reward": partial(_checked_by_cell, checked_reward),
    "jump": partial(_checked_by_cell, checked_target),
    "launch": partial(_checked_by_cell, checked_target),
}
