"""Share blocks of seeds among threads. Compiled loops, LAPACK and torch release the GIL."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

Result = TypeVar("Result")


def usable_cores() -> int:
    """Follows CPU affinity and NUMBA_NUM_THREADS, which joblib sets in its workers."""
    import numba

    return int(numba.config.NUMBA_NUM_THREADS)


def blocks(seeds: int, largest: int) -> list[slice]:
    """Nearly equal blocks of at most `largest` seeds."""
    count = -(-seeds // max(largest, 1))
    return [slice(*ends) for ends in pairwise(seeds * at // count for at in range(count + 1))]


def in_parallel(
    work: Callable[[slice], Result], parts: Sequence[slice], threads: int
) -> list[Result]:
    if threads == 1 or len(parts) == 1:
        return list(map(work, parts))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, parts))
