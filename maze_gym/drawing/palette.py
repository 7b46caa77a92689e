"""Pictures are arrays of palette numbers, which encode several times faster than RGB.

A number is a colour plus an amount of ink, from 0 to `FULL_INK`. So `pixels | ink` writes on any
colour, with smooth edges. Colours that must be told apart differ in lightness, or as blue from
orange, which colour-blind readers see too.
"""

import numpy as np
from PIL import Image, ImageColor

from ..arrays import Array

FULL_INK = 7
SHADES = 23

_STEP = FULL_INK + 1
# The ramp's shades come first and the wall comes last, so `maximum` puts walls on top.
PAGE, FLOOR, LINE, PATH, AGENT, GOAL, START, TRAP, WALL = range(SHADES * _STEP, 256, _STEP)

_DARK, _WHITE = "#1d222b", "#ffffff"
_RAMP = "#fbfaf7", "#a9d3f2", "#3d93e0"
_UNDER_DARK_INK = _WHITE, _RAMP[0], "#dfe2e6", "#ffb877", "#e8590c", "#ffdf3d"
_UNDER_WHITE_INK = "#00684f", "#a8325e", _DARK


def _colours() -> Array:
    def rgb(*names: str) -> Array:
        return np.array([ImageColor.getrgb(name) for name in names])

    along = np.linspace(0, len(_RAMP) - 1, SHADES)
    ramp = np.transpose([np.interp(along, range(len(_RAMP)), part) for part in rgb(*_RAMP).T])
    plain = np.vstack([ramp, rgb(*_UNDER_DARK_INK, *_UNDER_WHITE_INK)])[:, None]
    inks = rgb(_DARK, _WHITE).repeat([len(plain) - len(_UNDER_WHITE_INK), len(_UNDER_WHITE_INK)], 0)
    amounts = np.linspace(0, 1, _STEP)[:, None]
    mixed: Array = np.rint(plain + amounts * (inks[:, None] - plain))
    return mixed.astype(np.uint8).reshape(-1, 3)


COLOURS = _colours()  # [number, channel]


def shades(shares: Array) -> Array:
    """The ramp's colours for numbers from 0 to 1."""
    return np.asarray(np.rint(shares * (SHADES - 1)).astype(np.uint8) * _STEP)


def as_ink(mask: Image.Image) -> Array:
    return np.asarray(np.asarray(mask) // (256 // _STEP))


def as_picture(pixels: Array) -> Image.Image:
    picture = Image.fromarray(np.ascontiguousarray(pixels))
    picture.putpalette(COLOURS.tobytes())
    return picture
