import itertools
import os
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from maze_gym import Cell, InputError, MazeEnv, MazeSet, generate, load_maze, save_maze
from maze_gym.rules import Rules
from maze_gym.sets.stack import MazeStack

ROOMS = ["..#...", "..#.T.", "###..#", "S.T..G"]  # Three regions, if traps part them.


def walls(maze):
    return maze.shape, maze.right_walls.tobytes(), maze.lower_walls.tobytes()


def walls_in(maze_set, count):
    stack = maze_set.stack(range(count))
    both = np.stack(stack.arrays[1:], axis=1)
    return {
        (*shape, maze[:, : shape[0], : shape[1]].tobytes())
        for shape, maze in zip(stack.shapes.tolist(), both, strict=True)
    }


def names(maze_set):
    return list(maze_set.stack(range(maze_set.size)).names)


@pytest.mark.parametrize(
    "spec", ["wilson:4x6", "dfs:5x3,loops=0.3", "dfs:6x1", "dfs:3x3 wilson:2x7"]
)
def test_a_name_is_the_recipe_of_its_maze(spec):
    maze_set = MazeSet(spec, "all", seed=3)
    for number in (0, 1, 2, 3, 2**63 - 1):
        source, *places = maze_set.name(number).split()
        start, goal = (tuple(map(int, place.split("=")[1].split(","))) for place in places)
        assert maze_set[number] == load_maze(source, start, goal)
        assert maze_set[number] == maze_set.named(maze_set.name(number))


def test_a_maze_depends_only_on_the_options_and_its_number():
    maze_set = MazeSet(["wilson:4x4", "dfs:3x5"])
    stack = MazeSet(["wilson:4x4", "dfs:3x5"]).stack([9, 2, 9, 5])
    assert [stack[at] for at in range(4)] == [maze_set[number] for number in (9, 2, 9, 5)]
    assert maze_set.replaced(seed=1)[2] != maze_set[2]
    assert walls(maze_set.replaced(goal="fixed")[2]) == walls(maze_set[2])
    # A change here changes what every stored run was trained and tested on.
    assert MazeSet("wilson:8x8").name(0) == "wilson:8x8,seed=646973012 start=4,3 goal=2,1"
    assert MazeSet("dfs:4x4", "test").name(0) == "dfs:4x4,seed=718537390 start=0,3 goal=0,0"


def test_the_splits_share_no_maze_whatever_the_options():
    sources = ["dfs:3x3", "wilson:3x3", ["wilson:3x3", "dfs:4x4"], "dfs:4x4", "dfs:3x3,loops=0.3"]
    sides = {"train": set(), "test": set()}
    for (split, seen), mazes, seed in itertools.product(sides.items(), sources, (0, 1)):
        seen |= walls_in(MazeSet(mazes, split, seed=seed, goal=["drawn", "fixed"][seed]), 1000)
    assert not sides["train"] & sides["test"]
    assert 0.15 < len(sides["test"]) / (len(sides["train"]) + len(sides["test"])) < 0.25


def test_the_splits_make_up_the_whole_family():
    train, test = (walls_in(MazeSet("wilson:3x3", split), 3000) for split in ("train", "test"))
    assert len(train) + len(test) == len(train | test) == 192  # The spanning trees of the grid.


def test_a_finite_set_has_distinct_walls_and_draws_its_places_anew():
    few, many = (MazeSet("dfs:4x4", train_mazes=count) for count in (10, 150))
    assert many.size == len(many) == len(walls_in(many, 1000)) == 150
    assert list(few) == list(many)[:10]
    again = [few[3 + 10 * turn] for turn in range(20)]
    assert len(set(map(walls, again))) == 1
    assert len(set(again)) > 15
    assert many.replaced(split="test").size is None


@pytest.mark.parametrize("spec", ["dfs:1x9", "wilson:300x1", "dfs:200x200,loops=1"])
def test_a_family_of_one_maze_is_on_one_side(spec):
    made = []
    for split in ("train", "test"):
        try:
            made.append(MazeSet(spec, split)[0])
        except InputError as error:
            made.append(str(error))
    (refusal,) = [one for one in made if isinstance(one, str)]
    assert "so few mazes" in refusal


def test_drawn_places_are_even_and_differ():
    cells = MazeSet("wilson:2x2").stack(range(6000)).cells.reshape(-1, 4)
    assert (np.sort(cells) == [Cell.FLOOR, Cell.FLOOR, Cell.START, Cell.GOAL]).all()
    counts = list(Counter(map(bytes, cells)).values())
    assert len(counts) == 12
    assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize(
    ("options", "starts", "goals"),
    [
        ({"goal": "fixed"}, 5, 1),
        ({"start": "fixed"}, 1, 5),
        ({"start": "fixed", "goal": (0, 2)}, 1, 1),
        ({"goal": (0, 0)}, 5, 1),
    ],
)
def test_start_and_goal_are_fixed_separately(options, starts, goals):
    maze_set = MazeSet("wilson:2x3", **options)
    mazes = [maze_set[number] for number in range(60)]
    assert len({maze.starts[0] for maze in mazes}) == starts
    assert len({maze.goals[0] for maze in mazes}) == goals
    assert maze_set.named(maze_set.name(7)) == mazes[7]


def test_places_in_a_listed_maze_are_drawn_only_where_a_path_joins_them():
    def drawn(**options):
        stack = MazeSet([ROOMS], **options).stack(range(300))
        kinds = Cell.START, Cell.GOAL
        return [set(map(tuple, np.argwhere(stack.cells == kind)[:, 1:].tolist())) for kind in kinds]

    right = {(0, 3), (0, 4), (0, 5), (1, 3), (1, 5), (2, 3), (2, 4), (3, 3), (3, 4), (3, 5)}
    assert drawn(start="drawn", goal="drawn") == [right, right]
    assert drawn(start="drawn") == [right - {(3, 5)}, {(3, 5)}]
    assert drawn(goal="drawn") == [{(3, 0)}, {(3, 1)}]
    assert len(MazeSet([ROOMS], start="drawn").stack([0], every_start=True)[0].starts) == 9


def test_a_stacks_table_is_the_tables_of_its_mazes():
    mazes = [load_maze(["S#G", "...", "S.T"]), generate("dfs", 2, 5), load_maze(["GS"])]
    stack = MazeStack.of(mazes, "abc")
    table = stack.table(Rules(slip=0.2, bump_reward=-1))
    for at, maze in enumerate(mazes):
        alone, own = (
            MazeEnv(maze, slip=0.2, bump_reward=-1).table,
            slice(*stack.first_states[at:][:2]),
        )
        assert np.array_equal(table.next_state[own] - own.start, alone.next_state)
        assert np.array_equal(table.reward[own], alone.reward)
        assert np.allclose(table.start_probability[own], alone.start_probability / 3)
        assert np.array_equal(stack.places[own, 1:], maze.positions)
    assert list(stack.taken(np.array([2, 1]))) == [mazes[2], mazes[1]]


SPECS = [f"dfs:4x4,seed={seed}" for seed in range(40)]


def test_a_listed_maze_is_in_the_split_that_generated_sets_have_it_in():
    generated = set(map(walls, MazeSet("dfs:4x4", train_mazes=200)))
    for specs in (SPECS, SPECS[::-1], SPECS[7:]):
        train, test = (MazeSet(specs, split) for split in ("train", "test"))
        assert sorted(names(train) + names(test)) == sorted(specs)
        assert generated & set(map(walls, train)) and not generated & set(map(walls, test))
        assert not set(names(test)) & set(names(MazeSet(SPECS)))
    assert names(MazeSet(SPECS, "all")) == SPECS


def test_two_different_mazes_fill_both_splits_and_one_is_for_training():
    train, test = ({walls(m): m for m in MazeSet(SPECS, split)} for split in ("train", "test"))
    for pair in (list(side.values())[:2] for side in (train, test)):
        copies = [maze.marked(goal=(1, 1)) for maze in pair]
        sides = [MazeSet(mazes, "test") for mazes in (pair, pair[::-1], pair + copies)]
        assert [side.size for side in sides] == [1, 1, 2]
        assert len({walls(maze) for side in sides for maze in side}) == 1
        assert MazeSet(pair + copies, train_mazes=1)[0] not in sides[2]
        assert list(MazeSet(pair[:1])) == pair[:1]


def test_mazes_that_differ_only_in_their_traps_are_different_mazes():
    lakes = [["S" + "." * 20, "." * at + "T" + "." * (19 - at) + "G"] for at in range(20)]
    train, test = MazeSet(lakes, train_mazes=10), MazeSet(lakes, "test")
    assert len(set(train)) == 10 and not set(train) & set(test)


def test_a_set_without_end_is_not_gone_through():
    with pytest.raises(InputError, match="no end; take some by number"):
        iter(MazeSet("dfs:4x4"))


def test_a_folder_lists_what_it_leaves_out(tmp_path, caplog):
    for name, text in {"a.txt": "S.#\n#.G", "b.txt": "..#\n...", "c.txt": "S#G"}.items():
        (tmp_path / name).write_text(text)
    save_maze(load_maze("dyna"), tmp_path / "d.maze")
    save_maze(load_maze("windy"), tmp_path / "e.toml")
    (tmp_path / "README").write_text("For example:\n```\nS.#\n..G\n```\n")
    (tmp_path / "notes.pdf").write_bytes(b"%PDF-1.7")
    (tmp_path / "more").mkdir()
    os.mkfifo(tmp_path / "pipe")
    maze_set = MazeSet(tmp_path, "all")
    assert (names(maze_set), maze_set.shape) == (["a.txt", "d.maze"], (6, 9))
    assert maze_set[1] == maze_set.named("d.maze") == load_maze("dyna")
    reasons = {"b.txt": "no start and no goal", "c.txt": "cannot be reached", "e.toml": "rules"}
    reasons |= {
        "README": "no maze",
        "notes.pdf": "is not read",
        "more": "a folder",
        "pipe": "not a plain file",
    }
    assert maze_set.left_out.keys() == reasons.keys()
    for name, reason in reasons.items():
        assert reason in maze_set.left_out[name]
        assert f"Left out {name}: " in caplog.text
    # Options that let more files in move no maze to the other side.
    drawn = MazeSet(tmp_path, "test", start="drawn", goal="drawn")
    assert not {name.split()[0] for name in names(drawn)} & set(names(MazeSet(str(tmp_path))))


@pytest.mark.parametrize(
    ("mazes", "options", "cause"),
    [
        ("dfs:4x4", {"train_mazes": 1000}, r"gave only \d+ for training"),
        ("dfs:4x4", {"train_mazes": 0}, "train_mazes must be from 1"),
        ("dfs:100x100", {"train_mazes": 10**6}, "too many cells"),
        ("dfs:4x4", {"split": "validation"}, "split must be"),
        ("dfs:4x4", {"goal": "corner"}, 'goal must be "drawn", "fixed" or'),
        ("dfs:4x4", {"goal": (4, 0)}, "dfs:4x4: the goal .* is outside"),
        ("dfs:4x4", {"legend": {"0": "wall"}}, "a legend is for a file"),
        ("dfs:4", {}, "cannot read the generator spec"),
        ("dfs:9999x9999", {}, "too large"),
        (["dfs:4x4", "dyna"], {}, "write dfs:4x4,seed=0"),
        (["dyna"], {"split": "test"}, "none is in the test split"),
        (["dyna", "maze16"], {"train_mazes": 2}, "has only 1"),
        (["dyna", "windy"], {}, "windy: it is a world with rules"),
        (["dyna", ROOMS], {}, "maze 1: the goal cannot be reached"),
        ([["S#G"]], {"start": "drawn", "goal": "drawn"}, "no room"),
        (["dyna", "missing.txt"], {}, "no mazes 'missing.txt': it is not a folder"),
        ("", {}, "no mazes ''"),
        ("~" + "x" * 300, {}, "no mazes '~x"),
        ([], {}, "has no maze"),
        (7, {}, "mazes must be"),
    ],
)
def test_bad_input(mazes, options, cause):
    with pytest.raises(InputError, match=cause):
        MazeSet(mazes, **options)
