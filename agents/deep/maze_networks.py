"""Networks that look at a whole maze, and give outputs for every cell at once.

Each maps planes, [maze, plane, row, column], to [maze, output, row, column]. They are made of
convolutions, so the same weights serve a maze of any size.
"""

from functools import reduce

import torch
from torch import Tensor, nn

from maze_gym.views import PLANES

_DIRECTIONS = 4  # Up, right, down and left. The first planes are the walls, in that order.
_CHANNELS = 8
_STEP = 0.125  # What a message loses with each cell that it passes, as a logarithm.
_CONTRAST, _GAIN = 5, 3  # They make a step's difference plain to small first weights.
_SILENCE = -1e9  # For log 0, since a true infinity would give NaN gradients.


class Conv(nn.Module):
    """Five plain 3 x 3 convolutions. A cell hears nothing of a goal more than five cells away."""

    every_cell = True

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        widths = inputs, 32, 32, 32, 32
        self.layers = nn.ModuleList(nn.Conv2d(width, 32, 3, padding=1) for width in widths)
        self.head = nn.Conv2d(32, outputs, 1)

    def forward(self, planes: Tensor) -> Tensor:
        hidden, is_floor = planes, ~blocks(planes)
        for layer in self.layers:
            hidden = layer(hidden * is_floor).relu()
        outputs: Tensor = self.head(hidden)
        return outputs


class Recurrent(nn.Module):
    """One gated convolution, repeated until nothing changes. So a larger maze runs it longer.

    In each channel, a cell holds the loudest of its own source and its neighbours' messages:

        h(cell) ← max(source(cell), max over directions d of gate_d(cell) · 0.88 · h(neighbour d))

    The sources, the gates and the reading of the messages are all learned from the planes. Nothing
    says which plane is a goal, or that a wall should shut a gate. h is kept as its logarithm,
    because far from a source it would round to 0.
    """

    every_cell = True
    learning_rate = 0.03  # It has few weights, and each must grow to 1 or more.

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.sources = Valves(inputs, _CHANNELS, bias=-0.3)
        self.gates = self.make_gates(inputs)
        self.head = nn.Conv2d((_DIRECTIONS + 1) * _CHANNELS + inputs, outputs, 1)

    def make_gates(self, inputs: int) -> nn.Module:
        return Valves(inputs, _DIRECTIONS * _CHANNELS, bias=0.5)

    def forward(self, planes: Tensor) -> Tensor:
        sources: Tensor = self.sources(planes).masked_fill(blocks(planes), _SILENCE)
        gates = self.gates(planes).masked_fill(blocks(planes), _SILENCE)
        gates = (gates - _STEP).chunk(_DIRECTIONS, dim=1)
        held = sources
        for _ in range(planes.shape[2] * planes.shape[3]):  # No path is longer.
            messages = [gate + other for gate, other in zip(gates, neighbours(held), strict=True)]
            before, held = held, reduce(torch.maximum, messages, sources)
            if held.equal(before):
                break
        # A message as a share of the loudest looks the same however far away its source is.
        shares = [(_CONTRAST * (message - held)).exp() for message in messages]
        heard = _GAIN * torch.cat([*shares, held.exp()], dim=1)
        outputs: Tensor = self.head(torch.cat([heard, planes], dim=1))
        return outputs


class Planner(Recurrent):
    """The same, but told what a wall does: only walls and traps shut its gates."""

    def make_gates(self, inputs: int) -> nn.Module:
        return OpenWalls()


class Valves(nn.Conv2d):
    """The logarithm of a learned number from 0 to 1.

    Unlike a sigmoid it can shut entirely, so nothing leaks that would drown a far, faint message.
    """

    def __init__(self, inputs: int, outputs: int, bias: float) -> None:
        super().__init__(inputs, outputs, 1)
        assert self.bias is not None
        self.bias.data += bias

    def forward(self, input: Tensor) -> Tensor:
        opening = (super().forward(input) + 1).clamp(0, 2) / 2
        return opening.clamp(min=1e-9).log().where(opening > 0, _SILENCE)


class OpenWalls(nn.Module):
    def forward(self, planes: Tensor) -> Tensor:
        walls, traps = planes[:, :_DIRECTIONS], planes[:, [PLANES.index("trap")]]
        return walls.maximum(traps) * _SILENCE


def blocks(planes: Tensor) -> Tensor:
    """The networks treat these as the space round the maze, so padding a maze changes nothing."""
    return planes[:, :_DIRECTIONS].all(dim=1, keepdim=True)


def neighbours(cells: Tensor) -> tuple[Tensor, ...]:
    """What each cell's neighbour holds, for each direction."""
    padded = nn.functional.pad(cells, (1, 1, 1, 1), value=_SILENCE)
    inner, back, on = slice(1, -1), slice(None, -2), slice(2, None)
    places = (back, inner), (inner, on), (on, inner), (inner, back)
    return tuple(padded[..., rows, columns] for rows, columns in places)
