"""The default network, for an agent that sees its one maze as planes or as pixels.

Most of such an observation is walls, which never change. Adam moves every weight by about the
same amount, so hundreds of inputs that are always lit would saturate the first layer at once.
This takes the mean observation away, and scales what is left to the size of a one-hot vector.
"""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from maze_gym.arrays import Array, Ints
from maze_gym.observations import Observer, in_batches

from .mlp import Mlp


class Centred:
    """The centre and the gain are saved with the weights, so a loaded agent needs no `observer`."""

    fixed = frozenset({"centre", "gain"})

    def __init__(self, layers: Mlp, inputs: int, observer: Observer | None) -> None:
        self._layers, self._inputs, self._observer = layers, inputs, observer
        self.size, self.width = layers.size + inputs + 1, layers.width + inputs

    def initial(self, seeds: Ints, purpose: int) -> dict[str, Array]:
        centre, total, length = np.zeros(self._inputs), 1.0, 1.0
        if self._observer:
            centre, total, length = _measured(self._observer)
        parameters = self._layers.initial(seeds, purpose)
        parameters["weight1"] *= total / length  # So that the units start as under one-hot inputs.
        return parameters | {
            "centre": np.tile(centre.astype(np.float32), (len(seeds), 1, 1)),
            "gain": np.full((len(seeds), 1, 1), 1 / total, np.float32),
        }

    def forward(self, parameters: Sequence[Tensor], inputs: Tensor | None) -> Tensor:
        *layers, centre, gain = parameters
        assert inputs is not None
        return self._layers.forward(layers, (inputs - centre).mul_(gain))

    def module(self, parameters: Sequence[Tensor]) -> nn.Module:
        """It takes the env's own observations: the centre and the gain are in its first layer."""
        weight, bias, *later, centre, gain = parameters
        weight = weight * gain
        bias = bias - torch.bmm(weight.double(), centre.mT.double()).float()
        layers = cast(nn.Sequential, self._layers.module([weight, bias, *later]))
        return nn.Sequential(nn.Flatten(), *layers)


def _measured(observer: Observer) -> tuple[Array, float, float]:
    """The mean observation, and the usual size of a difference from it: its sum, and its length."""
    flat, count = observer.flattened(), observer.states
    batches = in_batches(np.arange(count), flat.space.shape)
    centre = np.sum([flat(states).sum(axis=0) for states in batches], axis=0) / count
    total = square = 0.0
    for states in batches:
        differences = abs(flat(states) - centre)
        total, square = total + differences.sum(), square + np.square(differences).sum()
    # A one-hot vector less its mean has a sum of about 2, and a length of about 1.
    return centre, total / count / 2 or 1.0, (square / count) ** 0.5 or 1.0
