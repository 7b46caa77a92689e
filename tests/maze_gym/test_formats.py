import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from maze_gym import InputError, MazeEnv, load_maze, save_maze

DRAWING = "+---+---+---+\n| S     | G |\n+---+   +   +\n|           |\n+---+---+---+\n"
BORDERED = "#######\n#S  #G#\n### # #\n#     #\n#######\n"
OPEN = "S # G\n  #  \n#    \n"
DOTS = "S.#G\n..#.\n#...\n"
LAKE = "SFFF\nFHFH\nFFFH\nHFFG\n"
CSV = "S,0,1,G\n0,0,1,0\n1,0,0,0\n"
MAP = "type octile\nheight 2\nwidth 4\nmap\n.G@T\nS..W\n"

AS_SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "blank lines around": lambda text: f"\n\n{text}\n\n".encode(),
    "double spaced": lambda text: text.replace("\n", "\n\n").encode(),
    "title": lambda text: f"Maze 1\n{text}".encode(),
    "title of marks": lambda text: f"Test 1\n{text}".encode(),
    "size above": lambda text: f"10 x 11 cells\n{text}".encode(),
    "titles and a gap": lambda text: f"# My maze, 2nd try\n=====\n\n{text}".encode(),
    "title in cp1252": lambda text: f"Labyrinthe d'été\n{text}".encode("cp1252"),
    "lower case": lambda text: text.lower().encode(),
    "stripped": lambda text: "\n".join(line.rstrip() for line in text.splitlines()).encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
}


def from_file(data, **options):
    Path("maze.any").write_bytes(data)
    return load_maze("maze.any", **options)


def steps(maze):
    table = MazeEnv(maze).table
    return table.steps_to_goal[table.starts].min()


@pytest.mark.parametrize(
    "source, shape, shortest",
    [
        (DRAWING, (2, 3), 4),
        (DRAWING.replace("+", "o"), (2, 3), 4),
        ("+--+--+--+\n|S    |G |\n+--+  +  +\n|        |\n+--+--+--+", (2, 3), 4),
        ("+   +   +\n  S |\n+   +   +\n\n+---+   +\n      G\n+   +   +", (3, 2), 3),
        (BORDERED, (5, 7), 8),
        (OPEN, (3, 5), 8),
        (" A\nB#\n", (2, 2), 2),
        ("%%%%\n%P.%\n%%E%\n", (3, 4), 2),
        (["S  ", "## ", "G  "], (3, 3), 6),
        ("S,,\n,,\n,,G\n", (3, 3), 4),
        ("S\t\t\n\t#\t\n\t\tG\n", (3, 3), 4),
        (["     ", " S#G ", "  #  ", "     "], (4, 5), 4),
        ("     \n S#G \n  #  \n  # #\n", (4, 5), 4),
        ("3 3\nS 1 G\n0 1  0\n0 0 0\n", (3, 3), 6),
        ("Test\n#####\n#S  #\n### #\n#E  #\n#####\n", (5, 5), 6),
        ("11 11\n" + BORDERED, (5, 7), 8),
        ("Test\nS...\n###.\nE...\n", (3, 4), 8),
        ("# 1\n" + BORDERED, (5, 7), 8),
        (BORDERED.replace("\n#", "\n  #").replace("#", "  #", 1), (5, 7), 8),
        (LAKE, (4, 4), 6),
        ("maze16", (4, 5), 7),
        ("dyna", (6, 9), 14),
        ("four-rooms", (13, 13), 20),
    ],
)
def test_shortest_paths_counted_by_hand(source, shape, shortest):
    maze = load_maze(source)
    assert (maze.shape, steps(maze)) == (shape, shortest)


def test_dyna_maze_is_the_books():
    maze = load_maze("dyna")
    blocks = {(1, 2), (2, 2), (3, 2), (0, 7), (1, 7), (2, 7), (4, 5)}
    assert set(map(tuple, np.argwhere(~maze.open))) == blocks
    assert (maze.starts, maze.goals) == ([(2, 0)], [(0, 8)])


@pytest.mark.parametrize("change", AS_SAVED)
@pytest.mark.parametrize("clean", [DRAWING, BORDERED, OPEN, DOTS, LAKE, CSV, MAP])
def test_files_as_people_save_them(clean, change):
    assert from_file(AS_SAVED[change](clean)) == load_maze(clean)


@pytest.mark.parametrize(
    "source",
    [
        CSV,
        CSV.replace(",", ";"),
        CSV.replace(",", "\t"),
        CSV.replace(",", " "),
        CSV.replace(",", ", "),
        ",0,1,2,3,\n0,S,0,1,G,\n1,0,0,1,0,\n2,1,0,0,0,\n",
        "V1,V2,V3,V4\n" + CSV,
        "Maze,,,\n,,,\n" + CSV + ",,,\n",
        CSV.replace("0", "").replace("1", "X"),
        '"S","0","1","G"\n"0","0","1","0"\n"1","0","0","0"',
        "\n    S.#G  \n    ..#.\n    #...\n    ",
        "S #G\n  #    \n#",
        DOTS.split(),
        [list(row) for row in DOTS.split()],
        np.array([list(row) for row in DOTS.split()], dtype="S1"),
        [["S", 0, 1, "G"], [0, 0, 1, 0], [1, 0, 0, 0]],
    ],
)
def test_other_spellings_of_a_grid(source):
    assert load_maze(source) == load_maze(DOTS)


def test_arrays_and_their_saved_forms():
    grid = np.array([[0, 0, 1, 0], [0, 0, 1, 0], [1, 0, 0, 0]])
    np.savetxt("saved.txt", grid)
    for source in (grid, grid.tolist(), grid > 0, grid * 1.0, Path("saved.txt"), str(grid)):
        assert load_maze(source, start=(0, 0), goal=[(0, 3)]) == load_maze(DOTS)


def test_moving_ai_letters_are_ground_not_marks():
    maze = load_maze(MAP)
    assert maze.open.tolist() == [[1, 1, 0, 0], [1, 1, 1, 0]]
    assert maze.starts == maze.goals == []


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA", "LA", "I;16"])
def test_png_in_any_colour_mode(mode):
    floor = np.array([[0, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 0], [0, 0, 1, 0]], dtype=np.uint8)
    picture = Image.fromarray(floor * 255).convert(mode)
    if mode == "I;16":
        picture = Image.fromarray(floor.astype(np.uint16) * 60_000 + 1000)
    data = io.BytesIO()
    picture.save(data, "PNG")
    assert from_file(data.getvalue()) == load_maze(["#S##", "#..#", "##.#", "##G#"])
    with pytest.raises(InputError, match="damaged"):
        from_file(data.getvalue()[:45])


@given(st.integers(0, 10**6))
def test_saving_round_trips(random_env, seed):
    maze = random_env(seed, largest=7).unwrapped.maze
    assert load_maze(str(maze)) == maze


def test_save_maze():
    save_maze(load_maze(DRAWING), "saved.txt")
    assert Path("saved.txt").read_text() == DRAWING


@pytest.mark.parametrize(
    "text, message",
    [
        ("Title here\n\nS..\n.?G\n", "line 4, column 2: unknown character '?'"),
        ("SFZF\nFFFG\n", "line 1, column 3: unknown character 'Z'"),
        ("  S..\n  .éG\n", "line 2, column 4: unknown character 'é'"),
        (DRAWING.replace("G", "?"), "line 2, column 11: unknown character '?'"),
        (DRAWING.replace("+---+   +", "+-=-+   +"), "line 3, column 3"),
        (CSV.replace("1,0,0,0", "1,0,7,0"), "line 3, column 3"),
        (CSV.replace("S,0", "S,NaN"), "line 1, column 2: unknown character 'NaN'"),
        ("#oo##\n#S.G#\n#####\n", "line 1, column 2"),
        (MAP.replace("W", "x"), "line 6, column 4"),
        (MAP.replace("height 2", "height 3"), "height 3"),
        ("S...\n..\n...G\n", "line 2 has 2 cells"),
        ("S,0,0\n0,,0\n0,0,G\n", "line 2, column 2: the cell is empty"),
        ("S   \n ## \n# G \n", "every line ends in a space"),
        ("  #####\n  S   #\n  ### #\n  G   #\n  #####\n", "every line is indented"),
        ("S,#,G\n,#,\n,,\n", "line 3 has only empty cells"),
        ("S 1 0\n0 10\n0 1 G\n", "line 2 has 2 cells"),
        ("#~~~#\nS###G\n.....\n", "line 1, column 2"),
        ("OOOO\n0110\n0000\n", "line 1, column 1"),
        ("S #\n\n# G\n", "line 2 is blank"),
        ("PAGE 1\nS #  #\n     G\n", "line 1, column 1: the start is marked both"),
        (DRAWING.rpartition("+---+---+---+")[0], "must end with a line of posts"),
        (DRAWING.replace(" S ", "SG "), "two marks"),
        ("\n \n", "empty"),
        ("[[0, [1]], [0, 0]]", "one number or character"),
        ("+-----+\n|S    |\n|     |\n|    G|\n+-----+\n", "this is a frame"),
        (CSV.replace("S,0", "S,Infinity"), "unknown character 'Infinity'"),
        ("%PDF-1.4\n", "A maze can be text"),
        ("PK\3\4\0\0xl/workbook.xml", "save it as CSV"),
        (BORDERED + "\n" + BORDERED, "second maze"),
        (DRAWING + "\n" + DRAWING, "second maze"),
        ("S # #\n# #\n    G\n", "every other column is blank"),
        ("maze = [[0, 1], [0, 0]]\nmaze[0][0] = 1\n", "code is never run"),
        ("maze = [[0, 1], [0, open('ran', 'w')]]\n", "code is never run"),
        ('{"maze": [[0, 0], [0, 0]], "traps": [[0, 1]]}', "cannot use the entry 'traps'"),
        ("S,1,0\n0,1,0\n0,1,G\n", "--legend 0=___ 1=___"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(InputError) as raised:
        from_file(text.encode())
    assert message in str(raised.value)
    assert "maze.any" in str(raised.value)


@given(st.text("+-|o #.SG01,\n\t?", max_size=40))
def test_any_text_gives_a_maze_or_a_message(text):
    try:
        maze = load_maze(text + "\n")
    except InputError as error:
        assert str(error)
    else:
        assert load_maze(str(maze)) == maze


def test_too_large_is_refused_from_the_declared_size():
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 90_000, 90_000, 1, 0, 0, 0, 0))
    png = b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"") + chunk(b"IEND", b"")
    ragged = b"S" + b" #" * 10**5 + b"\n" + b"#\n" * 10**5
    for data in (png, b"height 99999\nwidth 99999\nmap\n", ragged):
        with pytest.raises(InputError, match="too large"):
            from_file(data)
    for source in ("dfs:2049x2049", np.broadcast_to(0, (10**5, 10**5))):
        with pytest.raises(InputError, match="too large"):
            load_maze(source)


def test_a_missing_file_lists_the_alternatives():
    with pytest.raises(InputError, match=r"not a file.*maze16.*dfs:"):
        load_maze("maze61")
