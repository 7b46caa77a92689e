"""Run a network once for each distinct observation, and look its outputs up by step.

Where the env's states are known, an "observation" in a batch is the state's number, and what the
network sees is looked up from that. Elsewhere it is the observation itself, as a flat vector.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from maze_gym.arrays import Array, Ints
from maze_gym.errors import InputError

from . import cohort
from .mlp import Mlp

# In place of a batch's observations or actions: each state, or each action, once and in order.
EVERY = torch.empty(0)


class Body(Protocol):
    """The layers. Parameters have a leading seed axis."""

    size: int  # Of one seed's parameters.
    width: int  # About how many activations an observation makes.
    fixed: frozenset[str]  # The parameters that do not learn.

    def initial(self, seeds: Ints, purpose: int) -> dict[str, Array]: ...

    def forward(self, parameters: Sequence[Tensor], inputs: Tensor | None) -> Tensor:
        """[seed, output, input], of [seed, input, feature] or of one-hot states: [seed, input]
        numbers, or None for all."""

    def module(self, parameters: Sequence[Tensor]) -> nn.Module:
        """A copy of the first seed's network."""


class Outputs(NamedTuple):
    """The methods look up any tensor that is laid out as `distinct`."""

    distinct: Tensor  # [seed, output, distinct observation]
    which: Tensor | None  # [seed, step]: each step's distinct observation. None if in order.

    def by_step(self, values: Tensor) -> Tensor:
        """[seed, step, output]"""
        if self.which is None or self.which is EVERY:
            return values.mT
        return values.mT.gather(1, self.which[:, :, None].expand(-1, -1, values.shape[1]))

    def one_by_step(self, values: Tensor) -> Tensor:
        """[seed, step], of a single output. For `EVERY` it is [seed, 1, state], to broadcast."""
        if self.which is EVERY:
            return values
        return values.squeeze(1) if self.which is None else values.squeeze(1).gather(1, self.which)

    def of_actions(self, values: Tensor, actions: Tensor) -> Tensor:
        """[seed, step]. For `EVERY` it is [seed, action, state]."""
        if actions is EVERY:
            return values
        if self.which is None:
            return values.gather(1, actions[:, None]).squeeze(1)
        return values.flatten(1).gather(1, self.which.add(actions, alpha=values.shape[2]))


class Network:
    """`features` is [state, feature], or None if states are one-hot or unknown."""

    def __init__(
        self,
        name: str,
        body: Body,
        arrays: dict[str, Array],
        initial: dict[str, Array],
        states: int,
        features: Tensor | None,
        learns: bool = True,
    ) -> None:
        self.name, self.body, self._arrays = name, body, arrays
        self._states, self._features, self._parts = states, features, list(initial)
        self.names = [f"{name}_{part}" for part in initial]
        self.trainable = [f"{name}_{part}" for part in initial if learns and part not in body.fixed]
        if not arrays.keys().isdisjoint(self.names):
            raise InputError(f"two networks have the name {name!r}")
        arrays.update(zip(self.names, initial.values(), strict=True))

    def __call__(self, observations: Tensor) -> Outputs:
        if observations is not EVERY:
            if observations.is_floating_point():
                return Outputs(self._of_vectors(observations), None)
            if observations.shape[1] < self._states:
                inputs = observations if self._features is None else self._features[observations]
                return Outputs(self.body.forward(self.parameters(), inputs), None)
        outputs = self._in_every_state()
        return Outputs(outputs if torch.is_grad_enabled() else outputs.detach(), observations)

    def parameters(self) -> list[Tensor]:
        """The present cohort's. They share their memory with the engine's arrays."""
        seeds = cohort.current()
        key = self.name, seeds.wants_gradients
        if key not in seeds.parameters:
            seeds.parameters[key] = [
                torch.from_numpy(seeds.take(name)).requires_grad_(
                    seeds.wants_gradients and name in self.trainable
                )
                for name in self.names
            ]
        return seeds.parameters[key]

    def trainable_parameters(self) -> list[Tensor]:
        return [parameter for parameter in self.parameters() if parameter.requires_grad]

    def frozen_copy(self, name: str) -> "Network":
        copies = [self._arrays[own].copy() for own in self.names]
        initial = dict(zip(self._parts, copies, strict=True))
        kind = type(self)
        return kind(name, self.body, self._arrays, initial, self._states, self._features, False)

    def copy_from(self, other: "Network", where: Tensor) -> None:
        if len(chosen := np.flatnonzero(where.numpy())):
            seeds = cohort.current()
            for own, others in zip(self.names, other.names, strict=True):
                seeds.take(own)[chosen] = seeds.take(others)[chosen]
            seeds.outputs.pop(self.name, None)

    def _of_vectors(self, observations: Tensor) -> Tensor:
        seeds, body = cohort.current(), self.body
        if seeds.wants_gradients or not isinstance(body, Mlp) or observations.numel() > body.inputs:
            return body.forward(self.parameters(), observations)
        if self.name not in seeds.for_one:
            seeds.for_one[self.name] = body.for_one(list(map(seeds.take, self.names)))
        return torch.from_numpy(seeds.for_one[self.name](observations.numpy().ravel()))

    def _in_every_state(self) -> Tensor:
        """Kept with its graph until the weights change, so that acting and learning share it."""
        seeds = cohort.current()
        if self.name not in seeds.outputs:
            features = self._features
            inputs = None if features is None else features.expand(len(seeds.seeds), -1, -1)
            with torch.enable_grad():
                seeds.outputs[self.name] = self.body.forward(self.parameters(), inputs)
        return seeds.outputs[self.name]
