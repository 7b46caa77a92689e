"""The rules that derive the networks' settings from the task. See `agents/defaults.py`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .settings import DeepSettings

if TYPE_CHECKING:
    from .._engine.task import Task


def actor_critic(task: Task, settings: DeepSettings) -> dict[str, object]:
    return {}


def ppo(task: Task, settings: DeepSettings) -> dict[str, object]:
    return {}


def dqn(task: Task, settings: DeepSettings) -> dict[str, object]:
    return {}
