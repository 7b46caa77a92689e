"""Runs side by side on one world. They keep in step by experience: each has taken as many steps.

A planner's sweep counts as a step. A run that has finished waits for the others.
"""

import time
from collections.abc import Callable, Sequence

from maze_gym import Maze

from .frames import Progress
from .run import LabRun

_FIRST_STRIDE = 16


class Together:
    def __init__(self, runs: Sequence[LabRun]) -> None:
        self.runs = list(runs)
        self._stride = _FIRST_STRIDE  # How many steps all the runs can take in part of a `play`.

    @property
    def progress(self) -> Progress:
        """That of the run which has come furthest, over the span of them all."""
        each = [run.progress for run in self.runs]
        return max(each, key=lambda one: (one.position, not one.finished))._replace(
            earliest=min(one.earliest for one in each),
            latest=max(one.latest for one in each),
            finished=all(one.finished for one in each),
        )

    def step(self) -> None:
        self._lead(LabRun.step)

    def episode(self) -> None:
        """One of the first run's episodes."""
        self._lead(LabRun.episode)

    def update(self) -> None:
        self._lead(LabRun.update)

    def back(self) -> None:
        self.seek(self.progress.position - 1)

    def seek(self, position: int) -> None:
        for run in self.runs:
            run.seek(position)

    def play(self, seconds: float, steps: int | None = None) -> None:
        """A run that has fallen behind catches up first."""
        deadline, going = time.monotonic() + seconds, self._going()
        if not going:
            return
        last = None if steps is None else _least(going) + steps
        while len(going) > 1:
            began, target = time.monotonic(), _least(going) + self._stride
            target = target if last is None else min(target, last)
            for run in going:
                run.play(seconds, max(target - run.progress.position, 0))
            now, going = time.monotonic(), [run for run in going if _can_go(run)]
            if target == last:
                return
            is_quick = now - began < seconds / 4
            self._stride = self._stride * 2 if is_quick else self._stride // 2 + 1
            if now > deadline:
                return
        for run in going:
            left = None if last is None else max(last - run.progress.position, 0)
            run.play(max(deadline - time.monotonic(), 0), left)

    def change_world(self, maze: Maze) -> None:
        """If one has to start again, they all do."""
        had_begun = [run.progress.position > 0 for run in self.runs]
        for run in self.runs:
            run.change_world(maze)
        now = [run.progress.position > 0 for run in self.runs]
        if now != had_begun:
            for run in self.runs:
                if run.progress.position:
                    run.restart()

    def go_on(self) -> None:
        for run in self.runs:
            run.go_on()

    def restart(self) -> None:
        for run in self.runs:
            run.restart()

    def _going(self) -> list[LabRun]:
        """A run whose agent has failed may try again."""
        return [run for run in self.runs if run.can_move]

    def _lead(self, move: Callable[[LabRun], None]) -> None:
        """The first run that is not ahead makes the move, and the others follow it."""
        if not (going := self._going()):
            return
        leader = min(going, key=lambda run: run.progress.position)
        move(leader)
        for run in going:
            if (
                run is not leader
                and (behind := leader.progress.position - run.progress.position) > 0
            ):
                run.catch_up(behind)


def _can_go(run: LabRun) -> bool:
    return not (run.progress.finished or run.problem)


def _least(runs: Sequence[LabRun]) -> int:
    return min(run.progress.position for run in runs)
