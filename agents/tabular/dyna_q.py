"""Dyna-Q (Sutton and Barto, section 8.2).

After each real step: make a Q-learning update, remember the outcome in a model, then make the
same update on steps that the model imagines. The book's model keeps the last outcome of each state
and action. Ours counts them all, and draws each as often as it came, so it is right under slip too.
"""

from dataclasses import dataclass

import numpy as np

from maze_gym.arrays import Array, Bools, Floats, Ints
from maze_gym.streams import Stream, below, uniform

from ..epsilon_greedy import epsilon_greedy
from ..settings import setting
from ..step import Step
from . import fitting
from .q_learning import update
from .temporal_difference import TDAgent, TDLearner, TDSettings


@dataclass(frozen=True)
class DynaQSettings(TDSettings):
    planning_steps: int = setting(5, "updates from the model after each real step", 0, 10_000)
    model_outcomes: int = setting(
        None,
        "how many outcomes of an action the model has room for; 1 keeps the last, as in the book "
        "(default: all that the task has, or 16 if that is unknown)",
        1,
        10**6,
    )


class DynaLearner(DynaQSettings, TDLearner):
    times_seen: Ints  # The model: these four are [state, action, outcome].
    reward: Floats  # The mean.
    next_state: Ints
    terminated: Bools
    times_tried: Ints  # [state, action]: the sum of `times_seen`.
    tried: Ints  # A list of the (state, action) pairs in the model.
    tried_count: Ints


def learn(learner: DynaLearner, step: Step, stream: Stream) -> float:
    td_error = update(
        learner, step.state, step.action, step.reward, step.next_state, step.terminated
    )
    remember(learner, step)
    for _ in range(learner.planning_steps):
        state, action, reward, next_state, terminated = imagine(learner, stream)
        update(learner, state, action, reward, next_state, terminated)
    return abs(td_error)


def remember(model: DynaLearner, step: Step) -> int:
    """Returns which outcome of its pair the step now is."""
    state, action = step.state, step.action
    if model.times_tried[state, action] == 0:
        model.tried[model.tried_count[0], 0], model.tried[model.tried_count[0], 1] = state, action
        model.tried_count[0] += 1
    at = state, action, place_for(model, step)
    model.times_tried[state, action] += 1
    model.times_seen[at] += 1
    model.reward[at] += (step.reward - model.reward[at]) / model.times_seen[at]
    return at[2]


def place_for(model: DynaLearner, step: Step) -> int:
    """Where this outcome is kept. A new one takes the place of the rarest, or an empty place."""
    state, action, rarest = step.state, step.action, 0
    for outcome in range(model.times_seen.shape[2]):
        at = state, action, outcome
        if model.next_state[at] == step.next_state and model.terminated[at] == step.terminated:
            return outcome
        if model.times_seen[at] < model.times_seen[state, action, rarest]:
            rarest = outcome
    at = state, action, rarest
    model.times_tried[state, action] -= model.times_seen[at]
    model.times_seen[at], model.reward[at] = 0, 0.0
    model.next_state[at], model.terminated[at] = step.next_state, step.terminated
    return rarest


def imagine(model: DynaLearner, stream: Stream) -> tuple[int, int, float, int, bool]:
    """Any pair that was tried, with an outcome drawn by how often it came."""
    pair = below(int(model.tried_count[0]), stream)
    state, action, outcome = model.tried[pair, 0], model.tried[pair, 1], 0
    if model.times_seen[state, action, 0] < model.times_tried[state, action]:  # Not a sure move.
        left = uniform(stream) * model.times_tried[state, action]
        for earlier in range(model.model_outcomes - 1):
            left -= model.times_seen[state, action, earlier]
            outcome += left > 0
    at = state, action, outcome
    return state, action, model.reward[at], model.next_state[at], model.terminated[at]


def empty_model(states: int, actions: int, outcomes: int) -> dict[str, Array]:
    by_outcome = states, actions, outcomes
    return {
        "times_seen": np.zeros(by_outcome, dtype=np.int64),
        "reward": np.zeros(by_outcome),
        "next_state": np.full(by_outcome, -1),
        "terminated": np.zeros(by_outcome, dtype=bool),
        "times_tried": np.zeros((states, actions), dtype=np.int64),
        "tried": np.zeros((states * actions, 2), dtype=np.int64),
        "tried_count": np.array([0]),
    }


class DynaQ(TDAgent[DynaQSettings, DynaLearner]):
    name = "dyna-q"
    Settings = DynaQSettings
    rule = epsilon_greedy, learn
    fits = fitting.room_for_outcomes, fitting.q_learning

    def memory(self, states: int, actions: int) -> dict[str, Array]:
        model = empty_model(states, actions, self.settings.model_outcomes)
        return {**super().memory(states, actions), **model}
