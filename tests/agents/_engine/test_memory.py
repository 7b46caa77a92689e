import pytest

from maze_agents import QLearning
from maze_agents._engine import memory
from maze_gym import InputError


@pytest.mark.parametrize(
    "line, folder, limit, used",
    [
        ("0::/jobs/mine", "jobs", "memory.max", "anon"),
        ("0::/", "", "memory.max", "anon"),
        ("4:memory:/docker/unseen", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_a_containers_limit_counts(tmp_path, monkeypatch, line, folder, limit, used):
    (tmp_path / "own").write_text(f"3:cpu,cpuacct:/\n{line}\n")
    (tmp_path / "jobs/mine").mkdir(parents=True)
    (tmp_path / "memory").mkdir()
    for place, most in [("jobs/mine", "max"), (folder, 2**27)]:
        (tmp_path / place / limit).write_text(f"{most}\n")
        (tmp_path / place / "memory.stat").write_text(f"file 99999999\n{used} {2**26}\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.free_memory() == 2**26
    with pytest.raises(InputError, match="seeds fit"):
        QLearning("Maze16-v0", seeds=100_000)
