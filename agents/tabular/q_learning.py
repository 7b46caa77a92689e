"""Q-learning, as in Otsuki's slides. After each step,

Q(s,a) += α (r + γ max Q(s',·) − Q(s,a))
"""

from dataclasses import dataclass

from maze_gym.streams import Stream

from ..epsilon_greedy import epsilon_greedy, highest
from ..settings import setting
from ..step import Step
from . import fitting
from .temporal_difference import TDAgent, TDLearner, TDSettings, step_size


@dataclass(frozen=True)
class QLearningSettings(TDSettings):
    exit_adds_reward: bool = setting(False, "on the last step do Q += r, as the slides' program")


def update(
    learner: TDLearner, state: int, action: int, reward: float, next_state: int, terminated: bool
) -> float:
    q = learner.q
    # A time-out is not terminal: the next state still has its value, so we bootstrap from it.
    future = 0.0 if terminated else highest(q[next_state])
    td_error: float = reward + learner.gamma * future - q[state, action]
    q[state, action] += step_size(learner, state, action) * td_error
    return td_error


def learn(learner: TDLearner, step: Step, stream: Stream) -> float:
    return abs(
        update(learner, step.state, step.action, step.reward, step.next_state, step.terminated)
    )


class QLearning(TDAgent[QLearningSettings]):
    name = "q"
    Settings = QLearningSettings
    rule = epsilon_greedy, learn
    fits = (fitting.q_learning,)
