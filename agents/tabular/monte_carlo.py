"""On-policy first-visit Monte Carlo control (Sutton and Barto, section 5.4).

After an episode, with G the return that followed the first time that it took action a in state s,

    Q(s,a) += α (G − Q(s,a))

With `alpha` and `alpha_decay` both 1, the n-th α is 1 / n, and Q is the mean of all the returns.

The steps are not stored. The first visits cut the episode into stretches, and to find every G it
is enough to know the discounted reward of each stretch and the discount across it.
"""

import numpy as np

from maze_gym.arrays import Array, Floats
from maze_gym.streams import Stream

from ..epsilon_greedy import epsilon_greedy
from ..step import Step
from . import fitting
from .episode import Visits, no_visits, then_at_the_end, visit, visited_at
from .temporal_difference import TDAgent, TDLearner, TDSettings, step_size

NEGLIGIBLE = 1e-300  # A discount. Some processors are slow on smaller numbers.


class MonteCarloLearner(TDLearner, Visits):
    stretch_reward: Floats  # These two are by place in the list of visits.
    stretch_discount: Floats


def record(learner: MonteCarloLearner, step: Step, stream: Stream) -> float:
    is_first = visit(learner, step)
    stretch = learner.visited_count[0] - 1
    reward = 0.0 if is_first else learner.stretch_reward[stretch]
    discount = 1.0 if is_first else learner.stretch_discount[stretch]
    learner.stretch_reward[stretch] = reward + discount * step.reward
    learner.stretch_discount[stretch] = discount * learner.gamma if discount > NEGLIGIBLE else 0.0
    return 0.0


def update(learner: MonteCarloLearner, last: Step, stream: Stream) -> float:
    q, following, total_error = learner.q, 0.0, 0.0
    if not last.terminated:  # A time-out: Q stands in for the rest of the return.
        next_action = epsilon_greedy(learner, last.next_state, last.episode, stream)
        following = q[last.next_state, next_action]
    for place in range(learner.visited_count[0] - 1, -1, -1):
        following = learner.stretch_reward[place] + learner.stretch_discount[place] * following
        pair = visited_at(learner, place)
        error = following - q[pair]
        q[pair] += step_size(learner, pair[0], pair[1]) * error
        total_error += abs(error)
    return total_error


class MonteCarlo(TDAgent[TDSettings, MonteCarloLearner]):
    name = "monte-carlo"
    rule = epsilon_greedy, then_at_the_end(record, update)
    fits = (fitting.monte_carlo,)

    def memory(self, states: int, actions: int) -> dict[str, Array]:
        return {
            **super().memory(states, actions),
            **no_visits(states, actions),
            "stretch_reward": np.zeros(states * actions),
            "stretch_discount": np.zeros(states * actions),
        }
