"""The rules that derive REINFORCE's settings from the task. docs/defaults.md gives the reasons.

They run in the order of `RULES`, and each sees what the user or an earlier rule has set.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from .._engine.task import Task

_SMALLEST_BATCH, _LARGEST_BATCH = 4, 64
_STEPS_IN_A_FIRST_BATCH = 1_200_000
_UPDATES_PER_STATE = 12
_FEWEST_UPDATES, _MOST_UPDATES = 1000, 3000
_UPDATES_FROM_FEATURES = 4000


class Chosen(Protocol):
    defaults: str
    episodes: int
    batch_episodes: int
    optimizer: str
    standardise: bool


def additions(task: Task, settings: Chosen) -> dict[str, object]:
    if not _is_fitted(task, settings):
        return {}
    largest = 2 * _LARGEST_BATCH if _is_noisy(task) else _LARGEST_BATCH
    # An untrained agent's episodes can be very long, and it needs few of those.
    batch = _within(_STEPS_IN_A_FIRST_BATCH / task.first_length, _SMALLEST_BATCH, largest)
    values = {"standardise": True, "balance_states": True, "batch_episodes": batch}
    # From coordinates, one layer cannot tell the two sides of a wall apart.
    return {**values, **({} if task.has_own_inputs else {"hidden": (64, 64, 64)})}


def length(task: Task, settings: Chosen) -> dict[str, object]:
    if not (_is_fitted(task, settings) and task.layout):
        return {}
    return {"episodes": max(settings.batch_episodes * _updates(task), settings.episodes)}


def short_run(task: Task, settings: Chosen) -> dict[str, object]:
    """Given fewer episodes, it is better to shrink the batches than to have fewer of them."""
    if not _is_fitted(task, settings):
        return {}
    batch = _within(settings.episodes / _updates(task), _SMALLEST_BATCH, settings.batch_episodes)
    return {"batch_episodes": batch}


def rates(task: Task, settings: Chosen) -> dict[str, object]:
    adam_rate = 0.05 if task.is_maze16 else 0.01 if task.maze else 0.003
    sgd_rate, pull = 0.2 if task.states else 0.0003, 0.0
    if _is_fitted(task, settings) and settings.standardise:  # The pull is in standard deviations.
        # Where moves are noisy, the best action stands out from the deviation far less.
        adam_rate, pull = (0.005, 0.1) if _is_noisy(task) else (0.01, 0.5)
        if not task.has_own_inputs:  # The first route spreads to neighbours that have not tried it.
            adam_rate, pull = 0.005, 4 * pull
        haste = math.sqrt(_FEWEST_UPDATES * settings.batch_episodes / settings.episodes)
        adam_rate, sgd_rate = adam_rate * min(max(haste, 1), 5), 0.03
    noise = math.sqrt(max(4 / settings.batch_episodes, 1))
    rate = (adam_rate if settings.optimizer == "adam" else sgd_rate) / noise
    return {"learning_rate": rate, "uniform_pull": pull}


RULES = additions, length, short_run, rates


def _is_fitted(task: Task, settings: Chosen) -> bool:
    """The additions keep statistics by state, so a task without states gets none."""
    return settings.defaults == "fitted" and task.states > 0


def _is_noisy(task: Task) -> bool:
    return not (task.layout and task.layout.deterministic)


def _updates(task: Task) -> int:
    if not task.has_own_inputs:
        return _UPDATES_FROM_FEATURES
    fewest = 2 * _FEWEST_UPDATES if _is_noisy(task) else _FEWEST_UPDATES
    return _within(_UPDATES_PER_STATE * task.reachable_states, fewest, _MOST_UPDATES)


def _within(number: float, low: int, high: int) -> int:
    return int(min(max(number, low), high))
