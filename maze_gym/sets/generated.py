"""The walls of generated mazes, and which split each belongs to.

A maze is for testing if a fingerprint of its walls is a multiple of five, and otherwise for
training. No seed or option enters the fingerprint, so no two sets can disagree about a maze.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from .._jit.compiling import compiled
from ..arrays import Array, Bools, Ints
from ..errors import InputError
from ..generators import ALGORITHMS, Family, knock_down
from ..streams import Stream, below, first_word, seed_words
from .stack import Shape, check_stack_size

Split = Literal["train", "test", "all"]

TEST_EVERY = 5

_SEEDS = 2**31
_FNV_PRIME = 0x100000001B3
_TRIES_AT_FIRST = 5000  # A family in which these find nothing is taken to have nothing.
_NO_END = 2**62
_BATCH_CELLS = 2**20
_SMALLEST_BATCH = 16


class Carved(NamedTuple):
    right_walls: Bools
    lower_walls: Bools
    seeds: Ints  # What `generate` takes to make the same walls, or −1 if none were found.
    fingerprints: Array


class Generated:
    """An endless row of the walls in one split. The families take turns."""

    def __init__(self, families: Sequence[Family], split: Split, shape: Shape, key: int) -> None:
        self.families, self._split, self._shape, self._key = families, split, shape, key
        for number, family in enumerate(families):
            alone = min(family.rows, family.columns) == 1 or _knocks_all_down(family)
            if self.carve(np.array([number]), 1 if alone else _TRIES_AT_FIRST).seeds[0] < 0:
                raise InputError(
                    f"{family} makes so few mazes that none is in the {split} split; "
                    'choose a larger size, or split="all"'
                )

    def carve(self, numbers: Ints, tries: int = _NO_END) -> Carved:
        count = len(numbers)
        right, lower = np.ones((2, count, *self._shape), dtype=bool)
        carved = Carved(right, lower, np.full(count, -1), np.zeros(count, np.uint64))
        words, turns = seed_words(numbers, self._key), numbers % len(self.families)
        wanted = self._split != "test", self._split != "train"
        for turn, (algorithm, *size) in enumerate(self.families):
            if (chosen := np.flatnonzero(turns == turn)).size:
                _carver(algorithm)(chosen, words, *size, wanted, tries, *carved)
        return carved

    def first_distinct(self, count: int) -> Ints:
        """The numbers of the first `count` mazes that repeat no earlier one."""
        check_stack_size(count, *self._shape)
        full_batch = max(_BATCH_CELLS // (self._shape[0] * self._shape[1]), _SMALLEST_BATCH)
        found: dict[int, int] = {}
        drawn, batch = 0, min(count, full_batch)
        while len(found) < count:
            before, numbers = len(found), range(drawn, drawn + batch)
            fingerprints = self.carve(np.array(numbers)).fingerprints.tolist()
            for fingerprint, number in zip(fingerprints, numbers, strict=True):
                found.setdefault(fingerprint, number)
            if len(found) == before and batch == full_batch:
                raise InputError(
                    f"train_mazes is {count:,}, but {' and '.join(map(str, self.families))} gave "
                    f"only {len(found):,} for training; ask for fewer, or choose a larger size"
                )
            drawn, batch = drawn + batch, min(2 * batch, full_batch)
        return np.array(list(found.values())[:count])


def _knocks_all_down(family: Family) -> bool:
    inner_walls = (family.rows - 1) * (family.columns - 1)  # Those that a spanning tree leaves.
    return round(family.loops * inner_walls) == inner_walls


@cache
def _carver(algorithm: str) -> Callable[..., None]:
    dig = ALGORITHMS[algorithm]

    def carve(
        chosen: Ints,
        words: Array,
        rows: int,
        columns: int,
        loops: float,
        wanted: tuple[bool, bool],
        tries: int,
        right_walls: Bools,
        lower_walls: Bools,
        seeds: Ints,
        fingerprints: Array,
    ) -> None:
        """Each chosen maze draws seeds until one gives walls of a wanted split."""
        walls, stream = np.zeros((2, rows * columns), np.bool_), Stream(np.zeros(1, np.uint64))
        for maze in chosen:
            for _ in range(tries):
                seed = below(_SEEDS, Stream(words[maze]))
                stream.word[0] = first_word(np.uint64(seed), 0)  # type: ignore[arg-type]
                walls.fill(True)
                dig(walls, rows, columns, stream)
                if loops:
                    knock_down(walls, columns, loops, stream)
                fingerprints[maze] = _fingerprint(walls, columns)
                if wanted[1 if fingerprints[maze] % np.uint64(TEST_EVERY) == 0 else 0]:
                    seeds[maze] = seed
                    break
            for row in range(rows):
                for column in range(columns):
                    right_walls[maze, row, column] = walls[0, row * columns + column]
                    lower_walls[maze, row, column] = walls[1, row * columns + column]

    return compiled(carve)


def _fingerprint(walls: Bools, columns: int) -> Array:
    """Fowler, Noll and Vo's hash, scrambled. A change here would move mazes between splits."""
    word = np.uint64(columns) << np.uint64(32)
    for cell in range(walls.shape[1]):
        word = (word ^ np.uint64(1 + walls[0, cell] + 2 * walls[1, cell])) * np.uint64(_FNV_PRIME)
    return first_word(word, 0)  # type: ignore[arg-type]
