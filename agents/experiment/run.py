"""Train into a run folder, with curves, pictures and checkpoints; and go on after a stop."""

import contextlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from maze_gym.arrays import Array
from maze_gym.drawing.picture import encode_png, encode_walk

from ..registry import BUILT_IN, AgentSpec, stored_name
from ..settings import kinds
from . import checkpoint, folder
from .board import EVENTS, Board
from .checkpoint import Checkpoint, write_checkpoint
from .curves import BANDED, Curves, as_csv, band_tags
from .env_settings import MazeSettings
from .files import exclusive, new_folder, write, write_json
from .folder import Run, find_run
from .pictures import greedy_path, policy_picture
from .plan import Plan
from .recorder import Recorder
from .results import write_results
from .stopping import stop_requests

CHECKPOINT_SECONDS = 3.0

_PICTURES = 9  # And one of the untrained agent. TensorBoard shows ten.
_METRICS = "exact/solved", "exact/regret", "exact/greedy_regret", "episode/return", "episode/length"

Watcher = Callable[["Training"], None]


def train(
    agent: AgentSpec = "q",
    *,
    out: str | os.PathLike[str] = "runs",
    name: str | None = None,
    **options: Any,
) -> Run:
    """`maze-gym train` from Python. The options are its flags, and `env` may be an env object."""
    return Training.start(Plan.of({"agent": agent, **options}), Path(out), name).run()


def resume(run: str | os.PathLike[str], agent: AgentSpec | None = None, env: Any = None) -> Run:
    """Finish a stopped run. `agent` and `env` are needed only if they are your own code."""
    return Training.reopen(find_run(run), agent, env).run()


class Training:
    folder: Path

    def __init__(self, plan: Plan) -> None:
        self.plan, self.agent = plan, plan.build()
        self.recorder = Recorder(self.agent, plan.exact_points)
        # Compile now: a mistake in a rule then leaves no folder, and no signal waits on it.
        self.agent.advance(0, self.recorder.arrays["tally"], 1)
        marks = self.recorder.marks
        self._pictured = {
            marks[at] for at in np.linspace(0, len(marks) - 1, _PICTURES + 1).round().astype(int)
        }

    @classmethod
    def start(cls, plan: Plan, out: Path, name: str | None = None) -> "Training":
        training = cls(plan)
        usual = f"{stored_name(type(training.agent))}-{plan.label}"
        training.settle(new_folder(out, name or usual, dated=not name))
        return training

    @classmethod
    def reopen(cls, run: Run, agent: AgentSpec | None = None, env: Any = None) -> "Training":
        training = cls(Plan.stored(run.settings, run.folder / folder.MAZE, agent, env))
        training.folder = run.folder
        return training

    def settle(self, place: Path) -> None:
        """Make an empty folder this run's."""
        self.folder = place
        if self.agent.task.maze:
            write(place / folder.MAZE, f"{self.agent.task.maze}\n")
        write_json(
            place / folder.SETTINGS, self.plan.describe(self.agent, self.recorder.exact_points)
        )

    def run(self, watch: Watcher = lambda _: None) -> Run:
        """Train from the folder's checkpoint, if any, to the end. `watch` is called as it goes."""
        with exclusive(self.folder), self.agent.own_threads_only():
            logged = self._restore()
            if not Run(self.folder).finished:
                with Board(self.folder, keep=logged) as self._board:
                    if logged == 0:
                        self._begin_board()
                    self._train(watch)
                    self._finish()
        return Run(self.folder)

    def _train(self, watch: Watcher) -> None:
        recorder = self.recorder
        with stop_requests() as stop:
            due = time.monotonic() + CHECKPOINT_SECONDS
            try:
                while not recorder.finished and stop.number is None:
                    if recorder.at_mark:
                        self._mark()
                    else:
                        self._log(*recorder.train())
                    self._board.flush()
                    watch(self)
                    if (began := time.monotonic()) > due:
                        self._save()
                        # A large checkpoint waits longer, to stay a tenth of the run.
                        now = time.monotonic()
                        due = now + max(CHECKPOINT_SECONDS, 10 * (now - began))
            except Exception:
                # The agent may be half updated, so the last good checkpoint stays.
                with contextlib.suppress(OSError):
                    self._write_curves()
                raise
            self._save()

    def _mark(self) -> None:
        """Score the seeds and log the result."""
        recorder, board, episode = self.recorder, self._board, self.agent.episode
        by_seed, picture = recorder.measure(), self._picture()
        self._log(*recorder.mark(by_seed))
        if picture:
            board.image(episode, "policy/over_values", *picture)
        if recorder.row in self._pictured:
            for name, values in self.agent.weights().items():
                board.histogram(episode, f"weights/{name}", values)

    def _picture(self) -> tuple[bytes, tuple[int, int]] | None:
        if self.recorder.row not in self._pictured or not self.agent.task.spaces.discrete:
            return None
        picture = policy_picture(self.agent, [])
        return encode_png(picture), picture.size

    def _log(self, episodes: Array, columns: Curves) -> None:
        rows = zip(*(values.tolist() for values in columns.values()), strict=True)
        for episode, row in zip(episodes.tolist(), rows, strict=False):
            values = {tag: value for tag, value in zip(columns, row, strict=True) if value == value}
            self._board.scalars(episode, values)

    def _begin_board(self) -> None:
        settings, maze = self.agent.settings, self.plan.maze
        columns: dict[str, Any] = {"agent": str, "env": str}
        for owner in [*BUILT_IN.values(), type(settings)]:
            columns |= kinds(owner)
        columns |= dict.fromkeys(MazeSettings().dynamics(), float)
        values = {"agent": stored_name(type(self.agent)), "env": self.plan.label, **vars(settings)}
        values |= maze.dynamics() if maze else {}
        given = {name: value for name, value in values.items() if value is not None}
        self._board.hparams("/".join(self.folder.resolve().parts[-2:]), given, columns, _METRICS)
        if settings.seeds > 1:
            self._board.bands({tag: band_tags(tag) for tag in BANDED})
        # Curves are there already only if a stopped run lost its event file.
        curves = self.recorder.curves
        tags = {tag: values for tag, values in curves.items() if "/" in tag}
        if tags:
            self._log(self.recorder.episodes[: self.recorder.row + 1], tags)
            self._save()  # The old checkpoint counts the bytes of the lost file.

    def _save(self) -> None:
        self.agent.check_finite()
        self._board.sync()
        groups = {"recorder": self.recorder.arrays, "curves": self.recorder.curves}
        write_checkpoint(
            self.folder / checkpoint.NAME, self.agent, groups, logged=self._board.flush()
        )
        self._write_curves()

    def _write_curves(self) -> None:
        curves, rows = self.recorder.curves, self.recorder.row + 1
        tags = sorted(curves, key=lambda tag: ("/" in tag, tag))
        write(self.folder / folder.CURVES, as_csv({tag: curves[tag][:rows] for tag in tags}))

    def _restore(self) -> int:
        """Returns how many bytes of the event file belong to the restored state."""
        path, events = self.folder / checkpoint.NAME, self.folder / EVENTS
        if not path.exists():
            return 0
        stored = Checkpoint.read(path, advice="; remove it to run this folder again from the start")
        stored.restore("agent", self.agent.arrays)
        stored.restore("recorder", self.recorder.arrays)
        self.recorder.curves = stored.group("curves")
        logged = int(stored.header["logged"])
        return logged if events.exists() and events.stat().st_size >= logged else 0

    def _finish(self) -> None:
        agent, encoded, path = self.agent, None, greedy_path(self.agent)
        if agent.task.spaces.discrete:
            picture = policy_picture(agent, path)
            encoded = encode_png(picture)
            if agent.task.maze and path:
                walk = encode_walk(picture, agent.task.maze, path)
                self._board.image(agent.episode, "policy/final_walk", walk, picture.size)
        self._board.sync()
        write_results(self.folder, self.recorder, encoded, path)
