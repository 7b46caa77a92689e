"""A small tanh network for every seed at once.

Each seed's parameters are one row of a matrix, and `baddbmm` runs all the rows together.
Activations are [seed, unit, input]: a softmax over a short last axis would be slow.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from maze_gym.arrays import Array

Layers = list[tuple[Tensor, Tensor]]


class Network:
    def __init__(self, sizes: Sequence[int], one_hot: bool) -> None:
        self._shapes, self._one_hot = list(pairwise(sizes)), one_hot
        self._parts = [size for ins, outs in self._shapes for size in (outs * ins, outs)]
        self.size = sum(self._parts)

    def initial(self, random: np.random.Generator) -> Array:
        """One seed's parameters. The last layer is zero, so the first policy is uniform."""
        parts = []
        for depth, (ins, outs) in enumerate(self._shapes[:-1]):
            # One input is lit however many states there are, so their number must not shrink it.
            bound = 0.25 if depth == 0 and self._one_hot else ins**-0.5
            parts += [random.uniform(-bound, bound, outs * ins), np.zeros(outs)]
        return np.concatenate([*parts, np.zeros(sum(self._parts[-2:]))], dtype=np.float32)

    def layers(self, parameters: Tensor) -> Layers:
        """Views of [seed, parameter] as each layer's weights and biases."""
        parts = parameters.split_with_sizes(self._parts, dim=1)
        return [
            (parts[2 * depth].view(-1, outs, ins), parts[2 * depth + 1].view(-1, outs, 1))
            for depth, (ins, outs) in enumerate(self._shapes)
        ]

    def module(self, parameters: Tensor) -> nn.Sequential:
        """A copy of one seed's network as an ordinary module."""
        modules: list[nn.Module] = []
        for weight, bias in self.layers(parameters[None]):
            with torch.random.fork_rng(devices=[]):  # Leave the user's random stream alone.
                linear = nn.Linear(weight.shape[2], weight.shape[1])
            linear.load_state_dict({"weight": weight[0], "bias": bias[0, :, 0]})
            modules += [linear, nn.Tanh()]
        return nn.Sequential(*modules[:-1])


def forward(layers: Layers, inputs: Tensor | None = None) -> Tensor:
    """[seed, output, input], for [seed, feature, input] or, given None, every one-hot state."""
    weight, bias = layers[0]
    # The one-hot states side by side are the identity matrix, so there is nothing to multiply.
    outputs = weight + bias if inputs is None else torch.baddbmm(bias, weight, inputs)
    for weight, bias in layers[1:]:
        outputs = torch.baddbmm(bias, weight, outputs.tanh_())
    return outputs
