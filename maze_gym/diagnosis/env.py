"""Probe-v0, and the folder through which its copies, in any process, report their steps."""

import os
import sys
from bisect import bisect
from pathlib import Path
from random import Random
from typing import SupportsInt, cast

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

from ..arrays import Ints
from ..errors import InputError
from .layout import ANYWHERE, Layout

ENV_ID = "maze_gym:Probe-v0"
FOLDER_VARIABLE = "MAZE_GYM_PROBES"

Observation = int | NDArray[np.float32]


class Folder:
    """One run's layout, and a log to which every step adds two bytes."""

    def __init__(self, path: Path) -> None:
        self.path, self.layout, self.log = path, path / "maze-gym-probes.npz", path / "steps"
        self.copy = path / "users-files"

    @classmethod
    def find(cls) -> "Folder":
        # A fork server keeps the variables that it started with, but passes on today's sys.path.
        for place in filter(None, [os.environ.get(FOLDER_VARIABLE), *sys.path]):
            if (folder := cls(Path(place))).layout.is_file():
                return folder
        raise InputError(
            f"{ENV_ID} exists only while `maze-gym diagnose` runs, in processes that inherit "
            f"its variable {FOLDER_VARIABLE}"
        )

    def write(self, layout: Layout, discrete: bool) -> None:
        np.savez(self.layout, discrete=discrete, **vars(layout))

    def count_steps(self) -> int:
        return self.log.stat().st_size // 2 if self.log.exists() else 0

    def read_steps(self) -> Ints:
        """2 × state + action for each step, in the order in which all the envs took them."""
        return np.fromfile(self.log, "<u2", self.count_steps()).astype(np.int64)


def observe(number: int, count: int, discrete: bool) -> Observation:
    if discrete:
        return number
    one_hot = np.zeros(count, dtype=np.float32)
    one_hot[number] = 1
    return one_hot


class ProbeEnv(gymnasium.Env[Observation, SupportsInt]):
    """Each episode is one probe. Some decide where the next starts. Only the first seed counts."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, observation: None = None) -> None:
        if observation is not None:
            raise InputError(
                f"{ENV_ID} has no maze to show, so it takes no observation={observation!r}; it "
                "shows one-hot vectors, or whole numbers under `maze-gym diagnose --discrete`"
            )
        folder = Folder.find()
        with np.load(folder.layout) as stored:
            arrays = dict(stored)
        self._discrete = bool(arrays.pop("discrete"))
        layout = Layout(**arrays)
        columns = layout.next_state, layout.reward, layout.terminated, layout.truncated
        flat = (column.ravel().tolist() for column in (*columns, layout.restart))
        self._moves = list(zip(*flat, strict=True))
        self._shown: list[int] = layout.observation.tolist()
        self._count = max(self._shown) + 1
        self._thresholds = layout.start_probability.cumsum().tolist()
        self._state = self._restart = ANYWHERE
        self._luck: Random | None = None
        self._log = str(folder.log)
        folder.log.touch()

        self.render_mode = render_mode
        self.action_space = Discrete(2)
        seen = Discrete(self._count) if self._discrete else Box(0, 1, (self._count,), np.float32)
        self.observation_space = cast(gymnasium.Space[Observation], seen)

    def reset(
        self, *, seed: int | None = None, options: dict[str, object] | None = None
    ) -> tuple[Observation, dict[str, object]]:
        super().reset(seed=seed)
        # A script that gives every episode the same seed must still meet every probe.
        self._luck = self._luck or Random(seed)
        self._state = self._restart
        if self._state == ANYWHERE:
            self._state = bisect(self._thresholds, self._luck.random() * self._thresholds[-1])
        return self._observe(), {}

    def step(self, action: SupportsInt) -> tuple[Observation, float, bool, bool, dict[str, object]]:
        chosen = action.item() if hasattr(action, "item") else action
        if chosen not in (0, 1):
            raise InputError(f"the probes' actions are 0 and 1, not {action!r}")
        move = 2 * self._state + int(chosen)
        # Unbuffered and appended, so that workers can share the log and be killed at any time.
        log = os.open(self._log, os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0))
        os.write(log, move.to_bytes(2, "little"))
        os.close(log)
        self._state, reward, terminated, truncated, self._restart = self._moves[move]
        return self._observe(), reward, terminated, truncated, {}

    def render(self) -> NDArray[np.uint8] | None:
        """There is nothing to see, but a script that records videos must get frames."""
        return np.zeros((16, 16, 3), np.uint8) if self.render_mode == "rgb_array" else None

    def _observe(self) -> Observation:
        return observe(self._shown[self._state], self._count, self._discrete)
