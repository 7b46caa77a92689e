"""Bound the bias of the user's estimator, from its differences with a reference."""

import math

import numpy as np

from maze_gym.arrays import Floats

from .conventions import Recipe
from .reference import Reference, Sample
from .sketch import Sketch
from .truth import Truth

_STANDARD_ERRORS = 5.0  # Returns have heavy tails, so the usual 3 would cry wolf.
_SKETCH_ERROR = 1.25  # A sketch may misjudge a length by this factor.
_CLOSE_FIT = 1e-4  # Only rounding is left.
_TRIAL_EPISODES = 48


class Mean:
    """The running mean of vectors, and how far it may be from their expectation."""

    def __init__(self, size: int) -> None:
        self.count = 0
        self._sum, self._products = np.zeros(size), np.zeros((size, size))

    def add(self, rows: Floats) -> None:
        self.count += len(rows)
        self._sum += rows.sum(axis=0)
        self._products += rows.T @ rows

    @property
    def value(self) -> Floats:
        return self._sum / self.count

    @property
    def spread(self) -> float:
        """The root mean square length of one vector."""
        return math.sqrt(self._products.trace() / self.count)

    def error_along(self, direction: Floats) -> float:
        return math.sqrt(max(float(direction @ self._covariance() @ direction), 0))

    def length_bounds(self) -> tuple[float, float]:
        """Noise in any direction lengthens the mean, but only noise along it can shorten it."""
        variances = np.linalg.eigvalsh(self._covariance()).clip(0)
        length, margin = np.linalg.norm(self.value), _STANDARD_ERRORS * math.sqrt(variances.max())
        return float(length - margin - math.sqrt(variances.sum())), float(length + margin)

    def _covariance(self) -> Floats:
        return (self._products / self.count - np.outer(self.value, self.value)) / (self.count - 1)


class Comparison:
    """Each batch meets a reference fitted to earlier ones, so that no fit can hide a bias.

    Biases and sizes are shares of the target, which is the mean of the reference.
    """

    def __init__(
        self, truth: Truth, sketch: Sketch, recipes: list[Recipe], first: list[Sample]
    ) -> None:
        self._truth, self._sketch, self._recipes = truth, sketch, recipes
        self._fit(first)
        self._differences, self._references = (Mean(len(first[0].estimate)) for _ in range(2))
        self._batches, self._last = 0, first

    def add(self, batch: list[Sample]) -> None:
        if self._batches in (1, 3, 7):  # A stateful estimator has had time to settle.
            self._fit(self._last)
        references = np.array(list(map(self._reference, batch)))
        self._references.add(references)
        self._differences.add([sample.estimate for sample in batch] - references)
        self._batches, self._last = self._batches + 1, batch

    def _fit(self, batch: list[Sample]) -> None:
        recipe = self._recipes[0]
        if len(self._recipes) > 1:
            recipe = closest(self._truth, self._sketch, self._recipes, batch)
        self._reference = Reference(self._truth, self._sketch, recipe, batch)

    @property
    def count(self) -> int:
        return self._differences.count

    def size(self) -> tuple[float, float]:
        """The mean estimate along the target, and its standard error."""
        along = self._target / (self._target @ self._target or 1)
        return float(1 + self._differences.value @ along), self._differences.error_along(along)

    def cosine(self) -> float:
        mean = self._target + self._differences.value
        lengths = np.linalg.norm(mean) * np.linalg.norm(self._target)
        return float(mean @ self._target / (lengths or 1))

    def least_bias_in_size(self) -> float:
        size, error = self.size()
        share = np.linalg.norm(self._target) / self._target_bounds()[1]
        return float(share * (abs(size - 1) - _STANDARD_ERRORS * error))

    def bias_bounds(self) -> tuple[float, float]:
        least, most = self._differences.length_bounds()
        shortest, longest = self._target_bounds()
        return max(least / longest, self.least_bias_in_size()), _SKETCH_ERROR * most / shortest

    @property
    def _target(self) -> Floats:
        return self._references.value if self._reference.mean is None else self._reference.mean

    def _target_bounds(self) -> tuple[float, float]:
        if self._reference.mean is not None:
            return (float(np.linalg.norm(self._target)),) * 2
        # Estimates that match the reference but for rounding pass, however faint the target is.
        floor = 10 * _CLOSE_FIT * self._references.spread or 1e-12
        shortest, longest = self._references.length_bounds()
        return max(shortest, floor), max(longest, floor)


def closest(truth: Truth, sketch: Sketch, recipes: list[Recipe], batch: list[Sample]) -> Recipe:
    """The recipe that best reproduces the estimates; of equals, the first."""

    def pay(sample: Sample) -> float:
        rewards = truth.transitions.reward[sample.path]
        return float(rewards @ truth.gamma ** np.arange(len(rewards)))

    # From the worst episode to the best, as rare rewards tell the recipes apart.
    ranked = sorted(batch, key=pay)
    few = _TRIAL_EPISODES // 4
    trial = ranked[:few] + batch[: 2 * few] + ranked[-few:]
    misfits = [Reference(truth, sketch, recipe, trial).misfit(trial) for recipe in recipes]
    return recipes[int(np.argmin(np.maximum(misfits, _CLOSE_FIT)))]
