"""Training as one generator of snapshots. Run folders, TensorBoard and the terminal consume it."""

from collections.abc import Iterator
from typing import NamedTuple

from maze_gym.errors import InputError

from ..agent import Agent
from .curves import Curves
from .recorder import Points, Recorder
from .set_recorder import recorder_for


class Snapshot(NamedTuple):
    """A pause in training, a moment after the last. The agent may be read or saved."""

    agent: Agent
    episode: int  # Every seed has finished this many.
    mean_episode: float
    points: Points  # What the curves gained since the last snapshot.
    curves: Curves  # All of them. They are NaN where training has yet to come.
    exact_point: int | None  # Its number, if all seeds stand at one episode and were just scored.


def snapshots(agent: Agent, exact_points: int | None = None) -> Iterator[Snapshot]:
    """Train a new agent to the end, with no files. Stop whenever you like."""
    if agent.steps:
        raise InputError(
            "curves start at episode 0, so they need an agent that has not trained yet"
        )
    return recorded(recorder_for(agent, exact_points))


def recorded(recorder: Recorder) -> Iterator[Snapshot]:
    """Go on from wherever the recorder and its agent stand."""
    agent, engine = recorder.agent, recorder.agent.engine
    while not recorder.finished:
        exact_point = recorder.exact_points_done if recorder.score_is_due else None
        with engine.own_threads_only():
            points = recorder.train() if exact_point is None else recorder.score()
        mean_episode = float(engine.episodes.mean())
        yield Snapshot(agent, agent.episode, mean_episode, points, recorder.curves, exact_point)


def learning_curves(agent: Agent, exact_points: int | None = None) -> Curves:
    """Train a new agent with no files, and return the columns that `curves.csv` would hold."""
    for snapshot in snapshots(agent, exact_points):
        curves = snapshot.curves
    return curves
