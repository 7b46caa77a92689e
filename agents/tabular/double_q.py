"""Double Q-learning (Sutton and Barto, section 6.7). After each step, a coin says which of two
tables is Q₁ and which is Q₂, and

    Q₁(s,a) += α (r + γ Q₂(s', argmax Q₁(s',·)) − Q₁(s,a))

The highest of several noisy estimates is too high on average. So one table chooses the action, and
the other, whose noise is its own, values it. The agent acts on the mean of the two.
"""

import numpy as np

from maze_gym.arrays import Array, Floats
from maze_gym.streams import Stream, below

from ..epsilon_greedy import epsilon_greedy, greedy_action
from ..step import Step
from . import fitting
from .temporal_difference import TDAgent, TDLearner, TDSettings, step_size


class DoubleQLearner(TDLearner):
    both: Floats  # [state, table, action]. `q` is the mean of the two tables.


def learn(learner: DoubleQLearner, step: Step, stream: Stream) -> float:
    here, there, action = learner.both[step.state], learner.both[step.next_state], step.action
    one = below(2, stream)
    future = 0.0 if step.terminated else there[1 - one, greedy_action(there[one], stream)]
    td_error: float = step.reward + learner.gamma * future - here[one, action]
    here[one, action] += step_size(learner, step.state, action) * td_error
    learner.q[step.state, action] = (here[0, action] + here[1, action]) / 2
    return abs(td_error)


class DoubleQ(TDAgent[TDSettings, DoubleQLearner]):
    name = "double-q"
    rule = epsilon_greedy, learn
    fits = (fitting.q_learning,)

    def memory(self, states: int, actions: int) -> dict[str, Array]:
        memory = super().memory(states, actions)
        return {**memory, "both": np.stack([memory["q"], memory["q"]], axis=1)}
