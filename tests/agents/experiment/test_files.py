import errno
import random
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import maze_agents
from maze_agents.experiment import held_files
from maze_agents.experiment.files import new_folder, safe_name, write
from maze_agents.experiment.held_files import newest
from maze_agents.experiment.plan import Plan
from maze_agents.experiment.run import Training


@pytest.fixture
def held(monkeypatch):
    """Names of the files that are open elsewhere. Windows neither moves nor replaces those."""
    names, replace = set(), Path.replace

    def as_on_windows(source, target):
        if source.name in names or (target.name in names and target.exists()):
            error = PermissionError(errno.EACCES, "Access is denied")
            error.winerror = 32 if source.name in names else 5
            raise error
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(held_files, "_PAUSES", [0])
    return names


def test_the_last_write_is_read_whichever_files_are_held(held):
    path, names = Path("a[1].csv"), ["a[1].csv", "a[1].newer-1.csv", "a[1].newer-2.csv"]
    chance = random.Random(0)
    for count in range(100):
        held.clear()
        held.update(chance.sample(names, chance.randint(0, 3)))
        write(path, str(count))
        assert newest(path).read_text() == str(count)
        assert held or list(Path().iterdir()) == [path]


def test_a_run_whose_files_are_held_loses_nothing(held, caplog):
    training = Training.start(Plan.of({"agent": "q"}), Path("runs"))
    for name in ("curves.csv", "seeds.csv"):
        (training.folder / name).write_text("stale\n1\n")
        held.add(name)
    run, free = training.run(), maze_agents.train()
    assert run.curves["steps"].tolist() == free.curves["steps"].tolist()
    assert run.seeds["steps"] == free.seeds["steps"]
    assert "its new content is in curves.newer-1.csv" in caplog.text


def test_a_held_checkpoint(held):
    agent = maze_agents.QLearning("Maze16-v0")
    maze_agents.save(agent, "agent.npz")
    held.add("agent.npz")
    maze_agents.save(agent.train(5), "agent.npz")
    assert maze_agents.load("agent.npz").episode == 5


@pytest.mark.parametrize("name", ["迷路", "Größe-2", "भूलभुलैया", "🐭", "alpha=0.1,b+c"])
def test_names_are_kept(name):
    assert new_folder(Path(), name).name == name


@given(st.text(st.characters() | st.sampled_from("./\\:\ud800")), st.sampled_from([1, 300]))
def test_any_text_is_one_harmless_part_of_a_path(text, repeats):
    name = safe_name(text * repeats)
    assert name.isprintable() and not set(name) & set('/\\:*?"<>| ')
    assert name[0] not in ".-" and name[-1] != "." and len(f"{name}-1000".encode()) <= 255


def test_names_that_windows_takes_for_devices(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    names = [safe_name(name) for name in ("con", "NUL.txt", "com1", "control")]
    assert names == ["run-con", "run-NUL.txt", "run-com1", "control"]
