import re
from pathlib import Path

import pytest

from maze_agents.experiment.folder import find_run


@pytest.mark.parametrize(
    "flags, words",
    [
        ("--gamma 0 --episodes 1", "Not solved"),
        ("--gamma 1 --slip 0.1 --episodes 1", "Not solved"),
        ("--start 0,0 --start 3,3 --max-steps 5", "even the optimum reaches no goal within"),
        ("--slip 0.1 --episodes 2 --max-steps 5", "within the time limit of 5 steps"),
    ],
)
def test_no_false_solved(cli, flags, words):
    assert words in cli("train", flags).out
    assert find_run("runs").summary["solved"] == 0


def test_solved_says_how_often_the_limit_lets_the_optimum_arrive(cli):
    Path("line.txt").write_text("#####\n#S.G#\n#####\n")
    printed = cli("train --maze line.txt --slip 0.2 --max-steps 2").out
    assert "Solved" in printed and "reaches a goal in 64.0% of episodes" in printed


@pytest.mark.parametrize("flags", ["", "--agent reinforce --env CartPole-v1"])
def test_a_summary_holds_just_the_documented_keys(cli, root, flags):
    cli("train --episodes 8", flags)
    table = (root / "docs/runs.md").read_text("utf-8").split("| In `summary.json`")[1]
    first_column = "".join(row.split("|")[1] for row in table.split("\n\n")[0].splitlines()[2:])
    assert set(find_run("runs").summary) == set(re.findall(r"`(\w+)`", first_column))
