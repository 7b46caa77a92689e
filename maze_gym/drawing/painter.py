"""Paint a chart. The work is by whole arrays, so a million cells stay quick."""

from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple, Self

import numpy as np
from PIL import Image, ImageDraw

from ..arrays import Array, Floats, Ints
from ..floor_plan import Cell, FloorPlan
from . import palette, sprites
from .chart import Chart
from .legend import HeatScale, legend, over_legend

_BY_CELL = np.array(
    [palette.FLOOR, palette.WALL, palette.FLOOR, palette.GOAL, palette.TRAP], dtype=np.uint8
)
_LARGEST_PITCH = 120
_SMALLEST_WITH_ARROWS = 12  # Pixels from one cell to the next.
_SMALLEST_COPY = 200  # Pixels wide. Walls are thick enough to show in it, where there is room.
_MAX_RINGS = 1000


class Layout(NamedTuple):
    """Sizes in pixels."""

    cell: int
    wall: int

    @classmethod
    def of(cls, maze: FloorPlan, largest_pitch: int = _LARGEST_PITCH) -> Self:
        side = max(maze.shape)
        pitch = min(largest_pitch, max(720 // side, min(16, 1100 // side), 2))
        visible = min(-(-pitch * maze.shape[1] // _SMALLEST_COPY), pitch // 4)
        wall = max(1, round(pitch / 14), visible)
        return cls(pitch - wall, wall)

    @property
    def pitch(self) -> int:
        return self.cell + self.wall

    def centres(self, positions: Array) -> Floats:
        """(x, y) in pixels, counted from the picture's edge."""
        return np.asarray(positions[..., ::-1] * self.pitch + self.wall + self.cell / 2)


class Painter:
    """What all pictures of one chart share is made once."""

    def __init__(
        self, chart: Chart, scale: HeatScale | None = None, largest_pitch: int = _LARGEST_PITCH
    ) -> None:
        self._chart, self._scale = chart, scale
        self._layout = layout = Layout.of(chart.plan, largest_pitch)
        self._roomy = layout.pitch >= _SMALLEST_WITH_ARROWS
        height, width = (count * layout.pitch + layout.wall for count in chart.plan.shape)
        self._shape = height, width
        self._walked = (chart.plan.cells == Cell.FLOOR) | (chart.plan.cells == Cell.START)
        self._walked_states = chart.states[self._walked]
        self._plain = _BY_CELL[chart.plan.cells]
        self._walls = _walls(chart.plan, palette.LINE if self._roomy else 0)
        self._legend = legend(scale, width, height) if scale else None

    def paint(
        self, policy: Floats | None = None, heat: Floats | None = None, path: Sequence[int] = ()
    ) -> Image.Image:
        """`policy[state, action]` sizes the arrows, and `heat[state]` shades the floor."""
        colours = self._plain.copy()
        if self._scale and heat is not None:
            colours[self._walked] = self._scale.shades(heat[self._walked_states])
        pixels = self._floor(colours)
        if len(path) > 1:
            self._add_path(pixels, path)
        if self._roomy:
            self._frame_starts(pixels)
            pixels |= self._lettering if policy is None else self._with_arrows(policy)
        else:
            pixels.put(*self._rings)
        return palette.as_picture(
            pixels if self._legend is None else over_legend(pixels, self._legend)
        )

    def agent_on(self, pixels: Array, state: int) -> tuple[sprites.Box, Array]:
        """The part of a picture that the agent covers, and that part with the agent on it."""
        radius = round(max(self._layout.cell * 0.33, max(self._shape) / 90))
        face, rim = sprites.disc(radius, max(1, radius // 6))
        x, y = self._layout.centres(self._positions[state]).astype(int).tolist()
        box, part = sprites.overlap(pixels, rim, y - radius, x - radius)
        return box, np.where(face[part], np.uint8(palette.AGENT), pixels[box]) | rim[part]

    def charted(self, path: Sequence[int]) -> Sequence[int]:
        """The path, up to where it leaves the states that the chart shows."""
        if self._chart.states is self._chart.plan.states:
            return path
        return list(takewhile(set(self._walked_states.tolist()).__contains__, path))

    @cached_property
    def _positions(self) -> Ints:
        """[state, 2]: its row and column."""
        plan, states = self._chart.plan, self._chart.states
        if states is plan.states:
            return plan.positions
        positions = np.zeros((states.max() + 1, 2), dtype=np.int32)
        positions[states[plan.open]] = plan.positions
        return positions

    def _floor(self, colours: Array) -> Array:
        """Cells with the edges and corners between them, stretched to their sizes in pixels."""
        grid = np.zeros_like(self._walls)
        grid[1::2, 1::2] = colours
        grid[1::2, 2:-1:2] = np.minimum(colours[:, :-1], colours[:, 1:])
        grid[2:-1:2] = np.minimum(grid[1:-2:2], grid[3::2])
        np.maximum(grid, self._walls, out=grid)
        for axis in (1, 0) if self._layout != (1, 1) else ():
            grid = grid.repeat(np.resize(self._layout[::-1], grid.shape[axis]), axis=axis)
        return grid

    def _add_path(self, pixels: Array, path: Sequence[int]) -> None:
        """A pale band that the arrows lie on or, where there are none, a strong line."""
        layout, places = self._layout, self._positions[list(path)]
        width = max(round(0.56 * layout.cell), 1 if self._roomy else min(self._shape) // 250)
        # A move that is no step on the chart, such as a fall from the cliff, is not drawn.
        steps = np.diff(places, axis=0)
        walked = abs(steps).sum(axis=1) == 1
        turns = np.flatnonzero((steps[1:] != steps[:-1]).any(axis=1)) + 1
        corners = np.maximum(layout.centres(places) - width / 2, 0).round().astype(int)
        ends = np.c_[np.r_[0, turns], np.r_[turns, len(steps)]]
        stretches = np.sort(corners[ends[walked[ends[:, 0]]]], axis=1).reshape(-1, 4)
        landings = np.tile(corners[1:][~walked], 2)  # Only where such a move ends is marked.
        for left, top, right, bottom in [*stretches.tolist(), *landings.tolist()]:
            band = pixels[top : bottom + width, left : right + width]
            if self._roomy:  # Goals and traps stay whole.
                band[band <= palette.LINE] = palette.PATH
            else:
                band[:] = palette.AGENT

    def _frame_starts(self, pixels: Array) -> None:
        (cell, wall), pitch = self._layout, self._layout.pitch
        rim = max(2, cell // 14, min(wall, cell // 7))
        starts = np.argwhere(self._chart.plan.cells == Cell.START)
        for top, left in (starts * pitch + wall).tolist():
            tile = pixels[top : top + cell, left : left + cell]
            tile[:rim] = tile[-rim:] = tile[:, :rim] = tile[:, -rim:] = palette.START
            tile[: cell // 3, : cell // 3] = palette.START

    @cached_property
    def _lettering(self) -> Array:
        chart, layout = self._chart, self._layout
        cell, ink = layout.cell, np.zeros(self._shape, dtype=np.uint8)
        tiles = np.zeros((len(Cell), cell, cell), dtype=np.uint8)
        for kind, letter, size, middle in [
            (Cell.START, "S", 0.33, 1 / 6),
            (Cell.GOAL, "G", 0.75, 0.5),
            (Cell.TRAP, chart.trap, 0.6, 0.5),
        ]:
            if letter and (chart.plan.cells == kind).any():
                sprites.write(tiles[kind], letter, round(size * cell), middle * cell, middle * cell)
        self._cells_of(ink)[:] = tiles[chart.plan.cells]
        for text, row, column, size in chart.labels:
            x, y = layout.centres(np.array([row, column]))
            sprites.write(ink, text, round(size * layout.pitch), x, y)
        return ink

    def _with_arrows(self, policy: Floats) -> Array:
        actions = self._chart.actions
        sizes = np.zeros((*self._walked.shape, len(actions)), dtype=int)
        sizes[self._walked] = np.rint(policy[self._walked_states] * sprites.SIZES)
        for place in self._chart.no_choice:
            sizes[place] = 0
        ink = self._lettering.copy()
        tiles = self._cells_of(ink).copy()
        for action, sign in enumerate(actions):
            signs = sprites.signs(sign, self._layout.cell, action % 2)
            np.maximum(tiles, signs[sizes[:, :, action]], out=tiles)
        self._cells_of(ink)[:] = tiles
        return ink

    def _cells_of(self, pixels: Array) -> Array:
        """[row, column, y, x]: a view of the cells, without the edges between them."""
        (rows, columns), (cell, wall) = self._walked.shape, self._layout
        tiles = pixels[wall:, wall:].reshape(rows, cell + wall, columns, cell + wall)
        return tiles.swapaxes(1, 2)[:, :, :cell, :cell]

    @cached_property
    def _rings(self) -> tuple[Ints, Array]:
        """Round starts and goals, where cells are too small to spot: pixels and their colours."""
        rings = Image.new("L", self._shape[::-1])
        pen, radius = ImageDraw.Draw(rings), max(self._layout.pitch, max(self._shape) // 40)
        for kind, colour in [(Cell.START, palette.START), (Cell.GOAL, palette.GOAL)]:
            found = np.argwhere(self._chart.plan.cells == kind)[:_MAX_RINGS]
            size = max(self._layout.pitch, round(radius / max(len(found), 1) ** 0.25))
            for x, y in self._layout.centres(found).tolist():
                pen.circle((x, y), size, outline=colour, width=max(2, size // 2))
        colours = np.asarray(rings).ravel()
        places = np.flatnonzero(colours != 0)
        return places, colours[places]


def _walls(plan: FloorPlan, gap: int) -> Array:
    """Cells with the edges and corners between them: WALL or `gap` there, and 0 in the cells."""
    rows, columns = plan.shape
    closed = np.ones((2 * rows + 1, 2 * columns + 1), dtype=bool)
    closed[1::2, 2::2], closed[2::2, 1::2] = plan.right_walls, plan.lower_walls
    touched = plan.right_walls[:-1, :-1] | plan.right_walls[1:, :-1]
    closed[2:-1:2, 2:-1:2] = touched | plan.lower_walls[:-1, :-1] | plan.lower_walls[:-1, 1:]
    grid: Array = closed * np.uint8(palette.WALL - gap) + np.uint8(gap)
    grid[1::2, 1::2] = 0
    return grid
