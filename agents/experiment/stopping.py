"""Hold back Ctrl-C and SIGTERM until the work is in a state that can be saved."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

Result = TypeVar("Result")

_DROPPABLE = "droppable work"
_GRACE_SECONDS = 0.6


class StopRequest:
    number: int | None = None  # Of the signal, once one has come.

    def unless_stopped(self, work: Callable[[], Result]) -> Result | None:
        """Drop `work` on a signal. It may spend seconds in one C call, but must change nothing."""
        future: Future[Result] = Future()

        def run() -> None:
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=run, name=_DROPPABLE, daemon=True).start()
        while wait([future], timeout=0.05).not_done:
            if self.number is not None:
                return None
        return future.result()


def dropped_work_is_running() -> bool:
    return any(thread.name == _DROPPABLE for thread in threading.enumerate())


@contextmanager
def stop_requests() -> Iterator[StopRequest]:
    """On leaving, a signal that came is passed on to the handler that it was meant for."""
    request = StopRequest()

    def receive(number: int, _: object) -> None:
        request.number = number

    with _handling(receive):
        yield request
    if request.number is not None:
        signal.raise_signal(request.number)
        raise KeyboardInterrupt


@contextmanager
def stopping_workers() -> Iterator[None]:
    """Give child processes a moment to save their work, before joblib kills them."""
    import psutil

    def receive(number: int, _: object) -> None:
        children = psutil.Process().children()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.terminate()
        psutil.wait_procs(children, timeout=_GRACE_SECONDS)
        signal.signal(number, before[number])
        signal.raise_signal(number)

    with _handling(receive) as before:
        yield


def linger_when_terminated() -> None:
    """For a worker process. Were it to die at once, joblib would kill the others as they save."""

    def linger(number: int, _: object) -> None:
        time.sleep(_GRACE_SECONDS)
        os._exit(128 + number)

    if multiprocessing.parent_process() and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, linger)


@contextmanager
def _handling(handler: Callable[[int, object], None]) -> Iterator[dict[int, Any]]:
    """Yields the handlers that it displaces. Only the main thread can have any."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    before: dict[int, Any] = {
        number: signal.signal(number, handler) or signal.SIG_DFL for number in numbers
    }
    try:
        yield before
    finally:
        for number, displaced in before.items():
            signal.signal(number, displaced)
