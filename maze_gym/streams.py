"""Random streams that give the same numbers in plain Python and in compiled code.

A stream is one 64-bit word, so every seed can have its own and a checkpoint can hold it. The
generator is SplitMix64 (Steele, Lea and Flood, 2014). It is fixed here, not borrowed from NumPy,
because a generated maze must stay the same in every release.
"""

from typing import Any, NamedTuple

import numpy as np

from .arrays import Array

MAX_SEED = 2**63 - 1

_MASK = 0xFFFFFFFFFFFFFFFF
_GOLDEN_RATIO = 0x9E3779B97F4A7C15


class Stream(NamedTuple):
    word: Any  # One uint64: an array in compiled code, a memoryview (which gives ints) in Python.
    newlib: bool = False  # Use the C library's `rand()` that the slides' program ran on.


def seed_words(seeds: Any, purpose: int = 0) -> Array:
    """The starting word of each seed's stream, shaped [seed, 1]. Purposes are independent."""
    words = np.array(seeds, dtype=np.uint64).reshape(-1, 1)
    return np.asarray(_scramble(_scramble(words + _GOLDEN_RATIO) + purpose))


def python_stream(word: Array, newlib: bool = False) -> Stream:
    """A stream for uncompiled code, which advances `word` in place."""
    return Stream(memoryview(word), newlib)  # type: ignore[arg-type, unused-ignore]


def uniform(stream: Stream) -> float:
    """A number in (0, 1]."""
    if stream.newlib:
        return _rand(stream) / 0x7FFFFFFF
    return (_bits(stream, 53) + 1) * 2.0**-53


def below(count: int, stream: Stream) -> int:
    """One of 0, 1, …, count − 1."""
    if stream.newlib:
        return _rand(stream) % count
    return _bits(stream, 32) * count >> 32


def choose(probabilities: Any, chance: float) -> int:
    """The first index whose cumulative probability reaches `chance`, a draw from `uniform`."""
    index, cumulative = 0, 0.0
    for candidate in range(len(probabilities) - 1):
        cumulative += probabilities[candidate]
        index += cumulative < chance  # Counting has no branch for the processor to mispredict.
    return index


def _bits(stream: Stream, count: int) -> int:
    word = (stream.word[0] + _GOLDEN_RATIO) & _MASK
    stream.word[0] = word
    return int(np.int64(_scramble(word) >> (64 - count)))


def _scramble(word: Any) -> Any:
    word = ((word ^ (word >> 30)) * 0xBF58476D1CE4E5B9) & _MASK
    word = ((word ^ (word >> 27)) * 0x94D049BB133111EB) & _MASK
    return word ^ (word >> 31)


def _rand(stream: Stream) -> int:
    stream.word[0] = (stream.word[0] * 6364136223846793005 + 1) & _MASK
    return int(np.int64((stream.word[0] >> 32) & 0x7FFFFFFF))
