"""How an update's sampled gradient stands to the exact one, for `--check-gradient`."""

import numpy as np
import torch

from maze_gym.arrays import Floats
from maze_gym.streams import seed_words

from ...checks.gradients import exact_weights
from ..tally import Tally
from . import cohort
from .engine import DeepEngine, SettingsType, one_torch_thread
from .network import EVERY
from .optimizer import MOMENTS, first_gradient
from .sampler import Behaviour

_SAMPLES = 16


def gradient_noise(
    engine: DeepEngine[SettingsType], behaviour: Behaviour, twin: DeepEngine[SettingsType]
) -> dict[str, Floats]:
    """By seed: the mean cosine of a batch's gradient with the exact one, and its total variance.

    The batches are played by `twin`, which uses Adam, so training goes as it would have.
    """
    exact = np.concatenate([_exact(engine, behaviour, block) for block in engine.blocks()])
    episode = int(engine.episodes.min())
    twin.arrays["stream"][...] = seed_words(engine.seed_numbers, 2 * episode + 2)
    twin.arrays["env_stream"][...] = seed_words(engine.seed_numbers, 2 * episode + 3)
    cosines, squares, total = np.zeros(len(exact)), np.zeros(len(exact)), np.zeros_like(exact)
    for _ in range(_SAMPLES):
        sample = _sampled(engine, twin, episode + engine.episodes_per_update)
        square = np.vecdot(sample, sample)
        sizes = np.sqrt(square * np.vecdot(exact, exact))
        cosines += np.vecdot(sample, exact) / np.where(sizes > 0, sizes, 1)
        squares, total = squares + square, total + sample
    spread = (squares - np.vecdot(total, total) / _SAMPLES).clip(min=0)
    return {"gradient_cosine": cosines / _SAMPLES, "gradient_variance": spread / (_SAMPLES - 1)}


def _exact(engine: DeepEngine[SettingsType], behaviour: Behaviour, block: slice) -> Floats:
    assert engine.task.transitions is not None
    policies = engine.in_every_state(behaviour, block, are_chances=True)
    weights = exact_weights(engine.task.transitions, policies, engine.settings.gamma)
    seeds = np.arange(block.start, block.stop)
    with one_torch_thread(), torch.enable_grad(), cohort.working_on(engine.arrays, seeds, True):
        objective = (behaviour(EVERY) * torch.from_numpy(weights)).sum()
        parameters = next(iter(engine.networks.values())).trainable_parameters()
        parts = torch.autograd.grad(objective, parameters, materialize_grads=True)
    return np.concatenate([part.reshape(len(seeds), -1) for part in parts], axis=1, dtype=float)


def _sampled(
    engine: DeepEngine[SettingsType], twin: DeepEngine[SettingsType], until: int
) -> Floats:
    for name in engine.arrays.keys() - {"stream", "env_stream"}:
        twin.arrays[name][...] = 0 if name.endswith(MOMENTS) else engine.arrays[name]
    tally = Tally.empty(twin.settings.seeds, len(twin.signals))
    while not twin.has_reached(until):
        twin.advance(until, tally)
    means = [
        twin.arrays[name + MOMENTS[0]] for name in next(iter(twin.networks.values())).trainable
    ]
    flat = [mean.reshape(len(mean), -1) for mean in means]
    return -first_gradient(np.concatenate(flat, axis=1, dtype=float))
