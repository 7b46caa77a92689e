"""What the shades of a picture mean."""

from typing import NamedTuple, Self

import numpy as np

from ..arrays import Array, Floats
from . import palette
from .sprites import lettering, write

_LINES_TO_A_WIDTH = 15  # So that lettering is 13 pixels high in a copy 200 wide.
_SMALLEST_LETTERING = 24


class HeatScale(NamedTuple):
    """An even scale. Values beyond it get the shade of its nearer end."""

    label: str
    low: float
    high: float
    open_below: bool = False  # Whether to say that the palest shade is for lower values too.

    @classmethod
    def spanning(cls, label: str, values: Floats) -> Self:
        finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
        return cls(label, float(finite.min()), float(finite.max()))

    def shades(self, values: Floats) -> Array:
        inside = np.fmin(np.fmax(values, self.low), self.high)
        return palette.shades((inside - self.low) / (self.high - self.low or 1))

    def ticks(self) -> tuple[str, str]:
        """Its two ends, with as few digits as tell them apart."""
        for digits in range(3, 10):
            low, high = (_number(end, digits) for end in (self.low, self.high))
            if low != high:
                break
        return f"≤{low}" if self.open_below else low, high


def legend(scale: HeatScale, width: int, height: int) -> Array:
    """The strip to go under a picture of this size. It may be wider than the picture."""
    size = max(min(width // _LINES_TO_A_WIDTH, 2 * height), _SMALLEST_LETTERING)
    width, margin = max(width, _LINES_TO_A_WIDTH * size), size // 3
    strip = np.full((round(2.8 * size), width), palette.PAGE, dtype=np.uint8)
    write(strip, scale.label, size, margin, 0.75 * size, align=0)
    low, high = scale.ticks()
    write(strip, low, size, margin, 2 * size, align=0)
    write(strip, high, size, width - margin, 2 * size, align=1)
    left, right = (2 * margin + lettering(tick, size).shape[1] for tick in (low, high))
    bar, rim = (
        strip[round(1.55 * size) : round(2.45 * size), left : max(width - right, 0)],
        size // 12,
    )
    bar[:] = palette.WALL
    inside = bar[rim:-rim, rim:-rim]
    inside[:] = palette.shades(np.linspace(0, scale.low < scale.high, inside.shape[1]))
    return strip


def over_legend(pixels: Array, strip: Array) -> Array:
    height, width = pixels.shape
    page = np.full((height + len(strip), strip.shape[1]), palette.PAGE, dtype=np.uint8)
    page[:height, :width], page[height:] = pixels, strip
    return page


def _number(value: float, digits: int) -> str:
    whole = 10 ** (digits - 1) <= abs(value) < 1e7
    text = f"{value:,.0f}" if whole else f"{value + 0.0:.{digits}g}"
    return text.replace("-", "−").replace("+", "")  # A shrunken plus could pass for a minus.
