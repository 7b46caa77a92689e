"""Stop promptly on Ctrl-C and SIGTERM, saving first if that can be done in time.

Checkpoints are atomic, so work that does not end in time is dropped. Each step is firmer than
the last: the run is asked to save, then interrupted, and then, if the process is ours, ended.
"""

import _thread
import multiprocessing
import os
import select
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import NoReturn

_SIGNALS = signal.SIGINT, signal.SIGTERM
_SECONDS_TO_SAVE = 0.5
_SECONDS_TO_EXIT = 0.85
_MOMENT = 0.15  # In seconds: too short to notice, but Python can tidy up in it.

_unsaid: list[str] = []  # How to go on, which must be said even if the main thread is stuck.


class StopRequest:
    number: int | None = None  # Of the signal, once one has come.


@contextmanager
def stop_requests() -> Iterator[StopRequest]:
    """Hold a signal back, so that the block can see it, save and end.

    A second signal interrupts the block, and so does taking too long. Either way the first is then
    passed on to the handler that it was meant for.
    """
    request, interrupted, overdue = StopRequest(), False, False
    news: SimpleQueue[int | None] = SimpleQueue()  # Unlike a lock, it is safe in a signal handler.

    def receive(number: int, _: object) -> None:
        nonlocal interrupted
        if request.number is None:
            request.number = number
            news.put(number)
        elif overdue or not _is_worker():
            interrupted = True
            raise KeyboardInterrupt

    def interrupt_when_overdue() -> None:
        nonlocal overdue
        if number := news.get():
            try:
                news.get(timeout=_SECONDS_TO_SAVE)
            except Empty:
                overdue = True
                _signal_main_thread(number)

    timer = threading.Thread(target=interrupt_when_overdue, daemon=True)
    try:
        with _handling(receive):
            timer.start()
            try:
                yield request
            finally:
                news.put(None)
                timer.join()
    except BaseException:  # Compiled code may turn our interruption into an error of its own.
        if not interrupted:
            raise
    if request.number is not None:
        _pass_on(request.number)


@contextmanager
def saying_if_stopped(message: str) -> Iterator[None]:
    """Print `message` if a signal or the disk stops the block."""
    _unsaid[:] = [message]
    try:
        yield
    except (KeyboardInterrupt, OSError):
        _say_unsaid()
        raise
    finally:
        _unsaid.clear()


def start_watchdog() -> None:
    """End this process if it outlives a signal. Only for a process that is ours, not a notebook's.

    Python runs signal handlers between bytecodes, so never in an endless compiled loop. But it
    writes each signal's number to a socket at once, where another thread can read it.
    """
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())
    if sys.platform != "win32":  # A forked child's signals are not ours.
        os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))

    def watch() -> None:
        while (number := reader.recv(1)[0]) not in _SIGNALS:
            pass
        deadline = time.monotonic() + _SECONDS_TO_EXIT
        while (left := deadline - time.monotonic()) > 0:
            heard = select.select([reader], [], [], left)[0] and reader.recv(1)[0] in _SIGNALS
            if heard and not _is_worker():
                deadline = min(deadline, time.monotonic() + _MOMENT)
        try:
            _say_unsaid()
        finally:
            # No exception reaches compiled code, and a normal exit would wait for it for ever.
            os._exit(128 + number)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def stopping_workers() -> Iterator[None]:
    """Give child processes a moment to save their work, before joblib kills them."""
    import psutil

    received = []

    def receive(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            children = psutil.Process().children()
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.terminate()
            time.sleep(_SECONDS_TO_SAVE if children else 0)
        raise KeyboardInterrupt

    try:
        with _handling(receive):
            yield
    finally:
        if received:
            _pass_on(received[0])


def become_worker() -> None:
    """Make this process stop on a signal, and when its parent dies."""

    def linger(*_: object) -> None:
        # Until the watchdog ends it. Were it to die now, joblib would kill the others as they save.
        time.sleep(2 * _SECONDS_TO_EXIT)

    for number in _SIGNALS:
        signal.signal(number, linger)
    start_watchdog()
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_stop_after, args=[parent.pid], daemon=True).start()


def _stop_after(process_id: int) -> None:
    """A worker that outlived a killed sweep would keep its trial locked against a resume."""
    import psutil

    # `os.getppid` would not do: on Windows it goes on naming a parent that has died.
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(process_id)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_MOMENT)
    _signal_main_thread(signal.SIGTERM)


def _pass_on(number: int) -> NoReturn:
    if callable(handler := signal.getsignal(number)):
        handler(number, None)  # The watchdog would take a real signal for a second one.
    else:
        signal.raise_signal(number)
    raise KeyboardInterrupt


def _is_worker() -> bool:
    """A worker hears one Ctrl-C twice: from the terminal, and from its parent."""
    return multiprocessing.parent_process() is not None


def _signal_main_thread(number: int) -> None:
    if sys.platform == "win32":
        _thread.interrupt_main(signal.Signals(number))
    else:  # Only a real signal ends a sleep, or a wait for other threads.
        signal.pthread_kill(threading.main_thread().ident or 0, number)


def _say_unsaid() -> None:
    with suppress(IndexError):  # The other thread has said it.
        print(_unsaid.pop(), file=sys.stderr, flush=True)


@contextmanager
def _handling(handler: Callable[[int, object], None]) -> Iterator[None]:
    """Only the main thread can have signal handlers."""
    numbers = _SIGNALS if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, handler) or signal.SIG_DFL for number in numbers}
    try:
        yield
    finally:
        for number, displaced in before.items():
            signal.signal(number, displaced)
