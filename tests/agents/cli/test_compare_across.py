"""Comparing across mazes, and with runs that are not ours."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from tensorboard.summary import Writer

from maze_agents import Board, train
from maze_agents.experiment import plots
from maze_agents.experiment.outside_run import find_logs, outside_runs


def ranks(printed):
    """Each maze's runs, best first."""
    _, *parts = re.split(r"^On (.*):\n", printed, flags=re.MULTILINE)
    tables = (part.split("\n\n")[0] for part in parts[1::2])
    rows = (re.findall(r"^\d+ +(\S+)", table, re.MULTILINE) for table in tables)
    return dict(zip(parts[::2], rows, strict=True))


def log(folder, solved_from=20):
    """Episodes of 10 steps, with exact points at every tenth."""
    with Board(folder) as board:
        for episode in range(1, 41):
            values = {"episode/length": 10, "episode/return": episode}
            if episode % 10 == 0:
                solved = episode >= solved_from
                values |= {"exact/solved": float(solved), "exact/regret": 0.5 - 0.25 * solved}
            board.scalars(episode, values)


@pytest.mark.slow
def test_compare_ranks_within_a_maze_and_gives_each_a_panel(cli):
    for name, goal, episodes in [("a", None, 1), ("b", None, 100), ("c", (1, 0), 20)]:
        train(name=name, goal=goal, episodes=episodes, seeds=3, exact_points=3, defaults="sources")
    result = cli("compare runs --out all.svg")
    assert ranks(result.out) == {"maze16": ["b", "a"], "maze16, as in c": ["c"]} and not result.err
    assert Path("all.svg").read_text().count('id="axes_') == 6

    log("theirs")
    assert ranks(cli("compare runs theirs --tag exact/regret").out)["maze not recorded"] == [
        "theirs"
    ]
    cli("show maze16 --out theirs/maze.txt")
    printed = cli("compare runs theirs --tag exact/regret --x steps").out
    assert ranks(printed)["maze16"] == ["b", "theirs", "a"]


@pytest.mark.parametrize("axes", ["--episodes 1 50", "--episodes 1 50 --alpha 0.5 1"])
def test_a_sweep_ranks_within_a_maze_and_goes_on_in_further_files(cli, axes, monkeypatch):
    monkeypatch.setattr(plots, "_PANELS_TO_A_FILE", 1)
    Path("short.txt").write_text("S..G")
    flags = "--defaults sources --seeds 2 --exact-points 1 --jobs 1 --name s"
    result = cli("sweep --maze maze16 short.txt", axes, flags)
    rows = list(csv.DictReader(Path("runs/s/results.csv").read_text().splitlines()))
    half = len(rows) // 2
    assert [(row["maze"], int(row["rank"])) for row in rows] == [
        (maze, rank + 1) for maze in ("maze16", "short.txt") for rank in range(half)
    ]
    assert rows[0]["episodes"] == "50" and not result.err
    assert Image.open("runs/s/plot.png").size == Image.open("runs/s/plot-2.png").size


def test_seeds_of_an_outside_run_are_pooled_and_measured():
    for folder, solved_from in [("ppo-seed1", 20), ("ppo-seed2", 99), ("dqn/seed_0", 30)]:
        log(Path("logs", folder), solved_from)
    ppo, dqn = outside_runs(find_logs(Path("logs")))
    assert (ppo.folder.name, dqn.folder.name) == ("ppo", "dqn")
    assert {name: column.tolist() for name, column in ppo.seeds.items()} == {
        "seed": [0, 1],
        "final_return": [38.5, 38.5],
        "regret": [0.25, 0.5],
        "solved": [1, 0],
        "steps_until_solved": [200, np.inf],
    }
    at = ppo.curves["episode"] == 30
    assert (ppo.curves["exact/solved"][at], ppo.curves["steps"][at]) == (0.5, 300)
    assert [ppo.curves[f"percentiles/exact/regret/{edge}"][at] for edge in (10, 90)] == [0.25, 0.5]


def test_tensors_from_tensorboards_own_writer_a_restart_and_a_cut_off_file(cli):
    writer = Writer("theirs")
    for step, value in [(1, 1), (2, 2), (3, 9), (4, 9), (3, 3), (4, 4)]:
        writer.add_scalar("episode/return", value, step)
    writer.close()
    (file,) = Path("theirs").iterdir()
    file.write_bytes(file.read_bytes()[:-3])
    assert find_logs(Path("theirs"))[Path("theirs")]["episode/return"][1].tolist() == [1, 2, 3]

    train(name="ours", episodes=5)
    # They share only the return, and this one's is higher.
    assert ranks(cli("compare runs/ours theirs").out) == {"maze16": ["theirs", "ours"]}
    assert "to count its steps from" in cli("compare theirs --x steps").err


def test_folders_with_nothing_to_draw_are_named(cli):
    with Board("theirs") as board:
        board.scalars(1, {"reward": 1})
    assert "choose with --tag from: reward" in cli("compare theirs").err
    assert cli("compare theirs --tag reward").code == 0
    Path("junk").mkdir()
    Path("junk/events.out.tfevents.1").write_text("This is no event file at all.")
    assert "no event file with curves" in cli("compare junk").err
