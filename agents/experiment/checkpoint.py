"""Save and load agents. A checkpoint is a NumPy `.npz` of plain arrays: it holds no pickle."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from maze_gym.arrays import Array
from maze_gym.errors import InputError
from maze_gym.exact.tables import Env
from maze_gym.wording import OTHER_CELLS

from .._engine.migrations import upgraded_settings
from .._engine.recorder import Recorder
from .._engine.spaces import Spaces
from .._engine.storage import arrays_of, restore
from ..agent import Agent
from ..registry import AgentSpec, settings_to_store, stored_class, stored_name, stored_settings
from ..settings import Code
from .env_settings import is_maze
from .files import FORMAT_VERSION, reading, replacing, versioned
from .held_files import newest

NAME = "checkpoint.npz"

# The beginnings of the names of arrays that hold states, or have a row for each.
_OF_STATES = "agent/batch_", "agent/episode_in_play", "agent/return_stat", "agent/visit_counts"


class Checkpoint(NamedTuple):
    path: Path
    header: dict[str, Any]
    contents: dict[str, Array]

    @classmethod
    def read(cls, path: Path, only: str | tuple[str, ...] = "", advice: str = "") -> "Checkpoint":
        """Reads the arrays whose names start with `only`."""
        path = newest(path)
        with reading(path, advice), path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            header = versioned(json.loads(stored["header"].item()), path)
            return cls(path, header, {k: stored[k] for k in stored.files if k.startswith(only)})

    def restore(self, agent: Agent, recorder: Recorder | None = None) -> None:
        with reading(self.path):
            misfit = restore(self.contents, self.header["format_version"], agent, recorder)
        if misfit:
            raise InputError(f"{self.path} does not fit this agent and env: see its {misfit!r}")

    def check_networks(self, agent: Agent) -> None:
        """A user's network may hold more than its weights, and only those are stored."""
        outputs = agent.engine.own_networks_outputs()
        with reading(self.path):
            pairs = [
                (own, outputs.get(k, own)) for k, own in self.header.get("outputs", {}).items()
            ]
            if outputs and agent.task.one_hot and "table" in self.contents:
                pairs.append((self.contents["table"], agent.table))
            alike = [
                np.allclose(a, b, 0, 0.01 * np.ptp(a) + 1e-5, equal_nan=True) for a, b in pairs
            ]
        if not all(alike):
            raise InputError(
                f"with the weights in {self.path}, this network gives other outputs than the one "
                "that was saved. Its code differs, or it has a random attribute that is neither a "
                "parameter nor a buffer; `register_buffer` would have that saved"
            )


def save(agent: Agent, path: str | os.PathLike[str]) -> None:
    """Save an agent, with all its seeds, to one file."""
    write_checkpoint(Path(path), agent)


def write_checkpoint(
    path: Path, agent: Agent, recorder: Recorder | None = None, **notes: object
) -> None:
    header = {
        "format_version": FORMAT_VERSION,
        "agent": stored_name(type(agent)),
        "spaces": agent.task.spaces._asdict(),
        "settings": settings_to_store(agent.settings),
        "cells": agent.task.cells,
        "outputs": agent.engine.own_networks_outputs(),
        **notes,
    }
    contents = arrays_of(agent, recorder) | ({"table": agent.table} if agent.task.states else {})
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, header=json.dumps(header), **contents)


def load(
    path: str | os.PathLike[str],
    env: Env | str | None = None,
    agent: AgentSpec | None = None,
    network: Code | None = None,
) -> Agent:
    """Load an agent from a file that `save` wrote, or from a run folder.

    It can act as it is, and train on if it is given an `env`. If its class or its network is your
    own, give that again.
    """
    path = Path(path)
    checkpoint = Checkpoint.read(path / NAME if path.is_dir() else path, only=("agent/", "table"))
    with reading(checkpoint.path):
        header = checkpoint.header
        name, spaces = header["agent"], Spaces.stored(header["spaces"])
        settings = upgraded_settings(header["settings"], header["format_version"], is_maze(env))
    kind = stored_class(name, agent)
    loaded = kind(spaces if env is None else env, **stored_settings(settings, network))
    is_alike = loaded.task.spaces._replace(shape=spaces.shape) == spaces
    if loaded.engine.takes_any_size and not is_alike:
        checkpoint = checkpoint._replace(contents=_carried_over(checkpoint.contents, loaded))
    elif not is_alike:
        raise InputError(f"{path} was trained on an env with other spaces: {spaces}")
    cells = header.get("cells")
    if cells and loaded.task.cells not in (cells, None):
        raise InputError(f"{path} {OTHER_CELLS}")
    if env is None:
        loaded.task.cells = cells
    checkpoint.restore(loaded)
    if loaded.task.spaces == spaces:
        checkpoint.check_networks(loaded)
    return loaded


def _carried_over(stored: dict[str, Array], agent: Agent) -> dict[str, Array]:
    """To mazes of another size: the networks go on, and what was kept of states starts afresh."""
    afresh = {k: array for k, array in arrays_of(agent, None).items() if k.startswith(_OF_STATES)}
    return stored | afresh | {"agent/batch_began": stored["agent/episode"]}
