"""Arrows, discs and lettering, as ink. They are bold, as thin strokes vanish in a small copy."""

import re
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..arrays import Array
from .palette import as_ink
from .text import ARROWS

SIZES = 8  # Of an action's sign, by its chance.

_FINER = 4  # Shapes are drawn this much larger and then shrunk, which smooths their edges.


@lru_cache(64)
def signs(action: str, cell: int, corner: int = 0) -> Array:
    """[size, y, x]: an arrow, or a letter that grows from the lower left (0) or right corner."""
    if action in ARROWS:
        return np.rot90(_up_arrows(cell), -ARROWS.index(action), axes=(1, 2)).copy()
    tiles = np.zeros((SIZES + 1, cell, cell), dtype=np.uint8)
    for size, tile in enumerate(tiles[1:], start=1):
        chance = size / SIZES
        away = 0.33 * (1 - chance) * cell
        centre = cell / 2 + (away if corner else -away), cell / 2 + away
        write(tile, action, round(cell * (0.25 + 0.6 * chance)), *centre)
    return tiles


@lru_cache(16)
def _up_arrows(cell: int) -> Array:
    """A certain action spans the cell; unlikely ones are small and stand off from its centre."""
    arrows = [np.zeros((cell, cell), dtype=np.uint8)]
    for chance in np.arange(1, SIZES + 1) / SIZES:
        tip, tail = -0.24 - 0.17 * chance**0.5, 0.38 * chance**3
        head = 0.24 * chance**0.75
        neck, shaft = tip + 1.5 * head, head / 3
        half = [(head, neck), (shaft, neck), (shaft, tail)]
        outline = np.array([(0, tip), *half, *((-x, y) for x, y in reversed(half))])
        large = Image.new("L", (_FINER * cell, _FINER * cell))
        points = (outline + 0.5) * _FINER * cell - 0.5
        ImageDraw.Draw(large).polygon(points.round().ravel().tolist(), fill=255)
        arrows.append(as_ink(large.reduce(_FINER)))
    return np.array(arrows)


@lru_cache(16)
def disc(radius: int, rim: int) -> tuple[Array, Array]:
    """Where its face is, and the ink of its rim."""
    offsets = np.arange(-radius, radius + 1)
    inward = radius - np.hypot(offsets, offsets[:, None])
    cover = np.clip(np.minimum(inward, rim - inward) + 0.5, 0, 1)
    return inward > rim / 2, as_ink(Image.fromarray((255 * cover).astype(np.uint8)))


@lru_cache(128)
def lettering(text: str, size: int) -> Array:
    """One line, with capitals in the middle of its height. Pillow's font has no − or ≤."""
    font, bold = ImageFont.load_default(2 * size), size // 28 + 1
    mask = Image.new("L", (2 * size * (len(text) + 1), 2 * round(1.3 * size)))
    pen, left, middle = ImageDraw.Draw(mask), float(bold), mask.height / 2
    for part in filter(None, re.split("([−≤])", text)):
        if part in "−≤":
            strokes = [[(0.1, 0.0), (1.15, 0.0)]]
            if part == "≤":
                strokes = [[(1.1, -0.65), (0.15, -0.2), (1.1, 0.25)], [(0.1, 0.62), (1.1, 0.62)]]
            for stroke in strokes:
                points = np.multiply(stroke, size) + np.array([left, middle])
                pen.line(points.ravel().tolist(), 255, size // (3 if part == "−" else 4), "curve")
            left += 1.45 * size
        else:
            pen.text((left, middle + 0.7 * size), part, 255, font, "ls", stroke_width=bold)
            left += font.getlength(part)
    return as_ink(mask.crop((0, 0, round(left) + bold, mask.height)).reduce(2))


def write(pixels: Array, text: str, size: int, x: float, y: float, align: float = 0.5) -> None:
    """`align` is the share of the text that lies to the left of `x`."""
    ink = lettering(text, size)
    top, left = round(y - len(ink) / 2), round(x - align * ink.shape[1])
    on_picture, on_sprite = overlap(pixels, ink, top, left)
    pixels[on_picture] |= ink[on_sprite]


Box = tuple[slice, slice]


def overlap(pixels: Array, sprite: Array, top: int, left: int) -> tuple[Box, Box]:
    """The part of each that the other covers, with the sprite's corner at this place."""
    bottom = min(top + sprite.shape[0], pixels.shape[0])
    right = min(left + sprite.shape[1], pixels.shape[1])
    y, x = max(top, 0), max(left, 0)
    return np.s_[y:bottom, x:right], np.s_[y - top : bottom - top, x - left : right - left]
