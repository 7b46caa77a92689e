"""An agent of your own: Expected Sarsa (Sutton and Barto, section 6.6).

Q(s,a) += α (r + γ Σ_b π(b|s') Q(s',b) − Q(s,a))

maze-gym train --agent examples/expected_sarsa.py:ExpectedSarsa --seeds 1000
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from maze_agents.epsilon_greedy import (
    EpsilonGreedyAgent,
    EpsilonGreedySettings,
    QLearner,
    epsilon_greedy,
    epsilon_in,
)
from maze_agents.explaining import Equation, Moment, Term, explains
from maze_agents.settings import setting
from maze_agents.step import Step
from maze_gym.arrays import Array
from maze_gym.streams import Stream


@dataclass(frozen=True)
class ExpectedSarsaSettings(EpsilonGreedySettings):
    initial_q: float = setting(0.0, "the value that every Q starts at")


def learn(learner: QLearner, step: Step, stream: Stream) -> float:
    q, ahead = learner.q, learner.q[step.next_state]
    epsilon = epsilon_in(step.episode, learner.episodes, learner.epsilon)
    future = 0.0 if step.terminated else epsilon * ahead.mean() + (1 - epsilon) * ahead.max()
    td_error: float = step.reward + learner.gamma * future - q[step.state, step.action]
    q[step.state, step.action] += learner.alpha * td_error
    return abs(td_error)


class ExpectedSarsa(EpsilonGreedyAgent[ExpectedSarsaSettings]):
    Settings = ExpectedSarsaSettings
    rule = epsilon_greedy, learn

    def memory(self, states: int, actions: int) -> dict[str, Array]:
        return {"q": np.full((states, actions), self.settings.initial_q)}


@explains(learn)
def equation(moment: Moment) -> Iterator[Equation]:
    """Optional: what `maze-gym lab` shows at each step."""
    step, learner = moment.step, moment.before
    pair = step.state, step.action
    terms = [
        Term("Q(s,a)", learner.q[pair], "the value so far"),
        Term("α", learner.alpha, "the step size"),
        Term("r", step.reward, "the reward"),
        Term("γ", learner.gamma, "the discount"),
        Term("V(s')", moment.variables.future, "the mean of Q(s',·) under the policy"),
    ]
    symbols = "Q(s,a) ← Q(s,a) + α × (r + γ × V(s') − Q(s,a))"
    yield Equation(symbols, terms, moment.after.q[pair], *pair)
