"""What Q-learning, Sarsa and Dyna-Q share: a table that moves towards a target.

    Q(s,a) += α (target − Q(s,a))

Two options go beyond the sources. Q may start high, so that what is untried looks best, and α may
fall with each update of a Q(s,a), so that noise averages out.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np
from typing_extensions import TypeVar

from maze_gym.arrays import Array, Floats

from ..epsilon_greedy import EpsilonGreedyAgent, EpsilonGreedySettings, QLearner
from ..quirks import QUIRKS, Quirk
from ..settings import setting

if TYPE_CHECKING:
    from .._engine.task import EnvSource


@dataclass(frozen=True)
class TDSettings(EpsilonGreedySettings):
    initial_q: float = setting(0.0, "what every Q(s,a) starts at")
    alpha_decay: float = setting(
        0.0, "d: after n updates of a Q(s,a), its step size is at most 1 / (1 + d n)", 0, 1
    )


class TDLearner(TDSettings, QLearner):
    updates: Floats  # [state, action]: n. It is kept only with `alpha_decay`.


def step_size(learner: TDLearner, state: int, action: int) -> float:
    return learner.alpha


def decaying_step_size(learner: TDLearner, state: int, action: int) -> float:
    n: float = learner.updates[state, action]
    learner.updates[state, action] = n + 1
    return min(learner.alpha, 1 / (1 + learner.alpha_decay * n))


QUIRKS["alpha_decay"] = Quirk({step_size: decaying_step_size})

SettingsType = TypeVar("SettingsType", bound=TDSettings, default=TDSettings)
LearnerType = TypeVar("LearnerType", bound=TDLearner, default=TDLearner)


class TDAgent(EpsilonGreedyAgent[SettingsType, LearnerType]):
    Settings: type[SettingsType] = cast("type[SettingsType]", TDSettings)

    def __init__(self, env: EnvSource, **settings: object) -> None:
        super().__init__(env, **settings)
        if self.settings.alpha_decay:
            self.engine.remember({"updates": np.zeros_like(self.table)})

    def memory(self, states: int, actions: int) -> Mapping[str, Array]:
        return {"q": np.full((states, actions), self.settings.initial_q)}
