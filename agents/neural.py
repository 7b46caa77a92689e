"""What surrounds REINFORCE's equation: the networks of all seeds, their batches and Adam."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam  # `torch.optim.Adam` would spend 1.5 s importing the compiler.

from maze_gym.arrays import Array, Floats
from maze_gym.errors import InputError

from .agent import ALL_SEEDS, FIRST_SEED, Agent
from .network import as_module, forward, initial_parameters, parameter_count
from .parallel import blocks, in_parallel
from .rollouts import Batch, Counters, CreditEpisode, sample_env, table_sampler
from .tally import LENGTH, SIGNAL_COUNT, SIGNALS, slot_of
from .task import Spaces

_BLOCK_NUMBERS = 700_000  # Parameters and activations in a block: enough to outweigh overheads.
_BLOCK_STEPS = 10**8  # At most this many in one compiled call, which cannot be interrupted.


class NeuralAgent(Agent):
    credit: CreditEpisode  # A static method.

    def __init__(self, env: Any, **settings: Any) -> None:
        super().__init__(env, **settings)
        spaces, hidden = self.task.spaces, self.settings.hidden
        if self.settings.learning_rate is None:
            self.settings = replace(self.settings, learning_rate=self._default_learning_rate())
        if (
            self.settings.check_gradient
            and self.task.transitions is None
            and not isinstance(env, Spaces)
        ):
            raise InputError(f"check_gradient needs exact answers, but {self.task.why_no_table}")
        sizes = {"policy": [spaces.inputs, *hidden, spaces.actions]}
        if self.settings.baseline:
            sizes["value"] = [spaces.inputs, *hidden, 1]

        count = sum(map(parameter_count, sizes.values()))
        self._activations = (sum(hidden) + spaces.actions) * spaces.inputs + count
        episode_bytes = 13 * self.settings.max_steps * min(self.threads, self.settings.seeds)
        self._check_memory(3 * 4 * count, 8 * 4 * self._activations + episode_bytes)
        self._names: dict[str, list[str]] = {}  # Of each network's parameters in `arrays`.
        for purpose, (network, widths) in enumerate(sizes.items()):
            initial = initial_parameters(widths, spaces.discrete, self.seed_numbers, purpose)
            self._names[network] = [f"{network}_{name}" for name in initial]
            for name, array in zip(self._names[network], initial.values(), strict=True):
                self.arrays[name] = array
                self.arrays |= {name + moment: np.zeros_like(array) for moment in _ADAM_MOMENTS}
        self.arrays["updates"] = np.zeros(self.settings.seeds, dtype=np.int64)

    def loss(
        self, log_policy: Tensor, values: Tensor | None, returns: Tensor, counts: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        raise NotImplementedError

    def module(self, index: int = 0) -> nn.Module:
        """A copy of a seed's policy, from one-hot states or flat observations to action logits."""
        chosen = range(self.settings.seeds)[index]
        return as_module(self.tensors(slice(chosen, chosen + 1), "policy"))

    def probabilities(self, seeds: slice = ALL_SEEDS) -> Floats:
        if not self.task.spaces.discrete:
            raise InputError("Box observations have no table; use act() or module()")
        with one_torch_thread():  # More threads would round differently.
            return _probabilities(forward(self.tensors(seeds, "policy")))

    @property
    def episodes_per_update(self) -> int:
        return int(self.settings.batch_episodes)

    def weights(self) -> dict[str, Array]:
        return {name: self.arrays[name][0] for names in self._names.values() for name in names}

    def own_threads_only(self) -> AbstractContextManager[None]:
        return one_torch_thread()

    def inspect(self) -> dict[str, Floats]:
        if not self.settings.check_gradient:
            return {}
        from .gradient_noise import gradient_noise

        with one_torch_thread():
            parts = [gradient_noise(self, block) for block in self._blocks()]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def gradients(
        self, seeds: slice, episodes: int, counters: Counters
    ) -> tuple[list[Tensor], list[Array]]:
        """Play a batch. Returns the gradient of the mean loss, policy first, and the signals."""
        parameters = [tensor.requires_grad_() for tensor in self.tensors(seeds, *self._names)]
        depth = len(self._names["policy"])
        policy, value = parameters[:depth], parameters[depth:]
        inputs = None
        if self.task.spaces.discrete:
            log_policy = forward(policy).log_softmax(dim=1)
            batch = self._sample_states(log_policy.detach().exp().numpy(), episodes, counters)
        else:
            batch = self._sample_observations(seeds, episodes, counters)
            inputs = torch.from_numpy(batch.observations)
            log_policy = forward(policy, inputs).log_softmax(dim=1)
        values = forward(value, inputs) if value else None

        returns, counts = (torch.from_numpy(sums).float() for sums in batch[:2])
        total, policy_term, entropy = self.loss(log_policy, values, returns, counts)
        # Seeds share no parameter, so the gradient of their sum is each one's own.
        gradients = list(torch.autograd.grad(total.sum() / episodes, parameters))
        flat = [part.numpy().reshape(len(part), -1) for part in gradients[:depth]]
        with np.errstate(over="ignore", invalid="ignore"):  # Reported as divergence.
            norm = np.sqrt(sum(np.vecdot(part, part) for part in flat))
        mean_loss = policy_term.numpy(force=True) / episodes
        return gradients, [mean_loss, entropy.numpy(force=True), norm]

    def _advance(self, until: int, tally: Floats, window: int, deadline: float) -> None:
        def work(block: slice) -> None:
            with torch.enable_grad():
                while (episode := int(self.arrays["episode"][block.start])) < until:
                    if time.monotonic() > deadline:
                        return
                    episodes = min(self.settings.batch_episodes, until - episode)
                    tally[block, slot_of(episode, window)] += self._update(block, episodes)

        if self.uses_compiled_loop:  # Compile, if need be, before the threads start.
            nobody = np.zeros((0, 1), dtype=np.uint64)
            self._sampler(
                np.zeros((0, 4, 1), np.float32), 0, Counters(nobody, nobody, np.zeros((0, 1)))
            )
        with one_torch_thread():
            in_parallel(work, self._blocks(), self.threads if self.uses_compiled_loop else 1)

    def _update(self, seeds: slice, episodes: int) -> Floats:
        """One batch and one step of the optimizer. Returns what to add to the tally."""
        arrays, rate = self.arrays, self.settings.learning_rate
        sums = np.zeros((seeds.stop - seeds.start, SIGNALS + len(self.signals)))
        counters = Counters(arrays["stream"][seeds], arrays["env_stream"][seeds], sums)
        gradients, signals = self.gradients(seeds, episodes, counters)

        parameters = self.tensors(seeds, *self._names)
        if self.settings.optimizer == "sgd":
            for parameter, gradient in zip(parameters, gradients, strict=True):
                parameter.sub_(gradient, alpha=rate)
        else:
            means, squares = (
                self.tensors(seeds, *self._names, suffix=moment) for moment in _ADAM_MOMENTS
            )
            done = arrays["updates"][seeds.start]
            adam(
                parameters,
                gradients,
                means,
                squares,
                [],
                [torch.from_numpy(np.array(done, np.float32)) for _ in parameters],
                fused=True,
                lr=rate,
                **_ADAM_DEFAULTS,
            )
        sums[:, SIGNAL_COUNT], sums.T[SIGNALS:] = 1, signals
        arrays["updates"][seeds] += 1
        arrays["episode"][seeds] += episodes
        arrays["steps"][seeds] += sums[:, LENGTH].astype(np.int64)
        return sums

    def _blocks(self) -> list[slice]:
        """They depend on the settings alone, so the number of cores cannot change any rounding."""
        steps = self.settings.max_steps * self.settings.batch_episodes
        largest = min(_BLOCK_NUMBERS // self._activations, _BLOCK_STEPS // steps)
        parts = blocks(self.settings.seeds, largest if self.uses_compiled_loop else 1)
        # The seeds of a block learn in step. They are not if the plain loop was stopped part-way.
        in_step = all(np.ptp(self.arrays["updates"][part]) == 0 for part in parts)
        return parts if in_step else blocks(self.settings.seeds, 1)

    @property
    def _sampler(self) -> Callable[..., Batch]:
        assert self.task.transitions is not None
        self._loop = self._loop or table_sampler(self.task.transitions, self.credit, self.settings)
        return cast(Callable[..., Batch], self._loop)

    def _sample_states(self, probabilities: Array, episodes: int, counters: Counters) -> Batch:
        if self.uses_compiled_loop:
            return self._sampler(probabilities, episodes, counters)
        return self._sample_env(
            lambda state: probabilities[0, :, state].tolist(), episodes, counters
        )

    def _sample_observations(self, seeds: slice, episodes: int, counters: Counters) -> Batch:
        layers = self.tensors(seeds, "policy")

        def policy(features: Array) -> Any:
            logits = forward(layers, torch.from_numpy(features[None, :, None]))
            return logits.softmax(dim=1).numpy().ravel().tolist()

        return self._sample_env(policy, episodes, counters)

    def _sample_env(self, policy: Callable[[Any], Any], episodes: int, counters: Counters) -> Batch:
        return sample_env(self.task, self.credit, self.settings, policy, episodes, counters)

    def _scores(self, observation: Any, explore: bool) -> Floats:
        policy, inputs = self.tensors(FIRST_SEED, "policy"), None
        if self.task.spaces.discrete:
            policy[0] = policy[0][:, :, observation, None]
        else:
            inputs = torch.from_numpy(observation[None, :, None])
        return np.asarray(_probabilities(forward(policy, inputs))[0, 0])

    def tensors(self, seeds: slice, *networks: str, suffix: str = "") -> list[Tensor]:
        """The networks' parameters, sharing their memory with `arrays`."""
        names = [name + suffix for network in networks for name in self._names[network]]
        return [torch.from_numpy(self.arrays[name][seeds]) for name in names]

    def _default_learning_rate(self) -> float:
        adam_rate = 0.05 if self.task.is_maze16 else 0.01 if self.task.maze else 0.003
        sgd_rate = 0.2 if self.task.spaces.discrete else 0.0003
        noise = math.sqrt(max(4 / self.settings.batch_episodes, 1))
        return (adam_rate if self.settings.optimizer == "adam" else sgd_rate) / noise


_ADAM_MOMENTS = "_mean", "_square"
_ADAM_DEFAULTS: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "weight_decay": 0.0,
    "amsgrad": False,
    "maximize": False,
}


def _probabilities(logits: Tensor) -> Floats:
    """[seed, input, action], in double precision so that each row adds up to 1."""
    return logits.double().softmax(dim=1).transpose(1, 2).contiguous().numpy()


@contextmanager
def one_torch_thread() -> Iterator[None]:
    before = torch.get_num_threads()
    if before == 1:
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
