"""Mazes as people save them: each loads rightly, or is refused with the cause."""

import contextlib
import io
import json
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from maze_gym import Cell, InputError, Maze, MazeEnv, generate, load_maze

SAMPLES = Path(__file__).parent / "as_saved"
CORNERS = {"start": (1, 1), "goal": (5, 7)}


def steps(maze):
    table = MazeEnv(maze).table
    return table.steps_to_goal[table.starts].min()


@pytest.mark.parametrize(
    "names, marks, shortest",
    [
        ("zero-is-wall spaced-space-floor chars-star chars-plus chars-fullblock", {}, 22),
        ("chars-o-floor fence legend-below json-object robotics png-green-red-dots", {}, 22),
        ("json-one-line zero-one pandas-index", CORNERS, 22),
        ("json-indent-open png-thin-walls", {}, 11),
        ("walls-box-drawing walls-marks-in-border walls-gaps-no-marks", {}, 11),
        ("py-list-same-line", {"start": (0, 0), "goal": (2, 5)}, 11),
        ("np-array-first-row", {"start": (1, 0), "goal": (1, 5)}, 7),
        ("png-scaled-10x picture png-margin", {}, 24),
    ],
)
def test_samples_with_one_reading(names, marks, shortest):
    for name in names.split():
        assert steps(load_maze(next(SAMPLES.glob(f"{name}.*")), **marks)) == shortest, name


@pytest.mark.parametrize(
    "name, legend, shortest",
    [
        ("one-is-floor.csv", "0=wall 1=floor", 22),
        ("x-marks-solution.txt", "X=floor #=wall", 4),
        ("pacman-ghost.lay", ".=goal space=floor G=floor", 10),
        ("b-is-block-t-target.txt", "B=wall T=goal", 11),
        ("digits-2-start-3-goal.txt", "2=start 3=goal", 22),
        ("x-is-goal.txt", "X=goal #=wall", 22),
        ("p-is-pit.txt", "P=trap S=start", 5),
        ("chars-emoji.txt", "🐭=start 🧀=goal", 22),
    ],
)
def test_ambiguous_samples_are_refused_and_load_with_a_legend(name, legend, shortest):
    with pytest.raises(InputError) as raised:
        load_maze(SAMPLES / name)
    offered = shlex.split(str(raised.value).partition("--legend ")[2])
    assert offered and all(entry.endswith("=___") for entry in offered)
    for symbol, _, _ in (entry.partition("=") for entry in legend.split()):
        assert f"{symbol}=___" in offered or f"{symbol!r} as " in str(raised.value)
    assert steps(load_maze(SAMPLES / name, legend=legend)) == shortest


@pytest.mark.parametrize("wall", [*"w\"'`\\$!=*&?~<^@(", "█"])
def test_an_offered_legend_works_once_its_blanks_are_filled(wall):
    rows = ["S--w", "ww-w", "---G"]
    expected = load_maze([row.replace("w", "#").replace("-", ".") for row in rows])
    rows = [row.replace("w", wall) for row in rows]
    with pytest.raises(InputError, match=r"In doubt: '-' \(6 cells\), .+ \(4 cells\)") as raised:
        load_maze(rows)
    blank = str(raised.value).partition("--legend ")[2]
    with pytest.raises(InputError, match="cannot read"):
        load_maze(rows, legend=blank)
    filled = blank.replace("___", "floor", 1).replace("___", "wall")
    assert load_maze(rows, legend=filled) == expected
    if shell := shutil.which("sh"):
        words = subprocess.check_output([shell, "-c", f"printf '%s\\n' {filled}"], encoding="utf-8")
        assert load_maze(rows, legend=words.splitlines()) == expected


def test_a_legend_can_name_a_field_with_a_space_in_it():
    text = "S,0,big rock\n0,0,G\n"
    assert load_maze(text, legend=["big rock=wall"]) == load_maze(["S.#", "..G"])
    assert load_maze(text, legend='0=floor "big rock=wall"') == load_maze(["S.#", "..G"])


def test_full_width_characters_mean_what_the_plain_ones_do():
    def wide(text):
        return "".join(one if one == "\n" else chr(ord(one) + 0xFEE0) for one in text)

    expected = load_maze(["S.#", "..G"])
    assert load_maze(wide("S01\n00G\n")) == load_maze(wide("s,0,1\n0,0,g\n")) == expected
    assert load_maze([list(wide("S01")), list(wide("00G"))]) == expected
    assert load_maze([wide("S.W"), wide("..G")], legend=wide("W=wall")) == expected
    assert load_maze(["S.W", "..G"], legend={wide("W"): "wall"}) == expected


@pytest.mark.parametrize("legend", ["0", "0=lava", {"": "wall"}, ["0=wall", "0=floor"], 3])
def test_a_bad_legend_is_refused(legend):
    with pytest.raises(InputError, match="legend"):
        load_maze(["S0G"], legend=legend)


def test_a_legend_serves_every_format_that_has_symbols():
    expected = load_maze(["S.", "#G"])
    assert (
        load_maze(np.array([[2, 1], [0, 3]]), legend={0: "wall", 1: "floor", 2: "start", 3: "goal"})
        == expected
    )
    assert load_maze("+-+-+\n|m  |\n+-+ +\n|x|G|\n+-+-+", legend="M=start x=wall") == expected
    assert load_maze("height 2\nwidth 2\nmap\nS.\n@G", legend="S=start G=goal") == expected
    assert load_maze("S1\n0G\n\n0 = wall, 1 = path\n") == expected
    with pytest.raises(InputError, match="a legend is for a file"):
        load_maze("dfs:3x3", legend="0=wall")


def thin_and_blocks(seed):
    """A random maze, and the same with its walls as blocks."""
    random = np.random.default_rng(seed)
    thin = generate("wilson", *random.integers(3, 14, size=2), seed, loops=seed % 2 / 10)
    cells = np.full(2 * np.array(thin.shape) + 1, Cell.BLOCK)
    cells[1::2, 1::2] = thin.cells
    cells[1::2, 2::2], cells[2::2, 1::2] = thin.right_walls, thin.lower_walls
    return thin, Maze(cells)


def numbered(rows):
    header = ",".join(["", *map(str, range(len(rows[0])))])
    return "\n".join([header, *(",".join([str(at), *row]) for at, row in enumerate(rows))])


def joined(separator):
    return lambda rows: "\n".join(map(separator.join, rows))


LAYOUTS = {
    **{repr(one): joined(one) for one in ["", " ", ",", ", ", ";", "\t"]},
    "doubled": lambda rows: "\n".join("".join(2 * cell for cell in row) for row in rows),
    "captions": lambda rows: f"Level one\n```text\n{joined('')(rows)}\n```\nKey:\nS start\nG goal",
    "json": lambda rows: json.dumps({"name": "mine", "grid": rows}, indent=1),
    "strings": lambda rows: f"import os\nMAZE = {list(map(''.join, rows))}  # Mine.\n",
    "quoted": lambda rows: f'maze = """\n{joined("")(rows)}\n"""',
    "printed rows": lambda rows: "\n".join(map(str, rows)),
    "pandas": numbered,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_characters_in_any_layout(layout):
    spellings = [
        " #",
        ".#",
        "01",
        " 0",
        ".W",
        " █",
        "OX",
        "-@",
        "⬜⬛",
        " *",
        " +",
        "_o",
        " 1",
        " B",
    ]
    for seed, characters in enumerate(spellings):
        maze = thin_and_blocks(seed)[1]
        rows = np.array([*characters, "S", "G"])[maze.cells].tolist()
        assert load_maze(LAYOUTS[layout](rows) + "\n") == maze, characters


def picture_of(maze, wall, cell, margin, dots=True, ink="black", paper="white"):
    """Thin walls, or blocks if `wall` is 0."""
    pitch, (rows, columns) = wall + cell, maze.shape
    size = columns * pitch + wall + 2 * margin, rows * pitch + wall + 2 * margin
    picture = Image.new("RGB", size, paper)
    pen = ImageDraw.Draw(picture)
    for row, column in np.ndindex(rows, columns):
        x, y, far = margin + column * pitch, margin + row * pitch, pitch + wall - 1
        boxes = [
            (not maze.open[row, column], (x, y, x + far, y + far)),
            (wall and maze.right_walls[row, column], (x + pitch, y, x + far, y + far)),
            (wall and maze.lower_walls[row, column], (x, y + pitch, x + far, y + far)),
            (wall and column == 0, (x, y, x + wall - 1, y + far)),
            (wall and row == 0 and (dots or column), (x, y, x + far, y + wall - 1)),
        ]
        for box in [box for drawn, box in boxes if drawn]:
            pen.rectangle(box, ink)
        if dots and (colour := {2: "#10b020", 3: "#e01818"}.get(maze.cells[row, column])):
            near, end = wall + cell // 5, pitch - 1 - cell // 5
            (pen.ellipse if cell > 4 else pen.rectangle)(
                (x + near, y + near, x + end, y + end), colour
            )
    if wall and not dots:
        pen.rectangle((x + wall, y + pitch, x + pitch - 1, y + far), paper)
    return picture


def loaded(picture, form="PNG", legend=None, **options):
    picture.save("picture", form, **options)
    return load_maze("picture", legend=legend)


@pytest.mark.parametrize(
    "wall, cell", [(0, 1), (0, 2), (0, 3), (0, 8), (0, 25), (1, 5), (1, 20), (2, 14), (5, 12)]
)
def test_clean_pictures_at_any_pitch_and_margin(wall, cell):
    for seed, margin in enumerate([0, 1, 7, 30]):
        maze = thin_and_blocks(seed)[wall == 0]
        colours = [("black", "white"), ("navy", "#fff8d0")][seed % 2]
        assert loaded(picture_of(maze, wall, cell, margin, seed < 3 or not wall, *colours)) == maze


@pytest.mark.parametrize("wall, cell", [(0, 9), (0, 20), (2, 14), (4, 26)])
def test_compressed_and_resized_pictures(wall, cell):
    for seed, (quality, zoom) in enumerate(
        [(95, 1), (75, 1), (40, 1), (90, 1.37), (0, 0.83), (0, 2.2)]
    ):
        maze = thin_and_blocks(seed)[wall == 0]
        picture = picture_of(maze, wall, cell, margin=3 * seed)
        picture = picture.resize([round(zoom * side) for side in picture.size])
        assert loaded(picture, "JPEG" if quality else "PNG", quality=quality) == maze, seed


@pytest.mark.parametrize(
    "seed, wall, cell, zoom, quality",
    [(26, 4, 20, 2.3, 30), (297, 4, 8, 1, 60), (327, 2, 30, 1.25, 60), (197, 0, 5, 0.7, 100)],
)
def test_a_rough_picture_is_not_fitted_to_another_grid(seed, wall, cell, zoom, quality):
    maze = thin_and_blocks(seed)[wall == 0]
    picture = picture_of(maze, wall, cell, margin=0)
    picture = picture.resize([round(zoom * side) for side in picture.size])
    with contextlib.suppress(InputError):
        assert loaded(picture, "JPEG", quality=quality).shape == maze.shape


def test_pictures_that_are_no_clean_grid_are_refused():
    thin, blocks = thin_and_blocks(5)
    drawn = picture_of(thin, 2, 14, 20)
    titled, rings = drawn.copy(), Image.new("1", (300, 300), 1)
    ImageDraw.Draw(titled).text((25, 2), "My first maze", "black")
    for radius in range(20, 140, 15):
        ImageDraw.Draw(rings).arc(
            (150 - radius,) * 2 + (150 + radius,) * 2, radius, radius + 330, 0, 2
        )
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(90, 90), dtype=np.uint8))
    tilted = [one.rotate(3, fillcolor="white") for one in (drawn, picture_of(blocks, 0, 10, 20))]
    for picture in [titled, rings, noise, *tilted]:
        with pytest.raises(InputError, match="not a clean grid"):
            loaded(picture)


def test_other_colours_need_a_legend():
    maze = load_maze(["#######", "#S...G#", "#.###.#", "#.....#", "#######"])
    for colour in ("blue", "red"):
        picture = picture_of(maze, 0, 10, 0)
        ImageDraw.Draw(picture).rectangle((10, 30, 59, 39), colour)
        with pytest.raises(InputError, match=f"--legend {colour}=___"):
            loaded(picture)
    assert loaded(picture, legend="red=trap").traps[1:] == [(3, at) for at in range(1, 6)]
    negative = picture_of(maze, 0, 10, 0, ink="white", paper="black")
    with pytest.raises(InputError, match="legend"):
        loaded(negative)
    assert loaded(negative, legend="white=wall black=floor") == maze


def test_a_pickled_array_is_not_loaded():
    data = io.BytesIO()
    np.save(data, np.array([[0, None]]))
    Path("maze.npy").write_bytes(data.getvalue())
    with pytest.raises(InputError, match="cannot read the NumPy array"):
        load_maze("maze.npy")
