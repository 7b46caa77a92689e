"""From the lab to a run folder, and back."""

import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from maze_gym import InputError

from ..._engine.recorder import Points, Recorder
from ..._engine.training import Snapshot
from ...experiment import checkpoint, folder
from ...experiment.checkpoint import Checkpoint
from ...experiment.event_file import EventFile
from ...experiment.files import new_folder, write
from ...experiment.folder import Run
from ...experiment.names import run_name
from ...experiment.plan import Plan
from ...experiment.run import Training, Watcher
from ...registry import AgentSpec
from ...settings import Code
from .frames import Curve, Saved
from .learning import Learning
from .leg import Leg, Process, thinned, whole_curve
from .origin import Origin
from .timeline import FAR, SEARCH_SECONDS


def save(origin: Origin, process: Process, out: Path) -> Saved:
    """The process is left as it was."""
    if not (origin.plan and isinstance(process, Learning) and process.leg is origin.leg):
        note = "It holds the curves, for TensorBoard and compare. It cannot be resumed or opened."
        return Saved(_save_curves(process, origin.agent_name, out), note)
    state = process.state()
    try:  # A run cannot be resumed from within every agent's episode.
        if process.is_in_an_episode:
            process.advance(FAR, time.monotonic() + SEARCH_SECONDS, process.x + 1)
        place, episode = _save_whole(origin.plan, process.recorder, out), process.x
    finally:
        process.restore(state)
    if episode == process.planned:
        return Saved(place, "It is a finished run, as train would have left it.")
    return Saved(place, f"It is saved to episode {episode:,}. train --resume finishes it.")


def _save_whole(plan: Plan, recorder: Recorder, out: Path) -> Path:
    """The folder that `train` would have left, had it stopped here."""
    training = _SoFar(plan, recorder)
    training.settle(new_folder(out, f"lab-{run_name(plan, type(recorder.agent))}"))
    return training.run().folder


class _SoFar(Training):
    def __init__(self, plan: Plan, recorder: Recorder) -> None:
        self.plan, self.agent, self.recorder = plan, recorder.agent, recorder

    def _train(self, watch: Watcher) -> None:
        """Only adds the present picture and histograms."""
        episode, nothing = self.agent.episode, Points(np.empty(0), {})
        self._logbook.add(Snapshot(self.agent, episode, episode, nothing, self.recorder.curves, 0))
        self._save()

    def _finish(self) -> None:
        if self.recorder.finished:
            super()._finish()


def _save_curves(process: Process, name: str, out: Path) -> Path:
    """Only the curves and the present maze, as an outsider's learner would leave them."""
    rows: dict[int, dict[str, float]] = defaultdict(dict)
    for tag in sorted({*process.leg.earlier, *process.tags()}):
        for x, y in zip(*whole_curve(process, tag), strict=True):
            rows[int(x)][tag] = float(y)
    place = new_folder(out, f"lab-{name}")
    write(place / folder.MAZE, f"{process.leg.world.maze}\n")
    with EventFile(place) as board:
        for x in sorted(rows):
            board.scalars(x, rows[x])
    return place


def stored_options(run: Run, agent: AgentSpec | None, network: Code | None) -> dict[str, object]:
    """Those that train the run's first seed."""
    if run.settings["maze"] is None or run.maze is None:
        raise InputError(f"the lab shows one maze, but this run is on {run.settings['label']}")
    plan = Plan.stored(run.settings, run.folder / folder.MAZE, agent, None, network)
    assert plan.maze is not None
    rules = vars(run.maze.rules) | {"observation": "state"}
    of_maze = {k: v for k, v in plan.maze.env_options().items() if v != rules.get(k)}
    options = {"agent": plan.agent, "maze": run.maze, **of_maze, **plan.settings}
    return options | {"seeds": 1, "exact_points": plan.exact_points}


def stored_process(run: Run, leg: Leg) -> Process:
    """The run's first seed as of its checkpoint, with that seed's curves where they were kept."""
    stored = Checkpoint.read(run.folder / checkpoint.NAME, only="agent/")
    first = {name: array[:1] for name, array in stored.contents.items()}
    episode, curves = int(first["agent/episode"][0]), run.curves
    if run.settings["settings"]["seeds"] > 1 and run.settings["format_version"] > 1:
        own = run.seed_curves["seed"] == run.seed_curves["seed"][0]
        curves = {name: column[own] for name, column in run.seed_curves.items()}
    earlier = {}
    for tag, y in curves.items():
        if "/" in tag and not tag.startswith("percentiles/"):
            known = ~np.isnan(y) & (curves["episode"] <= episode)
            earlier[tag] = thinned(Curve(curves["episode"][known].astype(float), y[known]))
    process = replace(leg, first=episode, earlier=earlier).begin()
    assert isinstance(process, Learning)
    stored._replace(contents=first).restore(process.agent)
    process.score()
    return process
