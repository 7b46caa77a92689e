import re
from pathlib import Path

import pytest

from maze_agents.cli.flags import flag
from maze_agents.experiment.folder import find_run
from maze_agents.registry import AGENTS
from maze_agents.settings import kinds


def test_train_py_learns_the_maze(root, python):
    printed = python(root / "train.py", "--agent", "reinforce")
    assert "|*→  *→  *↓ |" in printed
    assert "takes 7 steps; the shortest possible is 7" in printed
    assert printed.endswith("tensorboard --logdir runs\n")


def test_help_explains_every_setting_and_loads_nothing_heavy(python):
    code = (
        "import sys; from maze_agents.cli import main\n"
        "try: main(['train', '--help'])\n"
        "finally: print({'torch', 'numba', 'scipy'} & set(sys.modules))"
    )
    printed = python("-c", code)
    entries = {entry.split()[0].strip(","): entry for entry in re.split(r"\n  (?=--)", printed)}
    for owner in AGENTS.values():
        assert all("(default:" in entries[flag(name)] for name in kinds(owner.Settings))
    assert printed.endswith("set()\n")


@pytest.mark.parametrize(
    "flags, message",
    [
        ("--beta 5", "--beta does not apply to --agent q"),
        ("--agent reinforce --alpha 0.1", "--alpha does not apply"),
        ("--agent dnq", "unknown agent"),
        ("--agent nowhere.py:Mine", "no agent file"),
        ("--alpha 0", "above 0"),
        ("--gamma 1.5", "gamma must be from 0 to 1"),
        ("--gamma nan", "finite"),
        ("--seeds 0", "seeds must be"),
        ("--seed -1", "seed must be"),
        ("--episodes ten", "invalid int"),
        ("--agent reinforce --hidden 8 0", "hidden must be"),
        ("--env FrozenLake-v1 --slip 0.1", "does not apply"),
        ("--env Nothing-v0", "cannot make the env"),
        ("--env CartPole-v1", "Discrete observation"),
        ("--maze nowhere.txt", "not a file"),
        ("--start 1", "ROW,COLUMN"),
        ("--agent softmax-pg --step-reward -1e0", "every step costs the same"),
        ("--preset slides --agent reinforce", "preset"),
        ("--preset slides --alpha 0.5", "cannot be set"),
        ("--resume nowhere", "does not exist"),
        ("--resume nowhere --seeds 3", "cannot be given with --resume"),
    ],
)
def test_bad_flags_are_refused_before_anything_is_written(cli, flags, message):
    result = cli("train", flags)
    assert result.code == 2 and message in result.err
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "flags, message",
    [
        ("--max-steps 5", "No episode can reach a goal"),
        ("--maze dfs:20x20 --max-steps 400 --episodes 20", "Raise --max-steps"),
        ("--gamma 1e-99", "Returns vanish"),
        ("--agent reinforce --gamma 0.01 --episodes 8", "Returns vanish"),
        ("--agent softmax-pg --beta 5000", "a lower --beta"),
        ("--episodes 2", "more --episodes"),
    ],
)
def test_a_run_that_fails_says_so_and_why(cli, flags, message):
    printed = cli("train", flags).out
    assert "Not solved" in printed and message in printed
    assert find_run("runs").summary["solved"] == 0


@pytest.mark.parametrize("flags", ["--goal-reward 0", "--step-reward 1"])
def test_says_when_the_goal_is_not_worth_reaching(cli, flags):
    assert cli("train", flags).out.count("pays no more than never finishing") == 2


@pytest.mark.parametrize(
    "body, message",
    [
        ("return step.s", "mine.py, line 3: Unknown attribute 's'"),
        ("pass", "learn must return a number"),
    ],
)
def test_a_rule_that_does_not_compile(cli, body, message):
    Path("mine.py").write_text(
        f"from maze_agents import QLearning\ndef learn(learner, step, stream):\n    {body}\n"
        "class Mine(QLearning):\n    rule = QLearning.rule[0], learn\n"
    )
    result = cli("train --agent mine.py:Mine")
    assert message in result.err and "--no-compiled" in result.err
    assert not Path("runs").exists()


def test_starts_and_goals_from_flags(cli):
    Path("grid.csv").write_text("0,0,0\n0,1,0\n")
    printed = cli("train --maze grid.csv --start 1,0 --start 0,0 --goal 1,2 --out elsewhere").out
    assert "120 episodes of at most 1,000 steps" in printed and "Solved" in printed
    assert find_run("elsewhere").maze.starts == [(0, 0), (1, 0)]


def test_an_env_without_a_table(cli):
    printed = cli("train --agent reinforce --env CartPole-v1 --episodes 8 --hidden 4,4").out
    assert "No exact curves" in printed
    assert find_run("runs").summary["solved"] is None
    assert "final return" in cli("compare runs").out
