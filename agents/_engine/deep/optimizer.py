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


class Optimizer:
    def __init__(self, networks: list[Network], method: str, max_norm: float | None) -> None:
        self._networks, self._is_adam, self._max_norm = networks, method == "adam", max_norm
        self._adam, self._adam_factors = compiled(adam), compiled(adam_factors)

    def step(self, loss: Tensor, rates: Floats) -> Array:
        """Both are by seed of the cohort. Returns the length of the first network's gradient."""
        seeds, count = cohort.current(), len(rates)
        parameters = [each for network in self._networks for each in network.trainable_parameters()]
        # Seeds share no parameter, so the gradient of their sum is each one's own.
        gradients = iter(torch.autograd.grad(loss.sum(), parameters, materialize_grads=True))
        seeds.outputs = {
            name: kept for name, kept in seeds.outputs.items() if not kept.requires_grad
        }
        seeds.take("updates")[...] += 1
        factors, scales = np.empty((count, 2), np.float32), np.ones(count, np.float32)
        self._adam_factors(rates, seeds.take("updates"), factors)

        lengths: list[Array] = []
        for network in self._networks:
            own = [
                next(gradients).contiguous().numpy().reshape(count, -1) for _ in network.trainable
            ]
            if self._max_norm or not lengths:
                lengths.append(np.sqrt(sum(np.vecdot(part, part) for part in own)))
            if self._max_norm:
                scales = np.minimum(self._max_norm / (lengths[-1] + 1e-6), 1)
            for name, gradient in zip(network.trainable, own, strict=True):
                weights, *moments = (
                    seeds.take(name + end).reshape(count, -1) for end in ("", *MOMENTS)
                )
                if self._is_adam:
                    self._adam(weights, gradient, moments[0], moments[1], scales, factors)
                else:
                    weights -= (rates * scales).astype(np.float32)[:, None] * gradient
        return np.asarray(lengths[0])


def adam_factors(rates: Floats, counts: Ints, factors: Array) -> None:
    """The bias corrections of step number `counts`, with the rate folded in."""
    count, first, second = 0, 0.0, 0.0
    for seed in range(len(rates)):
        if counts[seed] != count:  # Most often it is the last seed's, and powers are slow.
            count = counts[seed]
            first, second = 1 / (1 - _BETA1**count), 1 / math.sqrt(1 - _BETA2**count)
        factors[seed, 0], factors[seed, 1] = rates[seed] * first, second


def adam(
    weights: Array, gradients: Array, means: Array, squares: Array, scales: Array, factors: Array
) -> None:
    """The first four are [seed, parameter]. `scales` shortens each seed's gradient."""
    beta2, epsilon = np.float32(_BETA2), np.float32(_EPSILON)
    rest1, rest2 = np.float32(1 - _BETA1), np.float32(1 - _BETA2)
    for seed in range(len(weights)):
        scale, rate, correction = scales[seed], factors[seed, 0], factors[seed, 1]
        for at in range(weights.shape[1]):
            gradient = scale * gradients[seed, at]
            mean = means[seed, at] + rest1 * (gradient - means[seed, at])
            square = beta2 * squares[seed, at] + rest2 * gradient * gradient
            means[seed, at], squares[seed, at] = mean, square
            weights[seed, at] -= rate * mean / (np.sqrt(square) * correction + epsilon)


def first_gradient(means: Array) -> Array:
    """The gradient of a first step of Adam, from the mean that it leaves."""
    return np.asarray(means / (1 - _BETA1))
