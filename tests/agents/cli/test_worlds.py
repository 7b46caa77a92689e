import json
from pathlib import Path

import pytest

from maze_agents.experiment.folder import find_run, find_runs
from maze_gym import load_maze


def value(cli, words):
    return json.loads(cli("solve --json", words).out)["value"]


def test_flags_override_a_worlds_rewards_and_gamma(cli):
    assert value(cli, "cliff") == -13
    assert value(cli, "cliff --step-reward -2") == -25
    assert value(cli, "saito --gamma 0.5") == 0.5**4
    assert value(cli, "windy --wind 0,0,0,0,0,0,0,0,0,0") == -7
    assert value(cli, "russell-norvig --slip 0") == pytest.approx(0.84)
    assert value(cli, "cliff --jump 2,0=2,11 --cell-reward 2,0=4 --cell-reward 3,11=2") == 6
    assert value(cli, "cliff --launch 3,0=3,11") == -1
    assert "as in 1,3=0,0" in cli("solve cliff --jump 2,0").err


def test_show_marks_a_world_and_saves_its_flags(cli):
    printed = cli("show cliff").out
    assert printed.count(" J ") == 10 and "pays -100 and leads to the start" in printed
    cli("show russell-norvig --slip 0 --out mine.toml")
    assert value(cli, "mine.toml") == pytest.approx(0.84)
    cli("show gridworld-5x5 --out world.png")
    Path("plain.txt").write_text("S....\n" + ".....\n" * 4)
    assert "has no goal" in cli("show plain.txt --out plain.png").err
    assert Path("plain.png").read_bytes() != Path("world.png").read_bytes()


def test_a_run_keeps_its_world(cli):
    Path("mine.toml").write_text('grid = ["S.B", "..G"]\ngamma = 0.5\n[legend]\nB = 0.25')
    first = cli("train --maze mine.toml --jump 0,1=1,2 --goal-reward 8 --name run").out
    assert "γ = 0.5" in first and "takes 1 step;" in first and "optimal value of 8." in first
    summary = find_run("runs/run").summary
    for gone in ("mine.toml", "runs/run/summary.json", "runs/run/checkpoint.npz"):
        Path(gone).unlink()
    assert cli("train --resume runs/run").code == 0
    assert find_run("runs/run").summary == summary


def test_a_sweep_varies_a_cells_reward(cli):
    cli("sweep --maze saito --cell-reward 0,3=2 0,3=3 --seeds 2 --episodes 5 --jobs 1 --name s")
    optima = [run.summary["optimal_value"] for run in find_runs("runs/s")]
    assert optima == pytest.approx([2 * 0.9**4, 3 * 0.9**4])
    assert load_maze("runs/s/maze-1.txt") == load_maze("saito")


def test_reports_and_advice_do_not_ask_for_a_goal_that_is_not_wanted(cli):
    printed = cli("train --maze gridworld-5x5 --episodes 1 --max-steps 2").out
    assert "Not solved" in printed and "There is no goal" in printed
    assert "reached a goal" not in printed
    printed = cli("train --maze saito --cell-reward 0,0=2 --episodes 1 --max-steps 5").out
    assert "Not solved" in printed and "reached a goal" not in printed
    assert "No verdict" in cli("train --maze gridworld-5x5 --gamma 1 --episodes 1").out
