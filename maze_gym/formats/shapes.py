"""What the readers ask about the shape of a grid: is its border closed, and what joins what?"""

import numpy as np

from ..arrays import Array, Bools, Ints
from ..maze import Cell


def border(grid: Array) -> Array:
    """The outermost entries, clockwise from the top left."""
    return np.concatenate([grid[0, :-1], grid[:-1, -1], grid[-1, :0:-1], grid[:0:-1, 0]])


def is_closed(walls: Bools) -> bool:
    """Whether the corners and the border are wall, but for an opening or two."""
    if min(walls.shape) < 3 or not walls[:: len(walls) - 1, :: walls.shape[1] - 1].all():
        return False
    gaps = ~border(walls)
    return bool(gaps.sum() <= max(2, len(gaps) // 10))


def mark_gaps(cells: Array, upright: Bools, level: Bools) -> None:
    """As `mark_openings`, for thin walls: those left of and above each cell, and the far edges."""
    rows, columns = cells.shape
    gaps = {(0, at) for at in np.flatnonzero(~level[0]).tolist()}
    gaps |= {(rows - 1, at) for at in np.flatnonzero(~level[-1]).tolist()}
    gaps |= {(at, 0) for at in np.flatnonzero(~upright[:, 0]).tolist()}
    gaps |= {(at, columns - 1) for at in np.flatnonzero(~upright[:, -1]).tolist()}
    if len(gaps) == 2 and not _is_marked(cells) and not any(cells[gap] for gap in gaps):
        cells[min(gaps)], cells[max(gaps)] = Cell.START, Cell.GOAL


def mark_openings(cells: Array) -> None:
    """With no marks and two openings in the border, the first in reading order is the start."""
    if min(cells.shape) < 2 or _is_marked(cells):
        return
    gap = border(cells) == Cell.FLOOR
    begins = gap & ~np.roll(gap, 1)
    if begins.sum() == 2 and 2 * gap.sum() < len(gap):
        places = border(np.arange(cells.size, dtype=np.int32).reshape(cells.shape))
        side = np.cumsum(begins) % 2 == 0
        way_in, way_out = sorted([places[gap & side], places[gap & ~side]], key=np.min)
        cells.flat[way_in], cells.flat[way_out] = Cell.START, Cell.GOAL


def reached(passable: Bools, cells: Array) -> Bools:
    """Where one gets from the starts over `passable` cells and goals."""
    from scipy import ndimage

    starts = cells == Cell.START
    regions: Ints = ndimage.label(passable | starts | (cells == Cell.GOAL))[0]
    return np.isin(regions, regions[starts])


def leads_to_goal(passable: Bools, cells: Array) -> bool:
    goals = cells == Cell.GOAL
    return bool(goals.any() and reached(passable, cells)[goals].any())


def _is_marked(cells: Array) -> bool:
    return bool(((cells == Cell.START) | (cells == Cell.GOAL)).any())
