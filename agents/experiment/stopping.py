"""Hold back Ctrl-C and SIGTERM until the work is in a state that can be saved."""

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

Result = TypeVar("Result")

_DROPPABLE = "droppable work"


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
    if threading.current_thread() is not threading.main_thread():
        yield request
        return

    def receive(number: int, _: object) -> None:
        request.number = number

    before = {number: signal.signal(number, receive) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield request
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)
    if request.number is not None:
        signal.raise_signal(request.number)
        raise KeyboardInterrupt
