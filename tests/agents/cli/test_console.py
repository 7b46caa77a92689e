import io
import sys
from pathlib import Path, PureWindowsPath

import pytest

from maze_agents.cli import main
from maze_agents.cli.console import quoted


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "ascii"])
def test_arrows_and_greek_in_an_encoding_that_lacks_them(monkeypatch, encoding):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    assert main(["train", "--name", "迷路"]) == 0
    printed = stream.buffer.getvalue().decode(encoding)
    assert "gamma = 0.95" in printed and "|*>  *>  *v |" in printed and "?" not in printed
    assert Path("runs/迷路/summary.json").exists()


@pytest.mark.parametrize(
    "path, word",
    [
        (r"runs\20-q", "runs/20-q"),
        (r"runs\迷路", "runs/迷路"),
        (r"C:\Users\Ann O'Neil\runs", '"C:/Users/Ann O\'Neil/runs"'),
        (r"R&D\seed=3,a", '"R&D/seed=3,a"'),
        (r"it's\$5", "'it''s/$5'"),
    ],
)
def test_paths_in_commands_on_windows(monkeypatch, path, word):
    monkeypatch.setattr(sys, "platform", "win32")
    assert quoted(PureWindowsPath(path)) == word


@pytest.mark.skipif(sys.platform == "win32", reason="for POSIX shells")
def test_paths_in_commands_elsewhere():
    assert quoted(Path("my runs/$a")) == "'my runs/$a'"
