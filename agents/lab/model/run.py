"""One agent or planner on one world, as the lab steers it. It serves one caller at a time."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from maze_gym import InputError, Maze

from ...experiment.env_settings import MazeSettings
from ...experiment.folder import Run, find_run
from ...experiment.plan import Plan
from ...experiment.set_settings import SetSettings
from ...registry import AgentSpec, agent_class, stored_name
from ...settings import Checked, Code, kinds
from ...slides import with_preset
from .command import Command, command_for
from .form import Field, form, settings_of
from .frames import Curves, Frame, Progress, Report
from .history import MAX_BYTES
from .learning import Learning
from .leg import LENGTH, NO_CURVE, REGRET, Leg, Process, next_leg, whole_curve
from .sweeping import PLANNERS, Sweeping
from .timeline import FAR, Timeline
from .world import DRAWN, World, checked_world

SEARCH_SECONDS = 1.0  # The longest wait for the end of an episode, or for an update.
SEEK_SECONDS = 0.25

CHANGED, WENT_ON = "world changed", "more episodes"

_KEPT = "The world changed. It keeps what it has learned, and its settings."
_REFIT = " They were fitted to other rules; start again to fit them to these."
_STRANDED = " The walker's cell is no longer floor, so its episode ends at the next step."
_STARTED_AGAIN = "The run started again, because {}."


class Saved(NamedTuple):
    folder: Path
    note: str


class LabRun:
    """`options` are those of `train`, and are trusted; `checked_options` makes a page's safe.

    Bad settings raise an InputError. A world that cannot be run is a frame's `problem` instead.
    """

    _timeline: Timeline | None  # None until there has been a world that can be run.
    _draft: Maze | None  # A world that cannot be run.
    _report: Report | None
    _unfitted: Checked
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
    def maze(self) -> Maze:
        return self._draft or self._process.leg.world.maze

    @property
    def options(self) -> dict[str, object]:
        """As they were given, with the world as it now is."""
        is_edited = self.maze != self._first_leg.world.maze
        return _drawn(self._options, self.maze) if is_edited else dict(self._options)

    @property
    def progress(self) -> Progress:
        if self._timeline is None:
            return Progress("step" if self._plan else "sweep", 0, 0, 0, 0, 0, False)
        timeline, process = self._timeline, self._process
        span, episode = (timeline.earliest, timeline.latest), process.x if self._plan else 0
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
        given = self._first_leg.settings
        return form(self._process.settings if self._timeline else self._unfitted, given)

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
        if self._plan and not self._draft and self._process.finished:
            leg = self._process.leg
            total = self._process.planned + self._planned
            onward = self._process.carried_to(
                next_leg(self._process, leg.world, WENT_ON, episodes=total)
            )
            self._take(onward, f"It goes on to episode {total:,}, and its schedules run to there.")

    def change_world(self, maze: Maze) -> None:
        """`maze` has all its rules inside. What had followed this position is forgotten."""
        if checked_world(maze) == self.maze:
            return
        if self._timeline is None or self._process.position == 0:
            self._start(_drawn(self._options, maze))
            return
        process, self._draft = self._process, None
        if maze == process.leg.world.maze:
            self._problem = self._notice = ""
        elif maze.shape != process.leg.world.maze.shape:
            self._start(_drawn(self._options, maze))
            self._notice = _STARTED_AGAIN.format("the world has another size")
        else:
            self._adapt(process, maze)

    # Taking it elsewhere.

    def command(self) -> Command:
        if self._draft:
            return Command("", note="No command can run this world.")
        leg = self._process.leg
        if leg.marks:
            cause = "a change in mid-run" if self._was_changed else "episodes added in mid-run"
            return Command("", note=f"No command gives the result of {cause}. Start again for one.")
        command = command_for(self._options)
        maze, is_plain = leg.world.maze, not getattr(self._process.settings, "compiled", True)
        if is_plain and (len(maze.starts) > 1 or len(maze.rules.turns()) > 1):
            note = "Uncompiled, the command draws other starts and slips than the lab does."
            return command._replace(note=f"{command.note} {note}".strip())
        return command

    def save(self, out: Path) -> Saved:
        """Into a new folder under `out`."""
        from .run_folders import save_curves, save_whole

        if self._timeline is None:
            raise InputError(f"there is nothing to save: {self._problem}")
        process, timeline = self._process, self._timeline
        if not (self._plan and isinstance(process, Learning) and process.leg is self._first_leg):
            note = "It holds the curves, for TensorBoard and compare. It cannot be resumed."
            return Saved(save_curves(process, self.agent_name, out), note)
        state = process.state()
        try:  # A run cannot be resumed from within every agent's episode.
            if process.is_in_an_episode:
                process.advance(FAR, time.monotonic() + SEARCH_SECONDS, process.x + 1)
            folder, episode = save_whole(self._plan, process.recorder, out), process.x
        finally:
            timeline.process.restore(state)
        if episode == process.planned:
            return Saved(folder, "It is a finished run, as train would have left it.")
        return Saved(folder, f"It is saved to episode {episode:,}. train --resume finishes it.")

    @property
    def _process(self) -> Process:
        assert self._timeline is not None
        return self._timeline.process

    @property
    def _was_changed(self) -> bool:
        return any(mark.label == CHANGED for mark in self._process.leg.marks)

    def _start(self, options: dict[str, object]) -> None:
        plan, leg, name = _first_leg(options)
        unfitted = settings_of(plan.agent if plan else name).of(leg.settings, name)
        try:
            process = leg.begin()
            process.advance(0, 0)  # It scores the untrained agent.
        except InputError as error:
            self._timeline, self._draft, self._problem = None, leg.world.maze, _sentence(error)
        else:
            self._timeline = Timeline(process, self._history_bytes)
            self._draft, self._problem, self._planned = None, "", process.planned
        self._options, self._plan, self._first_leg, self.agent_name = options, plan, leg, name
        self._unfitted, self._report, self._notice = unfitted, None, ""

    def _take_up(self, stored: Run) -> None:
        from .run_folders import stored_process

        if self._draft:
            raise InputError(self._problem)
        self._timeline = Timeline(stored_process(stored, self._first_leg), self._history_bytes)
        whose = "The first seed of the" if stored.settings["settings"]["seeds"] > 1 else "The"
        self._notice = f"{whose} run {stored.folder.name}. Its steps and visits were not stored."

    def _adapt(self, process: Process, maze: Maze) -> None:
        more = {"episodes": process.planned + self._planned} if self._plan else {}
        more = more if process.finished else {}
        try:
            leg = next_leg(process, process.leg.world.edited(maze), CHANGED, **more)
            onward = process.carried_to(leg)
        except InputError as error:
            self._draft, self._problem, self._notice = maze, _sentence(error), ""
            return
        notice = _KEPT + _REFIT * (_fitted_to(maze) != _fitted_to(self._first_leg.world.maze))
        notice += _STRANDED * (isinstance(onward, Learning) and onward.is_stranded)
        notice += f" It goes on to episode {more['episodes']:,}." if more else ""
        self._take(onward, notice, maze)

    def _take(self, onward: Process | None, notice: str, maze: Maze | None = None) -> None:
        if onward is None:
            self._start(_drawn(self._options, maze or self.maze))
            self._notice = _STARTED_AGAIN.format("the agent's arrays could not be carried over")
            return
        assert self._timeline is not None
        self._timeline.begin_leg(onward)
        self._report, self._problem, self._notice = None, "", notice

    @contextmanager
    def _moving(self) -> Iterator[Timeline]:
        """If the agent diverges or its code fails, it goes back to the last good copy."""
        timeline = self._timeline
        assert timeline is not None
        self._report, self._problem, self._notice = None, "", ""
        try:
            yield timeline
        except Exception as error:
            self._problem = _sentence(error)
            timeline.load(timeline.history.before(self._process.position))


def _first_leg(options: Mapping[str, object]) -> tuple[Plan | None, Leg, str]:
    """Also the agent's name. A planner has no plan."""
    if (name := options["agent"]) in PLANNERS:
        given = {key: value for key, value in options.items() if key != "agent"}
        of_maze = {key: given.pop(key) for key in kinds(MazeSettings) if key in given}
        world = World.of(MazeSettings.of(of_maze, "a maze"))
        return None, Leg(partial(Sweeping, PLANNERS[str(name)]), world, given), str(name)
    plan = Plan.of(dict(options))
    if plan.maze is None or isinstance(plan.maze, SetSettings):
        raise InputError(f"the lab shows one maze, so it cannot run {plan.label}")
    if plan.settings.get("seeds", 1) != 1:
        raise InputError("the lab trains one seed; choose it with --seed")
    kind = agent_class(plan.agent)
    leg = Leg(partial(Learning, kind, plan.exact_points), World.of(plan.maze), plan.settings)
    return plan, leg, stored_name(kind)


def _drawn(options: Mapping[str, object], maze: Maze) -> dict[str, object]:
    """A preset is for its own maze, so it becomes the settings that it stands for."""
    return {k: v for k, v in with_preset(options).items() if k not in DRAWN} | {"maze": maze}


def _fitted_to(maze: Maze) -> object:
    return maze.rules.gamma, len(maze.rules.turns())


def _sentence(error: Exception) -> str:
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."
