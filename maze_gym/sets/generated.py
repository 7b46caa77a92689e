"""The walls of generated mazes, each drawn again until it is in the split that is wanted."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from .._jit.compiling import compiled
from ..arrays import Array, Bools, Ints
from ..errors import InputError
from ..generators import ALGORITHMS, Family, knock_down
from ..streams import Stream, below, first_word, seed_words
from .splits import TEST_EVERY, Split, wall_fingerprint
from .stack import Shape, check_stack_size

_SEEDS = 2**31
_TRIES_AT_FIRST = 5000  # A family in which these find nothing is taken to have nothing.
_NO_END = 2**62
_BATCH_CELLS = 2**20
_SMALLEST_BATCH = 16


class Generated:
    """An endless row of the walls in one split. The families take turns."""

    def __init__(self, families: Sequence[Family], split: Split, shape: Shape, key: int) -> None:
        self.families, self._split, self._shape, self._key = families, split, shape, key
        for number, family in enumerate(families):
            alone = min(family.rows, family.columns) == 1 or _knocks_all_down(family)
            seeds, _ = self._look_up(range(number, number + 1), 1 if alone else _TRIES_AT_FIRST)
            if seeds[0] < 0:
                raise InputError(
                    f"{family} makes so few mazes that none is in the {split} split; "
                    'choose a larger size or, in Python, split="all"'
                )

    def carve(
        self, numbers: Ints, right_walls: Bools, lower_walls: Bools, tries: int = _NO_END
    ) -> tuple[Ints, Array]:
        """Fills in the walls. Returns each maze's seed, or −1 for none, and its fingerprint."""
        found = np.full(len(numbers), -1), np.zeros(len(numbers), np.uint64)
        words, turns = seed_words(numbers, self._key), numbers % len(self.families)
        wanted, out = (self._split != "test", self._split != "train"), (right_walls, lower_walls)
        for turn, (algorithm, *size) in enumerate(self.families):
            if (chosen := np.flatnonzero(turns == turn)).size:
                _carver(algorithm)(chosen, words, *size, wanted, tries, *out, *found)
        return found

    def _look_up(self, numbers: range, tries: int = _NO_END) -> tuple[Ints, Array]:
        right_walls, lower_walls = np.empty((2, len(numbers), *self._shape), dtype=bool)
        return self.carve(np.array(numbers), right_walls, lower_walls, tries)

    def first_distinct(self, count: int) -> Ints:
        """The numbers of the first `count` mazes that repeat no earlier one."""
        check_stack_size(count, *self._shape)
        full_batch = max(_BATCH_CELLS // (self._shape[0] * self._shape[1]), _SMALLEST_BATCH)
        found: dict[int, int] = {}
        drawn, batch = 0, min(count, full_batch)
        while len(found) < count:
            before, numbers = len(found), range(drawn, drawn + batch)
            fingerprints = self._look_up(numbers)[1].tolist()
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
                fingerprints[maze] = wall_fingerprint(walls, columns)
                if wanted[1 if fingerprints[maze] % np.uint64(TEST_EVERY) == 0 else 0]:
                    seeds[maze] = seed
                    break
            for row in range(rows):
                for column in range(columns):
                    right_walls[maze, row, column] = walls[0, row * columns + column]
                    lower_walls[maze, row, column] = walls[1, row * columns + column]

    return compiled(carve)
