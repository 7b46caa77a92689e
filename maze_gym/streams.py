"""Random streams that give the same numbers in plain Python and in compiled code.

A stream is one 64-bit word, so every seed can have its own and a checkpoint can hold it. The
generator is PCG32 (O'Neill, 2014), seeded through SplitMix64. It is fixed here, not borrowed
from NumPy, because a generated maze must stay the same in every release.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array

MAX_SEED = 2**63 - 1

_MASK = 0xFFFFFFFFFFFFFFFF
_MULTIPLIER = 6364136223846793005  # Knuth's.
_INCREMENT = 109  # Any odd number serves. This is the one in PCG's published example.
_GOLDEN_RATIO = 0x9E3779B97F4A7C15


class Stream(NamedTuple):
    word: Array  # One uint64. Uncompiled code has a memoryview of it, which gives Python ints.


def seed_words(seeds: ArrayLike, purpose: int = 0) -> Array:
    """The starting word of each seed's stream, shaped [seed, 1]. Purposes are independent."""
    return first_word(np.array(seeds, dtype=np.uint64).reshape(-1, 1), purpose)


def first_word(seed: Array, purpose: int) -> Array:
    """The same for any uint64 array or, in compiled code, for one uint64."""
    return _scramble(_scramble(seed + _GOLDEN_RATIO) + np.uint64(purpose))


def python_stream(word: Array) -> Stream:
    """A stream for uncompiled code, which advances `word` in place."""
    return Stream(memoryview(word))  # type: ignore[arg-type, unused-ignore]


def uniform(stream: Stream) -> float:
    """A number in (0, 1]."""
    return (_pcg32(stream) + 1) * 2.0**-32


def below(count: int, stream: Stream) -> int:
    """One of 0, 1, …, count − 1."""
    return _pcg32(stream) * count >> 32


def choose(probabilities: Array | Sequence[float], chance: float) -> int:
    """The first index whose cumulative probability reaches `chance`, a draw from `uniform`."""
    index, cumulative = 0, 0.0
    for candidate in range(len(probabilities) - 1):
        cumulative += probabilities[candidate]
        index += cumulative < chance  # Counting has no branch for the processor to mispredict.
    return index


def fill_thresholds(probabilities: Array, thresholds: Array) -> None:
    """Prepare to draw many times from one distribution: its running sums, in 32-bit units."""
    cumulative = 0.0
    for candidate in range(len(probabilities) - 1):
        cumulative += probabilities[candidate]
        thresholds[candidate] = np.uint64(cumulative * 2.0**32 if cumulative < 1 else 2.0**32)


def draw_by_thresholds(thresholds: Array, stream: Stream) -> int:
    """Just what `choose` gives with `uniform`. Whole numbers halve the wait for each step."""
    index, drawn = 0, np.uint64(_pcg32(stream))
    for candidate in range(len(thresholds) - 1):
        index += thresholds[candidate] <= drawn
    return index


def _pcg32(stream: Stream) -> int:
    word = stream.word[0]
    stream.word[0] = (word * _MULTIPLIER + _INCREMENT) & _MASK
    mixed = (((word >> 18) ^ word) >> 27) & 0xFFFFFFFF
    rotated = ((mixed << 32 | mixed) >> (word >> 59)) & 0xFFFFFFFF
    return int(np.int64(rotated))  # numba's `int` alone leaves an unsigned number unsigned.


def _scramble(word: Array) -> Array:
    word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9
    word = (word ^ (word >> 27)) * 0x94D049BB133111EB
    scrambled: Array = word ^ (word >> 31)
    return scrambled
