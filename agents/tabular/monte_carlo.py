"""On-policy first-visit Monte Carlo control (Sutton and Barto, section 5.4).

After an episode, with G the return that followed the first time that it took action a in state s,

    N(s,a) += 1,    Q(s,a) += max(α, 1 / N(s,a)) (G − Q(s,a))

With α = 0, Q is the mean of all the returns. A higher α forgets those of older, worse policies.

The steps are not stored. The first visits cut the episode into stretches, and to find every G it
is enough to know the discounted reward of each stretch and the discount across it.
"""

from dataclasses import dataclass

import numpy as np

from maze_gym.arrays import Array, Floats, Ints
from maze_gym.streams import Stream

from ..epsilon_greedy import EpsilonGreedyAgent, EpsilonGreedySettings, QLearner, epsilon_greedy
from ..settings import setting
from ..step import Step
from .episode import Visits, no_visits, then_at_the_end, visit, visited_at

NEGLIGIBLE = 1e-300  # A discount. Some processors are slow on smaller numbers.


@dataclass(frozen=True)
class MonteCarloSettings(EpsilonGreedySettings):
    alpha: float = setting(0.1, "the least step size α; with 0, Q is the mean return", 0, 1)


class MonteCarloLearner(MonteCarloSettings, QLearner, Visits):
    returns_seen: Ints  # [state, action]: N.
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
        following = q[
            last.next_state, epsilon_greedy(learner, last.next_state, last.episode, stream)
        ]
    for place in range(learner.visited_count[0] - 1, -1, -1):
        following = learner.stretch_reward[place] + learner.stretch_discount[place] * following
        pair = visited_at(learner, place)
        learner.returns_seen[pair] += 1
        error = following - q[pair]
        q[pair] += max(learner.alpha, 1 / learner.returns_seen[pair]) * error
        total_error += abs(error)
    return total_error


class MonteCarlo(EpsilonGreedyAgent[MonteCarloSettings, MonteCarloLearner]):
    name = "monte-carlo"
    Settings = MonteCarloSettings
    rule = epsilon_greedy, then_at_the_end(record, update)

    def memory(self, states: int, actions: int) -> dict[str, Array]:
        return {
            **super().memory(states, actions),
            **no_visits(states, actions),
            "returns_seen": np.zeros((states, actions), dtype=np.int64),
            "stretch_reward": np.zeros(states * actions),
            "stretch_discount": np.zeros(states * actions),
        }
