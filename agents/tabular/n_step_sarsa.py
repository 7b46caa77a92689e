"""n-step Sarsa (Sutton and Barto, section 7.2). Once n more steps have followed step t,

    G = r_{t+1} + γ r_{t+2} + … + γ^(n−1) r_{t+n} + γ^n Q(s_{t+n}, a_{t+n})
    Q(s_t,a_t) += α (G − Q(s_t,a_t))

When the episode ends, the steps that are still waiting are updated with the rewards that there are.
"""

from dataclasses import dataclass

import numpy as np

from maze_gym.arrays import Array, Floats, Ints
from maze_gym.streams import Stream

from ..settings import setting
from ..step import Step
from . import fitting
from .sarsa import UNDECIDED, SarsaLearner, act, look_ahead
from .temporal_difference import TDAgent, TDSettings, step_size


@dataclass(frozen=True)
class NStepSarsaSettings(TDSettings):
    n_steps: int = setting(4, "the rewards in a return before Q stands in for the rest", 1, 10**6)


class NStepLearner(NStepSarsaSettings, SarsaLearner):
    states: Ints  # These three hold the latest steps. Step t is at `slot(t)`.
    actions: Ints
    rewards: Floats


def slot(learner: NStepLearner, t: int) -> int:
    """t modulo the number of slots. That is a power of two, which spares a slow division."""
    return t & (len(learner.rewards) - 1)


def learn(learner: NStepLearner, step: Step, stream: Stream) -> float:
    q, now = learner.q, step.length - 1
    learner.states[slot(learner, now)] = step.state
    learner.actions[slot(learner, now)] = step.action
    learner.rewards[slot(learner, now)] = step.reward
    future = look_ahead(learner, step, stream)

    oldest, total_error = step.length - learner.n_steps, 0.0
    newest = now if step.terminated or step.truncated else oldest
    for t in range(max(oldest, 0), newest + 1):
        target = future
        for later in range(now, t - 1, -1):
            target = learner.rewards[slot(learner, later)] + learner.gamma * target
        pair = learner.states[slot(learner, t)], learner.actions[slot(learner, t)]
        error = target - q[pair]
        q[pair] += step_size(learner, pair[0], pair[1]) * error
        total_error += abs(error)
    return total_error


class NStepSarsa(TDAgent[NStepSarsaSettings, NStepLearner]):
    name = "n-step-sarsa"
    Settings = NStepSarsaSettings
    rule = act, learn
    fits = (fitting.many_step_sarsa,)

    def memory(self, states: int, actions: int) -> dict[str, Array]:
        slots = 1 << (min(self.settings.n_steps, self.settings.max_steps) - 1).bit_length()
        return {
            **super().memory(states, actions),
            "next_action": np.array([UNDECIDED]),
            "states": np.zeros(slots, dtype=np.uint32),
            "actions": np.zeros(slots, dtype=np.uint32),
            "rewards": np.zeros(slots),
        }
