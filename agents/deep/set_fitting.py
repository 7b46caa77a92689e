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
_EPISODES_TO_A_MAZE, _STEPS_TO_A_MAZE = 64, 1024
_UPDATES = 400
_USUAL_RATE = 0.003


class Chosen(Protocol):
    """The settings so far. A rule reads only those that its own agent has."""

    defaults: str
    compiled: bool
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
        "hidden": (128, 128),
        "batch_mazes": min(max(_CELLS_IN_A_BATCH // _cells(task), _FEWEST_MAZES), _MOST_MAZES),
    }


def _rate(task: Task, settings: Chosen) -> Values:
    return {
        "learning_rate": getattr(network_source(settings.network), "learning_rate", _USUAL_RATE)
    }


def _reinforce(task: Task, settings: Chosen) -> Values:
    if not (task.equals_its_stacks and settings.compiled):  # One maze to an episode, and no states.
        return {"batch_episodes": 32, "baseline": True, "entropy_bonus": 0.01}
    return {
        "batch_episodes": _EPISODES_TO_A_MAZE * settings.batch_mazes,
        "standardise": True,
        "balance_states": True,
        "uniform_pull": 0.1,
    }


def _reinforce_length(task: Task, settings: Chosen) -> Values:
    return {"episodes": _UPDATES * settings.batch_episodes}


def _steps(task: Task, settings: Chosen) -> Values:
    return {
        "batch_steps": max(_STEPS_TO_A_MAZE * settings.batch_mazes, 2),
        "episodes": 200_000,
        "anneal_entropy": True,
        "entropy_bonus": 0.05,
    }


def _ppo(task: Task, settings: Chosen) -> Values:
    return {"epochs": 2, "minibatches": 2, "gae_lambda": 0.8}


def _actor_critic(task: Task, settings: Chosen) -> Values:
    return {"standardise": True}


# No source has a network for sets, so these hold under any `defaults`, and for every agent.
NETWORK = _network, _rate
REINFORCE = when_fitted(_reinforce, _reinforce_length)
ACTOR_CRITIC = when_fitted(_steps, _actor_critic)
PPO = when_fitted(_steps, _ppo)
