import os
import shutil
import signal
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import maze_gym
from maze_agents.cli import main

os.environ["SDL_VIDEODRIVER"] = "dummy"
# A shell starts background jobs with Ctrl-C ignored, which the tests and their children inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parent.parent


@pytest.fixture
def env():
    return gymnasium.make("Maze16-v0")


@pytest.fixture
def cli(capsys):
    """Run a command in this process. Strings are split into words; paths are not."""

    def run(*parts):
        words = [
            word
            for part in parts
            for word in (part.split() if isinstance(part, str) else [str(part)])
        ]
        code = main(words)
        out, err = capsys.readouterr()
        # Whether this is said depends on which tests happened to run first.
        err = err.replace("Compiling for first use; this takes a few seconds.\n", "")
        return SimpleNamespace(code=code, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def program():
    """The start of a command line that runs `maze-gym` as a process of its own."""
    return [sys.executable, "-c", "from maze_agents.cli import program; program()"]


@pytest.fixture(scope="session")
def python():
    def run(*arguments, **options):
        done = subprocess.run(
            [sys.executable, *arguments], capture_output=True, text=True, **options
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        excuse = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        excuse("there is no Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # With no graphics card WebGL is slow, and without it TensorBoard draws in SVG.
        flags = ["--disable-gpu", "--disable-3d-apis", "--disable-quic", "--disable-sync"]
        flags += ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture(scope="session")
def events():
    """Read a run's event files with TensorBoard's own reader: {tag: [(step, value), ...]}."""
    from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

    def read(folder):
        found = defaultdict(list)
        for path in sorted(Path(folder).glob("*tfevents*")):
            for event in LegacyEventFileLoader(str(path)).Load():
                for value in event.summary.value:
                    is_scalar = value.HasField("simple_value")
                    found[value.tag].append(
                        (event.step, value.simple_value if is_scalar else value)
                    )
        return dict(found)

    return read


@pytest.fixture(scope="session")
def random_env():
    """A small maze with walls, blocks, traps and several starts and goals, made from a seed."""

    def make(seed, largest=4, **options):
        random = np.random.default_rng(seed)
        while True:
            shape = random.integers(1, largest + 1, size=2)
            cells = random.choice(5, size=shape, p=[0.5, 0.1, 0.15, 0.15, 0.1])
            maze = maze_gym.Maze(cells, *(random.random((2, *shape)) < 0.2))
            try:
                return gymnasium.make("Maze-v0", maze=maze, **options)
            except maze_gym.InputError:
                continue

    return make
