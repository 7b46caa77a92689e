"""Short stand-ins for long gradients, so that statistics cost the same for any network."""

from functools import cached_property

import numpy as np
import torch

from maze_gym.arrays import Floats

from .truth import Truth

_BUCKETS = 128


class Sketch:
    """A linear map. Its first number is the part along the exact gradient, whose length is 1.

    The rest of the vector is added into buckets with random signs. That keeps its length exactly
    for up to `_BUCKETS` parameters, and otherwise to within about 6%.
    """

    def __init__(self, truth: Truth, seed: int) -> None:
        self._network, self._length = truth.network, truth.length
        self._direction = truth.gradient / truth.length
        random = np.random.default_rng(seed)
        self._buckets = random.permutation(len(truth.gradient)) % _BUCKETS
        self._signs = random.choice([-1.0, 1.0], len(truth.gradient))

    def __call__(self, gradient: Floats) -> Floats:
        along = gradient @ self._direction
        across = np.bincount(self._buckets, self._signs * (gradient - along * self._direction))
        return np.asarray(np.append(along, across) / self._length)

    @cached_property
    def scores(self) -> Floats:
        """[state, action, number]: the sketch of each ∇log π(a|s)."""
        # Backpropagation is linear in the weights that it starts from. Differentiating it with
        # respect to them gives the slope of every log π at once, along one direction.
        log_probs, parameters = self._network.log_probs, self._network.parameters
        weights = torch.zeros_like(log_probs, requires_grad=True)
        parts = torch.autograd.grad(
            log_probs, parameters, weights, create_graph=True, materialize_grads=True
        )
        gradient = torch.cat([part.flatten() for part in parts])

        def slopes(direction: Floats) -> Floats:
            along = torch.from_numpy(direction).to(gradient)
            (slope,) = torch.autograd.grad(gradient, weights, along, retain_graph=True)
            return slope.cpu().double().numpy()

        columns = [slopes(self._direction)]
        for bucket in range(self._buckets.max() + 1):
            signs = self._signs * (self._buckets == bucket)
            columns.append(slopes(signs - (signs @ self._direction) * self._direction))
        return np.stack(columns, axis=-1) / self._length
