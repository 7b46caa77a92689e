"""Probes laid out side by side as the table of one env."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from .probes import FALL, Path, Probe, shared_paths

ANYWHERE = -1


@dataclass(frozen=True, eq=False)
class Layout:
    """The first five arrays are [state, action]. Several states may share one observation."""

    next_state: Ints
    reward: Floats
    terminated: Bools
    truncated: Bools
    restart: Ints  # Where the next episode starts, or ANYWHERE.
    start_probability: Floats  # [state]
    observation: Ints  # [state]
    choices: Ints  # [probe, copy]: where the choice is made. Odd copies swap the two actions.
    anchors: Ints  # The shared states "bad", "zero" and "good", which are worth −1, 0 and 1.


def lay_out(probes: Sequence[Probe], gamma: float | None, copies: int, seed: int = 0) -> Layout:
    """The seed shuffles the observations, so that no two runs favour the same probe."""
    builder = _Builder(shared_paths(gamma))
    anchors = [builder.shared(name) for name in ("bad", "zero", "good")]
    builder.starts |= dict.fromkeys(anchors, 0.05 * len(probes))
    choices = [builder.probe(probe, copies) for probe in probes]

    names = list(dict.fromkeys(builder.looks))
    numbers = dict(zip(names, np.random.default_rng(seed).permutation(len(names)), strict=True))
    starts = np.array([builder.starts.get(state, 0.0) for state in range(len(builder.looks))])
    next_state, reward, terminated, truncated, restart = np.moveaxis(np.array(builder.moves), 2, 0)
    return Layout(
        next_state.astype(np.int64),
        reward,
        terminated.astype(bool),
        truncated.astype(bool),
        restart.astype(np.int64),
        starts / starts.sum(),
        np.array([numbers[name] for name in builder.looks]),
        np.array(choices),
        np.array(anchors),
    )


class _Move(NamedTuple):
    next_state: int
    reward: float
    terminated: bool = False
    truncated: bool = False
    restart: int = ANYWHERE


class _Builder:
    def __init__(self, shared: dict[str, Path]) -> None:
        self.moves: list[list[_Move]] = []
        self.looks: list[str] = []
        self.starts: dict[int, float] = {}
        self._paths = shared
        self._built: dict[str, int] = {}

    def probe(self, probe: Probe, copies: int) -> list[int]:
        for name, weight in probe.starts.items():
            state = self.shared(name)
            self.starts[state] = self.starts.get(state, 0) + weight
        moves = [self._follow(path, f"{probe.name} {i}") for i, path in enumerate(probe.paths)]
        choices = []
        for copy in range(copies):
            choices.append(self._state(f"{probe.name} #{copy}", moves[:: (-1) ** copy]))
            start = choices[-1]
            if probe.lead_in:
                start = self._state("lead-in", [_Move(start, 0)] * 2)
            self.starts[start] = 1 / copies
        return choices

    def shared(self, name: str) -> int:
        if name not in self._built:
            path = self._paths[name]
            state = self._built[name] = self._state(path.looks or name, [])
            move = self._follow(path, name)
            self.moves[state] = [move, move._replace(reward=FALL) if name == "cliff" else move]
        return self._built[name]

    def _follow(self, path: Path, name: str) -> _Move:
        """The first move of the path, whose other states are built from the last backwards."""
        restart = self.shared(path.restart) if path.restart else ANYWHERE
        ends = path.end == "terminated", path.end == "truncated"
        move = _Move(self.shared(path.to), path.rewards[-1], *ends, restart)
        for step in reversed(range(1, len(path.rewards))):
            state = self._state(path.looks or f"{name}, step {step}", [move] * 2)
            move = _Move(state, path.rewards[step - 1])
        return move

    def _state(self, looks: str, moves: list[_Move]) -> int:
        self.looks.append(looks)
        self.moves.append(moves)
        return len(self.looks) - 1
