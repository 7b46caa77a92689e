"""Which split a maze belongs to.

A maze is for testing if a fingerprint of its walls and traps is a multiple of five. No seed,
option or place in a list enters the fingerprint, so sets agree about a maze wherever it came from.
"""

import zlib
from collections.abc import Callable, Set
from functools import cache
from typing import Literal

import numpy as np

from .._jit.compiling import compiled
from ..arrays import Bools
from ..maze import Cell, Maze
from ..streams import first_word

Split = Literal["train", "test", "all"]

TEST_EVERY = 5

_FNV_PRIME = 0x100000001B3


def wall_fingerprint(walls: Bools, columns: int) -> np.uint64:
    """Fowler, Noll and Vo's hash, scrambled. A change here would move mazes between splits.

    It is for compiled code. `walls` are as the generators have them.
    """
    word = np.uint64(columns) << np.uint64(32)
    for cell in range(walls.shape[1]):
        word = (word ^ np.uint64(1 + walls[0, cell] + 2 * walls[1, cell])) * np.uint64(_FNV_PRIME)
    return first_word(word, 0)  # type: ignore[arg-type, return-value]


def fingerprint(maze: Maze) -> int:
    """That of its walls alone if it has no trap, as no generated maze has."""
    walls = np.array([maze.right_walls.ravel(), maze.lower_walls.ravel()])
    traps = np.flatnonzero(maze.cells == Cell.TRAP).astype("<u4")
    return int(_compiled_fingerprint()(walls, maze.shape[1])) ^ zlib.crc32(traps.tobytes())


def for_testing(fingerprints: Set[int]) -> Set[int]:
    """Those of a list's mazes. If that would leave a split empty, the lowest changes sides."""
    chosen = {one for one in fingerprints if one % TEST_EVERY == 0}
    if chosen == fingerprints or (not chosen and len(fingerprints) > 1):
        return chosen ^ {min(fingerprints)}
    return chosen


@cache
def _compiled_fingerprint() -> Callable[[Bools, int], np.uint64]:
    return compiled(wall_fingerprint)
