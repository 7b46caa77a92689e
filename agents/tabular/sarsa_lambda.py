"""Sarsa(λ) with replacing traces (Sutton and Barto, section 12.7). After each step,

    δ = r + γ Q(s',a') − Q(s,a),    z(s,a) = 1

and then, for every state and action,

    Q += α δ z,    z *= γ λ

The trace z says how much of the credit a past step gets. It is 0 when an episode starts, so only
the pairs that the episode has visited need the update, and only until their traces fade.
"""

from dataclasses import dataclass

import numpy as np

from maze_gym.arrays import Array, Floats
from maze_gym.streams import Stream

from ..settings import setting
from ..step import Step
from . import fitting
from .episode import Visits, forget, no_visits, visit, visited_at
from .sarsa import UNDECIDED, SarsaLearner, act, look_ahead
from .temporal_difference import TDAgent, TDSettings, step_size

FADED = 1e-8  # A trace below this counts as 0.


@dataclass(frozen=True)
class SarsaLambdaSettings(TDSettings):
    trace_decay: float = setting(0.8, "λ: 0 is Sarsa, and 1 is close to Monte Carlo", 0, 1)


class SarsaLambdaLearner(SarsaLambdaSettings, SarsaLearner, Visits):
    trace: Floats  # [state, action]: z, for the pairs in the list of visits.
    rate: Floats  # [state, action]: α, as it was at the latest visit.


def learn(learner: SarsaLambdaLearner, step: Step, stream: Stream) -> float:
    q, trace = learner.q, learner.trace
    future = look_ahead(learner, step, stream)
    td_error: float = step.reward + learner.gamma * future - q[step.state, step.action]
    visit(learner, step)
    trace[step.state, step.action] = 1.0
    learner.rate[step.state, step.action] = step_size(learner, step.state, step.action)
    for place in range(learner.visited_count[0] - 1, -1, -1):
        pair = visited_at(learner, place)
        q[pair] += learner.rate[pair] * td_error * trace[pair]
        trace[pair] *= learner.gamma * learner.trace_decay
        if trace[pair] < FADED:
            forget(learner, place)
    return abs(td_error)


class SarsaLambda(TDAgent[SarsaLambdaSettings, SarsaLambdaLearner]):
    name = "sarsa-lambda"
    Settings = SarsaLambdaSettings
    rule = act, learn
    fits = (fitting.many_step_sarsa,)

    def memory(self, states: int, actions: int) -> dict[str, Array]:
        return {
            **super().memory(states, actions),
            **no_visits(states, actions),
            "next_action": np.array([UNDECIDED]),
            "rate": np.zeros((states, actions)),
            "trace": np.zeros((states, actions)),
        }
