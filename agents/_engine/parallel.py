"""Share blocks of seeds among threads. Compiled loops, LAPACK and torch release the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from threading import Thread
from typing import TypeVar

Result = TypeVar("Result")

_MOMENT = 0.25  # In seconds: a little longer than a slice of training.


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


def abandonably(work: Callable[[slice], None], parts: Sequence[slice]) -> None:
    """Each part on a thread that Ctrl-C can leave behind, for a user's code that may never end."""
    futures: list[Future[None]] = [Future() for _ in parts]

    def run(part: slice, future: Future[None]) -> None:
        try:
            work(part)
            future.set_result(None)
        except BaseException as error:
            future.set_exception(error)

    for pair in zip(parts, futures, strict=True):
        Thread(target=run, args=pair, daemon=True).start()
    try:
        while wait(futures, timeout=_MOMENT).not_done:  # On Windows, a signal cannot end a wait.
            pass
    finally:
        wait(futures, timeout=_MOMENT)
    for future in futures:
        future.result()


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Kept, as new threads begin with cold memory. A forked child inherits no threads."""
    return ThreadPoolExecutor(threads)
