"""Train into a run folder, with curves, pictures and checkpoints; and go on after a stop."""

import contextlib
import os
import time
from collections.abc import Callable
from pathlib import Path

from maze_gym import InputError
from maze_gym.exact.tables import Env

from .._engine.recorder import Points, Recorder
from .._engine.set_recorder import SetRecorder, recorder_for
from .._engine.training import Snapshot, recorded
from ..agent import Agent
from ..registry import AgentSpec
from ..settings import Code
from . import checkpoint, folder
from .checkpoint import Checkpoint, write_checkpoint
from .curves import as_csv
from .event_file import EventFile, event_path
from .files import exclusive, new_folder, write, write_json
from .folder import Run, find_run
from .hparams import Place, run_row, trial_row
from .logbook import Logbook
from .names import run_name
from .pictures import greedy_path
from .plan import Plan
from .results import write_results
from .set_logbook import SetLogbook
from .set_settings import CHANGED, SetSettings
from .stopping import stop_requests

CHECKPOINT_SECONDS = 3.0

Watcher = Callable[[Snapshot], None]


def train(
    agent: AgentSpec = "q",
    *,
    out: str | os.PathLike[str] = "runs",
    name: str | None = None,
    **options: object,
) -> Run:
    """`maze-gym train` from Python. The options are its flags, and `env` may be an env object."""
    return Training.start(Plan.of({"agent": agent, **options}), Path(out), name).run()


def resume(
    run: str | os.PathLike[str],
    agent: AgentSpec | None = None,
    env: Env | str | None = None,
    network: Code | None = None,
) -> Run:
    """Finish a stopped run. The last three are needed only if they are your own code."""
    return Training.reopen(find_run(run), agent, env, network).run()


class Training:
    folder: Path
    place: Place | None = None  # In a sweep.

    def __init__(self, plan: Plan) -> None:
        # This also compiles, so a mistake in a rule leaves no folder.
        self.plan, self.agent = plan, plan.build()
        self.recorder = _recorder(plan, self.agent)

    @classmethod
    def start(cls, plan: Plan, out: Path, name: str | None = None) -> "Training":
        training = cls(plan)
        training.settle(new_folder(out, name or run_name(plan, type(training.agent))))
        return training

    @classmethod
    def reopen(
        cls,
        run: Run,
        agent: AgentSpec | None = None,
        env: Env | str | None = None,
        network: Code | None = None,
    ) -> "Training":
        training = cls(Plan.stored(run.settings, run.folder / folder.MAZE, agent, env, network))
        training.folder = run.folder
        if run.settings.get("mazes_digests", {}) != training._mazes_digests():
            raise InputError(f"the mazes of this run, {run.settings['label']}, {CHANGED}")
        return training

    def settle(self, empty: Path) -> None:
        """Make an empty folder this run's."""
        self.folder = empty
        if self.agent.task.maze:
            write(empty / folder.MAZE, f"{self.agent.task.maze}\n")
        settings = self.plan.describe(self.agent, self.recorder.exact_points)
        mazes = self.agent.task.maze_set
        of_set = {"mazes_digests": self._mazes_digests(), "mazes_shape": mazes and mazes.shape}
        write_json(empty / folder.SETTINGS, settings | of_set)

    def _mazes_digests(self) -> dict[str, str]:
        return self.recorder.digests() if isinstance(self.recorder, SetRecorder) else {}

    def _new_logbook(self) -> Logbook:
        if isinstance(self.recorder, SetRecorder):
            return SetLogbook(self._board, self.recorder, self.folder)
        return Logbook(self._board, self.recorder)

    def run(self, watch: Watcher = lambda _: None) -> Run:
        """Train from the folder's checkpoint, if any, to the end. `watch` sees each snapshot."""
        with exclusive(self.folder):
            logged = self._restore()
            if not Run(self.folder).finished:
                with EventFile(self.folder, keep=logged) as self._board:
                    self._logbook = self._new_logbook()
                    if logged == 0:
                        self._begin_log()
                    self._train(watch)
                    self._finish()
        return Run(self.folder)

    def _train(self, watch: Watcher) -> None:
        with stop_requests() as stop:
            due = time.monotonic() + CHECKPOINT_SECONDS
            try:
                for snapshot in recorded(self.recorder):
                    self._logbook.add(snapshot)
                    watch(snapshot)
                    if stop.number is not None:
                        break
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

    def _begin_log(self) -> None:
        recorder = self.recorder
        self._logbook.begin(self.agent.settings.seeds)
        if self.place is None:  # A trial's row waits for its results, as it cannot be changed.
            self._board.hparams(run_row(self.plan, self.agent))
        if recorder.exact_points_done:  # A stopped run has lost its event file.
            tags = {tag: values for tag, values in recorder.curves.items() if "/" in tag}
            self._logbook.add_points(Points(recorder.episodes[: recorder.row + 1], tags))
            self._save()  # The old checkpoint counts the bytes of the lost file.

    def _save(self) -> None:
        self.agent.engine.check_finite()
        self._board.sync()
        path = self.folder / checkpoint.NAME
        write_checkpoint(path, self.agent, self.recorder, logged=self._board.flush())
        self._write_curves()

    def _write_curves(self) -> None:
        curves, rows = self.recorder.curves, self.recorder.row + 1
        tags = sorted(curves, key=lambda tag: ("/" in tag, tag))
        write(self.folder / folder.CURVES, as_csv({tag: curves[tag][:rows] for tag in tags}))

    def _restore(self) -> int:
        """Returns how many bytes of the event file belong to the restored state."""
        path, events = self.folder / checkpoint.NAME, event_path(self.folder)
        if not path.exists():
            return 0
        stored = Checkpoint.read(path, advice="; remove it to run this folder again from the start")
        stored.restore(self.agent, self.recorder)
        stored.check_networks(self.agent)
        logged = int(stored.header["logged"])
        return logged if events and events.stat().st_size >= logged else 0

    def _finish(self) -> None:
        agent, picture = self.agent, self._logbook.finish()
        if self.place:
            row = trial_row(self.plan, agent, self.place, self.recorder.curves)
            self._board.hparams(row, self.place.name)
        else:  # It may be a trial that was resumed alone.
            self._board.hparams(run_row(self.plan, agent))
        self._board.sync()
        write_results(self.folder, self.recorder, picture, greedy_path(agent))


def _recorder(plan: Plan, agent: Agent) -> Recorder:
    mazes, training = plan.maze, agent.task.maze_set
    if isinstance(mazes, SetSettings) and training:
        return SetRecorder(agent, plan.exact_points, mazes.test_set(training), mazes.test_mazes)
    return recorder_for(agent, plan.exact_points)
