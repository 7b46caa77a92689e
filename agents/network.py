"""A small tanh network for every seed at once.

Each weight and bias has a leading seed axis, and `baddbmm` runs all the seeds together.
Activations are [seed, unit, input]: a softmax over a short last axis would be slow.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from maze_gym.arrays import Array


def parameter_count(sizes: Sequence[int]) -> int:
    return sum((ins + 1) * outs for ins, outs in pairwise(sizes))


def initial_parameters(
    sizes: Sequence[int], one_hot: bool, seeds: Array, purpose: int
) -> dict[str, Array]:
    """Weights and biases in turn. The last layer is zero, so the first policy is uniform."""
    parameters = {}
    for depth, (ins, outs) in enumerate(pairwise(sizes), start=1):
        weight = parameters[f"weight{depth}"] = np.zeros((len(seeds), outs, ins), np.float32)
        parameters[f"bias{depth}"] = np.zeros((len(seeds), outs, 1), np.float32)
        # One input is lit however many states there are, so their number must not shrink it.
        bound = 0.25 if depth == 1 and one_hot else ins**-0.5
        for index, seed in enumerate(seeds.tolist() if depth < len(sizes) - 1 else []):
            random = np.random.default_rng([purpose, depth, seed])
            weight[index] = random.uniform(-bound, bound, (outs, ins))
    return parameters


def forward(parameters: Sequence[Tensor], inputs: Tensor | None = None) -> Tensor:
    """[seed, output, input], for [seed, feature, input] or, given None, every one-hot state."""
    weight, bias = parameters[:2]
    # The one-hot states side by side are the identity matrix, so there is nothing to multiply.
    outputs = weight + bias if inputs is None else torch.baddbmm(bias, weight, inputs)
    for weight, bias in zip(parameters[2::2], parameters[3::2], strict=True):
        outputs = torch.baddbmm(bias, weight, _tanh_in_place(outputs))
    return outputs


def as_module(parameters: Sequence[Tensor]) -> nn.Sequential:
    """A copy of the first seed's network as an ordinary module."""
    modules: list[nn.Module] = []
    for weight, bias in zip(parameters[::2], parameters[1::2], strict=True):
        with torch.random.fork_rng(devices=[]):  # Leave the user's random stream alone.
            linear = nn.Linear(weight.shape[2], weight.shape[1])
        linear.load_state_dict({"weight": weight[0], "bias": bias[0, :, 0]})
        modules += [linear, nn.Tanh()]
    return nn.Sequential(*modules[:-1])


def _tanh_in_place(values: Tensor) -> Tensor:
    """NumPy's tanh: torch's is several times slower on AMD processors, and most of an update."""
    if values.requires_grad:
        return cast(Tensor, _Tanh.apply(values))  # type: ignore[no-untyped-call]
    array = values.numpy()
    np.tanh(array, out=array)
    return values


class _Tanh(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor) -> Tensor:
        _tanh_in_place(values.detach())
        ctx.mark_dirty(values)
        ctx.save_for_backward(values)
        return values

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return torch.ops.aten.tanh_backward.default(gradient, *ctx.saved_tensors)
