"""For rules that look back over an episode: a list of what it visited, and a hook at its end.

The list holds each state and action once. So it cannot outgrow the table however long the episode
is, and going through it costs no more than the episode did however large the table is.
"""

from collections.abc import Callable

import numpy as np

from maze_gym.arrays import Array, Bools, Ints
from maze_gym.streams import Stream

from ..step import Step
from . import Learner, LearnerType

LearnOneSignal = Callable[[LearnerType, Step, Stream], float]


class Visits(Learner):
    visited: Ints  # A list of (state, action) pairs.
    visited_count: Ints  # An array of one: the length of that list.
    is_visited: Bools  # [state, action]


def no_visits(states: int, actions: int) -> dict[str, Array]:
    """The part of an agent's `memory` that `Visits` describes."""
    return {
        "visited": np.zeros((states * actions, 2), dtype=np.uint32),
        "visited_count": np.array([0]),
        "is_visited": np.zeros((states, actions), dtype=bool),
    }


def visit(learner: Visits, step: Step) -> bool:
    """List the step's state and action. Returns whether they are new in this episode."""
    while step.length == 1 and learner.visited_count[0] > 0:
        forget(learner, learner.visited_count[0] - 1)
    if learner.is_visited[step.state, step.action]:
        return False
    place = learner.visited_count[0]
    learner.visited[place, 0], learner.visited[place, 1] = step.state, step.action
    learner.is_visited[step.state, step.action] = True
    learner.visited_count[0] += 1
    return True


def visited_at(learner: Visits, place: int) -> tuple[int, int]:
    return learner.visited[place, 0], learner.visited[place, 1]


def forget(learner: Visits, place: int) -> None:
    """Take a pair off the list. The last one moves into its place."""
    learner.is_visited[visited_at(learner, place)] = False
    learner.visited_count[0] -= 1
    last = visited_at(learner, learner.visited_count[0])
    learner.visited[place, 0], learner.visited[place, 1] = last


def then_at_the_end(
    each_step: LearnOneSignal[LearnerType], finish: LearnOneSignal[LearnerType]
) -> LearnOneSignal[LearnerType]:
    """A `learn` that also calls `finish` after an episode's last step, and adds the two signals."""

    def learn(learner: LearnerType, step: Step, stream: Stream) -> float:
        signal = each_step(learner, step, stream)
        if step.terminated or step.truncated:
            signal += finish(learner, step, stream)
        return signal

    return learn
