"""Tabular softmax policy gradient, as in Otsuki's slides.

    p(s,·) = softmax(β θ(s,·))

After an episode of T steps and total reward R, which took action a in state s N(s,a) times,

    θ(s,a) += α (R / T) (N(s,a) − p(s,a) Σ_b N(s,b))

The slides have no R, because their episodes all earn 1. With `running_baseline`, R / T is
measured from its recent mean, so an episode that is worse than usual makes its actions less likely.
"""

import math
from dataclasses import dataclass

import numpy as np

from maze_gym.arrays import Array, Floats
from maze_gym.streams import Stream, choose, uniform

from ..agent import ALL_SEEDS, Advice
from ..epsilon_greedy import highest
from ..settings import setting
from ..step import Step
from . import Learner, TabularAgent, TabularSettings, fitting
from .needs import VariedRewardPerStep

BASELINE_RATE = 0.05  # The baseline is a mean over about the last 20 episodes.


@dataclass(frozen=True)
class SoftmaxSettings(TabularSettings):
    alpha: float = setting(0.1, "the step size α", positive=True)
    beta: float = setting(100.0, "the inverse temperature β of the softmax", 0)
    running_baseline: bool = setting(False, "subtract a running mean of R / T")
    update_in_place: bool = setting(
        False, "redo the softmax after each action's update, as the slides' program"
    )


class SoftmaxLearner(SoftmaxSettings, Learner):
    theta: Floats  # [state, action]
    p: Floats  # [state, action]
    counts: Array  # [state, action]: N, so far in this episode.
    visits: Array  # [state]: Σ_b N(s,b).
    visited: Array  # A list of the states, so that an update costs as much as its episode.
    visited_count: Array
    usual: Floats  # An array of one: the baseline, or 0.


def softmax(theta: Floats, beta: float, p: Floats) -> None:
    top, total = highest(theta), 0.0
    for action in range(len(theta)):
        p[action] = math.exp(beta * (theta[action] - top))  # Never above 1, so it cannot overflow.
        total += p[action]
    for action in range(len(theta)):
        p[action] /= total


def entropy(p: Floats) -> float:
    total = 0.0
    for chance in p:
        total -= chance * math.log(chance) if chance > 0 else 0.0
    return total


def act(learner: SoftmaxLearner, state: int, episode: int, stream: Stream) -> int:
    return choose(learner.p[state], uniform(stream))


def update(learner: SoftmaxLearner, state: int, weight: float) -> None:
    theta, p, counts = learner.theta[state], learner.p[state], learner.counts[state]
    for action in range(len(theta)):
        surprise = counts[action] - p[action] * learner.visits[state]
        theta[action] += learner.alpha * weight * surprise
    softmax(theta, learner.beta, p)


def learn(learner: SoftmaxLearner, step: Step, stream: Stream) -> float:
    if learner.visits[step.state] == 0:
        learner.visited[learner.visited_count[0]] = step.state
        learner.visited_count[0] += 1
    learner.visits[step.state] += 1
    learner.counts[step.state, step.action] += 1
    if not (step.terminated or step.truncated):
        return 0.0

    weight = step.total_reward / step.length - learner.usual[0]
    if learner.running_baseline:
        learner.usual[0] += BASELINE_RATE * weight
    total_entropy = 0.0
    for state in learner.visited[: learner.visited_count[0]]:
        total_entropy += learner.visits[state] * entropy(learner.p[state])
        update(learner, state, weight)
        learner.counts[state] = learner.visits[state] = 0
    learner.visited_count[0] = 0
    return total_entropy


class SoftmaxPolicyGradient(TabularAgent[SoftmaxSettings, SoftmaxLearner]):
    name = "softmax-pg"
    Settings = SoftmaxSettings
    rule = act, learn
    signals = ("entropy",)
    fits = fitting.softmax_run, fitting.softmax_beta
    needs = VariedRewardPerStep
    advice = Advice("a lower --beta or --alpha, and more --episodes")

    def memory(self, states: int, actions: int) -> dict[str, Array]:
        return {
            "theta": np.zeros((states, actions)),
            "p": np.full((states, actions), 1 / actions),
            "counts": np.zeros((states, actions), dtype=np.int64),
            "visits": np.zeros(states, dtype=np.int64),
            "visited": np.zeros(states, dtype=np.int64),
            "visited_count": np.array([0]),
            "usual": np.zeros(1),
        }

    def probabilities(self, seeds: slice = ALL_SEEDS) -> Floats:
        return self.learners(seeds).p

    def weights(self) -> dict[str, Array]:
        return {"theta": self.learners().theta[0]}
