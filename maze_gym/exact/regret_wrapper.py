"""Exact regret for any library, without seeing its policy."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, SupportsFloat, cast

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from ..errors import checked_number
from ..maze import Maze
from ..maze_table import maze_table
from ..table import TransitionTable
from .optimum import solve_table
from .tables import Env, check_unchanged, is_set, state_reader, table_of, usual_gamma

if TYPE_CHECKING:
    from ..sets.env import MazeSetEnv


class RecordRegret(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Adds two numbers to the `info` of every step.

    `"regret"` is V*(s) − Q*(s,a): what the action lost, given best play after it.
    `"episode_regret"` is the γ^t-weighted sum of those so far. Its mean at the end of an episode
    is the policy's regret. An episode that times out leaves out what it had yet to lose.

    Round `Mazes-v0`, it solves each episode's maze at `reset`.
    """

    def __init__(self, env: Env, gamma: float | None = None) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, gamma=gamma)
        super().__init__(env)
        self._gamma = checked_number("gamma", usual_gamma(env) if gamma is None else gamma, 0, 1)
        self._state, self._discount, self._total = 0, 1.0, 0.0
        self._mazes_change = is_set(env)
        if self._mazes_change:
            check_unchanged(env)
        else:
            self._solve(table_of(env), state_reader(env))

    def _solve(self, table: TransitionTable, state_of: Callable[[ArrayLike], int]) -> None:
        solution, self._state_of = solve_table(table, self._gamma), state_of
        self._gaps = solution.scaled_gaps * np.exp(solution.scale.log_unit)[:, None]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        if self._mazes_change:
            core = cast("MazeSetEnv", self.unwrapped)
            maze = core.maze
            self._solve(maze_table(maze, core.rules), partial(_state_in, maze, core))
        self._state, self._discount, self._total = self._state_of(observation), 1.0, 0.0
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        regret = self._gaps.item(self._state, int(action))
        self._total += self._discount * regret
        self._state, self._discount = self._state_of(observation), self._discount * self._gamma
        info = {**info, "regret": regret, "episode_regret": self._total}
        return observation, reward, terminated, truncated, info


def _state_in(maze: Maze, core: "MazeSetEnv", _: ArrayLike) -> int:
    return maze.states.item(core.position)
