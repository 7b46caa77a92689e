"""Runs side by side on one world. They keep in step by experience: each takes as many steps.

A planner's sweep counts as a step. A run that has finished waits for the others. After a change of
the world or more episodes, they all set off again from where they stand.
"""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from maze_gym import Maze

from .frames import Progress
from .history import MAX_COPIES
from .run import LabRun


class _Start(NamedTuple):
    """A time at which all the runs set off together."""

    clock: int
    positions: list[int]


class _Unchanged(NamedTuple):
    """How things stood before the world was changed. It holds until the runs move."""

    maze: Maze
    clock: int
    starts: list[_Start]
    bookmarks: list[Callable[[], None]]


class Together:
    """It has a `LabRun`'s moves. Its positions are those of a clock that the runs share."""

    _clock: int
    _starts: list[_Start]

    def __init__(self, runs: Sequence[LabRun]) -> None:
        self.runs = list(runs)
        self._stride = 1  # How many steps all the runs can take in a part of one `play`.
        self._unchanged: _Unchanged | None = None
        self._reset()

    @property
    def progress(self) -> Progress:
        """The episodes are those of the first run that has not finished."""
        each = [run.progress for run in self.runs]
        return min(each, key=lambda one: one.finished)._replace(
            position=self._clock,
            earliest=min(self._clock_at(side, one.earliest) for side, one in enumerate(each)),
            latest=max(self._clock_at(side, one.latest) for side, one in enumerate(each)),
        )

    def step(self) -> None:
        self._follow(self._clock + 1)

    def episode(self) -> None:
        """One of the first run that has not finished."""
        self._lead(LabRun.episode)

    def update(self) -> None:
        self._lead(LabRun.update)

    def back(self) -> None:
        self.seek(self._clock - 1)

    def seek(self, position: int) -> None:
        progress = self.progress
        position = min(max(position, progress.earliest), progress.latest)
        for run, target in zip(self.runs, self._targets(position), strict=True):
            run.seek(target)
        self._settle(position)

    def play(self, seconds: float, steps: int | None = None) -> None:
        """A run that has fallen behind catches up before the others go on."""
        deadline, first = time.monotonic() + seconds, self._clock
        while going := [side for side, run in enumerate(self.runs) if run.can_move]:
            began, lags = time.monotonic(), self._lags(self._clock)
            clock = self._clock - max(lags[side] for side in going) + self._stride
            clock = clock if steps is None else min(clock, first + steps)
            for run, lag in zip(self.runs, self._lags(clock), strict=True):
                if lag > 0:
                    run.play(seconds / len(going), lag)
            self._settle(max(clock, self._clock))
            now = time.monotonic()
            if clock - first == steps or any(run.problem for run in self.runs):
                return
            self._stride = self._stride * 2 if now - began < seconds / 4 else self._stride // 2 + 1
            if now > deadline:
                return

    def change_world(self, maze: Maze) -> None:
        """If one has to start again, they all do. Changing straight back loses nothing."""
        self._unchanged = self._unchanged or _Unchanged(
            self.runs[0].maze, self._clock, self._starts, [run.bookmark() for run in self.runs]
        )
        if maze == self._unchanged.maze:
            _, self._clock, self._starts, bookmarks = self._unchanged
            self._unchanged = None
            for go_back in bookmarks:
                go_back()
            return
        had_begun, is_change = self._begun(), maze != self.runs[0].maze
        for run in self.runs:
            run.change_world(maze)
        if self._begun() != had_begun or not any(had_begun):
            for run, has_begun in zip(self.runs, self._begun(), strict=True):
                if has_begun:
                    run.restart()
            self._reset()
        elif is_change and any(run.is_at_a_mark for run in self.runs):
            self._set_off()

    def go_on(self) -> None:
        if self.progress.finished:
            self._unchanged = None
            for run in self.runs:
                run.go_on()
            self._set_off()

    def restart(self) -> None:
        self._unchanged = None
        for run in self.runs:
            run.restart()
        self._reset()

    def _positions(self) -> list[int]:
        return [run.progress.position for run in self.runs]

    def _begun(self) -> list[bool]:
        return [position > 0 for position in self._positions()]

    def _reset(self) -> None:
        self._clock = max(self._positions())
        self._starts = [_Start(self._clock, self._positions())]

    def _set_off(self) -> None:
        earlier = [start for start in self._starts if start.clock < self._clock]
        self._starts = [*earlier[-MAX_COPIES:], _Start(self._clock, self._positions())]

    def _targets(self, clock: int) -> list[int]:
        """A run that waited for a change is held just short of it, so as not to show it early."""
        past = [start for start in self._starts if start.clock <= clock] or self._starts[:1]
        targets = [max(at + clock - past[-1].clock, 0) for at in past[-1].positions]
        for start in self._starts[len(past) :][:1]:
            held = map(max, past[-1].positions, (at - 1 for at in start.positions))
            targets = list(map(min, targets, held))
        return targets

    def _lags(self, clock: int) -> list[int]:
        return [goal - at for goal, at in zip(self._targets(clock), self._positions(), strict=True)]

    def _clock_at(self, side: int, position: int) -> int:
        past = [start for start in self._starts if start.positions[side] <= position]
        start = past[-1] if past else self._starts[0]
        return start.clock + position - start.positions[side]

    def _settle(self, clock: int) -> None:
        """The clock goes with the run that came nearest."""
        self._unchanged = None
        self._clock = max(clock - min(self._lags(clock)), 0)

    def _lead(self, move: Callable[[LabRun], None]) -> None:
        side = next((side for side, run in enumerate(self.runs) if run.can_move), None)
        if side is not None:
            move(leader := self.runs[side])
            self._follow(self._clock_at(side, leader.progress.position))

    def _follow(self, clock: int) -> None:
        for run, lag in zip(self.runs, self._lags(clock), strict=True):
            if lag > 0:
                run.catch_up(lag)
        self._settle(clock)
