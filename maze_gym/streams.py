"""Random streams that give the same numbers in plain Python and in compiled code.

A stream is one 64-bit word, so every seed can have its own and a checkpoint can hold it. The
generator is PCG32 (O'Neill, 2014), seeded through SplitMix64. It is fixed here, not borrowed
from NumPy, because a generated maze must stay the same in every release.
"""

from typing import Any, NamedTuple

import numpy as np

from .arrays import Array

MAX_SEED = 2**63 - 1

_MASK = 0xFFFFFFFFFFFFFFFF
_MULTIPLIER = 6364136223846793005  # Knuth's, which PCG and newlib both use.
_INCREMENT = 109  # Any odd number serves. This is the one in PCG's published example.
_GOLDEN_RATIO = 0x9E3779B97F4A7C15


class Stream(NamedTuple):
    word: Any  # One uint64: an array in compiled code, a memoryview (which gives ints) in Python.
    newlib: bool = False  # Use the C library's `rand()` that the slides' program ran on.


def seed_words(seeds: Any, purpose: int = 0) -> Array:
    """The starting word of each seed's stream, shaped [seed, 1]. Purposes are independent."""
    words = np.array(seeds, dtype=np.uint64).reshape(-1, 1)
    return _scramble(_scramble(words + _GOLDEN_RATIO) + purpose)


def python_stream(word: Array, newlib: bool = False) -> Stream:
    """A stream for uncompiled code, which advances `word` in place."""
    return Stream(memoryview(word), newlib)  # type: ignore[arg-type, unused-ignore]


def uniform(stream: Stream) -> float:
    """A number in (0, 1]."""
    if stream.newlib:
        return _rand(stream) / 0x7FFFFFFF
    return (_pcg32(stream) + 1) * 2.0**-32


def below(count: int, stream: Stream) -> int:
    """One of 0, 1, …, count − 1."""
    if stream.newlib:
        return _rand(stream) % count
    return _pcg32(stream) * count >> 32


def choose(probabilities: Any, chance: float) -> int:
    """The first index whose cumulative probability reaches `chance`, a draw from `uniform`."""
    index, cumulative = 0, 0.0
    for candidate in range(len(probabilities) - 1):
        cumulative += probabilities[candidate]
        index += cumulative < chance  # Counting has no branch for the processor to mispredict.
    return index


def fill_thresholds(probabilities: Any, thresholds: Any) -> None:
    """Prepare to draw many times from one distribution: its running sums, in 32-bit units."""
    cumulative = 0.0
    for candidate in range(len(probabilities) - 1):
        cumulative += probabilities[candidate]
        thresholds[candidate] = np.uint64(cumulative * 2.0**32 if cumulative < 1 else 2.0**32)


def draw_by_thresholds(thresholds: Any, stream: Stream) -> int:
    """Just what `choose` gives with `uniform`. Whole numbers halve the wait for each step."""
    index, drawn = 0, np.uint64(_pcg32(stream))
    for candidate in range(len(thresholds) - 1):
        index += thresholds[candidate] <= drawn
    return index


def _pcg32(stream: Stream) -> int:
    word = stream.word[0]
    stream.word[0] = (word * _MULTIPLIER + _INCREMENT) & _MASK
    mixed = (((word >> 18) ^ word) >> 27) & 0xFFFFFFFF
    return _signed(((mixed << 32 | mixed) >> (word >> 59)) & 0xFFFFFFFF)


def _rand(stream: Stream) -> int:
    stream.word[0] = (stream.word[0] * _MULTIPLIER + 1) & _MASK
    return _signed((stream.word[0] >> 32) & 0x7FFFFFFF)


def _signed(number: Any) -> int:
    """numba's `int` leaves an unsigned number unsigned."""
    return int(np.int64(number))


def _scramble(word: Array) -> Array:
    word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9
    word = (word ^ (word >> 27)) * 0x94D049BB133111EB
    return np.asarray(word ^ (word >> 31))
