from pathlib import Path

import pytest

from maze_gym import InputError, load_maze, save_maze

WORLD = '''\
# A comment, with γ.
grid = """
S.Ca
.#LG
"""
gamma = 0.9
step_reward = -1

[legend]
C = { jump = "start", reward = -100 }
L = { launch = "a" }
G = 5
'''


def load(text, name="world.toml", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return load_maze(name)


def test_a_world_is_read():
    maze = load(WORLD)
    assert (maze.starts, maze.goals, maze.open.sum()) == ([(0, 0)], [(1, 3)], 7)
    rules = maze.rules
    assert (rules.gamma, rules.step_reward, rules.goal_reward) == (0.9, -1, 1)
    assert rules.cell_reward == {(0, 2): -100, (1, 3): 5}
    assert (rules.jump, rules.launch) == ({(0, 2): "start"}, {(1, 2): (0, 3)})


DRAWING = """\
+---+---+---+---+
| S       C   a |
+   +---+   +   +
|   |###| L   G |
+---+---+---+---+"""


@pytest.mark.parametrize(
    "old, new",
    [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", "  \n\n  "),
        ("step_reward", "Step-Reward"),
        ("[legend]", "[LEGEND]"),
        ('jump = "start"', 'Jump = "START"'),
        ("S.Ca", "s.ca"),
        ('"a"', "[0, 3]"),
        ("S.Ca\n.#LG", "S . C a\n.\t#\tL\tG"),
        ('"""\nS.Ca\n.#LG\n"""', '["S.Ca", ".#LG"]'),
        ("S.Ca\n.#LG", DRAWING),
        ("G = 5", 'G = { kind = "Goal", reward = 5.0 }'),
    ],
)
def test_other_spellings_mean_the_same(old, new):
    text = WORLD.replace(old, new)
    if new == "[0, 3]":
        text += 'a = "floor"'
    assert load(text) == load(text, "no-suffix") == load(WORLD)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encodings(encoding):
    assert load(WORLD, encoding=encoding) == load(WORLD)


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("gamma", "gama", "no setting 'gama'"),
        ("0.9", "1.5", "gamma must be from 0 to 1"),
        ("0.9", "0,9", "line 6"),
        ("0.9", "__import__('os')", "not a world in TOML"),
        ("G = 5", "slip = 0.2", "move it above"),
        ("G = 5", 'G = "exit"', "kinds of cell"),
        ("G = 5", "G = { rewards = 5 }", "no setting 'rewards'"),
        ("G = 5", "G = true", "finite number"),
        ("S.Ca", "S.Cx", r"'x' at \(0, 3\)"),
        ("S.Ca", "SaCa", "once, not 2 times"),
        ("S.Ca", "S.Ca.", "row 1 of the grid has 4 cells"),
        ("S.Ca", "S Ca", "floor as dots"),
        ("S.Ca\n.#LG", "", "needs its rows"),
        ("gamma = 0.9", "gamma = 0.9\nGAMMA = 1", "twice"),
    ],
)
def test_mistakes_are_named(old, new, message):
    with pytest.raises(InputError, match=message):
        load(WORLD.replace(old, new))


def test_a_script_is_still_read_for_its_grid_alone():
    script = 'grid = ["S.G"]\ngamma = 0.9\nalpha = 0.1'
    assert load(script, "script.py") == load_maze("S.G\n")


@pytest.mark.parametrize("name", ["maze16", "cliff", "gridworld-5x5", "windy"])
@pytest.mark.parametrize("file", ["saved.txt", "saved.toml"])
def test_what_is_saved_loads_again(name, file):
    save_maze(load_maze(name), file)
    assert load_maze(file) == load_maze(name)


@pytest.mark.parametrize(
    "line",
    [
        ".".join(["a"] * 20_000) + " = 1",
        " . ".join(['"a"', "'b'"] * 10_000) + " = 1",
        "[" + ".".join(["a"] * 20_000) + "]",
        "x = { " + ".".join(["a"] * 20_000) + " = 1 }",
        "x = " + "[" * 17 + "]" * 17,
    ],
    ids=range(5),
)
def test_deep_nesting_is_refused(line, cli):
    Path("deep.toml").write_text(f'grid = ["S.G"]\n{line}\n')
    for command in ("show deep.toml", "sweep deep.toml"):
        assert "more than 16 deep" in cli(command).err


@pytest.mark.parametrize("quotes", ['"""', "'''"])
def test_dots_and_brackets_in_a_grid_or_a_comment_are_no_nesting(quotes):
    row = "S" + ".T[" * 40 + "G"
    text = f"# {'a.[' * 40}\ngrid = {quotes}\n{row}\n{quotes}\n[legend]\n'[' = 0.5\n"
    assert load_maze(text).shape == (1, len(row))
