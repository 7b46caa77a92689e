"""Several pictures as one, in rows, each over its caption."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image

from . import palette
from .sprites import lettering, write

_GAP, _TEXT, _LINE = 24, 16, 24  # Pixels.


def draw_sheet(
    pictures: Sequence[Image.Image], captions: Sequence[Sequence[str]] = ()
) -> Image.Image:
    """A caption is some lines of text. A line that is too long loses its beginning."""
    across = math.ceil(math.sqrt(len(pictures)))
    width, height = np.max([picture.size for picture in pictures], axis=0).tolist()
    width = max(width, 20 * _TEXT if captions else 0)
    pitch = height + _LINE * max(map(len, captions), default=0) + _GAP
    size = -(-len(pictures) // across) * pitch - _GAP, across * (width + _GAP) - _GAP
    pixels = np.full(size, palette.PAGE, np.uint8)
    for at, picture in enumerate(pictures):
        top, left = at // across * pitch, at % across * (width + _GAP)
        pixels[top : top + picture.height, left : left + picture.width] = np.asarray(picture)
        for number, line in enumerate(captions[at] if captions else ()):
            middle = top + picture.height + (number + 0.6) * _LINE
            write(pixels, _fitted(line, width), _TEXT, left, middle, align=0)
    return palette.as_picture(pixels)


def _fitted(line: str, width: int) -> str:
    while lettering(line, _TEXT).shape[1] > width:
        line = "..." + line[3 + len(line) // 8 :]
    return line
