"""Move a process through its history. Training is repeatable, so the past is replayed."""

import math
import time
from collections.abc import Callable
from copy import copy as shallow_copy
from typing import Self

from .frames import Report
from .history import MAX_BYTES, Copy, History
from .leg import Process

FAR = 2**61  # A position that no run reaches.

SEARCH_SECONDS = 1.0  # The longest wait for the end of an episode, an update or a failure.

_COPY_SECONDS = 0.015  # The most training between copies, unless copying itself is slow.


class Timeline:
    def __init__(self, process: Process, max_bytes: int = MAX_BYTES) -> None:
        self.history = History(max_bytes)
        self._copy_seconds = _COPY_SECONDS
        self.begin_leg(process)

    def begin_leg(self, process: Process) -> None:
        self.process, self.latest, self._unsaved_seconds = process, process.position, 0.0
        self.history.begin_leg(process.position, process.leg, process.state())

    def forked(self) -> Self:
        """It stays as this one is now when this one begins a leg. They share the process."""
        other = shallow_copy(self)
        other.history = shallow_copy(self.history)
        other.history.copies = list(self.history.copies)
        return other

    @property
    def earliest(self) -> int:
        return self.history.copies[0].position

    def forward(
        self,
        target: int,
        deadline: float,
        last_x: int | None = None,
        is_done: Callable[[], bool] = bool,
    ) -> None:
        """It passes into the next leg where it had done so before."""
        while not (self._has_reached(target, last_x) or is_done()):
            process, began = self.process, time.monotonic()
            onward = self.history.next_leg(process.position)
            stop = min(target, onward.position) if onward else target
            pause = min(deadline, began + self._copy_seconds)
            process.advance(stop - process.position, pause, last_x, is_done)
            self._arrive(began, onward)
            if time.monotonic() > deadline:
                return

    def step(self) -> Report | None:
        if self.process.finished:
            return None
        began, onward = time.monotonic(), self.history.next_leg(self.process.position)
        report = self.process.explained_step()
        self._arrive(began, onward)
        return report

    def go_to(self, target: int, deadline: float) -> None:
        """It stops short if the replay from the nearest copy takes too long."""
        copy = self.history.before(target)
        if not copy.position <= self.process.position <= target:
            if self.process.position == self.latest:
                self._keep()
            self.load(copy)
        self.forward(target, deadline)

    def seek(self, target: int, deadline: float) -> Report | None:
        """As `go_to`, with the report of the step that led there."""
        if target > self.earliest:
            self.go_to(target - 1, deadline)
            if self.process.position == target - 1:
                return self.step()
        self.go_to(target, 0)
        return None

    def next_update(self, deadline: float) -> int | None:
        """The position after the next step that changes what was learned. It moves the process."""
        learned, unchanged = self.process.learned(), self.process.position

        def has_changed() -> bool:
            return self.process.learned() != learned

        stride = 1  # It grows, so that a table's update is not passed by much.
        while True:
            self.forward(unchanged + stride, deadline, is_done=has_changed)
            if has_changed():
                break
            if self.process.finished or time.monotonic() > deadline:
                return None
            unchanged, stride = self.process.position, 2 * stride
        changed = self.process.position
        trial = changed - 1  # A network has stopped at its update, so this settles it.
        while trial > unchanged:
            self.go_to(trial, math.inf)
            unchanged, changed = (unchanged, trial) if has_changed() else (trial, changed)
            trial = (unchanged + changed) // 2
        return changed

    def stop_short_of_failure(self) -> None:
        """A step has raised and spoiled the process. Replay to the one before it, by halving."""
        self.load(self.history.before(self.process.position))
        deadline, stride, growth = time.monotonic() + SEARCH_SECONDS, 1, 2
        while stride and not self.process.finished and time.monotonic() < deadline:
            good = self.process.position
            try:
                self.forward(good + stride, deadline)
            except Exception:
                self.load(self.history.before(good))
                self.forward(good, math.inf)
                growth = 0
            stride = stride * growth or stride // 2

    def load(self, copy: Copy) -> None:
        if copy.leg is not self.process.leg:
            self.process = copy.leg.begin()
        self.process.restore(copy.state)
        self._unsaved_seconds = 0.0

    def _has_reached(self, target: int, last_x: int | None) -> bool:
        process = self.process
        is_past = last_x is not None and process.x >= last_x
        return is_past or process.finished or process.position >= target

    def _arrive(self, began: float, onward: Copy | None) -> None:
        self._unsaved_seconds += time.monotonic() - began
        self.latest = max(self.latest, self.process.position)
        if onward and onward.position == self.process.position:
            self.load(onward)
        elif self._unsaved_seconds >= self._copy_seconds:
            self._keep()

    def _keep(self) -> None:
        process, began = self.process, time.thread_time()
        self.history.keep(process.position, process.leg, process.state())
        self._copy_seconds = max(_COPY_SECONDS, 10 * (time.thread_time() - began))
        self._unsaved_seconds = 0.0
