"""Find the grid in a picture's pixels: every edge between wall and floor must lie on its lines."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Bools, Floats

_SLACK = 1.0  # Pixels by which resizing and compression may move an edge.
_STRAY = 0.02  # The share of edges that may be noise.
_SMALLEST_BLURRED = 3.5  # Pixels to a cell. Smaller cells must be whole numbers of pixels.


class Lattice(NamedTuple):
    """Where the strips of the grid begin and end, in pixels.

    Of blocks, each strip is a row or a column. Of thin walls, strips are walls and cells in turn.
    """

    down: Floats
    across: Floats
    thin: bool

    def shares(self, mask: Bools, whole: bool = False) -> Floats:
        """How much of each patch is in `mask`; unless `whole`, leaving out its blurred rim."""
        if mask.shape == (len(self.down) - 1, len(self.across) - 1):
            return mask.astype(np.float32)
        sums: Array = mask
        for lines in (self.down, self.across):
            rim = 0 if whole else np.minimum(np.diff(lines) / 4 + 0.25, np.diff(lines) / 2 - 0.5)
            begins = np.rint(lines[:-1] + rim).astype(int).clip(0, len(sums) - 1)
            ends = np.maximum(np.rint(lines[1:] - rim).astype(int), begins + 1)
            totals = [
                sums[a:b].mean(axis=0, dtype=np.float32) for a, b in zip(begins, ends, strict=True)
            ]
            sums = np.array(totals).T
        return sums


def lattices(walls: Bools, hidden: Bools) -> Iterator[Lattice]:
    """The grids that the edges fit, likeliest first. Edges of `hidden` pixels do not count."""
    height, width = walls.shape
    edges = _edges(walls, hidden), _edges(walls.T, hidden.T)

    def fit(wall: float, least_pitch: float) -> Iterator[Lattice]:
        """Square cells, from the largest down, with lines `wall` pixels thick between them."""
        longer = max(height, width) - wall
        for count in range(1, int(longer / least_pitch) + 1):
            pitch = longer / count
            slack = _SLACK if pitch >= _SMALLEST_BLURRED else 0.0
            sides = [_lines(one, wall, pitch, slack) for one in edges]
            if sides[0] is not None and sides[1] is not None:
                yield Lattice(sides[0], sides[1], thin=wall > 0)

    if wall := _thickness(walls):
        # Only the coarsest counts: whatever fits it fits its halves and thirds as well.
        thin = next(fit(wall, max(2.3 * wall, 2 * wall + 2)), None)
        # A small room with a wall of one pixel in it is a grid of pixels.
        if thin and (wall > 1 or (len(thin.down) // 2 - 1) * (len(thin.across) // 2 - 1) >= 6):
            yield thin
    yield from fit(0, 2)


def _edges(walls: Bools, hidden: Bools) -> Array:
    """How many edges lie above each row of pixels, and below the last."""
    changes = (walls[1:] != walls[:-1]) & ~(hidden[1:] | hidden[:-1])
    return np.pad(np.count_nonzero(changes, axis=1), 1)


def _thickness(walls: Bools) -> float:
    """Of the outer wall, or 0 if there is none."""
    sides = walls, walls[::-1], walls.T, walls.T[::-1]
    depths = [side[:, :: side.shape[1] // 100 + 1].argmin(axis=0) for side in sides]
    if any((side[:2].any(axis=0)).mean() < 0.5 for side in sides) or not all(map(np.any, depths)):
        return 0.0
    # Walls that run inwards look deep, so the shallow end of the depths is the outer wall.
    return float(np.mean([np.quantile(depth[depth > 0], 0.3) for depth in depths]))


def _lines(edges: Array, wall: float, pitch: float, slack: float) -> Floats | None:
    length = len(edges) - 1 - wall
    count = round(length / pitch)
    if count < 1 or abs(count * pitch - length) > 2 * slack:
        return None
    pitch = length / count
    places = np.flatnonzero(edges)
    off = abs((places - wall / 2 + pitch / 2) % pitch - pitch / 2) - wall / 2
    if edges[places[off > slack + 1e-6]].sum() > (_STRAY if slack else 0) * edges.sum():
        return None
    lines = np.arange(count + 1) * pitch
    return np.asarray(np.add.outer(lines, [0, wall]).ravel() if wall else lines, dtype=float)
