"""Run networks on the states of a stack of mazes, which may be other mazes at each call."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from maze_gym.arrays import Array, Ints
from maze_gym.observations import in_batches
from maze_gym.sets.stack import MazeStack
from maze_gym.views import View, planes

from . import cohort
from .cell_module import CellModule
from .network import EVERY, Body, Network, Outputs

_MOST = 0.75  # For more than this share of a stack, one pass over it all serves several calls.


class Scene:
    """The mazes that states' numbers now refer to, and how the agent sees them.

    With `room`, `EVERY` stands for that many states. The extra ones repeat the last.
    """

    def __init__(self, stack: MazeStack, view: View, room: int = 0) -> None:
        self.stack, self._view = stack, view
        self.every_state = np.arange(max(room, len(stack.places)))
        self.places = stack.places.take(self.every_state, axis=0, mode="clip")

    def is_mostly(self, body: Body, states: Ints) -> bool:
        """Whether a pass over these distinct states costs nearly as much as one over all."""
        if isinstance(body, CellModule):
            return len(np.unique(self.places[states, 0])) > _MOST * len(self.stack)
        return len(states) > _MOST * len(self.stack.places)

    def outputs(self, body: Body, parameters: Sequence[Tensor], states: Ints) -> Tensor:
        """[seed, output, state]"""
        seeds = range(len(parameters[0]))
        if isinstance(body, CellModule):
            mazes, rows, columns = self.places[states].T
            needed, which = np.unique(mazes, return_inverse=True)
            seen = self._planes[needed]
            cells = torch.stack([body.of_mazes([p[s] for p in parameters], seen) for s in seeds])
            places = np.ravel_multi_index((which, rows, columns), (len(needed), *self.stack.shape))
            return cells.transpose(1, 2).flatten(2).index_select(2, torch.from_numpy(places))
        last = len(self.stack.places) - 1
        distinct, which = np.unique(states.clip(max=last), return_inverse=True)
        parts = []
        for part in in_batches(distinct, self._view.space.shape):
            seen = self._view.see(self._backdrops, *self.places[part].T)
            features = torch.from_numpy(seen).flatten(1).float()
            parts.append(body.forward(parameters, features.expand(len(seeds), -1, -1)))
        return torch.cat(parts, dim=2).index_select(2, torch.from_numpy(which))

    @cached_property
    def _planes(self) -> Array:
        return planes(*self.stack.arrays)

    @cached_property
    def _backdrops(self) -> Array:
        return self._view.backdrops(*self.stack.arrays)


_SCENE: ContextVar[Scene | None] = ContextVar("scene", default=None)


@contextmanager
def looking_at(scene: Scene) -> Iterator[None]:
    token = _SCENE.set(scene)
    try:
        yield
    finally:
        _SCENE.reset(token)


class SceneNetwork(Network):
    """Looks states up in the scene that is in view or, failing that, in its `home`."""

    home: Scene | None = None

    def __call__(self, observations: Tensor) -> Outputs:
        scene = _SCENE.get() or self.home
        if scene is None or (observations is not EVERY and observations.is_floating_point()):
            return super().__call__(observations)
        if observations is not EVERY:
            states, which = np.unique(observations.numpy(), return_inverse=True)
            if not scene.is_mostly(self.body, states):
                some = scene.outputs(self.body, self.parameters(), states)
                return Outputs(some, torch.from_numpy(which.reshape(observations.shape)))
        kept = cohort.current().outputs  # With their graph, so that acting and learning share it.
        if self.name not in kept:
            with torch.enable_grad():
                kept[self.name] = scene.outputs(self.body, self.parameters(), scene.every_state)
        outputs = kept[self.name]
        return Outputs(outputs if torch.is_grad_enabled() else outputs.detach(), observations)

    def frozen_copy(self, name: str) -> Network:
        frozen = super().frozen_copy(name)
        assert isinstance(frozen, SceneNetwork)
        frozen.home = self.home
        return frozen
