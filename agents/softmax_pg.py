"""Tabular softmax policy gradient, as in Otsuki's slides.

    p(s,·) = softmax(β θ(s,·))

After an episode of T steps and total reward R, which took action a in state s N(s,a) times,

    θ(s,a) += α (R / T) (N(s,a) − p(s,a) Σ_b N(s,b))

The slides have no R, because their episodes all earn 1.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from maze_gym.arrays import Array, Floats
from maze_gym.errors import InputError
from maze_gym.streams import Stream, choose, uniform

from .agent import ALL_SEEDS
from .epsilon_greedy import highest
from .settings import setting
from .step import Step
from .tabular import Learner, TabularAgent, TabularSettings

_EPISODES_TO_JUDGE = 20
_BEARABLE_COST = 5  # On Maze16, learning fails once a random walk costs this many goal rewards.


@dataclass(frozen=True)
class SoftmaxSettings(TabularSettings):
    alpha: float = setting(0.1, "the step size α", positive=True)
    beta: float = setting(100.0, "the inverse temperature β of the softmax", 0)
    update_in_place: bool = setting(
        False, "redo the softmax after each action's update, as the slides' program"
    )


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


def act(learner: Learner, state: int, episode: int, stream: Stream) -> int:
    return choose(learner.p[state], uniform(stream))


def learn(learner: Learner, step: Step, stream: Stream) -> float:
    # A list of the states visited makes an update cost as much as the episode, not the maze.
    if learner.visits[step.state] == 0:
        learner.visited[learner.visited_count[0]] = step.state
        learner.visited_count[0] += 1
    learner.visits[step.state] += 1
    learner.counts[step.state, step.action] += 1

    if not (step.terminated or step.truncated):
        return 0.0

    weight, total_entropy = step.total_reward / step.length, 0.0
    for state in learner.visited[: learner.visited_count[0]]:
        total_entropy += learner.visits[state] * entropy(learner.p[state])
        update(learner, state, weight)
    learner.visited_count[0] = 0
    learner.weight_range[0] = min(learner.weight_range[0], weight)
    learner.weight_range[1] = max(learner.weight_range[1], weight)
    return total_entropy


def update(learner: Learner, state: int, weight: float) -> None:
    theta, p, counts = learner.theta[state], learner.p[state], learner.counts[state]
    for action in range(len(theta)):
        surprise = counts[action] - p[action] * learner.visits[state]
        theta[action] += learner.alpha * weight * surprise
        counts[action] = 0
        if learner.update_in_place:
            softmax(theta, learner.beta, p)
    softmax(theta, learner.beta, p)
    learner.visits[state] = 0


class SoftmaxPolicyGradient(TabularAgent):
    name = "softmax-pg"
    Settings = SoftmaxSettings
    rule = act, learn
    signals = ("entropy",)

    def __init__(self, env: Any, **settings: Any) -> None:
        super().__init__(env, **settings)
        if table := self.task.transitions:
            rewards = table.reward[~table.terminated]
            usual = float(np.median(rewards)) if rewards.size else 0.0
            prize = table.reward[table.endings].max(initial=-np.inf)
            if usual and prize <= abs(usual) * max(self._first_length() / _BEARABLE_COST, 1):
                raise _refusal(usual)

    def _first_length(self) -> float:
        return min(self.task.random_walk, float(self.settings.max_steps))

    def advance(self, until: int, tally: Floats, window: int) -> None:
        super().advance(until, tally, window)
        # Without a table, only the episodes can show that the weight never varies.
        low, high = self.arrays["weight_range"][0]
        if (
            not self.task.transitions
            and self.episode >= _EPISODES_TO_JUDGE
            and low
            and math.isclose(low, high)
        ):
            raise _refusal(low)

    def memory(self, states: int, actions: int) -> dict[str, Array]:
        return {
            "theta": np.zeros((states, actions)),
            "p": np.full((states, actions), 1 / actions),
            "counts": np.zeros((states, actions), dtype=np.int64),
            "visits": np.zeros(states, dtype=np.int64),
            "visited": np.zeros(states, dtype=np.int64),
            "visited_count": np.array([0]),
            "weight_range": np.array([1e300, -1e300]),
        }

    def probabilities(self, seeds: slice = ALL_SEEDS) -> Floats:
        return self.arrays["p"][seeds]

    def weights(self) -> dict[str, Array]:
        return {"theta": self.arrays["theta"][0]}


def _refusal(reward: float) -> InputError:
    return InputError(
        f"softmax-pg cannot learn this task: every step costs the same (it pays {reward:g}), and "
        "that swamps any goal reward, so the rule's weight, total reward over length, is about "
        "the same for good episodes and bad; use reinforce or q, or pay the reward at the goal"
    )
