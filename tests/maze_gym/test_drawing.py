import io

import gymnasium
import numpy as np
import pytest
from PIL import Image, ImageSequence

from maze_gym import Maze, load_maze
from maze_gym.drawing import palette
from maze_gym.drawing.chart import Chart, toy_text_chart
from maze_gym.drawing.legend import HeatScale, legend
from maze_gym.drawing.painter import Layout, Painter
from maze_gym.drawing.picture import draw_picture, draw_policy_grid, encode_walk
from maze_gym.drawing.text import draw_compact_text, draw_text
from maze_gym.floor_plan import OFFSETS, Cell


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
    ink = np.argwhere(np.asarray(picture.convert("L"))[10:-10, 10:-10] < 100)
    ink = ink - (picture.width - 21) / 2
    assert sign * ink[:, axis].mean() > 2
    assert abs(ink[:, 1 - axis].mean()) < 1


def test_a_walk_has_a_frame_for_each_cell_and_a_maze_shows_in_a_notebook():
    maze = load_maze(["S..G"])
    assert Image.open(io.BytesIO(encode_walk(draw_picture(maze), maze, [0, 1, 2, 3]))).n_frames == 4
    assert Image.open(io.BytesIO(maze._repr_png_())).format == "PNG"


def test_each_frame_of_a_walk_shows_the_agent_once_and_in_its_place():
    maze, path = load_maze(["S..", "#.G"]), [0, 1, 3, 4]
    picture = draw_picture(maze, path=path)
    walk = Image.open(io.BytesIO(encode_walk(picture, maze, path)))
    for state, frame in zip(path, ImageSequence.Iterator(walk), strict=True):
        changed = (np.asarray(frame.convert("RGB")) != np.asarray(picture.convert("RGB"))).any(2)
        cells = np.unique(np.argwhere(changed) // Layout.of(maze).pitch, axis=0)
        assert cells.tolist() == [list(maze.position(state))]


def test_a_path_takes_no_ink_from_the_arrows():
    maze = load_maze(["S..", "..G"])
    policy = np.random.default_rng(0).dirichlet(np.ones(4), 6)
    plain, with_path = (np.asarray(draw_picture(maze, policy, path=p)) for p in ([], [0, 1, 4, 5]))
    assert (with_path == palette.PATH).any()
    assert np.array_equal(plain & palette.FULL_INK, with_path & palette.FULL_INK)


def test_shades_go_by_the_scale_and_not_by_the_other_values():
    painter = Painter(Chart.of_maze(Maze([[0] * 6])), HeatScale("value", 0, 1))
    pixels = np.asarray(painter.paint(heat=np.array([0, 5e-72, 1e-9, -np.inf, 0.5, 1])))
    assert (pixels[60, 60::120] // 8).tolist() == [0, 0, 0, 0, 11, 22]


@pytest.mark.parametrize("width", [400, 724, 2001])
@pytest.mark.parametrize("card", [200, 263, 350])
def test_a_minus_sign_survives_a_card_that_drops_pixels(width, card):
    strip = palette.as_picture(legend(HeatScale("", -20, 0), width, width)).convert("L")
    small = strip.resize((card, strip.height * card // width), Image.Resampling.NEAREST)
    left_of_the_digits = np.asarray(small)[:, : card // 15] < 100
    assert (left_of_the_digits.sum(axis=1) >= card // 40).sum() >= 2


@pytest.mark.parametrize(
    "low, high, ticks",
    [(-20, -0.0, ("−20", "0")), (0.99991, 1, ("0.9999", "1")), (1e-7, 1234.5, ("1e−07", "1,234"))],
)
def test_the_ends_of_a_scale_read_differently(low, high, ticks):
    assert HeatScale("", low, high).ticks() == ticks


# What is left of linear RGB without red cones, and without green ones.
@pytest.mark.parametrize(
    "sight",
    [
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    ],
)
def test_colour_blind_readers_can_order_shades_and_find_the_path_and_the_goal(sight):
    seen = ((palette.COLOURS / 255) ** 2.2 @ np.transpose(sight)).clip(0, 1) ** (1 / 2.2)
    ramp = seen[palette.shades(np.linspace(0, 1, palette.SHADES))]
    assert (np.diff(ramp.sum(axis=1)) < 0).all()
    for colour in (palette.PATH, palette.GOAL, palette.TRAP, palette.START):
        assert np.linalg.norm(ramp - seen[colour], axis=1).min() > 0.3
    assert np.linalg.norm(seen[palette.GOAL] - seen[palette.TRAP]) > 0.5


@pytest.mark.parametrize(
    "name, options",
    [
        ("FrozenLake-v1", {"is_slippery": False, "desc": ["SFH", "FFG"]}),
        ("CliffWalking-v1", {}),
        ("Taxi-v4", {}),
    ],
)
def test_a_chart_of_gymnasiums_env_agrees_with_its_moves(name, options):
    env = gymnasium.make(name, **options)
    chart = toy_text_chart(env)
    plan, moves = chart.plan, chart.plan.moves()
    for place in map(tuple, np.argwhere(np.isin(plan.cells, (Cell.FLOOR, Cell.START)))):
        for action, arrow in enumerate(chart.actions[: len(OFFSETS)]):
            to = plan.position(moves[plan.states[place], "↑→↓←".index(arrow)])
            _, state, reward, _ = env.unwrapped.P[chart.states[place]][action][0]
            assert state == chart.states[to] or (reward, plan.cells[to]) == (-100, Cell.TRAP)


@pytest.mark.parametrize("shape", [(1, 1), (7, 2), (100_000, 4), (3, 400)])
def test_a_policy_grid_has_a_modest_size_for_any_env(shape):
    assert 500 < draw_policy_grid(np.full(shape, 1 / shape[1])).width < 2000
