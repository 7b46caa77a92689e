"""Draw a maze as a picture. The work is by whole arrays, so a million cells stay quick."""

import io
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from ..arrays import Array, Floats
from ..floor_plan import Cell, FloorPlan
from .stamp import KEY, stamp

# A picture is first painted as palette numbers: the five kinds of `Cell`, then these.
_LINE, _PATH, _AGENT, _FIRST_SHADE = 5, 6, 7, 8
_SHADES = 128
_COLOURS = ["#fbfaf7", "#2b3038", "#8fb8f0", "#3fb56b", "#b5484f", "#e3e1db", "#d6249f", "#f08c1a"]
_RAMP = [(255, 252, 235), (190, 228, 200), (78, 178, 200)]
_INK = _COLOURS[Cell.BLOCK]
_SMALLEST_WITH_ARROWS = 11  # Pixels to a cell.
_ARROW_SIZES = 8
_MAX_FRAMES = 60


class Layout(NamedTuple):
    """Sizes in pixels."""

    cell: int
    wall: int

    @classmethod
    def of(cls, maze: FloorPlan) -> "Layout":
        side = max(maze.shape)
        pitch = min(72, max(720 // side, min(16, 1100 // side), 2))
        wall = max(1, round(pitch / 14))
        return cls(pitch - wall, wall)

    @property
    def pitch(self) -> int:
        return self.cell + self.wall

    def centres(self, positions: Array) -> Floats:
        """(x, y) in pixels."""
        return np.asarray(positions[..., ::-1] * self.pitch + self.wall + (self.cell - 1) / 2)


def draw_picture(
    maze: FloorPlan,
    policy: Floats | None = None,
    heat: Floats | None = None,
    path: Sequence[int] = (),
    heat_label: str = "value",
) -> Image.Image:
    """`policy[state, action]` sizes the arrows, and `heat[state]` shades the floor."""
    layout = Layout.of(maze)
    walked = np.isin(maze.cells, (Cell.FLOOR, Cell.START))
    colours = maze.cells.copy()
    if heat is not None:
        heat = heat[maze.states[walked]]
        shades, ticks = _shades(heat)
        colours[walked] = shades
    picture = _paint(maze, colours, layout)
    pen = ImageDraw.Draw(picture)
    if len(path) > 1:
        points = layout.centres(maze.positions[list(path)])
        pen.line(
            points.ravel().tolist(), fill=_PATH, width=max(layout.cell // 7, min(layout.cell, 4))
        )
    if layout.cell >= _SMALLEST_WITH_ARROWS:
        picture = picture.convert("RGB")
        if policy is not None:
            picture.paste(_INK, (0, 0), _arrows(maze, policy * walked[maze.open, None], layout))
    _mark_ends(picture, maze, layout)
    return picture if heat is None else _with_legend(picture, heat_label, ticks)


def draw_agent(picture: Image.Image, maze: FloorPlan, state: int) -> Image.Image:
    """A copy of a picture of the maze, with the agent on it."""
    layout, frame = Layout.of(maze), picture.copy()
    radius = max(layout.cell * 0.3, max(picture.size) / 200)
    centre = tuple(layout.centres(maze.positions[state]))
    ImageDraw.Draw(frame).circle(centre, radius, fill=_COLOURS[_AGENT], outline=_INK)
    return frame


def encode_walk(picture: Image.Image, maze: FloorPlan, path: Sequence[int]) -> bytes:
    """A GIF of the agent walking `path` over a picture of the maze."""
    # Large pictures get fewer frames. The last frame is always the end of the walk.
    count = min(len(path), _MAX_FRAMES, max(8, 10**7 // (picture.width * picture.height)))
    moments = np.linspace(len(path) - 1, 0, count).round().astype(int)[::-1]
    background = picture.convert("RGB").quantize(250, Image.Quantize.FASTOCTREE)
    frames = [draw_agent(background, maze, path[moment]) for moment in moments]
    pauses = [max(60, min(300, 3000 // count))] * (count - 1) + [1200]
    data = io.BytesIO()
    frames[0].save(
        data,
        "GIF",
        save_all=True,
        append_images=frames[1:],
        duration=pauses,
        loop=0,
        optimize=False,
        comment=stamp(frames[0], maze),
    )
    return data.getvalue()


def draw_policy_grid(policy: Floats) -> Image.Image:
    """For envs that are not mazes: a column to each state and a row to each action."""
    cell = int(np.clip(960 // len(policy), 2, 32))
    shades = _FIRST_SHADE + np.rint(policy.T * (_SHADES - 1)).astype(np.uint8)
    picture = _with_palette(shades.repeat(24, axis=0).repeat(cell, axis=1))
    return _with_legend(picture, "chance of each action (rows) by state (columns)", [0, 0.5, 1])


def encode_png(picture: Image.Image, maze: FloorPlan | None = None) -> bytes:
    """Given the `maze` that the picture shows, the file loads again as that maze."""
    data, notes = io.BytesIO(), PngImagePlugin.PngInfo()
    if maze is not None:
        notes.add_text(KEY, stamp(picture, maze))
    picture.save(data, "PNG", compress_level=2, pnginfo=notes)
    return data.getvalue()


def _paint(maze: FloorPlan, colours: Array, layout: Layout) -> Image.Image:
    """Cells with the edges and corners between them, stretched to their sizes in pixels."""
    rows, columns = maze.shape
    grid = np.full((2 * rows + 1, 2 * columns + 1), Cell.BLOCK, dtype=np.uint8)
    grid[1::2, 1::2] = colours
    gap = _LINE if layout.cell >= _SMALLEST_WITH_ARROWS else colours
    grid[1::2, 2::2] = np.where(maze.right_walls, Cell.BLOCK, gap)
    grid[2::2, 1::2] = np.where(maze.lower_walls, Cell.BLOCK, gap)
    touched = maze.right_walls[:-1, :-1] | maze.right_walls[1:, :-1]
    touched |= maze.lower_walls[:-1, :-1] | maze.lower_walls[:-1, 1:]
    grid[2:-1:2, 2:-1:2] = np.where(touched, Cell.BLOCK, grid[1:-2:2, 2:-1:2])
    for axis in (1, 0):
        sizes = np.where(np.arange(grid.shape[axis]) % 2, layout.cell, layout.wall)
        grid = grid.repeat(sizes, axis=axis)
    return _with_palette(grid)


def _with_palette(numbers: Array) -> Image.Image:
    picture = Image.fromarray(np.ascontiguousarray(numbers))
    picture.putpalette(_palette())
    return picture


@cache
def _palette() -> bytes:
    named = bytes.fromhex("".join(_COLOURS).replace("#", ""))
    along = np.linspace(0, len(_RAMP) - 1, _SHADES)
    ramp = [np.interp(along, range(len(_RAMP)), channel) for channel in np.transpose(_RAMP)]
    return named + np.transpose(ramp).astype(np.uint8).tobytes()


def _shades(heat: Floats) -> tuple[Array, list[float]]:
    """Palette numbers, and the values at the two ends and the middle of the scale."""
    finite = np.sort(heat[np.isfinite(heat)]) if np.isfinite(heat).any() else np.zeros(1)
    low, median, high = finite[0], finite[len(finite) // 2], finite[-1]
    heat = np.nan_to_num(heat, nan=low, posinf=high, neginf=low)
    if low < median < low + 0.02 * (high - low):
        # Discounted values fall off so fast that an even scale would show one flat colour.
        share, middle = np.searchsorted(finite, heat) / len(finite), median
    else:
        share, middle = (heat - low) / (high - low or 1), (low + high) / 2
    return _FIRST_SHADE + np.rint(share * (_SHADES - 1)), [low, middle, high]


def _arrows(maze: FloorPlan, policy: Floats, layout: Layout) -> Image.Image:
    """A mask that is bright where the arrows are."""
    sizes = np.zeros((*maze.shape, 4), dtype=int)
    sizes[maze.open] = np.rint(policy * _ARROW_SIZES)
    tiles = np.zeros((*maze.shape, layout.pitch, layout.pitch), dtype=np.uint8)
    for action in range(4):
        turned = np.rot90(_up_arrows(layout.cell), -action, axes=(1, 2))
        inside = tiles[:, :, layout.wall :, layout.wall :]
        np.maximum(inside, turned[sizes[:, :, action]], out=inside)
    return Image.fromarray(tiles.swapaxes(1, 2).reshape(maze.shape[0] * layout.pitch, -1))


@cache
def _up_arrows(cell: int) -> Array:
    """[size, y, x]. A certain action spans the cell; unlikely ones are stubs from its centre."""
    arrows = [np.zeros((cell, cell), dtype=np.uint8)]
    for chance in np.arange(1, _ARROW_SIZES + 1) / _ARROW_SIZES:
        tip, tail = -0.17 - 0.19 * chance**0.5, 0.3 * chance**3
        head = 0.2 * chance**0.5
        neck, shaft = tip + 1.4 * head, head / 4
        half = [(head, neck), (shaft, neck), (shaft, tail)]
        outline = np.array([(0, tip), *half, *((-x, y) for x, y in reversed(half))])
        large = Image.new("L", (4 * cell, 4 * cell))
        ImageDraw.Draw(large).polygon(((outline + 0.5) * 4 * cell).ravel().tolist(), fill=255)
        arrows.append(np.asarray(large.reduce(4)))
    return np.array(arrows)


def _mark_ends(picture: Image.Image, maze: FloorPlan, layout: Layout) -> None:
    """Letters where cells have room for them, and rings where cells are too small to spot."""
    pen = ImageDraw.Draw(picture)
    for kind, letter, colour in [(Cell.START, "S", "#1f5fd0"), (Cell.GOAL, "G", "#137a3d")]:
        for x, y in layout.centres(np.argwhere(maze.cells == kind)[:1000]):
            if layout.cell < _SMALLEST_WITH_ARROWS:
                radius = max(layout.pitch, max(picture.size) // 80)
                pen.circle((x, y), radius, outline=colour, width=max(2, radius // 3))
            elif kind == Cell.GOAL:
                pen.text((x, y), letter, "white", _font(layout.cell * 2 // 3), anchor="mm")
            else:
                half = (layout.cell - 1) / 2
                box = x - half, y - half, x + half, y + half
                pen.rectangle(box, outline=colour, width=max(2, layout.cell // 20))
                if layout.cell >= 30:
                    corner = x - 0.8 * half, y - 0.9 * half
                    pen.text(corner, letter, colour, _font(layout.cell // 3))


def _with_legend(picture: Image.Image, label: str, ticks: list[float]) -> Image.Image:
    unit = max(14, picture.width // 60)
    width, top = max(picture.width, 24 * unit), picture.height + unit // 2
    page = Image.new("RGB", (width, top + 4 * unit), "white")
    page.paste(picture)
    scale = _with_palette(np.arange(_FIRST_SHADE, _FIRST_SHADE + _SHADES, dtype=np.uint8)[None])
    page.paste(scale.resize((width - unit, unit)), (unit // 2, top + unit * 4 // 3))
    pen, font = ImageDraw.Draw(page), _font(unit)
    pen.text((unit // 2, top), label, _INK, font)
    places = [(unit // 2, "la"), (width // 2, "ma"), (width - unit // 2, "ra")]
    for tick, (x, anchor) in zip(ticks, places, strict=True):
        pen.text(
            (x, top + unit * 5 // 2),
            f"{tick:,.0f}" if 100 <= abs(tick) < 1e9 else f"{tick:.3g}",
            _INK,
            font,
            anchor=anchor,
        )
    return page


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
