import io

import numpy as np
import pytest
from PIL import Image

from maze_gym import Maze, load_maze
from maze_gym.drawing.picture import Layout, draw_picture, encode_walk
from maze_gym.drawing.text import draw_compact_text, draw_text


def test_text_shows_arrows_ties_and_the_path():
    best = np.array(
        [[0, 1, 0, 0], [0, 1, 0, 0], [1, 1, 1, 1], [1, 1, 0, 0], [1, 1, 1, 1]], dtype=bool
    )
    lines = draw_text(load_maze(["S.G", "..#"]), best, path=[0, 1, 2]).splitlines()
    assert lines[1::2] == ["|S→  *→   G |", "| ↑→  · |###|"]


def test_compact_text():
    assert draw_compact_text(load_maze(["S.G", "..#"]), [0, 1, 2]) == "S*G\n..#"
    walled = load_maze("+--+--+\n|S |G |\n+  +  +\n|     |\n+--+--+")
    assert draw_compact_text(walled, [0, 2, 3, 1]) == "+-+-+\n|S|G|\n+*+*+\n|***|\n+-+-+"


@pytest.mark.parametrize("side", [4, 40, 300])
def test_every_wall_is_in_the_picture(side):
    generated = load_maze(f"dfs:{side}x{side}")
    maze = Maze(np.zeros(generated.shape), generated.right_walls, generated.lower_walls)
    layout, dark = Layout.of(maze), np.asarray(draw_picture(maze).convert("L")) < 100
    middle, edge = (
        slice(layout.wall + layout.cell // 2, None, layout.pitch),
        slice(layout.pitch, None, layout.pitch),
    )
    assert np.array_equal(dark[middle, edge], maze.right_walls)
    assert np.array_equal(dark[edge, middle], maze.lower_walls)


@pytest.mark.parametrize("action, axis, sign", [(0, 0, -1), (1, 1, 1), (2, 0, 1), (3, 1, -1)])
def test_arrows_point_the_way_of_their_action(action, axis, sign):
    picture = draw_picture(Maze([[0]]), np.eye(4)[[action]])
    ink = np.argwhere(np.asarray(picture.convert("L"))[8:-8, 8:-8] < 100) - (picture.width - 17) / 2
    assert sign * ink[:, axis].mean() > 2
    assert abs(ink[:, 1 - axis].mean()) < 1


def test_a_walk_has_a_frame_for_each_cell_and_a_maze_shows_in_a_notebook():
    maze = load_maze(["S..G"])
    assert Image.open(io.BytesIO(encode_walk(draw_picture(maze), maze, [0, 1, 2, 3]))).n_frames == 4
    assert Image.open(io.BytesIO(maze._repr_png_())).format == "PNG"
