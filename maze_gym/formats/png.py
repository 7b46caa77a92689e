"""PNG pictures: a pixel to a cell, light for floor, and two openings in the border."""

import io

import numpy as np

from ..errors import InputError
from ..maze import Cell, Maze, check_size

SIGNATURE = b"\x89PNG\r\n\x1a\n"


def read(data: bytes) -> Maze:
    from PIL import Image, PngImagePlugin

    try:
        picture = PngImagePlugin.PngImageFile(io.BytesIO(data))  # Reads the header alone.
        check_size(picture.height, picture.width)
        if picture.mode.startswith("I"):  # 16-bit grey, which `convert` would clip.
            light = np.asarray(picture) >= 2**15
        else:
            paper = Image.new("RGBA", picture.size, "white")
            shown = Image.alpha_composite(paper, picture.convert("RGBA"))
            light = np.asarray(shown.convert("L")) >= 2**7
    except InputError:
        raise
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"the PNG picture is damaged: {error}") from None

    cells = np.where(light, Cell.FLOOR, Cell.BLOCK).astype(np.uint8)
    if min(cells.shape) > 1:
        number = np.arange(cells.size).reshape(cells.shape)
        border = np.r_[number[0, :-1], number[:-1, -1], number[-1, :0:-1], number[:0:-1, 0]]
        gap = light.flat[border]
        gap_begins = gap & ~np.roll(gap, 1)
        if gap_begins.sum() == 2:
            side = np.cumsum(gap_begins) % 2 == 0
            # The opening that comes first in reading order is the way in.
            way_in, way_out = sorted([border[gap & side], border[gap & ~side]], key=np.min)
            cells.flat[way_in], cells.flat[way_out] = Cell.START, Cell.GOAL
    return Maze(cells)
