"""A module with `every_cell = True`, which gives the outputs of all a maze's cells in one pass."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

import numpy as np
import torch
from torch import Tensor, nn

from maze_gym.arrays import Array, Ints
from maze_gym.errors import InputError
from maze_gym.maze import Action
from maze_gym.views import PLANES

from ..memory import free_memory
from ..spaces import Spaces
from .module_trials import MISFITS, copied
from .own_module import OwnModule

MAX_SIDE = 256

_SMALL_CELLS = 32 * 32
_CELLS_AT_ONCE = 8192  # More would not be quicker, as they fall out of the processor's cache.


def gives_every_cell(source: object) -> bool:
    """Of a module, its class, or a `functools.partial` of that."""
    return getattr(getattr(source, "func", source), "every_cell", False) is True


class CellModule(OwnModule):
    """It sees each maze without its padding, so a policy depends on the maze alone.

    Seeds take turns, since `vmap` cannot run a module that decides how often to repeat.
    """

    def __init__(self, source: Callable[..., object], spaces: Spaces, outputs: int) -> None:
        if len(spaces.shape) != 3 or spaces.shape[0] != len(PLANES) + 1:
            raise InputError(
                'this network looks at a whole maze, so it needs the observation "grid"'
            )
        self._idle: list[nn.Module] = []  # Each thread needs a copy of its own while it runs.
        super().__init__(source, spaces._replace(inputs=len(PLANES)), False, outputs)

    def forward(self, parameters: Sequence[Tensor], inputs: Tensor | None) -> Tensor:
        """Of "grid" observations, which may be flat if they have the env's own size."""
        assert inputs is not None
        if inputs.ndim == 3:
            inputs = inputs.reshape(*inputs.shape[:2], *self._spaces.shape)
        by_seed = []
        for seed, grids in enumerate(inputs.numpy()):
            planes, agents = grids[:, :-1], grids[:, -1].reshape(len(grids), -1).argmax(axis=1)
            firsts: dict[bytes, int] = {}
            alike = [firsts.setdefault(one.tobytes(), at) for at, one in enumerate(planes)]
            distinct, mazes = np.unique(alike, return_inverse=True)
            cells = self.of_mazes([tensor[seed] for tensor in parameters], planes[distinct])
            by_seed.append(cells.flatten(2)[mazes, :, agents].T)
        return torch.stack(by_seed)

    def of_mazes(self, parameters: Sequence[Tensor], planes: Array) -> Tensor:
        """[maze, output, row, column], from one seed's parameters. Padding gets zeros."""
        (rows, columns), outputs, order = planes.shape[2:], [], []
        for (height, width), mazes in _by_own_shape(planes).items():
            check_size(height, width)
            at_once = max(_CELLS_AT_ONCE // (height * width), 1)
            for part in np.split(mazes, range(at_once, len(mazes), at_once)):
                own = torch.from_numpy(planes[part, :, :height, :width].astype(np.float32))
                margins = 0, columns - width, 0, rows - height
                try:
                    outputs.append(nn.functional.pad(self._run(parameters, own), margins))
                except RuntimeError as error:
                    raise InputError(
                        f"the network failed on mazes of {height:,} x {width:,} cells: "
                        f"{str(error).splitlines()[0]}"
                    ) from error
            order.append(mazes)
        joined = torch.cat(outputs)
        return joined if len(order) == 1 else joined[np.concatenate(order).argsort()]

    def _run(self, parameters: Sequence[Tensor], planes: Tensor) -> Tensor:
        try:
            module = self._idle.pop()
        except IndexError:
            module = copied(self._unused)
        named = dict(zip(self._names, parameters, strict=True))
        with _minding_memory() if planes[0, 0].numel() > _SMALL_CELLS else nullcontext():
            outputs: Tensor = torch.func.functional_call(module, named, planes)
        self._idle.append(module)
        return outputs

    def _trial_batches(self) -> Tensor:
        shape = 2, 2, len(PLANES), *(min(side, 16) for side in self._spaces.shape[1:])
        return torch.from_numpy(np.random.default_rng(0).random(shape) < 0.3).float()

    def _try_out(self, parameters: list[Tensor]) -> None:
        own, planes = [tensor[0] for tensor in parameters], self._trial_batches()[0]
        shape = tuple(planes.shape)
        wanted = "map [maze, 6, row, column] to [maze, outputs, row, column]"
        try:
            outputs = self._run(own, planes.clone())  # It may edit its input.
            alone = self._run(own, planes[:1])
            given = tuple(outputs.shape)
        except MISFITS as error:
            raise InputError(
                f"a network with every_cell must {wanted}; it failed with: "
                f"{str(error).splitlines()[0]}"
            ) from error
        if given != (2, self._outputs, *shape[2:]):
            raise InputError(
                f"a network with every_cell must {wanted}; with {self._outputs} outputs, it gave "
                f"{given} for {shape}"
            )
        self._check_outputs(outputs, alone, outputs[:1])


def check_size(rows: int, columns: int, subject: str = "the maze has") -> None:
    if rows * columns > MAX_SIDE**2:
        raise InputError(
            f"{subject} {rows:,} x {columns:,} cells, and a network that looks at a whole maze "
            f"takes at most {MAX_SIDE**2:,} ({MAX_SIDE} x {MAX_SIDE})"
        )


def _minding_memory() -> AbstractContextManager[None]:
    """What a repeated layer keeps for its gradient grows as the cells times the longest path."""
    room = free_memory() // 2

    def count(tensor: Tensor) -> Tensor:
        nonlocal room
        if (room := room - tensor.nbytes) < 0:
            raise InputError(
                "this network's gradient on mazes so large would not fit in memory; train on "
                "smaller ones, and try it on these with maze-gym test"
            )
        return tensor.detach()

    return torch.autograd.graph.saved_tensors_hooks(count, lambda tensor: tensor)


def _by_own_shape(planes: Array) -> dict[tuple[int, int], Ints]:
    """The mazes of each shape, where rows below and columns at the right that are all walls go."""
    is_open = (planes[:, : len(Action)] != 1).any(axis=1)
    lines = is_open.any(axis=2), is_open.any(axis=1)
    heights, widths = (line.shape[1] - line[:, ::-1].argmax(axis=1) for line in lines)
    return {
        (height, width): np.flatnonzero((heights == height) & (widths == width))
        for height, width in sorted(set(zip(heights.tolist(), widths.tolist(), strict=True)))
    }
