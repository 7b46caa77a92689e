"""Save and load agents. A checkpoint is a NumPy `.npz` of plain arrays: it holds no pickle."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from maze_gym.arrays import Array
from maze_gym.errors import InputError
from maze_gym.exact.tables import Env

from ..agent import Agent
from ..registry import AgentSpec, stored_class, stored_name
from ..task import Spaces
from .files import FORMAT_VERSION, reading, replacing, versioned
from .held_files import newest

NAME = "checkpoint.npz"


class Checkpoint(NamedTuple):
    path: Path
    header: dict[str, Any]
    arrays: dict[str, Array]

    @classmethod
    def read(cls, path: Path, only: str = "", advice: str = "") -> "Checkpoint":
        """Reads the arrays whose names start with `only`."""
        path = newest(path)
        with reading(path, advice), path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            header = versioned(json.loads(stored["header"].item()), path)
            return cls(path, header, {k: stored[k] for k in stored.files if k.startswith(only)})

    def restore(self, group: str, targets: dict[str, Array]) -> None:
        for name, target in targets.items():
            stored = self.arrays.get(f"{group}/{name}")
            if stored is None or (stored.shape, stored.dtype) != (target.shape, target.dtype):
                raise InputError(f"{self.path} does not fit this agent and env: see its {name!r}")
            target[...] = stored

    def group(self, group: str) -> dict[str, Array]:
        prefix = f"{group}/"
        return {k.removeprefix(prefix): v for k, v in self.arrays.items() if k.startswith(prefix)}


def save(agent: Agent, path: str | os.PathLike[str]) -> None:
    """Save an agent, with all its seeds, to one file."""
    write_checkpoint(Path(path), agent, {})


def write_checkpoint(
    path: Path, agent: Agent, groups: dict[str, dict[str, Array]], **notes: Any
) -> None:
    header = {
        "format_version": FORMAT_VERSION,
        "agent": stored_name(type(agent)),
        "spaces": agent.task.spaces._asdict(),
        "settings": asdict(agent.settings),
        **notes,
    }
    arrays: dict[str, Any] = {"table": agent.table} if agent.task.spaces.discrete else {}
    for group, members in {"agent": agent.arrays, **groups}.items():
        arrays |= {f"{group}/{name}": array for name, array in members.items()}
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, header=json.dumps(header), **arrays)


def load(
    path: str | os.PathLike[str], env: Env | str | None = None, agent: AgentSpec | None = None
) -> Agent:
    """Load an agent from a file that `save` wrote, or from a run folder.

    It can act as it is, and train on if it is given an `env`. For an agent class of your own,
    give that as `agent`.
    """
    path = Path(path)
    checkpoint = Checkpoint.read(path / NAME if path.is_dir() else path, only="agent/")
    with reading(checkpoint.path):
        header = checkpoint.header
        name, spaces, settings = (
            header["agent"],
            Spaces(**header["spaces"]),
            dict(header["settings"]),
        )
    loaded = stored_class(name, agent)(spaces if env is None else env, **settings)
    if loaded.task.spaces != spaces:
        raise InputError(f"{path} was trained on an env with other spaces: {spaces}")
    checkpoint.restore("agent", loaded.arrays)
    return loaded
