"""What a rule needs of its task. A task that it cannot learn is refused, with the reason."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from maze_gym.errors import InputError

from ..step import Step

if TYPE_CHECKING:
    from .._engine.task import Task

_EPISODES_TO_JUDGE = 20
_BEARABLE_COST = 5  # On Maze16, learning fails once a random walk costs this many goal rewards.


class Needs:
    """Nothing. A subclass judges the task by its transition table, or failing that by watching."""

    def __init__(self, agent_name: str, task: Task) -> None:
        self.agent_name, self.task = agent_name, task

    def watch(self, last_step: Step) -> None:
        """Called at the end of each episode of the plain Gymnasium loop."""


class VariedRewardPerStep(Needs):
    """For a rule that weighs an episode by its total reward over its length."""

    def __init__(self, agent_name: str, task: Task) -> None:
        super().__init__(agent_name, task)
        self._weights: list[float] = []
        if transitions := task.transitions:
            rewards = transitions.reward[~transitions.terminated]
            usual = float(np.median(rewards)) if rewards.size else 0.0
            prize = transitions.reward[transitions.endings].max(initial=-np.inf)
            if usual and prize <= abs(usual) * max(task.first_length / _BEARABLE_COST, 1):
                raise self._refusal(usual)

    def watch(self, last_step: Step) -> None:
        weights = self._weights
        if not self.task.transitions and len(weights) < _EPISODES_TO_JUDGE:
            weights.append(last_step.total_reward / last_step.length)
            is_constant = math.isclose(min(weights), max(weights))
            if len(weights) == _EPISODES_TO_JUDGE and weights[0] and is_constant:
                raise self._refusal(weights[0])

    def _refusal(self, reward: float) -> InputError:
        return InputError(
            f"{self.agent_name} cannot learn this task: every step costs the same (it pays "
            f"{reward:g}), and that swamps any goal reward, so the rule's weight, total reward "
            "over length, is about the same for good episodes and bad; use reinforce or q, or pay "
            "the reward at the goal"
        )
