"""Play episodes from the transition table, and ask the user's estimator about each."""

import math
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from maze_gym.arrays import Floats, Ints
from maze_gym.errors import InputError

from .networks import PolicyNetwork, flat
from .truth import LONGEST_EPISODE, Truth


class Episode(NamedTuple):
    """Each tensor has a row for each step. `rewards[t]` is the reward for `actions[t]`."""

    states: Tensor
    observations: Tensor
    actions: Tensor
    rewards: Tensor
    log_probs: Tensor  # log π(a_t|s_t), ready to be differentiated.


Estimator = Callable[[Episode], Tensor | Sequence[Tensor]]


class Path(NamedTuple):
    """An episode, as an index into the transition table's arrays."""

    states: Ints
    actions: Ints
    outcomes: Ints


def play(truth: Truth, guided_share: float, seed: int) -> Iterator[tuple[Path, float]]:
    """Episodes, each with the weight that it should have in an average.

    Much of the gradient can come from a few quick arrivals, and a bug that touched only those
    would be missed. So some episodes are guided towards them, and the weights undo that
    (importance sampling).
    """
    uniform, starts = Random(seed).random, truth.transitions.start_probability
    start_tilt, tilt = truth.tilts()
    plain = _paths(truth, starts, truth.chances, uniform)
    guided = _paths(truth, starts * start_tilt, truth.chances * tilt, uniform)
    while True:
        path = next(guided if uniform() < guided_share else plain)
        log_ratio = np.log(start_tilt[path.states[0]]) + np.log(tilt[path]).sum()
        yield path, 1 / (1 - guided_share + guided_share * math.exp(min(log_ratio, 700)))


def _paths(
    truth: Truth, starts: Floats, chances: Floats, uniform: Callable[[], float]
) -> Iterator[Path]:
    transitions, start_thresholds = truth.transitions, _thresholds(starts)
    width = chances[0].size

    @cache
    def options(state: int) -> tuple[list[float], list[tuple[int, int, bool]]]:
        results = zip(
            range(state * width, (state + 1) * width),
            transitions.next_state[state].ravel().tolist(),
            transitions.terminated[state].ravel().tolist(),
            strict=True,
        )
        return _thresholds(chances[state].ravel()), list(results)

    while True:
        state, steps = bisect(start_thresholds, uniform()), []
        for _ in range(truth.horizon):
            thresholds, results = options(state)
            step, state, terminated = results[bisect(thresholds, uniform())]
            steps.append(step)
            if terminated:
                break
        if len(steps) == LONGEST_EPISODE:
            raise InputError(f"an episode ran past {LONGEST_EPISODE:,} steps; use a lower gamma")
        yield Path(*np.unravel_index(steps, chances.shape))


def _thresholds(chances: Floats) -> list[float]:
    sums = chances.cumsum()
    return list(map(float, sums / sums[-1]))


def estimate(estimator: Estimator, network: PolicyNetwork, path: Path) -> Floats:
    """The direction of ascent that the estimator gives, as one vector."""
    states, actions = torch.tensor(path.states), torch.tensor(path.actions)
    rewards = torch.from_numpy(network.transitions.reward[path]).to(network.log_probs)
    log_probs = network.log_probs[states, actions]
    result = estimator(Episode(states, network.observations[states], actions, rewards, log_probs))
    size = sum(parameter.numel() for parameter in network.parameters)
    if isinstance(result, Tensor) and result.numel() == 1:
        ascent = -flat(network.differentiate(result)) if result.requires_grad else np.zeros(size)
    elif isinstance(result, list | tuple) and result and all(map(torch.is_tensor, result)):
        ascent = flat(result)
    else:
        raise InputError(
            "the estimator must return a differentiable scalar loss, or a list of gradients"
        )
    if len(ascent) != size:
        raise InputError(f"the estimator gave {len(ascent):,} numbers for {size:,} parameters")
    if not np.isfinite(ascent).all():
        raise InputError(
            f"the estimator's gradient is not finite on an episode of length {len(states):,}; "
            "does it divide by a standard deviation that is 0, or of a single number?"
        )
    return ascent
