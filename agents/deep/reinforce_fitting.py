"""The rules that derive REINFORCE's settings from the task. See `agents/defaults.py`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from .._engine.task import Task


class EpisodeBatches(Protocol):
    batch_episodes: int
    optimizer: str


def reinforce(task: Task, settings: EpisodeBatches) -> dict[str, object]:
    adam_rate = 0.05 if task.is_maze16 else 0.01 if task.maze else 0.003
    sgd_rate = 0.2 if task.states else 0.0003
    noise = math.sqrt(max(4 / settings.batch_episodes, 1))
    return {"learning_rate": (adam_rate if settings.optimizer == "adam" else sgd_rate) / noise}
