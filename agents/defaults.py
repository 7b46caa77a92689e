"""The settings that a user leaves open are derived from the task.

There are two sets. `sources` is each algorithm plain, as its source has it, and is the default on
the sources' own task. `fitted` is the default everywhere else. Its rules may read a task's size,
distances, noise and rewards, but never its optimal actions or its name.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from .settings import Settings, allows_none

if TYPE_CHECKING:
    from ._engine.task import Task

SettingsType = TypeVar("SettingsType", bound=Settings)

# From a task and an agent's settings so far, to values for some of those settings.
Fit = Callable[["Task", Any], Mapping[str, object]]

_EPISODES_PER_STATE = 30


def settled(
    chosen: SettingsType,
    given: Mapping[str, object],
    task: Task,
    maze16_episodes: int,
    fits: Iterable[Fit],
) -> SettingsType:
    """`chosen`, with derived values for the settings that were not `given`."""
    fixed = {
        name
        for name, value in given.items()
        if value is not None or allows_none(type(chosen), name)
    }

    def with_open(settings: SettingsType, values: Mapping[str, Any]) -> SettingsType:
        return replace(settings, **{name: values[name] for name in values.keys() - fixed})

    common = {
        "defaults": "sources" if task.is_plain_maze16 else "fitted",
        "gamma": _gamma(task),
        "episodes": _episodes(task, maze16_episodes),
    }
    # A user's own settings may give one of these a default.
    common = {name: value for name, value in common.items() if getattr(chosen, name) is None}
    settings = with_open(chosen, common | {"max_steps": task.step_limit})
    for fit in fits:
        settings = with_open(settings, fit(task, settings))
    return settings


def _gamma(task: Task) -> float:
    if task.maze and task.maze.rules.gamma is not None:
        return task.maze.rules.gamma
    return 0.95 if task.states or task.maze or task.maze_set else 0.99


def _episodes(task: Task, on_maze16: int) -> int:
    if task.is_maze16:
        return on_maze16
    floor = on_maze16 if task.maze else 10_000 if task.states else 1000
    return max(_EPISODES_PER_STATE * task.reachable_states, floor)
