"""What the agents that keep a table of Q-values share: ε-greedy actions.

π(a|s) = ε / |A| + (1 − ε) [a is greedy] / (the number of greedy actions)
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

import numpy as np
from typing_extensions import TypeVar

from maze_gym.arrays import Array, Bools, Floats, row_max
from maze_gym.streams import Stream, below, uniform

from .agent import ALL_SEEDS, Advice
from .quirks import with_quirks
from .settings import setting
from .tabular import Learner, TabularAgent, TabularSettings

Number = TypeVar("Number", float, Floats)


@dataclass(frozen=True)
class EpsilonGreedySettings(TabularSettings):
    alpha: float = setting(0.1, "the step size α", 0, 1, positive=True)
    epsilon: float | None = setting(
        None, "a constant ε (default: ε falls evenly from 1 to 0 over the episodes)", 0, 1
    )
    last_tie_wins: bool = setting(False, "break ties by the last action, as the slides' program")


class QLearner(EpsilonGreedySettings, Learner):
    q: Floats  # [state, action]


def epsilon_in(episode: Number, episodes: int, constant: float | None) -> Number | float:
    """ε = (E − i) / E in episode i of E."""
    if constant is None:
        return (episodes - episode) / episodes
    return constant


def epsilon_greedy(learner: QLearner, state: int, episode: int, stream: Stream) -> int:
    values = learner.q[state]
    if uniform(stream) <= epsilon_in(episode, learner.episodes, learner.epsilon):
        return below(len(values), stream)
    return greedy_action(values, stream)


def greedy_action(values: Floats, stream: Stream) -> int:
    best, chosen, ties = -np.inf, 0, 0
    for action in range(len(values)):
        if values[action] > best:
            best, chosen, ties = values[action], action, 1
        elif values[action] == best:
            ties += 1  # Taking the n-th tie one time in n leaves all equally likely.
            if below(ties, stream) == 0:
                chosen = action
    return chosen


def greedy_actions(q: Floats) -> Bools:
    """[..., action]: those that `greedy_action` may choose."""
    return np.asarray(q == row_max(q)[..., None])


def highest(values: Floats) -> float:
    """`values.max()`, without the NaN checks that would slow every step."""
    best: float = values[0]
    for action in range(len(values)):
        best = values[action] if values[action] > best else best
    return best


SettingsType = TypeVar("SettingsType", bound=EpsilonGreedySettings, default=EpsilonGreedySettings)
LearnerType = TypeVar("LearnerType", bound=QLearner, default=QLearner)


class EpsilonGreedyAgent(TabularAgent[SettingsType, LearnerType]):
    """Keeps a table `q`, and acts ε-greedily on it."""

    Settings: type[SettingsType] = cast("type[SettingsType]", EpsilonGreedySettings)
    signals: tuple[str, ...] = ("td_error",)
    table_holds = "q"
    maze16_episodes = 100
    advice = Advice("more --episodes, a higher --epsilon or a lower --alpha", (1e-300, 1e-15))

    def memory(self, states: int, actions: int) -> Mapping[str, Array]:
        return {"q": np.zeros((states, actions))}

    @property
    def q_values(self) -> Floats:
        return self.table

    def tables(self, seeds: slice = ALL_SEEDS) -> Floats:
        return self.learners(seeds).q

    def probabilities(self, seeds: slice = ALL_SEEDS) -> Floats:
        greedy = with_quirks(greedy_actions, self.settings)(self.tables(seeds)).astype(float)
        ties = np.einsum("...a->...", greedy)[..., None]
        epsilon = self._epsilon(self.engine.episodes[seeds, None, None].astype(float))
        return np.asarray(epsilon / greedy.shape[2] + (1 - epsilon) * (greedy / ties))

    def scheduled(self, episodes: Floats) -> Mapping[str, Floats | float]:
        return {"epsilon": self._epsilon(episodes)}

    def _epsilon(self, episodes: Floats) -> Floats | float:
        return epsilon_in(episodes, self.settings.episodes, self.settings.epsilon)
