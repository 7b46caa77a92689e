"""Pictures of mazes: dark blocks or thin walls on a light floor, green to start and red to end."""

import io
import warnings
from itertools import islice

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ..arrays import Array, Bools
from ..drawing.stamp import read_stamp
from ..errors import InputError
from ..maze import Cell, Maze, check_size
from .colours import DARK, FIRST_HUE, LIGHT, NAMES, name_colours
from .lattice import Lattice, lattices
from .legend import Legend, ambiguous
from .shapes import border, leads_to_goal, mark_gaps, mark_openings
from .symbols import check_which_way_round

Box = tuple[slice, slice]

MAX_PIXELS = 6000 * 6000

_FORMATS = "PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF"
_USUAL = {"light": Cell.FLOOR, "dark": Cell.BLOCK, "green": Cell.START, "red": Cell.GOAL}
_OTHER_NAMES = {"white": "light", "black": "dark"}
_SMALL = 32  # Cells a side. A picture this small cannot be a drawing of a smaller maze.
_TRIES = 4  # Of the lattices that the edges fit.


def read(data: bytes, legend: Legend) -> Maze | None:
    """The maze, or None if the data is not a picture."""
    picture = _open(data)
    if picture is None:
        return None
    if not legend and (stamped := read_stamp(picture)):
        return Maze(*stamped)
    legend = {_OTHER_NAMES.get(name, name): cell for name, cell in legend.items()}
    if strange := sorted(legend.keys() - set(NAMES)):
        raise InputError(
            f"the legend of a picture names colours ({', '.join(NAMES)}), not {strange[0]!r}"
        )
    return _Pixels(ImageOps.exif_transpose(picture), legend).maze()


def _open(data: bytes) -> Image.Image | None:
    too_large = InputError(f"the picture is too large: the limit is {MAX_PIXELS:,} pixels")
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow's own limit is above ours.
            picture = Image.open(io.BytesIO(data), formats=_FORMATS)  # Reads the header alone.
        if picture.width * picture.height <= MAX_PIXELS:
            picture.load()
            return picture
    except Image.DecompressionBombError:
        pass
    except UnidentifiedImageError:
        if data.startswith((b"\x89PNG", b"\xff\xd8\xff", b"GIF8")):
            raise InputError("the picture is damaged") from None
        return None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(f"the picture is damaged: {error}") from None
    raise too_large


class _Pixels:
    def __init__(self, picture: Image.Image, legend: Legend) -> None:
        self._legend, self._meanings = legend, _USUAL | legend
        self._colours, self._blurred = name_colours(picture)
        is_wall = np.array([self._meanings.get(name) == Cell.BLOCK for name in NAMES])
        self._walls: Bools = is_wall.take(self._colours)
        self._tinted: Bools = (self._colours >= FIRST_HUE) & ~self._walls

    def maze(self) -> Maze:
        self._check_not_negative()
        rows, columns = (np.flatnonzero(self._walls.any(axis=axis)) for axis in (1, 0))
        whole = np.s_[0 : len(self._walls), 0 : self._walls.shape[1]]
        drawn = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] if len(rows) else whole
        maze = self._read(drawn if self._is_outer_wall(drawn) else whole)
        if maze is None:
            raise InputError(
                "the picture is not a clean grid of square blocks or thin walls. Crop it to the "
                "maze, or write the maze as text. If its walls are the light part, give --legend "
                "light=wall dark=floor; if each pixel is meant as a cell, give --legend dark=wall"
            )
        return maze

    def _is_outer_wall(self, box: Box) -> bool:
        """What lies round an outer wall is a margin. What lies round an obstacle is floor."""
        walls, tinted = self._walls[box], self._tinted[box]
        if min(walls.shape) < 3 or walls.all() or border(walls | tinted).mean() < 0.7:
            return False
        return bool(2 * tinted.sum() >= self._tinted.sum() or walls.mean() < 0.25)

    def _read(self, box: Box) -> Maze | None:
        for lattice in _candidates(self._walls[box], self._tinted[box]):
            if (solid := self._solid(lattice, box)) is not None:
                return self._marked(lattice, solid, box)
        return None

    def _solid(self, lattice: Lattice, box: Box) -> Bools | None:
        """Which patches are wall, or None if some are neither one thing nor the other."""
        pixels = self._walls[box]
        if lattice.thin and lattice.down[1] < 3 and (lattice.down[2] % 1 or lattice.across[2] % 1):
            pixels = pixels | _beside(pixels)  # So thin a wall may lie a pixel off its line.
        walls = lattice.shares(pixels)
        unsure = (abs(walls - 0.5) < 0.25) | (lattice.shares(self._blurred[box]) > 0.75)
        solid = walls > 0.5
        if lattice.thin:
            unsure[0::2, 0::2] = False  # Posts are drawn in many ways.
            unsure[1::2, 1::2] |= abs(walls[1::2, 1::2] - 0.5) < 0.45
        elif walls.shape == self._walls[box].shape and self._legend.get("dark") == Cell.BLOCK:
            return solid
        if not self._is_believable(lattice, solid, box):
            return None
        if self._tinted[box].any():  # A mark may blur its own cell.
            unsure &= lattice.shares(self._tinted[box]) < 0.1
        return None if unsure.any() else solid

    def _is_believable(self, lattice: Lattice, solid: Bools, box: Box) -> bool:
        """Any drawing fits a grid that is fine enough, and blur makes some fit a coarser one."""
        first_strip, is_blurred = lattice.down[1], self._blurred[box].any()
        if lattice.thin:
            faded = first_strip < 1.5 and lattice.down[2] % 1 and is_blurred
            with_walls = solid[0::2, 1::2].any(axis=1), solid[1::2, 0::2].any(axis=0)
            too_fine = np.gcd.reduce(np.concatenate([np.flatnonzero(x) for x in with_walls])) > 1
            return not (faded or too_fine)
        if first_strip < 5 and max(solid.shape) > _SMALL and not _has_cell_sized_parts(solid):
            return False
        if first_strip == 1 or not (first_strip % 1 or lattice.across[1] % 1 or is_blurred):
            return True
        walls = lattice.shares(self._walls[box], whole=True)
        return walls[~solid].sum() <= walls.sum() / 5 and not _looks_like_lines(solid)

    def _check_not_negative(self) -> None:
        """Light walls on a dark floor show in marks that only the dark part joins."""
        if not self._tinted.any() or self._legend.keys() & {NAMES[DARK], NAMES[LIGHT]}:
            return
        kinds = np.array([self._meanings.get(name, Cell.FLOOR) for name in NAMES], dtype=np.uint8)
        pixels = kinds.take(self._colours)
        if not leads_to_goal(~self._walls, pixels) and leads_to_goal(self._walls, pixels):
            raise ambiguous(
                "only the dark part joins the start to the goal, so it may be the floor",
                {NAMES[shade]: int((self._colours == shade).sum()) for shade in (DARK, LIGHT)},
                {},
                unit="pixel",
            )

    def _marked(self, lattice: Lattice, solid: Bools, box: Box) -> Maze:
        blocks = solid[1::2, 1::2] if lattice.thin else solid
        check_size(*blocks.shape)
        cells = np.where(blocks, Cell.BLOCK, Cell.FLOOR).astype(np.uint8)
        for colour in np.unique(self._colours[self._tinted]).tolist():
            self._mark(cells, colour, lattice, box)
        if lattice.thin:
            upright, level = solid[1::2, 0::2], solid[0::2, 1::2]
            # Arrows in the margin may say that the way in is the second opening.
            if self._tinted.sum() == self._tinted[box].sum():
                mark_gaps(cells, upright, level)
            return Maze(cells, upright[:, 1:], level[1:])
        if not self._legend.keys() & {NAMES[DARK], NAMES[LIGHT]}:
            check_which_way_round(cells, wall=NAMES[DARK], floor=NAMES[LIGHT])
        mark_openings(cells)
        return Maze(cells)

    def _mark(self, cells: Array, colour: int, lattice: Lattice, box: Box) -> None:
        name, shares = NAMES[colour], lattice.shares(self._colours[box] == colour, whole=True)
        shares = (shares[1::2, 1::2] if lattice.thin else shares) * (cells != Cell.BLOCK)
        # Less than this is the fringe of a mark next door, or of one in another colour.
        others = lattice.shares(self._tinted[box], whole=True)
        others = others[1::2, 1::2] if lattice.thin else others
        marked = (shares > max(shares.max() / (8 if name in self._legend else 3), 0.01)) & (
            shares > others / 2
        )
        places = np.argwhere(marked)
        if not len(places):
            return
        if name not in self._meanings:
            raise ambiguous(
                f"the cell {tuple(places[0].tolist())} is {name}, and only green (the start) "
                "and red (the goal) have a meaning",
                {name: len(places)},
                {},
            )
        sides = np.ptp(places, axis=0) + 1
        if name not in self._legend and (sides.max() > 3 or sides.prod() > len(places)):
            raise ambiguous(
                f"the {name} cells could be marks, traps or a drawn path", {name: len(places)}, {}
            )
        cells[marked] = self._meanings[name]


def _candidates(walls: Bools, tinted: Bools) -> list[Lattice]:
    pixels = Lattice(np.arange(len(walls) + 1.0), np.arange(walls.shape[1] + 1.0), thin=False)
    # Passages one pixel wide settle it, and so does a small mark of one pixel.
    narrow = _narrow(~walls).sum()
    if narrow > max(0, (~walls).sum() / 10) or (
        0 < tinted.sum() < 4 and max(walls.shape) <= _SMALL
    ):
        return [pixels]
    return [*islice(lattices(walls, tinted), _TRIES), pixels]


def _beside(mask: Bools) -> Bools:
    around = np.pad(mask, 1)
    return around[:-2, 1:-1] | around[2:, 1:-1] | around[1:-1, :-2] | around[1:-1, 2:]


def _narrow(mask: Bools) -> Bools:
    """Where `mask` is one entry wide or high."""
    around = np.pad(mask, 1)
    return mask & ~((around[:-2, 1:-1] | around[2:, 1:-1]) & (around[1:-1, :-2] | around[1:-1, 2:]))


def _looks_like_lines(solid: Bools) -> bool:
    """Whether these are thin walls that blur made to fit a finer grid: no passage is narrow."""
    inner_walls = solid[2:-2, 2:-2].sum() > max(solid.shape) / 2
    few = 0.05 if max(solid.shape) > _SMALL else 0.005 * (border(solid).mean() > 0.7)
    return bool(inner_walls and _narrow(~solid).mean() < few)


def _has_cell_sized_parts(solid: Bools) -> bool:
    """False where the supposed cells are only the pixels of lines and of the space between them."""
    floor, narrow, beside = ~solid, _narrow(solid), _beside(solid)
    pillars = (solid & ~beside).sum()
    if 10 * pillars > solid.sum() or not solid.any() or 10 * _narrow(floor).sum() > floor.sum():
        return True
    return bool(4 * narrow.sum() > solid.sum() and 2.5 * (floor & beside).sum() > floor.sum())
