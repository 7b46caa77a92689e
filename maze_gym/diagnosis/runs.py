"""One training of the learner on some of the probes, and what it showed."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from .env import ENV_ID, Folder
from .layout import lay_out
from .probes import Probe
from .readings import Reading
from .suspects import EITHER, RIGHT, Lineup
from .values import UnreadableError, ValueFit, tabulate

# Trains once on the probes in the folder, for about so many steps. It may return its values.
Learner = Callable[[Folder, int], object]

CONTROL, SECOND_CONTROL = "more", "now"  # Every learner that learns at all gets these right.


@dataclass(frozen=True)
class Run:
    steps: int
    readings: dict[str, Reading]
    values: ValueFit | str | None  # Or why they could not be read, or None if none were given.

    @property
    def learned(self) -> bool:
        return self.readings[CONTROL].leaning == RIGHT

    @property
    def controls(self) -> list[Reading]:
        return [self.readings[name] for name in (CONTROL, SECOND_CONTROL) if name in self.readings]

    def leaning(self, name: str) -> int:
        # Value that has yet to travel the whole way looks like too low a discount.
        if name == "cheap" and "reach" in self.readings and self.leaning("reach") != RIGHT:
            return EITHER
        return self.readings[name].leaning


@dataclass(frozen=True)
class Runner:
    learner: Learner
    lineup: Lineup
    discrete: bool

    def run(self, probes: list[Probe], copies: int, steps: int, seed: int) -> Run:
        gamma, paths = self.lineup.gamma, self.lineup.right_path
        layout = lay_out(probes, gamma, copies, seed)
        with tempfile.TemporaryDirectory(prefix="maze-gym-") as place:
            folder = Folder(Path(place).resolve())
            folder.write(layout, self.discrete)
            returned = self.learner(folder, steps)
            if not folder.count_steps():
                raise InputError(f"train returned without taking a step in {ENV_ID}")
            log = folder.read_steps()

        choices = {probe.name: states for probe, states in zip(probes, layout.choices, strict=True)}
        readings = {name: Reading.of(log, at, paths[name]) for name, at in choices.items()}
        if returned is None:
            return Run(len(log), readings, None)
        try:
            table = tabulate(returned, layout, self.discrete)
        except UnreadableError as reason:
            return Run(len(log), readings, str(reason))
        if table.shape[1] == 2 and readings[CONTROL].leaning == EITHER:  # It acts at random.
            readings = {n: Reading.of_q_values(table, at, paths[n]) for n, at in choices.items()}
        if gamma is None:
            return Run(len(log), readings, "their true size depends on γ, which was not given")
        return Run(len(log), readings, ValueFit.of(table, layout, log, gamma))
