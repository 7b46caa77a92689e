"""Share blocks of seeds among threads. Compiled loops, LAPACK and torch release the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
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
    futures = [_pool(threads, os.getpid()).submit(work, part) for part in parts]
    try:
        return [future.result() for future in futures]
    finally:  # After an error or Ctrl-C, nothing may go on changing the agent.
        wait([future for future in futures if not future.cancel()])


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Kept, as new threads begin with cold memory. A forked child inherits no threads."""
    return ThreadPoolExecutor(threads)
