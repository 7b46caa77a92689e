"""Runs on a set of mazes, and `maze-gym test`."""

import csv
import json
import logging
import shutil
import signal
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from PIL import Image

import maze_agents
import maze_gym
from maze_agents.cli.terminal import warn_of_differences
from maze_agents.experiment.plan import Plan
from maze_agents.experiment.run import Training
from maze_agents.experiment.sweep import Sweep
from maze_agents.experiment.tags import description

QUICK = {"network": "conv", "episodes": 600, "batch_episodes": 50, "test_mazes": 30}
QUICK |= {"exact_points": 3}
FLAGS = "--agent reinforce --network conv --episodes 100 --batch-episodes 50 --test-mazes 10"
FLAGS += " --exact-points 1"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("runs")
    options = QUICK | {"train_mazes": 2, "goal": "fixed", "test_goal": "drawn", "slip": 0.0}
    return maze_agents.train("reinforce", mazes="wilson:4x4", out=out, seeds=2, **options)


@pytest.fixture
def folder():
    Path("mine").mkdir()
    for number in range(7):
        maze = maze_gym.load_maze(f"dfs:{3 + number % 2}x4,seed={number}")
        Path(f"mine/{number}.txt").write_text(str(maze))
    return Path("mine")


def test_the_summary_is_what_evaluate_gives(run):
    test = gymnasium.make("Mazes-v0", mazes="wilson:4x4", split="test")
    train = gymnasium.make("Mazes-v0", mazes="wilson:4x4", train_mazes=2, goal="fixed")
    trained, untrained = maze_agents.load(run.folder), maze_agents.Reinforce(train, network="conv")
    for name, env, agent in [
        ("test", test, trained),
        ("train", train, trained),
        ("untrained_test", test, untrained),
    ]:
        truth = maze_gym.evaluate(env, agent, mazes=30)
        assert run.seeds[f"{name}_shortest"][0] == pytest.approx(truth.shortest)
        assert run.seeds[f"{name}_regret"][0] == pytest.approx(truth.regret)
        assert run.summary[f"{name}_shortest"] == pytest.approx(
            run.seeds[f"{name}_shortest"].mean()
        )
    assert run.seed_curves["exact/test_regret"][-1] == pytest.approx(run.seeds["test_regret"][1])
    assert maze_agents.train("q", episodes=1).summary["test_shortest"] is None


def test_tensorboard_has_both_splits_under_one_tag_and_pictures(run, events, cli):
    logged = events(run.folder)
    for split in ("train", "test"):
        lines = events(run.folder / split)
        assert lines["Generalisation/1 shortest"] == logged[f"exact/{split}_shortest"]
        assert lines["Generalisation/2 regret"] == logged[f"exact/{split}_regret"]
    scalars = [tag for tag, points in (logged | lines).items() if isinstance(points[0][1], float)]
    assert all(map(description, scalars))
    assert min(scalars) == "Generalisation/1 shortest"
    assert [step for step, _ in logged["policy/test_maze_4"]][-1] == 600
    assert (
        f"(untrained: {run.summary['untrained_test_shortest']:.1%})" in cli("show", run.folder).out
    )


def stopped(**options):
    def watch(snapshot):
        if snapshot.episode >= 100:
            signal.raise_signal(signal.SIGINT)

    training = Training.start(Plan.of(options), Path("runs"), "stopped")
    with pytest.raises(KeyboardInterrupt):
        training.run(watch)
    return training.folder


@pytest.mark.parametrize("agent", ["reinforce", "ppo"])
def test_a_run_resumes_exactly_and_only_on_the_same_mazes(agent, folder, cli, events):
    options = {"agent": agent, "mazes": folder, "network": "conv", "episodes": 300}
    options |= {"exact_points": 4}
    options |= {"batch_episodes": 20} if agent == "reinforce" else {"batch_steps": 2000}
    whole, part = maze_agents.train(**options).folder, stopped(start=None, **options)
    assert not (part / "summary.json").exists()

    shutil.move(folder, "elsewhere")
    assert "mine" in cli("train --resume", part).err
    shutil.copytree("elsewhere", folder)
    shutil.copy(folder / "0.txt", folder / "3.txt")
    assert "not those that it began with" in cli("train --resume", part).err
    shutil.copytree("elsewhere", folder, dirs_exist_ok=True)
    shutil.rmtree(part / "test")
    assert cli("train --resume", part).code == 0

    for name in ("summary.json", "curves.csv", "seeds.csv", "policy.png"):
        assert (whole / name).read_bytes() == (part / name).read_bytes()
    assert all(events(whole / split) == events(part / split) for split in ("train", "test"))
    with np.load(whole / "checkpoint.npz") as ours, np.load(part / "checkpoint.npz") as theirs:
        assert all(ours[k].tobytes() == theirs[k].tobytes() for k in ours if k != "header")


def test_test_scores_unseen_mazes_of_another_size(run, cli):
    done = cli("test", run.folder, "--mazes dfs:5x6 --test-mazes 40 --json --out worst.png")
    results, agent = json.loads(done.out), maze_agents.load(run.folder)
    truth = maze_gym.evaluate(maze_gym.MazeSet("dfs:5x6", "test"), agent, mazes=40)
    assert results["mazes"] == 40
    assert results["shortest_by_seed"][0] == pytest.approx(truth.shortest)
    assert results["shortest"] == pytest.approx(np.mean(results["shortest_by_seed"]))
    assert results["worst"][0].startswith("dfs:5x6,seed=")
    assert Image.open("worst.png").width > 500

    again = json.loads(cli("test", run.folder, "--mazes wilson:4x4 --count 30 --json").out)
    for name in ("shortest", "regret"):
        assert again[name] == pytest.approx(run.summary[f"test_{name}"])
        assert again[f"untrained_{name}"] == pytest.approx(run.summary[f"untrained_test_{name}"])


def test_test_lists_the_files_that_it_leaves_out(run, folder, cli):
    (folder / "cut.txt").write_text("S#G")
    (folder / "noise.txt").write_bytes(bytes(range(256)))
    (folder / "wide.txt").write_text("\n".join(["S" + "." * 299, *["." * 300] * 298, "G" * 300]))
    Path("one.txt").write_text("SG")
    done = cli("test", run.folder, "--mazes mine one.txt dfs:2x3 --count 5 --json")
    results = json.loads(done.out)
    assert results["mazes"] == 7 + 1 + 5
    assert {Path(name).name for name in results["left_out"]} == {"cut.txt", "noise.txt", "wide.txt"}
    assert "cut.txt: the goal cannot be reached" in done.err
    assert "Left out cut.txt" in cli("test", run.folder, "--mazes mine").out
    assert "cannot be reached" in cli("test", run.folder, "--mazes mine/cut.txt").err


def test_one_large_file_does_not_refuse_a_folder(run, folder, cli, monkeypatch):
    monkeypatch.setattr("maze_gym.sets.stack.MAX_STACK_CELLS", 1000)
    (folder / "large.txt").write_text(str(maze_gym.load_maze("dfs:12x12")))
    results = json.loads(cli("test", run.folder, "--mazes mine --json").out)
    assert (results["mazes"], results["left_out"], results["trained_on"]) == (8, {}, [])


def test_training_refuses_at_once_a_file_that_is_too_large_for_the_network(folder, cli):
    (folder / "wide.txt").write_text("\n".join(["S" + "." * 299, *["." * 300] * 298, "G" * 300]))
    assert "have up to 300 x 300 cells" in cli("train", FLAGS, "--mazes mine").err
    assert not Path("runs").exists()


def test_repeats_and_mazes_from_training_are_called_so(run, folder, cli):
    assert "On 30 mazes (2 without repeats) from training" in cli("show", run.folder).out
    assert "9 (1 without repeats)" in cli("test", run.folder, "--mazes wilson:2x2 --count 9").out
    cli("train", FLAGS, "--mazes mine --name own")
    done = cli("test runs/own --count 1 --json --mazes ./mine mine/1.txt dfs:3x3")
    assert json.loads(done.out)["trained_on"] == ["./mine", "mine/1.txt"]
    assert "Not all unseen" in done.err


def test_test_mazes_are_seen_as_in_training_whichever_files_are_usable(folder, cli):
    (folder / "unmarked.txt").write_text("\n".join(["..#...", *["......"] * 5]))
    train, drawn = f"train {FLAGS} --mazes mine --network mlp", "--start drawn --goal drawn"
    assert cli(train, drawn, "--test-goal fixed").code == 0
    assert "files of up to 6 x 6 cells" in cli(train, drawn.replace("--", "--test-")).err


def test_a_smaller_maze_is_pictured_at_the_scale_of_training(cli):
    sight = {"observation": "pixels", "picture_size": 16}
    options = {"episodes": 64, "batch_episodes": 32, "test_mazes": 1, "exact_points": 1}
    run = maze_agents.train("reinforce", mazes=["dfs:3x3", "dfs:6x6"], **options, **sight)
    tested = json.loads(cli("test", run.folder, "--mazes dfs:3x3 --count 1 --json").out)
    assert tested["regret"] == pytest.approx(run.summary["test_regret"], rel=1e-9)


def test_compare_warns_only_of_what_differs(cli, capsys):
    for name, flags in enumerate(["", "--observation local --network mlp", "--step-reward -1"]):
        cli("train", FLAGS, f"--mazes dfs:4x4 --name {name}", flags)
    warn_of_differences({name: maze_agents.Run(f"runs/{name}") for name in "012"})
    (warning,) = capsys.readouterr().err.splitlines()
    assert "slip or rewards differ (0 and 2)" in warning


def test_the_defaults_line_lists_only_what_was_chosen_for_the_user(cli):
    train = "train --agent reinforce --mazes dfs:3x3 --episodes 8 --test-mazes 1 --exact-points 1"
    assert "task (--learning-rate 0.03 --batch" in cli(train, "--network planner").out
    assert "plain algorithm (--network recurrent " in cli(train, "--defaults sources").out


def test_a_notice_is_given_once(cli, monkeypatch):
    def chatter(_):
        for word in ("again", "once", "again"):
            logging.getLogger("maze_gym").info(word)

    monkeypatch.setattr("maze_agents.cli.show.run", chatter)
    assert cli("show maze16").err.split() == ["again", "once"]


def test_a_network_of_ones_own_is_named_again_and_never_passes_for_ours(cli):
    Path("mine.py").write_text(
        "from torch import nn\nprint('imported')\n"
        "def conv(inputs, outputs): return nn.Sequential(nn.Flatten(), nn.Linear(inputs, outputs))"
    )
    assert cli("train", FLAGS, "--mazes dfs:4x4 --network mine.py:conv --name own").code == 0
    assert "never runs code" in cli("test runs/own --mazes dfs:3x3").err
    test = "test runs/own --network mine.py:conv --count 3 --json --mazes"
    assert json.loads(cli(test, "dfs:3x3").out)["mazes"] == 3
    assert "up to 4 x 4 cells" in cli(test, "dfs:5x5").err


@pytest.mark.slow
def test_sweeps_and_compare_rank_by_the_test_mazes(cli):
    done = cli("sweep", FLAGS, "--mazes dfs:4x4 --train-mazes 1 endless --jobs 1 --name s")
    assert (done.code, "Warning" in done.err) == (0, False)
    rows = list(csv.DictReader(Path("runs/s/results.csv").read_text().splitlines()))
    assert {(row["train_mazes"], row["seeds"]) for row in rows} == {("1", "3"), ("endless", "3")}
    assert float(rows[0]["test_shortest"]) >= float(rows[1]["test_shortest"])
    compared = cli("compare", *(Path("runs/s", row["folder"]) for row in rows))
    assert "test shortest" in compared.out
    assert compared.out.count("On ") == 1  # Their folders of curves are not taken for runs.


def test_a_sweep_goes_on_only_with_the_same_mazes(folder, cli):
    Sweep.start({"agent": ["ppo"], "mazes": ["mine"]}, Path("runs"), "s")
    (folder / "6.txt").unlink()
    assert "not those that it began with" in cli("sweep --resume runs/s").err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train --mazes dfs:4x4", "use the agent reinforce"),
        ("train --agent ppo --mazes dfs:4x4 --observation state", "choose grid, local or pixels"),
        ("train --agent ppo --mazes dfs:4x4 --maze dyna", "is for one maze"),
        ("train --agent ppo --mazes dfs:4x4 --env CartPole-v1", "does not apply to the env"),
        ("train --agent ppo --mazes dfs:4x4 --train-mazes many", "if not endless"),
        ("train --agent ppo --train-mazes 5", "needs mazes"),
        ("train --agent ppo --batch-mazes 5", "needs --mazes"),
        ("sweep --agent ppo --batch-mazes 4 5", "needs --mazes"),
        ("train --agent ppo --goal drawn", "a drawn goal needs mazes"),
        ("train --agent ppo --mazes nowhere", "nowhere"),
        ("sweep --agent ppo --mazes nowhere", "nowhere"),
    ],
)
def test_bad_flags_leave_no_folder(cli, command, message):
    done = cli(command)
    assert (done.code, Path("runs").exists()) == (2, False)
    assert message in done.err


def test_only_an_agent_that_sees_its_maze_can_be_tested(cli):
    cli("train --episodes 1 --name table")
    assert "means nothing in another maze" in cli("test runs/table --mazes dfs:4x4").err
    cli("train --agent reinforce --observation local --episodes 4 --name near")
    assert json.loads(cli("test runs/near --mazes dfs:6x6 --count 2 --json").out)["mazes"] == 2
