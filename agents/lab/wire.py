"""A reply as bytes. Arrays go as they lie in memory, as JSON would take longer than training."""

import json
import math
import struct
from collections.abc import Mapping

import numpy as np

_SPELLED = {math.inf: "Infinity", -math.inf: "-Infinity"}


def pack(reply: Mapping[str, object]) -> bytes:
    """The length of a JSON text, the text, and then all the arrays as one run of doubles.

    In the text an array is {"$array": [start, end]}, and a number that JSON lacks is
    {"$number": its name}. A named tuple is an object.
    """
    numbers = bytearray()
    text = json.dumps(_plain(reply, numbers)).encode()
    text += b" " * (-(4 + len(text)) % 8)  # The page can read doubles only at multiples of 8.
    return struct.pack("<I", len(text)) + text + numbers


def _plain(value: object, numbers: bytearray) -> object:
    """What JSON can hold of the value. Its arrays are added to `numbers`."""
    if isinstance(value, int | str):  # Most are, and the other tests take time.
        return value
    if isinstance(value, np.ndarray):
        start = len(numbers) // 8
        numbers.extend(value.astype("<f8").tobytes())
        return {"$array": [start, start + value.size]}
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"$number": _SPELLED.get(value, "NaN")}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {name: _plain(item, numbers) for name, item in value.items()}
    return [_plain(item, numbers) for item in value] if isinstance(value, list | tuple) else value
