"""The rules that fit the neural agents to a set of mazes. docs/defaults.md gives the reasons.

On a set, they take the place of an agent's rules for one task. They read the mazes' size and the
rewards, and nothing about their walls.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from ..settings import Code
from .fitting import Values, when_fitted
from .settings import network_source

if TYPE_CHECKING:
    from .._engine.task import Task

_CELLS_IN_A_BATCH = 2048
_FEWEST_MAZES, _MOST_MAZES = 2, 8
_EPISODES_TO_A_MAZE, _STEPS_TO_A_MAZE = 64, 512
_MOST_STEPS = 10**6
_UPDATES, _FEWEST_UPDATES = 400, 100
_SMALLEST_BATCH = 32
_EPISODES_WITH_CRITIC = 120_000
_SHORTEST_LIMIT = 64
_USUAL_RATE = 0.003


class Chosen(Protocol):
    """The settings so far. A rule reads only those that its own agent has."""

    defaults: str
    compiled: bool
    gamma: float
    episodes: int
    network: Code | None
    batch_mazes: int
    batch_episodes: int
    minibatches: int


def _cells(task: Task) -> int:
    assert task.maze_set
    return task.maze_set.shape[0] * task.maze_set.shape[1]


def _network(task: Task, settings: Chosen) -> Values:
    return {
        "network": {"grid": "recurrent", "pixels": "picture"}.get(task.set_observation or ""),
        "batch_mazes": min(max(_CELLS_IN_A_BATCH // _cells(task), _FEWEST_MAZES), _MOST_MAZES),
    }


def _hidden(task: Task, settings: Chosen) -> Values:
    return {"hidden": (128, 128)} if settings.network in (None, "mlp") else {}


def _rate(task: Task, settings: Chosen) -> Values:
    return {
        "learning_rate": getattr(network_source(settings.network), "learning_rate", _USUAL_RATE)
    }


def _reinforce(task: Task, settings: Chosen) -> Values:
    if not (task.equals_its_stacks and settings.compiled):  # One maze to an episode, and no states.
        return {"batch_episodes": _SMALLEST_BATCH, "baseline": True, "entropy_bonus": 0.01}
    return {
        "batch_episodes": _EPISODES_TO_A_MAZE * settings.batch_mazes,
        "standardise": True,
        "balance_states": True,
        "uniform_pull": 0.1,
    }


def _reinforce_length(task: Task, settings: Chosen) -> Values:
    return {"episodes": _UPDATES * settings.batch_episodes}


def _short_run(task: Task, settings: Chosen) -> Values:
    """Given few episodes, it is better to shrink the batches than to have fewer of them."""
    batch = max(settings.episodes // _FEWEST_UPDATES, _SMALLEST_BATCH)
    return {"batch_episodes": min(batch, settings.batch_episodes)}


def _with_critic(task: Task, settings: Chosen) -> Values:
    assert task.maze_set
    values: Values = {
        "episodes": _EPISODES_WITH_CRITIC,
        "anneal": True,
        "anneal_entropy": True,
        "entropy_bonus": 0.1,
        "reward_scale": 1 / _value_size(task, settings.gamma),
    }
    if task.maze_set.draws_places:  # Some starts are near a goal, so many short episodes are best.
        values["max_steps"] = min(max(_cells(task), _SHORTEST_LIMIT), task.step_limit)
    return values


def _value_size(task: Task, gamma: float) -> float:
    """About how far from 0 the values lie."""
    rules = task.env.get_wrapper_attr("rules")
    horizon = 1 / max(1 - gamma, 1 / task.step_limit)
    size = max(abs(rules.step_reward) * horizon, abs(rules.goal_reward))
    return min(max(size, 1e-20), 1e20) if size else 1.0


def _ppo(task: Task, settings: Chosen) -> Values:
    steps = max(2 * _STEPS_TO_A_MAZE * settings.batch_mazes, settings.minibatches)
    return {"batch_steps": min(steps, _MOST_STEPS), "epochs": 2}


def _actor_critic(task: Task, settings: Chosen) -> Values:
    steps = min(_STEPS_TO_A_MAZE * settings.batch_mazes, _MOST_STEPS)
    return {"batch_steps": steps, "n_steps": 16, "standardise": True}


# No source has a network for sets, so these hold under any `defaults`, and for every agent.
NETWORK = _network, _hidden, _rate
REINFORCE = when_fitted(_reinforce, _reinforce_length, _short_run)
ACTOR_CRITIC = when_fitted(_with_critic, _actor_critic)
PPO = when_fitted(_with_critic, _ppo)
