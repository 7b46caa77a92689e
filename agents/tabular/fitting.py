"""The rules that derive the tabular agents' settings from the task. See `agents/defaults.py`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ..settings import Settings

if TYPE_CHECKING:
    from maze_gym.table import TransitionTable

    from .._engine.task import Task

_ALPHA_DECAY = 0.03  # Faster, and values stall on their way from the goal; slower leaves noise.
_UNKNOWN_OUTCOMES = 16
_LONG_RETURNS_PER_STATE, _MOST_LONG_RETURNS = 120, 15_000
_RETURNS_PER_STATE, _MOST_RETURNS = 300, 300_000


def q_learning(task: Task, settings: Settings) -> dict[str, object]:
    """Where moves are certain, one sample is the whole truth, so α is 1."""
    return _temporal_difference(task, settings, alpha_if_certain=1.0, fewest_episodes=100)


def sarsa(task: Task, settings: Settings) -> dict[str, object]:
    """Sarsa's target has its own random action in it, so it is noisy even on certain moves.

    Its values also change with ε, and fall behind in a short run.
    """
    return _temporal_difference(
        task, settings, alpha_if_certain=0.1, fewest_episodes=settings.episodes
    )


def many_step_sarsa(task: Task, settings: Settings) -> dict[str, object]:
    """A longer return holds more random actions, so it takes more episodes to compare routes."""
    if settings.defaults != "fitted" or not _is_certain(task):
        return sarsa(task, settings)
    episodes = min(_LONG_RETURNS_PER_STATE * task.reachable_states, _MOST_LONG_RETURNS)
    return _temporal_difference(task, settings, 0.1, max(episodes, settings.episodes))


def monte_carlo(task: Task, settings: Settings) -> dict[str, object]:
    """Its returns are the longest. Where nothing is known of the task, one may be nearly all noise.

    Q is then a mean of very many, which would remember the random play of a falling ε for good.
    """
    if settings.defaults != "fitted":
        return {}
    if task.layout:
        return many_step_sarsa(task, settings) | ({"alpha": 0.03} if _is_certain(task) else {})
    episodes = max(min(_RETURNS_PER_STATE * task.states, _MOST_RETURNS), settings.episodes)
    return {"alpha": 1.0, "alpha_decay": 0.5, "epsilon": 0.2, "episodes": episodes}


def prioritized_sweeping(task: Task, settings: Settings) -> dict[str, object]:
    """As Q-learning, but its model does the averaging, so α need not fall."""
    return q_learning(task, settings) | {"alpha_decay": 0.0}


def _temporal_difference(
    task: Task, settings: Settings, alpha_if_certain: float, fewest_episodes: int
) -> dict[str, object]:
    if settings.defaults != "fitted":
        return {}
    table = task.transitions
    averaging: dict[str, object] = {"alpha": 1.0, "alpha_decay": _ALPHA_DECAY}
    if table is None:
        return averaging
    if table.deterministic:
        episodes = (100 if _has_traps(table) else 30) * task.reachable_states
        return {
            "alpha": alpha_if_certain,
            "initial_q": _highest_return(table, settings),
            "episodes": max(episodes, fewest_episodes),
        }
    # Q starts at 0 here, as a falling α would be too slow to wear a high start down.
    episodes = (2000 if _has_traps(table) else 150) * task.reachable_states
    return averaging | {"episodes": max(episodes, settings.episodes)}


def _is_certain(task: Task) -> bool:
    return bool(task.transitions and task.transitions.deterministic)


def _has_traps(table: TransitionTable) -> bool:
    """Traps cut episodes short, and with slip they make each return a gamble."""
    return bool((table.endings & ~table.success)[table.reachable].any())


def _highest_return(table: TransitionTable, settings: Settings) -> float:
    """No Q is above this, so an action looks best until it has been tried enough."""
    steps = 1 / (1 - settings.gamma) if settings.gamma < 1 else settings.max_steps
    on_the_way = table.reward[~table.terminated].max(initial=0) * steps
    return float(on_the_way + table.reward[table.endings].max(initial=0))


def room_for_outcomes(task: Task, settings: Settings) -> dict[str, object]:
    """Dyna-Q's model, under both sets."""
    table = task.transitions
    return {"model_outcomes": table.next_state.shape[2] if table else _UNKNOWN_OUTCOMES}


def softmax_run(task: Task, settings: Settings) -> dict[str, object]:
    if settings.defaults != "fitted":
        return {}
    episodes = max(settings.episodes, _softmax_episodes(task))
    return {"running_baseline": True, "episodes": episodes}


def softmax_beta(task: Task, settings: Settings) -> dict[str, object]:
    """Harden as slowly as the episodes allow, lest the first route that is found should win.

    A good episode moves the logits by α β R / T, so β goes with the distance over the reward.
    """
    table = task.layout
    if settings.defaults != "fitted" or table is None:
        return {}
    distance = table.steps_to_goal[table.starts].max()
    prize = table.reward[table.endings].max(initial=0)
    if prize == 0 or math.isinf(distance):
        return {}
    haste = _softmax_episodes(task) / settings.episodes
    return {"beta": float(f"{min(haste * distance / 2, 100) / prize:.3g}")}


def _softmax_episodes(task: Task) -> int:
    return (2000 if task.layout and _has_traps(task.layout) else 250) * task.reachable_states
