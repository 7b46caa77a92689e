import errno
import json
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import maze_agents
from maze_agents.experiment import run as run_module
from maze_agents.experiment.files import exclusive
from maze_agents.experiment.folder import Run
from maze_agents.experiment.plan import Plan
from maze_agents.experiment.run import Training
from maze_agents.registry import AGENTS

# Frequent checkpoints and short slices put many stopping places into a short run.
HURRIED = (
    "import maze_agents.experiment.run as run, maze_agents._engine.engine as engine;"
    "run.CHECKPOINT_SECONDS = 0.01; engine._SLICE_SECONDS = 0.003;"
    "from maze_agents.cli import program; program()"
)

# Slip would need another loop compiled for each of these.
PLAIN = "n-step-sarsa", "sarsa-lambda", "double-q", "prioritized-sweeping"


def outcome(folder, events):
    """All that a run leaves, but for the clock."""
    with np.load(folder / "checkpoint.npz") as stored:
        arrays = {name: stored[name].tobytes() for name in stored if name != "header"}
    files = {
        name: (folder / name).read_bytes()
        for name in ("summary.json", "curves.csv", "seeds.csv", "table.csv", "policy.png")
    }
    return (
        arrays,
        files,
        {tag: points for tag, points in events(folder).items() if "hparams" not in tag},
    )


def stop_part_way(name="stopped", **options):
    def watch(snapshot):
        if snapshot.episode >= 20:
            signal.raise_signal(signal.SIGINT)

    training = Training.start(Plan.of(options), Path("runs"), name)
    with pytest.raises(KeyboardInterrupt):
        training.run(watch)
    return training.folder


def wait_for(condition, process):
    while not condition() and process.poll() is None:
        time.sleep(0.002)


@pytest.mark.parametrize("name", ["q", "reinforce", "dqn"])
@pytest.mark.slow
def test_kill_9_at_random_moments(name, events, cli):
    episodes, seeds = {"reinforce": (2000, 40), "dqn": (40, 3)}.get(name, (8000, 40))
    flags = f"--agent {name} --slip 0.1 --seeds {seeds} --episodes {episodes} --name"
    assert cli("train", flags, "whole").code == 0
    folder, moments = Path("runs/killed"), random.Random(name)
    checkpoint, arguments = folder / "checkpoint.npz", [*flags.split(), "killed"]
    for _ in range(3):
        before = checkpoint.exists() and checkpoint.stat().st_mtime_ns
        process = subprocess.Popen(
            [sys.executable, "-c", HURRIED, "train", *arguments], stdout=subprocess.DEVNULL
        )
        wait_for(
            lambda before=before: checkpoint.exists() and checkpoint.stat().st_mtime_ns != before,
            process,
        )
        time.sleep(moments.uniform(0, 0.08))
        process.kill()
        assert process.wait() == -signal.SIGKILL or "--resume" in arguments
        arguments = ["--resume", str(folder)]
    moved = folder.rename("moved")
    assert cli("train --resume moved").code == 0
    assert outcome(moved, events) == outcome(Path("runs/whole"), events)


@pytest.mark.parametrize(
    "options",
    [
        *(
            {"agent": name, "episodes": 40, "slip": 0.1 * (name not in PLAIN), "max_steps": 50}
            for name in AGENTS
        ),
        {"agent": "monte-carlo", "env": "Blackjack-v1", "episodes": 200},
        {"agent": "actor-critic", "episodes": 40, "compiled": False, "max_steps": 50},
        {"env": "FrozenLake-v1", "episodes": 200, "compiled": False},
        {"agent": "reinforce", "env": "CliffWalking-v1", "episodes": 40, "max_steps": 30},
    ],
)
def test_a_stopped_run_ends_as_a_whole_one(options, events):
    resumed = maze_agents.resume(stop_part_way(seeds=2, **options))
    assert outcome(resumed.folder, events) == outcome(
        maze_agents.train(seeds=2, **options).folder, events
    )


def test_a_run_needs_neither_its_maze_file_nor_its_event_file(events):
    Path("mine.txt").write_text("S..\n.#G\n")
    whole, stopped = maze_agents.train(maze="mine.txt"), stop_part_way(maze="mine.txt")
    Path("mine.txt").unlink()
    next(stopped.glob("*tfevents*")).unlink()
    maze_agents.resume(stopped)
    for tag in ("episode/length", "exact/regret"):
        assert events(stopped)[tag] == events(whole.folder)[tag]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_resuming_a_finished_run_changes_nothing(cli):
    folder = maze_agents.train().folder
    before = contents(folder)
    assert "Solved" in cli("train --resume", folder).out
    assert contents(folder) == before


@pytest.mark.parametrize(
    "file, damage, message",
    [
        ("checkpoint.npz", lambda data: data[: len(data) // 2], "cut off or damaged"),
        ("checkpoint.npz", lambda data: b"", "cut off or damaged"),
        ("checkpoint.npz", lambda data: data[:2500] + b"????" + data[2504:], "cut off or damaged"),
        ("settings.json", lambda data: data[:50], "cut off or damaged"),
        ("settings.json", lambda data: data.replace(b'version": 2', b'version": 3'), "newer"),
        ("settings.json", lambda data: data.replace(b'"seeds": 1', b'"seeds": 2'), "does not fit"),
        ("settings.json", lambda data: data.replace(b'"q"', b'"evil.py:Agent"'), "never runs code"),
    ],
)
def test_a_damaged_run_is_named_and_left_alone(cli, file, damage, message):
    folder = stop_part_way()
    (folder / file).write_bytes(damage((folder / file).read_bytes()))
    before, result = contents(folder), cli("train --resume", folder)
    assert result.code == 2 and message in result.err
    assert contents(folder) == before


def test_a_stored_env_id_imports_nothing(cli):
    folder = stop_part_way(env="FrozenLake-v1", episodes=100)
    settings = json.loads((folder / "settings.json").read_text())
    (folder / "settings.json").write_text(json.dumps(settings | {"label": "this:FrozenLake-v1"}))
    assert "never runs code" in cli("train --resume", folder).err


def test_a_second_process_is_turned_away(program):
    folder = stop_part_way()
    before = contents(folder)
    with exclusive(folder):
        second = subprocess.run(
            [*program, "train", "--resume", folder], capture_output=True, text=True
        )
    assert second.returncode == 2 and "another process" in second.stderr
    assert contents(folder) == before


def test_a_full_disk_keeps_the_last_checkpoint(cli, events, monkeypatch):
    def fill(file, **_):
        file.write(b"half a checkpoint")
        raise OSError(errno.ENOSPC, "No space left on device")

    folder = stop_part_way()
    before = contents(folder)
    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", fill)
        result = cli("train --resume", folder)
    assert result.code == 1 and "checkpoint.npz: No space left on device" in result.err
    assert contents(folder).keys() == before.keys()
    assert contents(folder)["checkpoint.npz"] == before["checkpoint.npz"]
    assert outcome(maze_agents.resume(folder).folder, events) == outcome(
        maze_agents.train().folder, events
    )


def test_an_unwritable_folder(cli):
    Path("file").touch()
    result = cli("train --out file/runs")
    assert result.code == 1 and "file/runs: Not a directory" in result.err


def test_divergence_keeps_the_last_good_checkpoint(monkeypatch):
    def poison(snapshot):
        if snapshot.episode >= 20:
            snapshot.agent.tables()[1, 3, 0] = np.nan

    monkeypatch.setattr(run_module, "CHECKPOINT_SECONDS", 0)
    folder = stop_part_way(seeds=2)
    with pytest.raises(ValueError, match="seed 1 diverged"):
        Training.reopen(Run(folder)).run(poison)
    assert np.isfinite(maze_agents.load(folder).tables()).all()


def test_a_run_on_an_env_object_resumes_only_on_the_same_env():
    def wrapped(row):
        return gymnasium.wrappers.TransformReward(gymnasium.make("Maze-v0", maze=[row]), float)

    folder = stop_part_way(env=wrapped("S..G"))
    with pytest.raises(ValueError, match="this run is on env object"):
        maze_agents.resume(folder, env=wrapped("G..S"))
    assert maze_agents.resume(folder, env=wrapped("S..G")).finished
