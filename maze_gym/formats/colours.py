"""Name the colour of each pixel: dark, light, a blur of the two, or a hue that stands out."""

import numpy as np
from PIL import Image

from ..arrays import Array

NAMES = "light", "dark", "red", "yellow", "green", "cyan", "blue", "magenta"
LIGHT, DARK, FIRST_HUE = 0, 1, 2

_LEVELS = 32  # Of each channel. Colours this close count as one.
_STANDS_OUT = 60  # The distance, out of 255, from every blend of the wall's and the floor's colour.
_CONTRAST = 60  # The least difference in brightness between walls and floor.
_BRIGHTNESS = np.array([0.299, 0.587, 0.114])


def name_colours(picture: Image.Image) -> tuple[Array, Array]:
    """Each pixel's place in `NAMES`, and whether it is too near the middle to call."""
    pixels, palette = _indexed(picture)
    counts = np.bincount(pixels.ravel(), minlength=len(palette))
    used = np.flatnonzero(counts)
    colours = palette[used]
    hues = _hues(colours)
    dark, light = _wall_and_floor(colours, counts[used], hues)
    span = light - dark
    lightness = ((colours - dark) @ span / (span @ span)).clip(0, 1)
    off = colours - dark - lightness[:, None] * span
    stands_out = np.linalg.norm(off - off.mean(axis=1, keepdims=True), axis=1) > _STANDS_OUT

    names, blurred = np.zeros(len(palette), np.uint8), np.zeros(len(palette), bool)
    names[used] = np.where(stands_out, hues, np.where(lightness < 0.5, DARK, LIGHT))
    blurred[used] = ~stands_out & (lightness > 0.35) & (lightness < 0.78)
    return names.take(pixels), blurred.take(pixels)


def _indexed(picture: Image.Image) -> tuple[Array, Array]:
    """The pixels as places in a palette of red, green and blue."""
    greys = np.arange(256.0).repeat(3).reshape(-1, 3)
    if picture.mode.startswith("I"):  # 16-bit grey, which `convert` would clip.
        return (np.asarray(picture) >> 8).astype(np.uint8), greys
    if picture.has_transparency_data:
        paper = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(paper, picture.convert("RGBA"))
    if picture.mode in ("1", "L"):
        return np.asarray(picture.convert("L")), greys
    red, green, blue = (np.asarray(band) >> 3 for band in picture.convert("RGB").split())
    palette = np.indices((_LEVELS,) * 3).reshape(3, -1).T * (255 / (_LEVELS - 1))
    return (red.astype(np.uint16) * _LEVELS + green) * _LEVELS + blue, palette


def _hues(colours: Array) -> Array:
    red, green, blue = colours.T
    angle = np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue)
    return np.asarray(FIRST_HUE + np.rint(angle * 3 / np.pi).astype(int) % 6)


def _wall_and_floor(colours: Array, counts: Array, hues: Array) -> tuple[Array, Array]:
    """The commonest colour and the commonest that contrasts with it, darker first."""
    brightness = colours @ _BRIGHTNESS
    # Marks can outnumber thin walls, so a vivid red or green must be far commoner to count.
    is_mark = (np.ptp(colours, axis=1) > 100) & np.isin(
        hues, [NAMES.index("red"), NAMES.index("green")]
    )
    votes = np.where(is_mark, counts / 20, counts)
    first = votes.argmax()
    votes = votes * (abs(brightness - brightness[first]) >= _CONTRAST)
    if not votes.any() or (is_mark[votes.argmax()] and counts[votes.argmax()] < counts.sum() / 10):
        return np.zeros(3), np.full(3, 255.0)
    dark, light = sorted([first, votes.argmax()], key=lambda at: brightness[at])
    return colours[dark], colours[light]
