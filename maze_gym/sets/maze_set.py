"""A set of mazes, each of which has a number and a name."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Ints
from ..errors import InputError, checked_integer
from ..formats import LegendSource, MazeSource
from ..formats.legend import parse_legend
from ..generators import ALGORITHMS, Family, generate_from_spec, is_spec, read_spec
from ..maze import Cell, Maze
from ..streams import MAX_SEED, seed_words
from ..wording import counted
from .generated import Generated
from .listed import Entry, Listed, split_name
from .places import FreeCells, Placer, Placing
from .splits import Split
from .stack import MazeStack, check_stack_size

SetSource = MazeSource | Sequence[MazeSource]

MAX_TRAIN_MAZES = 10**6
MAX_NUMBER = 2**63 - 1

_BETWEEN_SPECS = re.compile(rf"[\s,;]+(?=(?:{'|'.join(ALGORITHMS)}):)", re.IGNORECASE)


class MazeSet:
    """Mazes for training or for testing. The two splits never have a maze in common.

    `mazes` is a generator spec without a seed, such as "wilson:8x8", or several of those; or it
    is a folder, or a list of mazes' names or of anything that `load_maze` takes.
    `train_mazes` keeps only so many mazes, which differ in walls or traps, in the train split.
    `start` and `goal` are each "drawn", "fixed" (as the maze marks it) or (row, column). By
    default, generated mazes have them drawn and others have them fixed.
    `seed` picks the generated mazes and the drawn places.
    Files that cannot be used are in `left_out` with the reason, and are logged unless `quiet`.

    Maze number i depends on these options and on i alone. `size` counts the mazes, and is None if
    they have no end. Numbers from `size` up go round the same walls again, with new drawn places.
    """

    def __init__(
        self,
        mazes: SetSource = "wilson:8x8",
        split: Split = "train",
        *,
        train_mazes: int | None = None,
        start: Placing | None = None,
        goal: Placing | None = None,
        seed: int = 0,
        legend: LegendSource | None = None,
        quiet: bool = False,
    ) -> None:
        if split not in get_args(Split):
            raise InputError(f"split must be train, test or all, not {split!r}")
        if train_mazes is not None:
            train_mazes = checked_integer("train_mazes", train_mazes, 1, MAX_TRAIN_MAZES)
        count = train_mazes if split == "train" else None
        seed = checked_integer("seed", seed, 0, MAX_SEED)
        wall_key, self._place_key = (seed_words([seed], purpose).item() for purpose in (1, 2))
        sources = _sources(mazes)
        families = _families(sources)
        if parse_legend(legend) and families:
            raise InputError(f"a legend is for a file, text or an array, not for {families[0]}")
        usual: Placing = "drawn" if families else "fixed"
        placer = Placer(usual if start is None else start, usual if goal is None else goal)

        self.split = split
        # The arguments that would make this set again.
        self.options: dict[str, object] = {"mazes": sources, "split": split, "seed": seed}
        self.options |= {"train_mazes": train_mazes, "start": start, "goal": goal, "legend": legend}
        self.size: int | None = count
        self.left_out: dict[str, str] = {}
        self._generated: Generated | None = None
        self._distinct: Ints | None = None  # With `train_mazes`, the numbers of their walls.
        if families:
            self.shape = max(f.rows for f in families), max(f.columns for f in families)
            check_stack_size(count or len(families), *self.shape)
            entries = [_open_room(family, placer) for family in families]
            self._generated = Generated(families, split, self.shape, wall_key)
            self._distinct = self._generated.first_distinct(count) if count else None
        else:
            listed = Listed(sources, split, placer, legend)
            self.shape, self.left_out = listed.shape, listed.left_out
            for name, reason in () if quiet else self.left_out.items():
                logging.getLogger("maze_gym").warning("Left out %s: %s", name, reason)
            entries = listed.chosen(count)
            self.size = len(entries)
        names, templates, free, _ = zip(*entries, strict=True)
        self._templates = MazeStack.of(templates, names, self.shape)
        self._free, self._placer = FreeCells(free, self.shape), placer

    @property
    def time_limit(self) -> int:
        """Steps enough to visit every cell of the largest maze four times, and at least 100."""
        return max(4 * self.shape[0] * self.shape[1], 100)

    @property
    def draws_places(self) -> bool:
        return bool(self._placer.drawn)

    def replaced(self, **options: object) -> "MazeSet":
        """The set with some other options, as in `replaced(split="test")`."""
        return MazeSet(**{"quiet": True, **self.options, **options})  # type: ignore[arg-type]

    def stack(self, numbers: ArrayLike, every_start: bool = False) -> MazeStack:
        """The mazes with these numbers, padded to `shape`, which holds any maze of any split.

        With `every_start`, each cell where the start could have been drawn is a start.
        """
        numbers = _checked_numbers(numbers)
        check_stack_size(len(numbers), *self.shape)
        walls = numbers if self._distinct is None else self._distinct[numbers % len(self._distinct)]
        which = walls % len(self._templates)
        stack = self._templates.taken(which)
        cells, form, parts = stack.cells, "%s", [stack.names]
        if self._generated:
            seeds, _ = self._generated.carve(walls, stack.right_walls, stack.lower_walls)
            form += ",seed=%d"
            parts.append(seeds.tolist())
        if drawn := self._placer.drawn:
            places = self._free.draw(which, seed_words(numbers, self._place_key), len(drawn))
            for kind, (rows, columns) in zip(drawn, map(np.transpose, places), strict=True):
                cells[np.arange(len(cells)), rows, columns] = kind.value
                form += f" {kind.name.lower()}=%d,%d"
                parts += rows.tolist(), columns.tolist()
        if every_start and Cell.START in drawn:
            cells[self._free.grids[which] & (cells == Cell.FLOOR.value)] = Cell.START.value
        return replace(stack, names=[form % maze for maze in zip(*parts, strict=True)])

    def __getitem__(self, number: int) -> Maze:
        return self.stack([checked_integer("a maze's number", number, 0, MAX_NUMBER)])[0]

    def __len__(self) -> int:
        if self.size is None:
            raise TypeError("this set of mazes has no end, and so no length")
        return self.size

    def __bool__(self) -> bool:
        return True  # No set is empty, and Python would otherwise ask for its length.

    def __iter__(self) -> Iterator[Maze]:
        if self.size is None:  # Or `list` and `in` would never return.
            raise InputError(
                "this set of mazes has no end; take some by number, as in "
                "[maze_set[i] for i in range(100)]"
            )
        return map(self.__getitem__, range(self.size))

    def name(self, number: int) -> str:
        """Its file or its spec, then any drawn places: `dfs:4x4,seed=7 start=0,2 goal=3,1`."""
        return self.stack([number]).names[0]

    def named(self, name: str) -> Maze:
        """The maze that has this name."""
        source, places = split_name(name)
        if source in self._numbers and not self._generated:
            maze = self._templates[self._numbers[source]]
        elif is_spec(source):
            maze = generate_from_spec(source)
        else:
            raise InputError(
                f"no maze in the {self.split!r} split is named {name!r}; one is {self.name(0)!r}"
            )
        return maze.marked(**self._placer.given | places)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        """By source, the first maze that has it."""
        numbers: dict[str, int] = {}
        for number, name in enumerate(self._templates.names):
            numbers.setdefault(split_name(name)[0], number)
        return numbers

    def __repr__(self) -> str:
        count = "endless mazes" if self.size is None else counted(self.size, "maze")
        rows, columns = self.shape
        return f"<MazeSet of {count} of up to {rows} x {columns} cells, split={self.split!r}>"


def _sources(mazes: SetSource) -> list[MazeSource]:
    if isinstance(mazes, str) and is_spec(mazes):
        return list(_BETWEEN_SPECS.split(mazes))
    if isinstance(mazes, str | os.PathLike | Maze) or getattr(mazes, "ndim", None) == 2:
        return [mazes]  # type: ignore[list-item]
    if not isinstance(mazes, Sequence | np.ndarray | Iterator):
        raise InputError(
            f"mazes must be a generator spec, a folder or a list of mazes, not {mazes!r}"
        )
    return [str(one) if isinstance(one, str) else one for one in mazes]  # type: ignore[misc]


def _families(sources: Sequence[MazeSource]) -> list[Family]:
    """Those of the specs without a seed. With a seed, a spec is one maze like any other."""
    specs = [read_spec(split_name(s)[0]) for s in sources if isinstance(s, str) and is_spec(s)]
    families = [family for family, seed in specs if seed is None]
    if 0 < len(families) < len(sources):
        raise InputError(
            f"{families[0]} stands for all the mazes of that generator, so it cannot be listed "
            f"with single mazes; for one of them, write {families[0]},seed=0"
        )
    return families


def _open_room(family: Family, placer: Placer) -> Entry:
    """It stands for each maze of the family, in all of which every cell can reach every other."""
    try:
        return Entry(str(family), *placer.prepared(Maze(family.cells())))
    except InputError as error:
        raise InputError(f"{family}: {error}") from None


def _checked_numbers(numbers: ArrayLike) -> Ints:
    given = np.asarray(numbers)
    if given.ndim == 1 and given.size and given.dtype.kind in "iu":
        checked = given.astype(np.int64)
        if checked.min() >= 0:
            return checked
    raise InputError(f"expected one or more maze numbers from 0 to {MAX_NUMBER:,}, not {given}")
