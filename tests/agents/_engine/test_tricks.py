"""The tricks that the engine keeps for speed, each against the ordinary way."""

import sys

import numpy as np
import torch

from maze_agents._engine.deep.mlp import Mlp, quick_tanh
from maze_gym._jit.compiling import compiled
from maze_gym._jit.views import pick, short_sizes


def test_the_quicker_tanh_is_torchs():
    inputs = torch.linspace(-9, 9, 1000, requires_grad=True)
    results = [
        (outputs, *torch.autograd.grad(outputs.square().sum(), inputs))
        for outputs in (quick_tanh(inputs + 0), inputs.tanh())
    ]
    torch.testing.assert_close(*results)


def test_numpy_acts_as_torch_would():
    mlp, random = Mlp([3, 5, 4, 2], one_hot=False), np.random.default_rng(0)
    arrays = [random.normal(size=part.shape) for part in mlp.initial(np.array([0]), 0).values()]
    observation = random.normal(size=3)
    expected = mlp.forward(
        list(map(torch.from_numpy, arrays)), torch.tensor(observation)[None, None]
    )
    np.testing.assert_allclose(mlp.for_one(arrays)(observation), expected)


def test_text_that_passes_through_a_view_is_not_freed():
    sizes = short_sizes(("text",))

    def look_often(fields):
        return sum([len(pick(fields, seed, sizes)[0]) for seed in range(50)])

    text = "-".join("abcde")
    before = sys.getrefcount(text)
    assert compiled(look_often)((text,)) == 450
    assert sys.getrefcount(text) == before


def test_a_raw_view_is_the_ordinary_slice():
    own, shared = np.arange(3 * 20 * 4.0).reshape(3, 20, 4), np.arange(50)[None]
    sizes = short_sizes((own, shared, 7))

    def copy_and_mark(fields, seed):
        first, second, number = pick(fields, seed, sizes)
        first[19, 3] = -number
        return first.copy(), second.copy()

    first, second = compiled(copy_and_mark)((own, shared, 7), 2)
    assert own[2, 19, 3] == -7 and (own < 0).sum() == 1
    np.testing.assert_equal((first, second), (own[2], shared[0]))
