"""Pictures of mazes and policies, and their files."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import GifImagePlugin, Image, PngImagePlugin

from ..arrays import Floats
from ..floor_plan import Cell, FloorPlan
from . import palette
from .chart import Chart
from .legend import HeatScale, legend, over_legend
from .painter import Painter
from .sprites import write
from .stamp import KEY, stamp

_MAX_FRAMES = 60
_GRID_WIDTHS = 500, 1500  # With more states than pixels, an even sample of them is shown.


def draw_picture(
    world: FloorPlan | Chart,
    policy: Floats | None = None,
    heat: Floats | None = None,
    path: Sequence[int] = (),
    heat_label: str = "value",
) -> Image.Image:
    """`policy[state, action]` sizes the arrows, and `heat[state]` shades the floor.

    The picture has a scale of its own. For a series on one scale, keep a `Painter`.
    """
    chart = world if isinstance(world, Chart) else Chart.of_maze(world)
    scale = None
    if heat is not None:
        walked = chart.states[np.isin(chart.plan.cells, (Cell.FLOOR, Cell.START))]
        scale = HeatScale.spanning(heat_label, heat[walked])
    return Painter(chart, scale).paint(policy, heat, path)


def draw_policy_grid(policy: Floats) -> Image.Image:
    """For envs that have no chart: a column to each state and a row to each action."""
    states, actions = policy.shape
    scale = HeatScale("chance of each action", 0, 1)
    across = int(np.clip(states, *_GRID_WIDTHS))
    down, size = max(across // 3, actions), across // 13
    shown = policy[np.arange(across) * states // across][:, np.arange(down) * actions // down]
    grid = np.pad(scale.shades(shown.T), size // 12, constant_values=palette.WALL)
    edge = 2 * size
    pixels = np.pad(grid, ((edge, 0), (edge, size // 3)), constant_values=palette.PAGE)
    for text, align in [("0", 0), ("state", 0.5), (f"{states - 1:,}", 1)]:
        write(pixels, text, size, edge + align * across, 0.6 * edge, align)
    for action in range(0, actions, -(-size * actions // down)):
        write(pixels, str(action), size, edge / 2, edge + (action + 0.5) * down / actions)
    return palette.as_picture(over_legend(pixels, legend(scale, *pixels.shape[::-1])))


def encode_png(picture: Image.Image, maze: FloorPlan | None = None) -> bytes:
    """Given the `maze` that the picture shows, the file loads again as that maze."""
    data, notes = io.BytesIO(), PngImagePlugin.PngInfo()
    if maze is not None:
        notes.add_text(KEY, stamp(picture, maze))
    picture.save(data, "PNG", compress_level=1, pnginfo=notes)
    return data.getvalue()


def encode_walk(picture: Image.Image, maze: FloorPlan, path: Sequence[int]) -> bytes:
    """A GIF of the agent walking `path` over a picture of the maze. It loads as that maze."""
    return encode_frames(picture, Painter(Chart.of_maze(maze)), path, maze)


def encode_frames(
    picture: Image.Image, painter: Painter, path: Sequence[int], maze: FloorPlan | None
) -> bytes:
    """The same over any painter's picture. Each frame holds only the part that changed."""
    # Large pictures get fewer frames. The last frame is always the end of the walk.
    count = min(len(path), _MAX_FRAMES, max(8, 10**7 // (picture.width * picture.height)))
    moments = np.linspace(len(path) - 1, 0, count).round().astype(int)[::-1]
    pauses = [max(60, min(300, 3000 // count))] * (count - 1) + [1200]
    parts: list[bytes] = []
    background = np.asarray(picture)
    pixels, before = background.copy(), np.s_[0 : picture.height, 0 : picture.width]
    for moment, pause in zip(moments, pauses, strict=True):
        pixels[before] = background[before]
        box, agent = painter.agent_on(background, path[moment])
        pixels[box] = agent
        rows, columns = (
            slice(min(old.start, new.start), max(old.stop, new.stop))
            for old, new in zip(before, box, strict=True)
        )
        frame, before = palette.as_picture(pixels[rows, columns]), box
        if not parts:
            notes = {"loop": 0} | ({} if maze is None else {KEY: stamp(frame, maze)})
            parts += GifImagePlugin.getheader(frame, info=notes)[0]
        offset = columns.start, rows.start
        parts += GifImagePlugin.getdata(frame, offset, duration=pause, disposal=1)
    return b"".join([*parts, b";"])
