"""The rules that fit actor-critic, PPO and DQN to the task. docs/defaults.md gives the reasons.

An agent's rules run in order, so a later one follows what an earlier one, or the user, has set.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Protocol, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from .._engine.task import Task
    from ..defaults import Fit

Values: TypeAlias = dict[str, object]

_POLICY_UPDATES = 80  # If every episode went the shortest way. Longer ones make more.
_DQN_UPDATES = 2000
_SMALLEST_BATCH = 32  # Fewer advantages than this are too few to standardise.


class Chosen(Protocol):
    """The settings so far. A rule reads only those that its own agent has."""

    defaults: str
    gamma: float
    episodes: int
    batch_steps: int
    minibatches: int
    replay_size: int
    standardise: bool
    anneal_entropy: bool


def when_fitted(*rules: Fit) -> tuple[Fit, ...]:
    def apply(rule: Fit, task: Task, settings: Chosen) -> Mapping[str, object]:
        return rule(task, settings) if settings.defaults == "fitted" else {}

    return tuple(partial(apply, rule) for rule in rules)


# Measures of the task. The first three need its layout.


def _distance(task: Task) -> float:
    """The mean number of steps from a start to a goal, or the time limit if that is less."""
    assert task.layout
    return float(task.layout.steps_to_goal[task.layout.starts].clip(1, task.step_limit).mean())


def _exploring_length(task: Task) -> float:
    """About how long episodes are, on average, while ε falls from 1 to 0."""
    return math.sqrt(max(task.first_length, 1) * _distance(task))


def _coverage(task: Task) -> int:
    """Enough steps for random actions to reach a goal, and to try each move several times."""
    assert task.layout
    steps = max(task.first_length, 8 * task.reachable_states * task.spaces.actions, 2048)
    return int(min(steps, 65_536)) * (1 if task.layout.deterministic else 2)


def _value_size(task: Task, gamma: float) -> float:
    """About how far from 0 the values lie."""
    horizon, table = 1 / max(1 - gamma, 1 / task.step_limit), task.layout
    if table is None:  # A guess. Control tasks mostly pay or charge about 1 a step.
        return 1.0 if task.states else max(horizon / 3, 1)
    possible = table.probability > 0
    steps, endings = (abs(table.reward[possible & of]) for of in (~table.terminated, table.endings))
    # The median, since a rare penalty such as a cliff's is soon avoided.
    size = max(float(np.median(steps)) * horizon if steps.size else 0, endings.max(initial=0))
    return float(np.clip(size, 1e-20, 1e20)) if size else 1.0


def _hidden(task: Task) -> tuple[int, ...]:
    """Walls make values a jagged function of position, which takes a second layer."""
    return (32, 32) if task.layout and not task.has_own_inputs else (32,)


# Actor-critic and PPO.


def _policy_run(task: Task, settings: Chosen) -> Values:
    values = {
        "hidden": _hidden(task),
        "anneal": True,
        "anneal_entropy": True,
        "reward_scale": 1 / _value_size(task, settings.gamma),
    }
    if task.layout:
        return values | {"episodes": round(_POLICY_UPDATES * _coverage(task) / _distance(task))}
    return values if task.states else values | {"episodes": 400, "entropy_bonus": 0.001}


def _policy_batch(task: Task, settings: Chosen, parts: int) -> int:
    """With fewer episodes than we would choose, the batches shrink and the updates stay."""
    steps = min(settings.episodes * _distance(task) / _POLICY_UPDATES, _coverage(task))
    return max(round(steps / parts), _SMALLEST_BATCH)


def _actor_critic(task: Task, settings: Chosen) -> Values:
    if not task.layout:
        return {} if task.states else {"batch_steps": 128, "n_steps": 64}
    # It descends once for each batch, where PPO descends four times.
    return {"batch_steps": _policy_batch(task, settings, parts=2), "learning_rate": 0.02}


def _standardise(task: Task, settings: Chosen) -> Values:
    return {"standardise": bool(task.layout) and settings.batch_steps >= _SMALLEST_BATCH}


def _ppo(task: Task, settings: Chosen) -> Values:
    if task.layout:
        return {"minibatches": 1, "gae_lambda": 0.8}
    return {} if task.states else {"minibatches": 1, "episodes": 300}


def _ppo_batch(task: Task, settings: Chosen) -> Values:
    if not task.layout:
        return {}
    return {"batch_steps": max(_policy_batch(task, settings, parts=1), settings.minibatches)}


def _entropy(task: Task, settings: Chosen) -> Values:
    """A bonus as large as the advantages keeps every route in use, but it has to fade."""
    return {"entropy_bonus": 1.0} if task.layout and settings.anneal_entropy else {}


def _entropy_if_standardised(task: Task, settings: Chosen) -> Values:
    return _entropy(task, settings) if settings.standardise else {}


# DQN.


def _dqn_run(task: Task, settings: Chosen) -> Values:
    values: Values = {"anneal": True, "widen_gaps": 0.9, "learning_rate": 0.01, "target_period": 5}
    size = _value_size(task, settings.gamma)
    if task.layout:
        steps = _coverage(task)
        return values | {
            "hidden": _hidden(task),
            "episodes": round(_DQN_UPDATES * (steps // 32) / _exploring_length(task)),
            "reward_scale": (100 if task.has_own_inputs else 10) / size,
            "minibatch_size": steps // 8,
            "replay_size": 32 * steps,
        }
    values |= {"replay_size": 100_000, "reward_scale": 1 / size}
    if task.states:
        return values
    # Returns of several steps set the actions apart here, and more steadily than wider gaps.
    control = {"n_steps": 8, "widen_gaps": 0.0, "episodes": 300, "exploring_share": 0.9}
    return values | control | {"hidden": (32, 32)}


def _dqn_batch(task: Task, settings: Chosen) -> Values:
    steps = 32
    if task.layout:
        even = settings.episodes * _exploring_length(task) / _DQN_UPDATES
        steps = round(np.clip(even, 8, _coverage(task) // 32))
    return {"batch_steps": min(steps, settings.replay_size)}


ACTOR_CRITIC = when_fitted(_policy_run, _actor_critic, _standardise, _entropy_if_standardised)
PPO = when_fitted(_policy_run, _ppo, _ppo_batch, _entropy)
DQN = when_fitted(_dqn_run, _dqn_batch)
