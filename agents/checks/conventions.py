"""The ways in which working code commonly departs from Σ_t γ^t (G_t − b(s_t)) ∇log π(a_t|s_t)."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np

from maze_gym.arrays import Floats
from maze_gym.errors import InputError

CONVENTIONS = {
    "no-discount": "leaves out γ^t",
    "mean": "takes the mean over steps",
    "centred": "subtracts the episode's mean return",
    "normalised": "normalises returns or advantages within the episode",
}


@dataclass(frozen=True)
class Recipe:
    """One way to turn an episode's returns and baselines into a weight for each step."""

    conventions: tuple[str, ...]
    # What "normalised" applies to: "returns" G_t, "advantages" G_t − b, or "terms" γ^t (G_t − b).
    normalises: str | None = None
    ddof: int = 0  # NumPy's standard deviation has 0, and torch's has 1.

    @property
    def is_plain_sum(self) -> bool:
        """Whether a baseline leaves the mean as it is. Otherwise it is part of the mean."""
        return set(self.conventions) <= {"no-discount"}

    @property
    def rescales_baseline(self) -> bool:
        return self.normalises in ("advantages", "terms")

    def weights(self, returns: Floats, baselines: Floats, gamma: float) -> Floats:
        before, after = self._factors(len(returns), gamma)
        terms = before * (self.prepared(returns) - baselines)
        if self.rescales_baseline:
            return after * self._normalised(terms)
        return after * (terms - terms.mean() if "centred" in self.conventions else terms)

    def prepared(self, returns: Floats) -> Floats:
        """The returns as they are when the baseline is taken off."""
        return self._normalised(returns) if self.normalises == "returns" else returns

    def effects(self, scores: Floats, gamma: float) -> Floats:
        """[step, number]: what a unit of each step's advantage adds, before any rescaling."""
        before, after = self._factors(len(scores), gamma)
        effects = after[:, None] * scores
        if self.rescales_baseline or "centred" in self.conventions:
            effects -= effects.mean(axis=0)
        return effects * before[:, None] if self.normalises == "terms" else effects

    def _factors(self, steps: int, gamma: float) -> tuple[Floats, Floats]:
        """What multiplies each step before centring, and after."""
        ones = np.ones(steps)
        discounts = (
            ones if "no-discount" in self.conventions else np.asarray(gamma ** np.arange(steps))
        )
        before, after = (discounts, ones) if self.normalises == "terms" else (ones, discounts)
        return before, after / steps if "mean" in self.conventions else after

    def _normalised(self, values: Floats) -> Floats:
        centred = values - values.mean()
        deviation = np.sqrt(centred @ centred / max(len(values) - self.ddof, 1))
        return np.asarray(centred / (deviation + 1e-8))


def recipes(conventions: tuple[str, ...]) -> list[Recipe]:
    if "normalised" not in conventions:
        return [Recipe(conventions)]
    kinds = ["returns", "advantages"] + ([] if "no-discount" in conventions else ["terms"])
    return [Recipe(conventions, kind, ddof) for kind in kinds for ddof in (1, 0)]


def combinations() -> list[tuple[str, ...]]:
    """Every set of conventions, the smallest first."""
    choices = product(["", "no-discount"], ["", "mean"], ["", "centred", "normalised"])
    return sorted((tuple(filter(None, choice)) for choice in choices), key=len)


def checked_conventions(names: str | Iterable[str]) -> tuple[str, ...]:
    given = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if unknown := [name for name in given if str(name) not in CONVENTIONS]:
        raise InputError(f"{unknown[0]!r} is not a convention; choose from {list(CONVENTIONS)}")
    if {"centred", "normalised"} <= set(given):
        given.remove("centred")  # Normalising centres too.
    return tuple(name for name in CONVENTIONS if name in given)


def describe(conventions: tuple[str, ...]) -> str:
    return " and ".join(CONVENTIONS[name] for name in conventions)
