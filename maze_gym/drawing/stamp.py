"""Our pictures carry their maze in a comment, so they load again however they are styled."""

import base64
import zlib

import numpy as np
from PIL import Image

from ..arrays import Array
from ..floor_plan import MAX_CELLS, FloorPlan

KEY = "comment"  # Where Pillow puts a GIF's comment, and a fit name for a PNG's too.

_RIGHT_WALL, _LOWER_WALL = 8, 16  # The bits below these hold the `Cell`.


def stamp(picture: Image.Image, maze: FloorPlan) -> str:
    packed = maze.cells | maze.right_walls * np.uint8(_RIGHT_WALL)
    packed |= maze.lower_walls * np.uint8(_LOWER_WALL)
    body = base64.b64encode(zlib.compress(packed.tobytes(), 1)).decode()
    return f"{_signature(picture)} {maze.shape[1]} {body}"


def read_stamp(picture: Image.Image) -> tuple[Array, Array, Array] | None:
    """The cells, right walls and lower walls; or None if the picture is not ours, or was edited."""
    comment = picture.info.get(KEY, "")
    words = (comment.decode("latin-1") if isinstance(comment, bytes) else str(comment)).split()
    if len(words) != 3 or words[0] != _signature(picture):
        return None
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(words[2]), MAX_CELLS)
        packed = np.frombuffer(data, dtype=np.uint8).reshape(-1, int(words[1]))
    except (ValueError, zlib.error):
        return None
    return packed % _RIGHT_WALL, packed & _RIGHT_WALL > 0, packed & _LOWER_WALL > 0


def _signature(picture: Image.Image) -> str:
    return f"maze-gym:{zlib.crc32(picture.convert('L').tobytes()):08x}"
