"""Copies of a run at some of its positions. Any other is reached by training on from one."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

import numpy as np

from .leg import Leg, State

MAX_BYTES = 128 * 2**20
MAX_COPIES = 400


class Copy(NamedTuple):
    position: int
    leg: Leg
    state: State
    size: int  # In bytes.
    begins_leg: bool  # No training leads to it, so it cannot be thinned out.


class History:
    """Past its limits it thins itself, least near the latest copy.

    The beginnings of legs may take half of the room. After that, the oldest leg is forgotten.
    """

    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        self.copies: list[Copy] = []
        self._max_bytes = max_bytes

    @property
    def size(self) -> int:
        return sum(copy.size for copy in self.copies)

    def begin_leg(self, position: int, leg: Leg, state: State) -> None:
        """What had followed this position is forgotten."""
        del self.copies[bisect_left(self.copies, position, key=_position) :]
        curves = sum(2 * curve.x.nbytes for curve in leg.earlier.values())
        self.copies.append(Copy(position, leg, state, _size(state) + curves, True))
        while len(firsts := [copy for copy in self.copies if copy.begins_leg]) > 1 and (
            2 * len(firsts) > MAX_COPIES or 2 * sum(copy.size for copy in firsts) > self._max_bytes
        ):
            del self.copies[: bisect_left(self.copies, firsts[1].position, key=_position)]
        self._thin(position)

    def keep(self, position: int, leg: Leg, state: State) -> None:
        place = bisect_right(self.copies, position, key=_position)
        if self.copies[place - 1].position < position:
            self.copies.insert(place, Copy(position, leg, state, _size(state), False))
            self._thin(position)

    def before(self, position: int) -> Copy:
        """The nearest copy that is not after the position, or else the first."""
        return self.copies[max(bisect_right(self.copies, position, key=_position) - 1, 0)]

    def next_leg(self, position: int) -> Copy | None:
        later = self.copies[bisect_right(self.copies, position, key=_position) :]
        return next((copy for copy in later if copy.begins_leg), None)

    def _thin(self, here: int) -> None:
        while len(self.copies) > MAX_COPIES or self.size > self._max_bytes:
            spare = [at for at, copy in enumerate(self.copies) if not copy.begins_leg]
            if not spare:
                return
            # The gap that each would leave, beside its distance from here. The last goes last.
            places = np.array([*map(_position, self.copies), np.inf])
            at = np.array(spare)
            gaps = (places[at + 1] - places[at - 1]) / (abs(places[at] - here) + 1)
            del self.copies[spare[gaps.argmin()]]


def _position(copy: Copy) -> int:
    return copy.position


def _size(state: State) -> int:
    return sum(array.nbytes for array in state.values())
