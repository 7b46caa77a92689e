"""An estimator that is right by construction, tuned to resemble the user's.

One episode's estimate is many times longer than the gradient, so plain averaging would need
about a million episodes to rule out a bias of 5%. But on the same episode, two right estimators
share most of their noise, and their difference shows a bias far sooner.

The reference follows a recipe. Least squares chooses its baseline, and how much it adds of some
terms whose mean is zero (control variates). A poor fit costs precision, and adds no bias.
"""

from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from maze_gym.arrays import Floats, Ints

from .conventions import Recipe
from .episodes import Path
from .sketch import Sketch
from .truth import Truth

_LAMBDAS = (0.5, 0.8, 0.95, 1.0)  # Mixtures of these come close to GAE with any λ.


class Sample(NamedTuple):
    path: Path
    weight: float  # In an average over episodes.
    estimate: Floats  # The user's, sketched and weighted.


class Reference:
    def __init__(self, truth: Truth, sketch: Sketch, recipe: Recipe, samples: list[Sample]) -> None:
        self.recipe = recipe
        self._truth, self._scores, self._gamma = truth, sketch.scores, truth.gamma
        self._discounted = "no-discount" not in recipe.conventions
        # The other recipes' means have no formula, and are sampled.
        self.mean: Floats | None = None
        if recipe.is_plain_sum:
            self.mean = sketch(truth.gradient if self._discounted else truth.undiscounted_gradient)
        self._fit(samples)

    def __call__(self, sample: Sample) -> Floats:
        path = sample.path
        scores = sample.weight * self._scores[path.states, path.actions]
        returns = _to_go(self._truth.transitions.reward[path], self._gamma)
        weights = self.recipe.weights(returns, self._baselines[0, path.states], self._gamma)
        if self.mean is None:
            return weights @ scores
        weights += self._amounts @ self._controls(path)
        weights -= self._baselines[1:, path.states].sum(axis=0)
        return np.asarray(weights @ scores - self._amounts[0] * self.mean)

    def misfit(self, samples: list[Sample]) -> float:
        """The size of the differences from the user's estimates, as a share of theirs."""
        estimates = np.array([sample.estimate for sample in samples])
        differences = estimates - list(map(self, samples))
        return float(np.linalg.norm(differences) / (np.linalg.norm(estimates) or 1))

    def _controls(self, path: Path) -> Floats:
        """[control, step]: weights that add nothing on average; but the first adds `mean`."""
        truth, gamma = self._truth, self._gamma
        rewards, errors = truth.transitions.reward[path], truth.td_errors[path]
        advantages = truth.advantages[path.states, path.actions]
        powers = gamma ** np.arange(len(rewards))
        later_luck = [_to_go(errors, gamma * decay) - errors for decay in _LAMBDAS]
        terms = np.array([advantages, errors - advantages, *later_luck])
        earlier_pay = [pay.cumsum() - pay for pay in (rewards, powers * rewards)]
        return np.vstack([terms * powers if self._discounted else terms, *earlier_pay])

    def _fit(self, samples: list[Sample]) -> None:
        """Solve the normal equations, to which each episode adds only where it has been."""
        seen = np.unique(np.concatenate([sample.path.states for sample in samples]))
        # Where γ^t multiplies the returns, a baseline is right with it and without it.
        kinds = 2 if self.recipe.is_plain_sum and self._discounted else 1
        controls = len(self._controls(samples[0].path)) if self.recipe.is_plain_sum else 0
        size = kinds * len(seen) + controls
        products, targets = np.zeros((size, size)), np.zeros(size)
        for sample in samples:
            states, terms, target = self._equations(sample, kinds)
            places = np.searchsorted(seen, states) + len(seen) * np.arange(kinds)[:, None]
            unknowns = np.append(places, np.arange(size - controls, size))
            products[np.ix_(unknowns, unknowns)] += terms @ terms.T
            targets[unknowns] += terms @ target
        scales = np.sqrt(products.diagonal())
        scales = np.where(scales > 1e-7 * scales.max(), scales, np.inf)  # The rest is rounding.
        products = products / np.outer(scales, scales) + 1e-10 * np.eye(size)
        solution = np.linalg.solve(products, targets / scales) / scales
        baselines = solution[: size - controls].reshape(kinds, -1)
        typical = np.median(baselines, axis=1, keepdims=True)
        self._baselines = np.repeat(typical, self._truth.transitions.states, axis=1)
        self._baselines[:, seen] = baselines
        self._amounts = solution[size - controls :]

    def _equations(self, sample: Sample, kinds: int) -> tuple[Ints, Floats, Floats]:
        """The states visited, the term that each unknown multiplies, and what should be the sum."""
        path, weight, estimate = sample
        scores = weight * self._scores[path.states, path.actions]
        effects = self.recipe.effects(scores, self._gamma)
        returns = _to_go(self._truth.transitions.reward[path], self._gamma)
        target = estimate - self.recipe.prepared(returns) @ effects
        states = np.unique(path.states)
        visits = (states[:, None] == path.states).astype(float)
        terms = np.vstack([-visits @ each for each in (effects, scores)[:kinds]])
        if self.mean is not None:
            terms = np.vstack([terms, self._controls(path) @ scores])
        if self.recipe.rescales_baseline:
            # The episode's scale depends on the baseline, so only directions can be matched.
            along = estimate / (np.linalg.norm(estimate) or 1)
            terms, target = terms - np.outer(terms @ along, along), target - target @ along * along
        return states, terms, target


def _to_go(values: Floats, factor: float) -> Floats:
    """Σ_k factor^k values[t + k], for each t."""
    return np.asarray(lfilter([1.0], [1.0, -factor], values[::-1])[::-1])
