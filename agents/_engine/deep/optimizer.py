"""Adam and SGD for many seeds at once.

torch's optimisers keep one step count and one rate for a whole tensor. Here each row of a tensor
is a seed, with a count, a rate and a gradient length of its own. The tests hold these to torch's.
"""

import math

import numpy as np
import torch
from torch import Tensor

from maze_gym._jit.compiling import compiled
from maze_gym.arrays import Array, Floats, Ints

from . import cohort
from .network import Network

MOMENTS = "_mean", "_square"  # The endings of the names of Adam's arrays.

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8

Parts = tuple[Array, ...]  # For each of a network's parameters, an array [seed, number].


class Optimizer:
    def __init__(self, networks: list[Network], method: str, max_norm: float | None) -> None:
        self._networks, self._max_norm = networks, max_norm or math.inf
        self._is_adam = method == "adam"
        self._steps = [compiled(step, len(each.trainable), any_order=True) for each in networks]

    def step(self, loss: Tensor, rates: Floats) -> Array:
        """Both are by seed of the cohort. Returns the length of the first network's gradient."""
        seeds, count = cohort.current(), len(rates)
        parameters = [each for network in self._networks for each in network.trainable_parameters()]
        # Seeds share no parameter, so the gradient of their sum is each one's own.
        gradients = iter(torch.autograd.grad(loss.sum(), parameters, materialize_grads=True))
        updates, lengths = seeds.take("updates"), np.empty((len(self._networks), count))
        updates += 1
        for network, kernel, length in zip(self._networks, self._steps, lengths, strict=True):
            seeds.outputs.pop(network.name, None)
            own = [next(gradients).contiguous().numpy() for _ in network.trainable]
            flat = tuple(gradient.reshape(count, -1) for gradient in own)
            state = seeds.rows(network.trainable, ("", *MOMENTS))
            kernel(flat, *state, rates, updates, self._max_norm, self._is_adam, length)
        return np.asarray(lengths[0])


def step(
    gradients: Parts,
    weights: Parts,
    means: Parts,
    squares: Parts,
    rates: Floats,
    counts: Ints,
    max_norm: float,
    is_adam: bool,
    lengths: Floats,
) -> None:
    """One network's step. It notes each seed's length of gradient."""
    lengths[:] = 0
    for gradient in gradients:
        for seed in range(len(rates)):
            lengths[seed] += _sum_of_squares(gradient, seed)
    lengths **= 0.5
    scales = np.empty((len(rates), 3), np.float32)  # Of the gradient, its mean and its size.
    for seed in range(len(rates)):
        scales[seed, 0] = min(max_norm / (lengths[seed] + 1e-6), 1)
        scales[seed, 1] = rates[seed] / (1 - _BETA1 ** counts[seed] if is_adam else 1)
        scales[seed, 2] = 1 / math.sqrt(1 - _BETA2 ** counts[seed])
    for part in range(len(weights)):
        if is_adam:
            _adam(weights[part], gradients[part], means[part], squares[part], scales)
        else:
            _sgd(weights[part], gradients[part], scales)


def _sum_of_squares(gradients: Array, seed: int) -> np.float32:
    total = np.float32(0)
    for at in range(gradients.shape[1]):
        total += gradients[seed, at] * gradients[seed, at]
    return total


def _sgd(weights: Array, gradients: Array, scales: Array) -> None:
    for seed in range(len(weights)):
        for at in range(weights.shape[1]):
            weights[seed, at] -= scales[seed, 0] * scales[seed, 1] * gradients[seed, at]


def _adam(weights: Array, gradients: Array, means: Array, squares: Array, scales: Array) -> None:
    beta2, epsilon = np.float32(_BETA2), np.float32(_EPSILON)
    rest1, rest2 = np.float32(1 - _BETA1), np.float32(1 - _BETA2)
    for seed in range(len(weights)):
        clip, rate, correction = scales[seed, 0], scales[seed, 1], scales[seed, 2]
        for at in range(weights.shape[1]):
            gradient = clip * gradients[seed, at]
            mean = means[seed, at] + rest1 * (gradient - means[seed, at])
            square = beta2 * squares[seed, at] + rest2 * gradient * gradient
            means[seed, at], squares[seed, at] = mean, square
            weights[seed, at] -= rate * mean / (np.sqrt(square) * correction + epsilon)


def first_gradient(means: Array) -> Array:
    """The gradient of a first step of Adam, from the mean that it leaves."""
    return np.asarray(means / (1 - _BETA1))
