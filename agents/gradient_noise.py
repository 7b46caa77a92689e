"""How REINFORCE's sampled gradient stands to the exact one, for `--check-gradient`."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from maze_gym.arrays import Floats
from maze_gym.streams import seed_words

from .checks.gradients import exact_weights
from .network import forward
from .neural import NeuralAgent
from .rollouts import Counters
from .tally import SIGNALS

_SAMPLES = 16


def gradient_noise(agent: NeuralAgent, seeds: slice) -> dict[str, Floats]:
    """By seed: the mean cosine of a batch's gradient with the exact one, and its total variance.

    The batches are extra ones from streams of their own, so training goes as it would have.
    """
    assert agent.task.transitions is not None
    parameters = [tensor.requires_grad_() for tensor in agent.tensors(seeds, "policy")]
    policy = forward(parameters).softmax(dim=1).transpose(1, 2)
    weights = exact_weights(
        agent.task.transitions, agent.probabilities(seeds), agent.settings.gamma
    )

    def flat(gradients: Sequence[Tensor]) -> Floats:
        parts = [part.flatten(1) for part in gradients[: len(parameters)]]
        return np.concatenate(parts, axis=1, dtype=float)

    exact = flat(torch.autograd.grad((policy * torch.from_numpy(weights)).sum(), parameters))

    numbers, purpose = agent.seed_numbers[seeds], 2 * agent.episode + 2
    scratch = np.zeros((len(numbers), SIGNALS))
    counters = Counters(seed_words(numbers, purpose), seed_words(numbers, purpose + 1), scratch)
    batch = agent.settings.batch_episodes
    sampled = np.empty((_SAMPLES, *exact.shape))
    for sample in sampled:
        sample[...] = -flat(agent.gradients(seeds, batch, counters)[0])
    sizes = np.sqrt(np.vecdot(sampled, sampled) * np.vecdot(exact, exact))
    cosines = np.vecdot(sampled, exact) / np.where(sizes > 0, sizes, 1)
    sampled -= sampled.mean(axis=0)
    return {
        "gradient_cosine": cosines.mean(axis=0),
        "gradient_variance": np.vecdot(sampled, sampled).sum(axis=0) / (_SAMPLES - 1),
    }
