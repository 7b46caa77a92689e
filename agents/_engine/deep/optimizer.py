"""Adam and SGD for many seeds at once.

torch's optimisers keep one step count and one rate for a whole tensor. Here each row of a tensor
is a seed, with a count, a rate and a gradient length of its own. The tests hold these to torch's.
"""

import math

import numpy as np
import torch
from torch import Tensor

from maze_gym._jit.compiling import compiled
from maze_gym.arrays import Array, Floats
from maze_gym.errors import InputError

from . import cohort
from .network import Network

MOMENTS = "_mean", "_square"  # The endings of the names of Adam's arrays.

_BETA1, _BETA2 = 0.9, 0.999
_MEAN_RATE, _SQUARE_RATE, _EPSILON = map(np.float32, (1 - _BETA1, 1 - _BETA2, 1e-8))


class Optimizer:
    def __init__(self, networks: list[Network], method: str, max_norm: float | None) -> None:
        self._networks, self._max_norm = networks, max_norm
        self._adam = compiled(adam) if method == "adam" else None

    def step(self, loss: Tensor, rates: Floats) -> Array:
        """Both are by seed of the cohort. Returns the length of the first network's gradient."""
        seeds, count = cohort.current(), len(rates)
        parameters = [each for network in self._networks for each in network.trainable_parameters()]
        # Seeds share no parameter, so the gradient of their sum is each one's own.
        try:
            gradients = iter(torch.autograd.grad(loss.sum(), parameters, materialize_grads=True))
        except RuntimeError as error:
            if "a second time" not in str(error):
                raise
            raise InputError(
                "the loss uses outputs from before the last descend; add the losses and descend "
                "once, or call the network again"
            ) from error
        updates = seeds.take("updates")
        updates += 1
        if self._adam:  # Its corrections for the zeros that the moments start from.
            rates, correction = rates / (1 - _BETA1**updates), (1 - _BETA2**updates) ** -0.5

        lengths: list[Array] = []
        clips = np.ones(count, np.float32)
        for network in self._networks:
            seeds.outputs.pop(network.name, None)
            own = [
                next(gradients).contiguous().numpy().reshape(count, -1) for _ in network.trainable
            ]
            if self._max_norm or not lengths:
                lengths.append(np.sqrt(sum(np.vecdot(part, part) for part in own)))
            if self._max_norm:
                clips = np.minimum(self._max_norm / (lengths[-1] + 1e-6), 1)
            state = seeds.rows(network.trainable, ("", *MOMENTS))
            for gradient, weights, means, squares in zip(own, *state, strict=True):
                if self._adam:
                    self._adam(weights, gradient, means, squares, clips, rates, correction)
                else:
                    weights -= (rates * clips).astype(np.float32)[:, None] * gradient
        return lengths[0]


def adam(
    weights: Array,
    gradients: Array,
    means: Array,
    squares: Array,
    clips: Array,
    rates: Floats,
    corrections: Floats,
) -> None:
    """The first four are [seed, number], and the rest are by seed."""
    for seed in range(len(weights)):
        clip, rate, correction = clips[seed], np.float32(rates[seed]), np.float32(corrections[seed])
        for at in range(weights.shape[1]):
            gradient = clip * gradients[seed, at]
            mean = means[seed, at] + _MEAN_RATE * (gradient - means[seed, at])
            square = squares[seed, at] + _SQUARE_RATE * (gradient * gradient - squares[seed, at])
            means[seed, at], squares[seed, at] = mean, square
            weights[seed, at] -= rate * mean / (math.sqrt(square) * correction + _EPSILON)


def first_gradient(means: Array) -> Array:
    """The gradient of a first step of Adam, from the mean that it leaves."""
    return np.asarray(means / (1 - _BETA1))
