"""One agent or planner on one world, as the lab steers it. It serves one caller at a time."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Self

from maze_gym import InputError, Maze

from ...experiment.folder import Run, find_run
from ...registry import AgentSpec
from ...settings import Code
from .command import Command, command_for
from .form import Field, form
from .frames import Curves, Frame, Progress, Report, Saved
from .history import MAX_BYTES
from .learning import Learning
from .leg import CHANGED, LENGTH, NO_CURVE, REGRET, WENT_ON, Process, next_leg, whole_curve
from .origin import Origin
from .problems import problem_of
from .timeline import FAR, SEARCH_SECONDS, Timeline
from .world import checked_world

SEEK_SECONDS = 0.25

_KEPT = "The world changed. The agent keeps what it has learned, and its settings."
_REFIT = " They were fitted to other rules; restart to fit them to these."
_STRANDED = " The walker's cell is no longer floor, so its episode ends at the next step."
_FORGOTTEN = "The later steps are forgotten, unless you undo this now."
_STARTED_AGAIN = "The run started again, because {}."


class LabRun:
    """`options` are those of `train`, and are trusted; `checked_options` makes a page's safe.

    Bad settings raise an InputError. A world that cannot be run is a frame's `problem` instead.
    """

    _origin: Origin
    _timeline: Timeline | None  # None until there has been a world that can be run.
    _draft: Maze | None  # A world that cannot be run.
    _report: Report | None
    _planned: int
    _problem: str
    _notice: str

    def __init__(self, options: Mapping[str, object], history_bytes: int = MAX_BYTES) -> None:
        self._history_bytes = history_bytes
        self._start({"agent": "q", **options})

    @classmethod
    def open(
        cls,
        folder: str | os.PathLike[str],
        agent: AgentSpec | None = None,
        network: Code | None = None,
    ) -> Self:
        """A stored run's first seed, at its checkpoint. A user's own code must be named again."""
        from .run_folders import stored_options  # It loads TensorBoard, which is slow.

        stored = find_run(folder)
        run = cls(stored_options(stored, agent, network))
        run._take_up(stored)
        return run

    # What there is to see.

    @property
    def agent_name(self) -> str:
        return self._origin.agent_name

    @property
    def maze(self) -> Maze:
        return self._draft or self._process.leg.world.maze

    @property
    def options(self) -> dict[str, object]:
        """As they were given, with the world as it now is."""
        origin = self._origin
        is_edited = self.maze != origin.leg.world.maze
        return origin.options_on(self.maze) if is_edited else dict(origin.options)

    @property
    def progress(self) -> Progress:
        if self._timeline is None:
            return Progress("step" if self._origin.plan else "sweep", 0, 0, 0, 0, 0, False)
        timeline, process = self._timeline, self._process
        span, episode = (timeline.earliest, timeline.latest), process.x if process.planned else 0
        return Progress(
            process.unit, process.position, *span, episode, process.planned, process.finished
        )

    @property
    def problem(self) -> str:
        return self._problem

    @property
    def can_move(self) -> bool:
        return not self._draft and not self._process.finished

    @property
    def is_at_a_mark(self) -> bool:
        """Whether the world was changed, or episodes were added, just here."""
        marks = () if self._draft else self._process.leg.marks
        return bool(marks) and marks[-1].position == self._process.position

    def frame(self) -> Frame:
        texts = self._problem, self._notice
        if self._draft:
            return Frame(self.maze, *texts, self.progress, None, [], None, None)
        trail, values = self._process.trail(), self._process.values()
        walker = trail[-1] if trail else None
        return Frame(self.maze, *texts, self.progress, walker, trail, values, self._report)

    def curves(self) -> Curves:
        """Up to the present position. Each has at most about 2,000 points."""
        if self._timeline is None:
            return Curves(NO_CURVE, NO_CURVE, [])
        regret, length = (whole_curve(self._process, tag) for tag in (REGRET, LENGTH))
        return Curves(regret, length, list(self._process.leg.marks))

    def form(self) -> list[Field]:
        settings = self._process.settings if self._timeline else self._origin.unfitted
        return form(settings, self._origin.leg.settings)

    # Moving. Each takes a bounded time, and does nothing while the world cannot be run.

    def step(self) -> None:
        self.catch_up(1)

    def episode(self) -> None:
        """To the end of this episode. For a planner it is one sweep."""
        if self.can_move:
            with self._moving() as timeline:
                last = self._process.x + 1
                timeline.forward(FAR, time.monotonic() + SEARCH_SECONDS, last)
                self._report = timeline.seek(self._process.position, FAR)
                self._notice = "" if self._process.x == last else "This episode is still going on."

    def update(self) -> None:
        """To the next step that changes what it has learned."""
        if self.can_move:
            with self._moving() as timeline:
                found = timeline.next_update(time.monotonic() + SEARCH_SECONDS)
                self._report = timeline.seek(found or self._process.position, FAR)
                self._notice = "" if found else "No step up to here changed what it has learned."

    def play(self, seconds: float, steps: int | None = None) -> None:
        """For about that long, or for that many steps if they are sooner done."""
        if self.can_move:
            with self._moving() as timeline:
                target = FAR if steps is None else self._process.position + steps
                timeline.forward(target, time.monotonic() + seconds)

    def catch_up(self, steps: int) -> None:
        """That many steps, with the report of the last."""
        if self.can_move:
            with self._moving() as timeline:
                target = self._process.position + steps
                timeline.forward(target - 1, time.monotonic() + SEARCH_SECONDS)
                self._report = timeline.step()

    def back(self) -> None:
        self.seek(self.progress.position - 1)

    def seek(self, position: int) -> None:
        """Anywhere that it has been. A world that could not be run is dropped."""
        if self._timeline:
            self._draft = None
            with self._moving() as timeline:
                target = min(max(position, timeline.earliest), timeline.latest)
                self._report = timeline.seek(target, time.monotonic() + SEEK_SECONDS)
                if self._process.position != target:
                    self._notice = "History is thinner this far back, so this is as near as it got."

    # Changing.

    def restart(self) -> None:
        """On the world as it now is, with the open settings fitted to that."""
        self._start(self.options)

    def go_on(self) -> None:
        """After the planned episodes, add as many again. Schedules then run to the new total."""
        if self._origin.plan and not self._draft and self._process.finished:
            leg = self._process.leg
            total = self._process.planned + self._planned
            onward = self._process.carried_to(
                next_leg(self._process, leg.world, WENT_ON, episodes=total)
            )
            self._take(onward, f"It goes on to episode {total:,}, and its schedules run to there.")

    def bookmark(self) -> Callable[[], None]:
        """A function that takes back later changes of the world, if the run has not moved since."""
        timeline = self._timeline and self._timeline.forked()
        return partial(vars(self).update, vars(self) | {"_timeline": timeline, "_notice": ""})

    def change_world(self, maze: Maze) -> None:
        """`maze` has all its rules inside. What had followed this position is forgotten."""
        if checked_world(maze) == self.maze:
            return
        latest = self.progress.latest
        if self._timeline is None or self._process.position == 0:
            self._start(self._origin.options_on(maze))
        elif maze == self._process.leg.world.maze:
            self._draft, self._problem, self._notice = None, "", ""
        elif maze.shape != self._process.leg.world.maze.shape:
            self._start(self._origin.options_on(maze))
            self._notice = _STARTED_AGAIN.format("the world has another size")
        else:
            self._adapt(self._process, maze)
        if self.progress.latest < latest:
            self._notice = f"{self._notice} {_FORGOTTEN}".strip()

    # Taking it elsewhere.

    def command(self) -> Command:
        if self._draft:
            return Command("", note="No command can run this world.")
        return command_for(self._origin.options, self._process)

    def save(self, out: Path) -> Saved:
        """Into a new folder under `out`."""
        from .run_folders import save

        if self._timeline is None:
            raise InputError(f"there is nothing to save: {self._problem}")
        return save(self._origin, self._process, out)

    @property
    def _process(self) -> Process:
        assert self._timeline is not None
        return self._timeline.process

    def _start(self, options: dict[str, object]) -> None:
        origin = Origin.of(options)
        try:
            process = origin.leg.begin()
            process.advance(0, 0)  # It scores the untrained agent.
        except InputError as error:
            self._timeline, self._draft = None, origin.leg.world.maze
            self._problem = problem_of(error)
        else:
            self._timeline = Timeline(process, self._history_bytes)
            self._draft, self._problem, self._planned = None, "", process.planned
        self._origin, self._report, self._notice = origin, None, ""

    def _take_up(self, stored: Run) -> None:
        from .run_folders import stored_process

        if self._draft:
            raise InputError(self._problem)
        self._timeline = Timeline(stored_process(stored, self._origin.leg), self._history_bytes)
        whose = "The first seed of the" if stored.settings["settings"]["seeds"] > 1 else "The"
        self._notice = f"{whose} run {stored.folder.name}. Its steps and visits were not stored."

    def _adapt(self, process: Process, maze: Maze) -> None:
        is_over = process.finished and process.planned
        more = {"episodes": process.planned + self._planned} if is_over else {}
        try:
            leg = next_leg(process, process.leg.world.edited(maze), CHANGED, **more)
            onward = process.carried_to(leg)
        except InputError as error:
            self._draft, self._problem, self._notice = maze, problem_of(error), ""
            return
        notice = _KEPT + _REFIT * (_fitted_to(maze) != _fitted_to(self._origin.leg.world.maze))
        notice += _STRANDED * (isinstance(onward, Learning) and onward.is_stranded)
        notice += f" It goes on to episode {more['episodes']:,}." if more else ""
        self._take(onward, notice, maze)

    def _take(self, onward: Process | None, notice: str, maze: Maze | None = None) -> None:
        if onward is None:
            self._start(self._origin.options_on(maze or self.maze))
            self._notice = _STARTED_AGAIN.format("the agent's arrays could not be carried over")
            return
        assert self._timeline is not None
        self._timeline.begin_leg(onward)
        self._draft, self._report, self._problem, self._notice = None, None, "", notice

    @contextmanager
    def _moving(self) -> Iterator[Timeline]:
        """If the agent diverges or its code fails, it stops just before the step that does."""
        timeline = self._timeline
        assert timeline is not None
        self._report, self._problem, self._notice = None, "", ""
        try:
            yield timeline
        except Exception as error:
            self._problem = problem_of(error)
            timeline.stop_short_of_failure()


def _fitted_to(maze: Maze) -> object:
    return maze.rules.gamma, len(maze.rules.turns())
