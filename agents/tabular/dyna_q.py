"""Dyna-Q (Sutton and Barto, section 8.2).

After each real step: make a Q-learning update, remember the outcome in a model, then make the
same update on remembered steps drawn at random. The model keeps the last outcome of each state
and action, so it is exact only where moves are certain.
"""

from dataclasses import dataclass

import numpy as np

from maze_gym.arrays import Array
from maze_gym.streams import Stream, below

from ..epsilon_greedy import EpsilonGreedyAgent, EpsilonGreedySettings, QLearner, epsilon_greedy
from ..settings import setting
from ..step import Step
from .q_learning import update

UNTRIED = -1


@dataclass(frozen=True)
class DynaQSettings(EpsilonGreedySettings):
    planning_steps: int = setting(5, "updates from the model after each real step", 0, 10_000)


class DynaLearner(DynaQSettings, QLearner):
    reward: Array  # The model: these three are [state, action].
    next_state: Array
    terminated: Array
    tried: Array  # A list of (state, action) pairs.
    tried_count: Array


def learn(learner: DynaLearner, step: Step, stream: Stream) -> float:
    state, action, count = step.state, step.action, learner.tried_count
    td_error = update(learner, state, action, step.reward, step.next_state, step.terminated)

    if learner.next_state[state, action] == UNTRIED:
        learner.tried[count[0], 0], learner.tried[count[0], 1] = state, action
        count[0] += 1
    learner.reward[state, action] = step.reward
    learner.next_state[state, action] = step.next_state
    learner.terminated[state, action] = step.terminated

    for _ in range(learner.planning_steps):
        drawn = below(int(count[0]), stream)
        at = learner.tried[drawn, 0], learner.tried[drawn, 1]
        update(
            learner,
            at[0],
            at[1],
            learner.reward[at],
            learner.next_state[at],
            learner.terminated[at],
        )
    return abs(td_error)


class DynaQ(EpsilonGreedyAgent[DynaQSettings, DynaLearner]):
    name = "dyna-q"
    Settings = DynaQSettings
    rule = epsilon_greedy, learn

    def memory(self, states: int, actions: int) -> dict[str, Array]:
        return {
            "q": np.zeros((states, actions)),
            "reward": np.zeros((states, actions)),
            "next_state": np.full((states, actions), UNTRIED),
            "terminated": np.zeros((states, actions), dtype=bool),
            "tried": np.zeros((states * actions, 2), dtype=np.int64),
            "tried_count": np.array([0]),
        }
