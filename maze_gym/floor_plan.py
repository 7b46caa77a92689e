"""The layout of a maze: its cells, its walls, and the rules that came with them."""

import operator
from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, Bools, Ints
from .errors import InputError
from .rules import PLAIN, Position, Rules

Places = Sequence[int] | Sequence[Sequence[int]] | Ints  # One position, or several.

MAX_CELLS = 2048 * 2048


class Action(IntEnum):
    UP = 0
    RIGHT = 1
    DOWN = 2
    LEFT = 3


class Cell(IntEnum):
    FLOOR = 0
    BLOCK = 1
    START = 2
    GOAL = 3
    TRAP = 4


OFFSETS = ((-1, 0), (0, 1), (1, 0), (0, -1))  # The (row, column) change of each action.

_ON_A_BLOCK = (
    "; positions are (row, column), counted from 0. If walls were taken for floor, "
    "give a legend, such as --legend 0=wall 1=floor"
)


def check_size(rows: int, columns: int) -> None:
    """Refuse a size past the limit. Readers call this before they allocate."""
    if rows < 1 or columns < 1:
        raise InputError("the maze is empty")
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"the maze is too large: {rows:,} x {columns:,} cells, "
            f"and the limit is {MAX_CELLS:,} cells (2,048 x 2,048)"
        )


class FloorPlan:
    """The data of a `Maze`, which is all that drawing one needs.

    `cells[row, column]` is a `Cell`. `right_walls` and `lower_walls` have the same shape, and
    are true where nothing passes from the cell to its neighbour on that side. States number
    the open cells row by row. `rules` are those of a world file; an env's options override them.
    """

    def __init__(
        self,
        cells: ArrayLike,
        right_walls: ArrayLike = False,
        lower_walls: ArrayLike = False,
        rules: Rules = PLAIN,
    ) -> None:
        self.cells: Array = np.array(cells, dtype=np.uint8, order="C")
        if self.cells.ndim != 2 or (self.cells > max(Cell)).any():
            raise InputError("cells must be a two-dimensional grid of Cell values")
        check_size(*self.cells.shape)
        # Edges and blocks count as walls too, so that mazes that act alike compare equal.
        blocked = np.pad(self.cells == Cell.BLOCK, ((0, 1), (0, 1)), constant_values=True)
        self.right_walls: Bools = np.logical_or(right_walls, blocked[:-1, :-1] | blocked[:-1, 1:])
        self.lower_walls: Bools = np.logical_or(lower_walls, blocked[:-1, :-1] | blocked[1:, :-1])
        for array in self._arrays():
            array.flags.writeable = False
        self.rules = rules
        self._check_rules()

    @property
    def shape(self) -> tuple[int, int]:
        return self.cells.shape[0], self.cells.shape[1]

    @property
    def starts(self) -> list[Position]:
        return self._find(Cell.START)

    @property
    def goals(self) -> list[Position]:
        return self._find(Cell.GOAL)

    @property
    def traps(self) -> list[Position]:
        return self._find(Cell.TRAP)

    @property
    def has_thin_walls(self) -> bool:
        return self != FloorPlan(self.cells, rules=self.rules)

    @cached_property
    def open(self) -> Bools:
        """[row, column]: whether the cell is a state. It lays per-state arrays out on the grid."""
        return np.asarray(self.cells != Cell.BLOCK)

    @cached_property
    def positions(self) -> Ints:
        """[state, 2]: the row and column of each state."""
        return np.argwhere(self.open).astype(np.int32)

    @cached_property
    def states(self) -> Ints:
        """[row, column]: the state of each cell, or −1 for a block."""
        numbers = np.cumsum(self.open, dtype=np.int32).reshape(self.shape) - 1
        return np.where(self.open, numbers, -1)

    def position(self, state: int) -> Position:
        row, column = self.positions[state].tolist()
        return row, column

    def moves(self) -> Ints:
        """[state, action]: where each move leads by the walls alone. A bump stays in place."""
        here, moves = self.states.ravel(), np.empty((self.cells.size, len(Action)), np.int32)
        for forward, back, walls, stride in [
            (Action.RIGHT, Action.LEFT, self.right_walls, 1),
            (Action.DOWN, Action.UP, self.lower_walls, self.shape[1]),
        ]:
            # What a move adds to the state. The edge is a wall, so nothing wraps round it.
            change = (np.roll(here, -stride) - here) * ~walls.ravel()
            moves[:, forward], moves[:, back] = here + change, here - np.roll(change, stride)
        return moves if self.open.all() else moves.compress(self.open.ravel(), axis=0)

    def marked(self, start: Places | None = None, goal: Places | None = None) -> Self:
        """A copy with other starts or goals, each given as (row, column) or a list of those."""
        given = {k: v for k, v in [(Cell.START, start), (Cell.GOAL, goal)] if v is not None}
        if not given:
            return self
        cells = np.where(np.isin(self.cells, list(given)), Cell.FLOOR, self.cells)
        for kind, places in given.items():
            name = kind.name.lower()
            for place in _positions(name, places):
                self._check_inside(name, place)
                if cells[place] not in (Cell.FLOOR, kind):
                    hint = _ON_A_BLOCK if cells[place] == Cell.BLOCK else ""
                    raise InputError(
                        f"the {name} {place} is on a {Cell(cells[place]).name.lower()}{hint}"
                    )
                cells[place] = kind
        # A goal's own reward goes with the goal, and a new goal pays `goal_reward`.
        changed = np.argwhere((cells == Cell.GOAL) != (self.cells == Cell.GOAL)).tolist()
        rules = self.rules.without_rewards_at((row, column) for row, column in changed)
        return type(self)(cells, self.right_walls, self.lower_walls, rules)

    def with_rules(self, rules: Rules) -> Self:
        return self if rules == self.rules else type(self)(*self._arrays(), rules)

    def _check_rules(self) -> None:
        rules, columns = self.rules, self.shape[1]
        if rules.wind and len(rules.wind) != columns:
            raise InputError(
                f"wind must have a number for each of {columns:,} columns, not {len(rules.wind):,}"
            )
        if both := rules.jump.keys() & rules.launch.keys():
            raise InputError(f"the cell {min(both)} has both a jump and a launch; keep one")
        for place in rules.cell_reward:
            self._check_place("cell reward at", place, Cell.BLOCK)
        for name, leaps in [("jump", rules.jump), ("launch", rules.launch)]:
            for source, target in leaps.items():
                self._check_place(f"{name} from", source, Cell.BLOCK, Cell.GOAL, Cell.TRAP)
                if target != "start":
                    self._check_place(f"{name} to", target, Cell.BLOCK)

    def _check_place(self, name: str, place: Position, *barred: Cell) -> None:
        self._check_inside(name, place)
        if (kind := self.cells.item(place)) in barred:
            raise InputError(f"the {name} {place} is on a {Cell(kind).name.lower()}")

    def _check_inside(self, name: str, place: Position) -> None:
        if not all(0 <= at < size for at, size in zip(place, self.shape, strict=True)):
            raise InputError(
                f"the {name} {place} is outside the {self.shape[0]} x {self.shape[1]} "
                "maze; positions are (row, column), counted from 0"
            )

    def _find(self, kind: Cell) -> list[Position]:
        return [(row, column) for row, column in np.argwhere(self.cells == kind).tolist()]

    def _arrays(self) -> tuple[Array, Bools, Bools]:
        return self.cells, self.right_walls, self.lower_walls

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, FloorPlan)
            and self.rules == other.rules
            and all(map(np.array_equal, self._arrays(), other._arrays()))
        )

    def __hash__(self) -> int:
        return hash(self.cells.tobytes())

    def __reduce__(self) -> tuple[type[Self], tuple[Array, Bools, Bools, Rules]]:
        return type(self), (*self._arrays(), self.rules)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.shape[0]} x {self.shape[1]} cells>"


def _positions(name: str, places: Places) -> list[Position]:
    try:
        given = np.array(places, dtype=object)
        pairs = [given] if given.ndim == 1 and given.size else given
        return [(operator.index(row), operator.index(column)) for row, column in pairs]
    except (TypeError, ValueError):
        raise InputError(
            f"{name} must be a (row, column) pair of whole numbers or a list of such pairs, "
            f"not {places!r}"
        ) from None
