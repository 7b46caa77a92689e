"""A small tanh network for every seed at once.

Each weight and bias has a leading seed axis, and `baddbmm` runs all the seeds together.
Activations are [seed, unit, input]: a softmax over a short last axis would be slow.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from maze_gym.arrays import Array, Ints

_WORTH_THREE_CALLS = 10_000
_MINUS_ONE = torch.tensor(-1.0)


class Mlp:
    """`seeds` is how many usually learn together."""

    def __init__(self, sizes: Sequence[int], one_hot: bool, seeds: int = 1) -> None:
        self._sizes, self._one_hot, self._seeds = sizes, one_hot, seeds
        self.inputs, self.width = sizes[0], sum(sizes[1:])
        self.size = sum((ins + 1) * outs for ins, outs in pairwise(sizes))
        self.fixed: frozenset[str] = frozenset()

    def initial(self, seeds: Ints, purpose: int) -> dict[str, Array]:
        """Weights and biases in turn. The last layer is zero, so the first policy is uniform."""
        parameters = {}
        for depth, (ins, outs) in enumerate(pairwise(self._sizes), start=1):
            weight = parameters[f"weight{depth}"] = np.zeros((len(seeds), outs, ins), np.float32)
            parameters[f"bias{depth}"] = np.zeros((len(seeds), outs, 1), np.float32)
            # One input is lit however many states there are, so their number must not shrink it.
            bound = 0.25 if depth == 1 and self._one_hot else ins**-0.5
            for index, seed in enumerate(seeds.tolist() if depth < len(self._sizes) - 1 else []):
                random = np.random.default_rng([purpose, depth, seed])
                weight[index] = random.uniform(-bound, bound, (outs, ins))
        return parameters

    def forward(self, parameters: Sequence[Tensor], inputs: Tensor | None) -> Tensor:
        weight, bias = parameters[:2]
        if inputs is None:  # Side by side, the one-hot states are the identity matrix.
            outputs = weight + bias
        elif inputs.dtype is torch.int64:
            outputs = weight.gather(2, inputs[:, None].expand(-1, weight.shape[1], -1)) + bias
        else:
            outputs = torch.baddbmm(bias, weight, inputs.mT)
        for at in range(2, len(parameters), 2):
            # Not by the seeds that are here now, or where training pauses would change rounding.
            many = self._seeds * outputs.shape[1] * outputs.shape[2] >= _WORTH_THREE_CALLS
            hidden = quick_tanh(outputs) if many else outputs.tanh_()
            outputs = torch.baddbmm(parameters[at + 1], parameters[at], hidden)
        return outputs

    def for_one(self, parameters: Sequence[Array]) -> Callable[[Array], Array]:
        """`forward` for one seed and one observation, where NumPy has half of torch's overhead.

        It follows changes to the parameters.
        """
        weights, biases = (part[0] for part in parameters[::2]), parameters[1::2]
        (first, first_bias), *later = zip(weights, (part[0, :, 0] for part in biases), strict=True)

        def forward(observation: Array) -> Array:
            outputs: Array = first.dot(observation) + first_bias
            for weight, bias in later:
                outputs = weight.dot(np.tanh(outputs)) + bias
            return outputs[None, :, None]

        return forward

    def module(self, parameters: Sequence[Tensor]) -> nn.Module:
        modules: list[nn.Module] = []
        for weight, bias in zip(parameters[::2], parameters[1::2], strict=True):
            with torch.random.fork_rng(devices=[]):  # Leave the user's random stream alone.
                linear = nn.Linear(weight.shape[2], weight.shape[1])
            linear.load_state_dict({"weight": weight[0], "bias": bias[0, :, 0]})
            modules += [linear, nn.Tanh()]
        return nn.Sequential(*modules[:-1])


def quick_tanh(values: Tensor) -> Tensor:
    """2 sigmoid(2x) − 1, in place. For many numbers it takes 0.4 of tanh's time on AMD's Zen 3."""
    return torch.add(_MINUS_ONE, values.mul_(2).sigmoid_(), alpha=2)
