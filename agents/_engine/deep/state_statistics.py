"""Running statistics of each state, which let all states learn at one pace.

They work on merged steps, which are [seed, action, state], and are saved with the networks. On a
set of mazes, where each batch has other states, they are those of the batch alone.
"""

import numpy as np
import torch

from maze_gym.arrays import Array, Floats
from maze_gym.errors import InputError

from ...deep.steps import EpisodeSteps
from ...settings import Settings
from ..engine import Engine
from . import cohort

DECAY = 0.8  # What is left of a state's past after each batch that visits it.

_ROUNDING = 1e-12  # A variance under this share of the mean square may be only rounding.
_TINY = 1e-300


class _RunningSums:
    def __init__(self, engine: Engine[Settings], name: str, count: int, option: str) -> None:
        self._name, self._run_on, task = name, engine.states_last, engine.task
        if not (task.has_env and self._run_on):
            return
        if not task.states:
            raise InputError(f"{option} needs states, and these Box observations have none")
        engine.allocate({name: np.zeros((count, 1, task.states))})

    def _add(self, visits: Floats, *others: Floats) -> Floats:
        """All are [seed, 1, state]. Returns the sums so far, in the same order."""
        if not self._run_on:
            return np.array([visits, *others])
        sums: Array = cohort.current().take(self._name).swapaxes(0, 1)
        sums[...] = np.where(visits > 0, DECAY * sums + [visits, *others], sums)
        return sums


class ReturnStatistics(_RunningSums):
    def __init__(self, engine: Engine[Settings]) -> None:
        super().__init__(engine, "return_statistics", 3, "standardise")

    def standardise(self, steps: EpisodeSteps) -> EpisodeSteps:
        """(G − mean) / deviation, of the returns from the step's state, this batch's included."""
        assert steps.squares is not None
        weights, returns = steps.weights.numpy().astype(float), steps.returns.numpy()
        terms = weights, weights * returns, weights * steps.squares.numpy()
        visits, *totals = self._add(*(term.sum(axis=1, keepdims=True) for term in terms))
        mean, square = totals / np.maximum(visits, _TINY)
        deviation = np.sqrt(np.maximum(square - mean**2, _ROUNDING * square + _TINY))
        scores = np.where(weights > 0, (returns - mean) / deviation, 0)
        return steps._replace(returns=torch.from_numpy(scores.astype(np.float32)), squares=None)


class VisitCounts(_RunningSums):
    def __init__(self, engine: Engine[Settings]) -> None:
        super().__init__(engine, "visit_counts", 2, "balance_states")

    def balance(self, steps: EpisodeSteps) -> EpisodeSteps:
        """Divide each step's weight by its state's visits an episode, this batch's included."""
        weights = steps.weights.numpy()
        now = weights.sum(axis=1, keepdims=True, dtype=float)
        visits, episodes = self._add(now, np.full_like(now, steps.episodes))
        balanced = weights * episodes / np.maximum(visits, _TINY)
        return steps._replace(weights=torch.from_numpy(balanced.astype(np.float32)))
