"""Keep track of the processes that a script starts, and leave none behind."""

import ctypes
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import psutil

_SET_CHILD_SUBREAPER = 36  # See prctl(2).
_GRACE_SECONDS = 0.3


class Family:
    """The processes started from this one inside a `with` block. All are ended with it."""

    def __enter__(self) -> Self:
        self._strangers = set(psutil.Process().children())
        self._cpu: dict[psutil.Process, float] = {}
        self._clock = time.monotonic()
        _adopt_orphans(True)
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if not error:  # After Ctrl-C there is no time to ask first.
            self._end(psutil.Process.terminate)
        while self._end(psutil.Process.kill):
            pass
        _adopt_orphans(False)

    def time_passed(self) -> float:
        """Seconds since the last call, without those spent waiting for a busy machine."""
        before, self._clock = self._clock, time.monotonic()
        used, working = 0.0, False
        for member in self._members():
            with suppress(psutil.Error):
                total = sum(member.cpu_times()[:2])
                used += total - self._cpu.get(member, 0.0)
                self._cpu[member] = total
                working |= member.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        return min(used, self._clock - before) if working else self._clock - before

    def _members(self) -> set[psutil.Process]:
        members = set(psutil.Process().children()) - self._strangers
        for child in list(members):
            with suppress(psutil.Error):
                members.update(child.children(recursive=True))
        return members | {member for member in self._cpu if member.is_running()}

    def _end(self, how: Callable[[psutil.Process], None]) -> bool:
        """Signal every member, wait a moment, and say whether any was there to end."""
        signalled = []
        for member in self._members():
            with suppress(psutil.Error):
                how(member)
                signalled.append(member)
        return bool(psutil.wait_procs(signalled, _GRACE_SECONDS)[0])


def _adopt_orphans(adopt: bool) -> None:
    """On Linux, a worker whose parent has died then becomes our child, where we can find it."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, int(adopt), 0, 0, 0)
