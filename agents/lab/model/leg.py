"""A run is made of legs. A new one begins where the user changes the world or adds episodes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

import numpy as np

from maze_gym.arrays import Array
from maze_gym.maze import Position

from ...settings import Checked
from .frames import Curve, Mark, Report, Values
from .world import World

MAX_EARLIER_POINTS = 1000  # Of each curve, from all the legs before.
MAX_MARKS = 100

REGRET, LENGTH = "exact/regret", "episode/length"
CHANGED, WENT_ON = "world changed", "more episodes"  # The labels of marks.
NO_CURVE = Curve(np.empty(0), np.empty(0))

State = dict[str, Array]


@dataclass(frozen=True, eq=False)
class Leg:
    """All that stays the same along one leg."""

    maker: Callable[["Leg"], "Process"]
    world: World
    settings: Mapping[str, object]
    first: int = 0  # The episode or the sweep at which it began.
    earlier: Mapping[str, Curve] = field(default_factory=dict)
    marks: tuple[Mark, ...] = ()

    def begin(self) -> "Process":
        """With nothing learned. `restore` then puts it anywhere on the leg."""
        return self.maker(self)


class Process(Protocol):
    """An agent or a planner on one leg."""

    leg: Leg
    unit: Literal["step", "sweep"]

    @property
    def settings(self) -> Checked: ...

    @property
    def position(self) -> int:
        """The steps or sweeps so far."""

    @property
    def x(self) -> int:
        """The finished episodes or sweeps."""

    @property
    def planned(self) -> int:
        """Episodes, or 0."""

    @property
    def finished(self) -> bool: ...

    def advance(
        self,
        steps: int,
        deadline: float,
        last_x: int | None = None,
        is_done: Callable[[], bool] = bool,
    ) -> None:
        """Stops at the first of these limits, or at the end, but takes a step if it can.

        `is_done` is asked now and then, and always after a network's update.
        """

    def explained_step(self) -> Report: ...

    def learned(self) -> bytes:
        """Something that an update changes, and nothing else does."""

    def state(self) -> State:
        """A copy of all that changes along the leg."""

    def restore(self, state: State) -> None: ...

    def carried_to(self, leg: Leg) -> "Process | None":
        """A process on the next leg that knows what this one does; None if that cannot be."""

    def trail(self) -> list[Position]:
        """It ends with the walker's cell."""

    def values(self) -> Values: ...

    def tags(self) -> list[str]: ...

    def curve(self, tag: str) -> Curve:
        """On this leg."""


def whole_curve(process: Process, tag: str) -> Curve:
    earlier, own = process.leg.earlier.get(tag, NO_CURVE), process.curve(tag)
    return Curve(np.append(earlier.x, own.x), np.append(earlier.y, own.y))


def next_leg(process: Process, world: World, label: str, **settings: object) -> Leg:
    """Settings stay as they are in force. Marks at one position become one."""
    leg, position = process.leg, process.position
    tags = {*leg.earlier, *process.tags()}
    earlier = {tag: thinned(whole_curve(process, tag)) for tag in tags}
    marks = [mark for mark in leg.marks if mark.position < position or mark.label != label]
    return replace(
        leg,
        world=world,
        settings={**vars(process.settings), **settings},
        first=process.x,
        earlier=earlier,
        marks=(*marks, Mark(position, process.x, label))[-MAX_MARKS:],
    )


def thinned(curve: Curve) -> Curve:
    """The highest point of each stretch, so that the spike after a change stays."""
    if len(curve.x) <= MAX_EARLIER_POINTS:
        return curve
    stretches = (curve.x * (MAX_EARLIER_POINTS - 1) / max(curve.x[-1], 1)).astype(int)
    order = np.lexsort((-curve.y, stretches))
    kept = order[np.unique(stretches[order], return_index=True)[1]]
    return Curve(curve.x[kept], curve.y[kept])
