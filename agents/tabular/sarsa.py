"""Sarsa (Sutton and Barto, section 6.4). With a' the action that it takes next,

Q(s,a) += α (r + γ Q(s',a') − Q(s,a))
"""

import numpy as np

from maze_gym.arrays import Array
from maze_gym.streams import Stream

from ..epsilon_greedy import epsilon_greedy
from ..step import Step
from . import fitting
from .temporal_difference import TDAgent, TDLearner, TDSettings, step_size

UNDECIDED = -1


class SarsaLearner(TDLearner):
    next_action: Array  # An array of one: a', chosen by `learn` for `act` to take.


def act(learner: SarsaLearner, state: int, episode: int, stream: Stream) -> int:
    if learner.next_action[0] == UNDECIDED:
        return epsilon_greedy(learner, state, episode, stream)
    return int(learner.next_action[0])


def look_ahead(learner: SarsaLearner, step: Step, stream: Stream) -> float:
    """Choose a', and return Q(s',a'). A time-out is not terminal, so s' still has its value."""
    next_action = epsilon_greedy(learner, step.next_state, step.episode, stream)
    learner.next_action[0] = UNDECIDED if step.terminated or step.truncated else next_action
    return 0.0 if step.terminated else learner.q[step.next_state, next_action]


def learn(learner: SarsaLearner, step: Step, stream: Stream) -> float:
    q, future = learner.q, look_ahead(learner, step, stream)
    td_error: float = step.reward + learner.gamma * future - q[step.state, step.action]
    q[step.state, step.action] += step_size(learner, step.state, step.action) * td_error
    return abs(td_error)


class Sarsa(TDAgent[TDSettings, SarsaLearner]):
    name = "sarsa"
    rule = act, learn
    fits = (fitting.sarsa,)

    def memory(self, states: int, actions: int) -> dict[str, Array]:
        return {**super().memory(states, actions), "next_action": np.array([UNDECIDED])}
