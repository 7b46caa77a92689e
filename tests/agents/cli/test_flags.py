import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pytest

from maze_agents.agent import Agent
from maze_agents.cli import _parse, main
from maze_agents.registry import AGENTS
from maze_agents.settings import Settings, setting


@dataclass(frozen=True)
class Fast(Settings):
    pace: float = setting(0.5, "how fast")
    width: int = setting(3, "the width in cells")
    style: Literal["a", "b"] = setting("a", "the style")
    layers: tuple[int, ...] = setting((8, 8), "the layers")


@dataclass(frozen=True)
class Slow(Settings):
    pace: float = setting(0.01, "how fast")
    width: float = setting(0.5, "the width in %")
    style: Literal["b", "c"] = setting("c", "the style")


@pytest.fixture
def help_of(monkeypatch, capsys):
    for name, owner in {"fast": Fast, "slow": Slow, "slower": Slow}.items():
        monkeypatch.setitem(AGENTS, name, type(name, (Agent,), {"Settings": owner}))
    monkeypatch.setenv("COLUMNS", "1000")

    def read(line):
        with pytest.raises(SystemExit):
            main([*line.split(), "--help"])
        return capsys.readouterr().out

    return read


def test_a_shared_flag_shows_each_agents_default_and_meaning(help_of):
    text = help_of("train")
    assert "how fast (default: 0.5 for fast; 0.01 for slow, slower)" in text
    assert (
        "For fast: the width in cells (default: 3). "
        "For slow, slower: the width in % (default: 0.5)." in text
    )
    assert "--style {a,b,c}" in text
    assert "seeds for each trial (default: 100, or 3 with" in help_of("sweep")


def test_help_for_one_agent_shows_only_its_flags(help_of):
    text = help_of("train --agent slow")
    assert "how fast (default: 0.01)" in text and "--style {b,c}" in text
    assert "--layers" not in text and "--alpha" not in text


@pytest.mark.usefixtures("help_of")
@pytest.mark.parametrize(
    "line, name, value",
    [
        ("train --agent fast --width 2", "width", 2),
        ("train --agent slow --width 2", "width", 2.0),
        ("sweep --agent fast slow --width 2 0.5", "width", [2, 0.5]),
        ("train --agent fast --layers 4,5 6", "layers", [4, 5, 6]),
        ("sweep --agent fast --agent q --layers 4,5 6", "layers", [[4, 5], [6]]),
        ("train --step-reward -1e-3", "step_reward", -0.001),
        ("train --step-reward=-1e-3", "step_reward", -0.001),
        ("sweep --step-reward -1e-3 0 -.5 -2E1", "step_reward", [-0.001, 0.0, -0.5, -20.0]),
        ("train --legend -1=wall -=floor", "legend", ["-1=wall", "-=floor"]),
        ("train --out -1e3", "out", "-1e3"),
    ],
)
def test_words_become_values(line, name, value):
    assert repr(getattr(_parse(line.split()), name)) == repr(value)


def test_a_setting_that_takes_one_of_our_flags(cli):
    Path("mine.py").write_text(
        "import dataclasses, maze_agents\n"
        "class Mine(maze_agents.QLearning):\n"
        "    @dataclasses.dataclass(frozen=True)\n"
        "    class Settings(maze_agents.QLearning.Settings):\n"
        "        out: int = 1\n"
    )
    result = cli("train --agent mine.py:Mine")
    assert result.code == 2 and "needs another name: argument --out" in result.err


def test_version(root, python):
    version = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert python(root / "train.py", "--version") == f"maze-gym {version}\n"
