"""What the agents that learn Q-values share: ε-greedy actions.

π(a|s) = ε / |A| + (1 − ε) [a is greedy] / (the number of greedy actions)
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from maze_gym.arrays import Array, Floats
from maze_gym.streams import Stream, below, uniform

from .agent import ALL_SEEDS
from .settings import Settings, setting
from .tabular import Learner, TabularAgent, TabularSettings


@dataclass(frozen=True)
class EpsilonGreedySettings(TabularSettings):
    alpha: float = setting(0.1, "the step size α", 0, 1, positive=True)
    epsilon: float | None = setting(
        None, "a constant ε (default: ε falls evenly from 1 to 0 over the episodes)", 0, 1
    )
    last_tie_wins: bool = setting(False, "break ties by the last action, as the slides' program")


def epsilon_in(episode: Any, episodes: int, constant: float | None) -> Any:
    """ε = (E − i) / E in episode i of E."""
    if constant is None:
        return (episodes - episode) / episodes
    return constant


def epsilon_greedy(learner: Learner, state: int, episode: int, stream: Stream) -> int:
    values = learner.q[state]
    if uniform(stream) <= epsilon_in(episode, learner.episodes, learner.epsilon):
        return below(len(values), stream)
    best, chosen, ties = -np.inf, 0, 0
    for action in range(len(values)):
        if values[action] > best:
            best, chosen, ties = values[action], action, 1
        elif values[action] == best:
            ties += 1  # Taking the n-th tie one time in n leaves all equally likely.
            if learner.last_tie_wins or below(ties, stream) == 0:
                chosen = action
    return chosen


def highest(values: Floats) -> float:
    """`values.max()`, without the NaN checks that would slow every step."""
    best: float = values[0]
    for action in range(len(values)):
        best = values[action] if values[action] > best else best
    return best


class EpsilonGreedyAgent(TabularAgent):
    """Keeps a table `q`, and acts ε-greedily on it."""

    Settings: ClassVar[type[Settings]] = EpsilonGreedySettings
    signals = ("td_error",)
    table_holds = "q"
    maze16_episodes = 100

    def memory(self, states: int, actions: int) -> dict[str, Array]:
        return {"q": np.zeros((states, actions))}

    @property
    def q_values(self) -> Floats:
        return self.table

    def tables(self, seeds: slice = ALL_SEEDS) -> Floats:
        return self.arrays["q"][seeds]

    def probabilities(self, seeds: slice = ALL_SEEDS) -> Floats:
        from maze_gym.exact.policies import best_actions, evenly

        greedy = best_actions(self.tables(seeds))
        if self.settings.last_tie_wins:
            greedy &= greedy.cumsum(axis=2) == greedy.sum(axis=2, keepdims=True)
        epsilon = self._epsilon(self.arrays["episode"][seeds, None, None])
        return np.asarray(epsilon / greedy.shape[2] + (1 - epsilon) * evenly(greedy))

    def scheduled(self, episodes: Floats) -> dict[str, Any]:
        return {"epsilon": self._epsilon(episodes)}

    def _epsilon(self, episode: Any) -> Any:
        return epsilon_in(episode, self.settings.episodes, self.settings.epsilon)
