"""Exact regret for any library, without seeing its policy."""

from typing import Any, SupportsFloat

import gymnasium
import numpy as np

from .optimum import solve
from .tables import Env, state_reader


class RecordRegret(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Adds two numbers to the `info` of every step.

    `"regret"` is V*(s) − Q*(s,a): what the action lost, given best play after it.
    `"episode_regret"` is the γ^t-weighted sum of those so far. Its mean at the end of an episode
    is the policy's regret. An episode that times out leaves out what it had yet to lose.
    """

    def __init__(self, env: Env, gamma: float | None = None) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, gamma=gamma)
        super().__init__(env)
        solution = solve(env, gamma)
        self._gaps = solution.scaled_gaps * np.exp(solution.scale.log_unit)[:, None]
        self._state_of = state_reader(env)
        self._gamma = solution.gamma
        self._state, self._discount, self._total = 0, 1.0, 0.0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._state, self._discount, self._total = self._state_of(observation), 1.0, 0.0
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        regret = self._gaps.item(self._state, int(action))
        self._total += self._discount * regret
        self._state, self._discount = self._state_of(observation), self._discount * self._gamma
        info = {**info, "regret": regret, "episode_regret": self._total}
        return observation, reward, terminated, truncated, info
