"""Test a user's policy gradient estimator against the exact gradient, and give a verdict."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from maze_gym.errors import checked_integer, checked_number
from maze_gym.exact.tables import Env
from maze_gym.streams import MAX_SEED

from .comparison import Comparison, closest
from .conventions import checked_conventions, combinations, describe, recipes
from .episodes import Estimator, estimate, play
from .networks import PolicyNetwork
from .reference import Sample
from .sketch import Sketch
from .truth import Truth

Verdict = Literal["right", "conventional", "wrong", "inconclusive"]

_RULED_OUT = 0.05  # Right: the bias is less than this share of the gradient's length.
_PROVEN = 0.01  # Wrong: it is more than this share.
_ALIGNED = 0.9  # With a lower cosine, no change of scale would put the estimate right.
_MOSTLY_SEEN = 0.25  # With more of the gradient unseen, standard errors are not to be trusted.
_GUIDED_SHARE = 0.25
_BATCH, _EARLY_BATCHES = 500, 7
_ADVICE = "try more episodes, a smaller maze or an untrained policy"
_TOO_RARE = f"too much of the exact gradient comes from events too rare to sample; {_ADVICE}"


@dataclass(frozen=True, repr=False)
class GradientCheck:
    """Prints as a report, and is true if it `passed`. What was not measured is NaN."""

    verdict: Verdict
    reason: str
    size: float = math.nan  # Of the mean estimate along the gradient checked against; 1 is right.
    size_error: float = math.nan  # Its standard error.
    cosine: float = math.nan  # Between the mean estimate and that gradient.
    variance: float = math.nan  # Of one episode's estimate, summed over the parameters.
    episodes: int = 0
    conventions: tuple[str, ...] = ()  # Those that the estimator was found to follow.

    @property
    def passed(self) -> bool:
        return self.verdict == "right"

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        headline = f"{self.verdict.capitalize()}: {self.reason}."
        if self.verdict == "conventional":
            headline += f"\nTo accept that, pass conventions={list(self.conventions)}."
        if math.isnan(self.size):
            return headline
        return (
            f"{headline}\nOver {self.episodes:,} episodes: size {self.size:.3f} ± "
            f"{self.size_error:.3f}, cosine {self.cosine:.3f}, variance {self.variance:.3g}."
        )


@torch.enable_grad()
def check_gradient(
    env: Env,
    policy: nn.Module,
    estimator: Estimator,
    gamma: float = 0.95,
    *,
    conventions: str | Iterable[str] = (),
    observations: Tensor | None = None,
    max_episodes: int = 64_000,
    seed: int = 0,
) -> GradientCheck:
    """Is the estimator unbiased for the gradient of the start's discounted value?

    `estimator(episode)` returns the loss that you would call `backward()` on, or the direction
    of ascent as a tensor for each parameter. `policy` and `observations` are as for
    `exact_gradient`. Episodes are played until the verdict is clear or `max_episodes` is reached.

    `conventions` names the departures from that gradient that you intend: any of "no-discount",
    "mean", "centred" and "normalised".
    """
    gamma = checked_number("gamma", gamma, 0, 1)
    intended = checked_conventions(conventions)
    max_episodes = checked_integer("max_episodes", max_episodes, 100)
    seed = checked_integer("seed", seed, 0, MAX_SEED)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # Each episode's tensors are too small to share out.
    try:
        truth = Truth(PolicyNetwork(env, policy, observations), gamma)
        if truth.is_flat:
            return GradientCheck(
                "inconclusive",
                "the exact gradient is zero to within rounding: either all actions are equally "
                "good, or the goal is too far for episodes to arrive",
            )
        return _Trial(truth, estimator, max_episodes, seed).judge(intended)
    finally:
        torch.set_num_threads(threads)


class _Trial:
    def __init__(self, truth: Truth, estimator: Estimator, max_episodes: int, seed: int) -> None:
        self._truth, self._sketch = truth, Sketch(truth, seed)
        self._batch_size = min(_BATCH, max_episodes // 2)
        self._never_seen = truth.unseen_share(max_episodes - self._batch_size)
        self._batches = self._sample(estimator, max_episodes, seed)
        self._recent: deque[list[Sample]] = deque(maxlen=2)
        self._episodes = 0
        self._sum, self._squares = np.zeros_like(truth.gradient), 0.0

    def judge(self, intended: tuple[str, ...]) -> GradientCheck:
        first = next(self._batches)
        if self._never_seen > _MOSTLY_SEEN:
            return self._result("inconclusive", self._why_unseen(first))
        comparison = Comparison(self._truth, self._sketch, recipes(intended), first)
        verdict, found = self._weigh(comparison, islice(self._batches, _EARLY_BATCHES)), None
        if verdict == "inconclusive":
            # A convention's noise can hide its bias for long, though its form is plain to see.
            found = self._recognise(intended, _PROVEN, more=()) or None
            if not found:
                verdict = self._weigh(comparison, self._batches)
        if verdict == "right":
            reason = "no bias was found in size or direction"
            if intended:
                reason += f", given that it {describe(intended)}"
            return self._result(verdict, reason, comparison, intended)
        if not self._squares and verdict == "wrong":
            reason = "its gradient is zero in every episode; is the loss cut off from `log_probs`?"
            return self._result(verdict, reason, comparison)
        if verdict == "wrong":
            found = self._recognise(intended, _RULED_OUT, more=self._batches)
        if found:
            return self._result("conventional", f"it {describe(found)}", comparison, found)
        if found is not None:
            reason = "it estimates the exact gradient, and follows no convention"
            return self._result("wrong", reason, comparison)
        if verdict == "wrong":
            return self._result(verdict, _fault(comparison), comparison)
        if self._never_seen >= _RULED_OUT:
            return self._result(verdict, _TOO_RARE, comparison)
        reason = f"it is too noisy to rule out a bias of {_RULED_OUT:.0%}; {_ADVICE}"
        return self._result(verdict, reason, comparison)

    def _weigh(self, comparison: Comparison, batches: Iterable[list[Sample]]) -> Verdict:
        for batch in batches:
            comparison.add(batch)
            least, most = comparison.bias_bounds()
            unseen = self._truth.unseen_share(comparison.count)
            if unseen <= _MOSTLY_SEEN and least > _PROVEN + unseen:
                return "wrong"
            if most + unseen < _RULED_OUT:
                return "right"
            if most < _PROVEN and self._never_seen >= _RULED_OUT:
                break  # Neither verdict can come.
        return "inconclusive"

    def _recognise(
        self, intended: tuple[str, ...], within: float, more: Iterable[list[Sample]]
    ) -> tuple[str, ...] | None:
        """Other conventions, under which the episodes seen show a bias of less than `within`."""
        earlier, latest = self._recent
        candidates = [recipe for names in [intended, *combinations()] for recipe in recipes(names)]
        recipe = closest(self._truth, self._sketch, candidates, earlier + latest)
        if recipe.conventions == intended:
            return None
        comparison = Comparison(self._truth, self._sketch, [recipe], earlier)
        for batch in chain([latest], more):
            comparison.add(batch)
            least, most = comparison.bias_bounds()
            if least > _PROVEN:
                break
            if most < within:
                return recipe.conventions
        return None

    def _sample(self, estimator: Estimator, episodes: int, seed: int) -> Iterator[list[Sample]]:
        guided_share = _GUIDED_SHARE if self._never_seen <= _MOSTLY_SEEN else 0
        paths = islice(play(self._truth, guided_share, seed), episodes)
        while some := list(islice(paths, self._batch_size)):
            batch = []
            for path, weight in some:
                ascent = estimate(estimator, self._truth.network, path)
                self._sum += weight * ascent
                self._squares += weight * float(ascent @ ascent)
                batch.append(Sample(path, weight, weight * self._sketch(ascent)))
            self._episodes += len(batch)
            self._recent.append(batch)
            yield batch

    def _why_unseen(self, batch: list[Sample]) -> str:
        arrivals = sum(self._truth.transitions.success[sample.path][-1] for sample in batch)
        if arrivals >= len(batch) / 20:
            return _TOO_RARE
        few = f"only {arrivals}" if arrivals else "none"
        return f"{few} of {len(batch)} episodes arrived at a goal; {_ADVICE}"

    def _result(
        self,
        verdict: Verdict,
        reason: str,
        comparison: Comparison | None = None,
        conventions: tuple[str, ...] = (),
    ) -> GradientCheck:
        mean = self._sum / self._episodes
        variance = float(self._squares / self._episodes - mean @ mean)
        if comparison is None:
            return GradientCheck(verdict, reason, variance=variance, episodes=self._episodes)
        size, error = comparison.size()
        return GradientCheck(
            verdict, reason, size, error, comparison.cosine(), variance, self._episodes, conventions
        )


def _fault(comparison: Comparison) -> str:
    size, error = comparison.size()
    if size + _PROVEN + 3 * error < 0:
        return "it points downhill"
    if comparison.least_bias_in_size() <= _PROVEN or comparison.cosine() < _ALIGNED:
        return "its direction is biased"
    return f"it is too {'large' if size > 1 else 'small'}"
