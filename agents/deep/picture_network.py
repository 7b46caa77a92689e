"""A small convolutional network for the observation "pixels"."""

import math

from torch import Tensor, nn

from maze_gym.errors import InputError

_CHANNELS, _HIDDEN = 16, 128


class Picture(nn.Module):
    """Maps square pictures, [picture, row, column, RGB] from 0 to 255, to [picture, output]."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList()
        side, channels = math.isqrt(inputs // 3), 3
        while channels == 3 or side > 8:  # Each layer halves the side.
            self.layers.extend([nn.Conv2d(channels, _CHANNELS, 3, stride=2, padding=1), nn.ReLU()])
            side, channels = -(-side // 2), _CHANNELS
        self.layers.extend([nn.Flatten(), nn.Linear(channels * side**2, _HIDDEN), nn.ReLU()])
        self.layers.append(nn.Linear(_HIDDEN, outputs))

    def forward(self, pictures: Tensor) -> Tensor:
        if pictures.shape[2:] != (pictures.shape[1], 3):
            raise InputError('the network picture needs the observation "pixels"')
        hidden = pictures.permute(0, 3, 1, 2) / 255
        for layer in self.layers:
            hidden = layer(hidden)
        return hidden
