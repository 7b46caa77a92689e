"""Test a user's policy gradient estimator against the exact gradient.

Two t-tests judge the mean of many one-episode estimates. One is along the exact gradient, and
judges size and sign. The other is along the direction in which half of the samples stray most
for their noise, and is made on the other half; it finds a fault that touches only a few states.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from maze_gym.arrays import Array, Floats
from maze_gym.errors import InputError, checked_integer
from maze_gym.exact.tables import Env, table_of
from maze_gym.streams import MAX_SEED
from maze_gym.table import TransitionTable

from ..neural import one_torch_thread
from ..rollouts import single_episodes
from ..task import Task
from .gradients import (
    all_observations,
    differentiate,
    exact_parts,
    gradient_of,
    log_policy_of,
    probabilities_of,
)

_FIRST_ROUND = 2000  # Episodes. Each later round doubles the total.
_STANDARD_ERRORS = 5.0  # Returns have heavy tails, so the usual 3 would cry wolf.
_SLACK = 0.01  # A bias under this share of the gradient's length is let pass.
# The standard errors of the size at which sampling may stop, and at which a pass still means
# something once the episodes have run out: half the right size is then four errors away.
_PRECISE, _PRECISE_ENOUGH = 0.06, 0.125
_RARE = 20  # A move that is expected fewer times than this.
_SKETCH = 256  # Longer gradients are hashed down to this many numbers for the second test.
_LONGEST_EPISODE = 100_000


class Episode(NamedTuple):
    """Each tensor has a row for each step. `rewards[t]` is the reward for `actions[t]`."""

    states: Tensor
    observations: Tensor
    actions: Tensor
    rewards: Tensor
    log_probs: Tensor  # log π(a_t|s_t), ready to be differentiated.


Estimator = Callable[[Episode], Tensor | Sequence[Tensor]]


@dataclass(frozen=True, repr=False)
class GradientCheck:
    """Prints as a report, and is true if it `passed`."""

    verdict: Literal["right", "wrong", "inconclusive"]
    reason: str
    size: float  # Of the mean estimate along the exact gradient; 1 is right.
    size_error: float  # Its standard error.
    cosine: float  # Between the mean estimate and the exact gradient.
    variance: float  # Of one episode's estimate, summed over the parameters.
    episodes: int

    @property
    def passed(self) -> bool:
        return self.verdict == "right"

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return (
            f"{self.verdict.capitalize()}: {self.reason}.\n"
            f"Over {self.episodes:,} episodes: size {self.size:.3f} ± {self.size_error:.3f} times "
            f"the exact gradient, cosine {self.cosine:.3f}, variance {self.variance:.3g}."
        )


def check_gradient(
    env: Env,
    policy: nn.Module,
    estimator: Estimator,
    gamma: float = 0.95,
    *,
    observations: Tensor | None = None,
    max_episodes: int = 64_000,
    seed: int = 0,
) -> GradientCheck:
    """Is the estimator unbiased for the gradient of the start's discounted value?

    `estimator(episode)` returns the loss that you would call `backward()` on, or the direction
    of ascent as a tensor for each parameter. `policy` and `observations` are as for
    `exact_gradient`. Episodes are played until the verdict is clear or `max_episodes` is reached.
    """
    max_episodes = checked_integer("max_episodes", max_episodes, 100)
    seed = checked_integer("seed", seed, 0, MAX_SEED)
    table = table_of(env)
    observations = all_observations(table, policy) if observations is None else observations
    log_policy = log_policy_of(table, policy, observations)
    exact = _flat(gradient_of(table, policy, log_policy, gamma))
    if not exact @ exact > 0:
        raise InputError("the exact gradient is zero here, so there is nothing to compare with")

    samples = _Samples(exact, seed)
    episodes = _episodes(Task(env.unwrapped), log_policy, observations, gamma, seed)
    with one_torch_thread():
        while True:
            wanted = min(max(samples.count, _FIRST_ROUND), max_episodes - samples.count)
            for episode in islice(episodes, wanted):
                samples.add(_estimate(estimator(episode), policy))
            last = samples.count == max_episodes
            unsampled = _unsampled(table, policy, log_policy, gamma, samples.count)
            result = samples.judge(unsampled, _PRECISE_ENOUGH if last else _PRECISE)
            if last or result.verdict != "inconclusive":
                return result


def _episodes(
    task: Task, log_policy: Tensor, observations: Tensor, gamma: float, seed: int
) -> Iterator[Episode]:
    """They end by themselves or once γ^t is negligible, as the env's time limit would bias them."""
    fading = math.log(1e-9) / math.log(max(gamma, 1e-9)) if gamma < 1 else math.inf
    limit = int(min(fading + (task.shortest or 0), _LONGEST_EPISODE))
    for steps in single_episodes(task, probabilities_of(log_policy), limit, seed):
        states, actions, rewards = map(torch.from_numpy, steps)
        if len(states) == _LONGEST_EPISODE:
            raise InputError(f"an episode ran past {_LONGEST_EPISODE:,} steps; use a lower gamma")
        yield Episode(
            states,
            observations[states],
            actions,
            rewards.to(log_policy),
            log_policy[states, actions],
        )


def _unsampled(
    table: TransitionTable, policy: nn.Module, log_policy: Tensor, gamma: float, episodes: int
) -> float:
    """How far a right estimator may be off for want of moves too rare to have been sampled well.

    A t-test cannot see what never happened, and a nearly certain policy owes most of its
    gradient to such moves.
    """
    probabilities = probabilities_of(log_policy)
    visits, values, q = (part[0] for part in exact_parts(table, probabilities[None], gamma))
    rare = visits * probabilities * (episodes * visits * probabilities < _RARE)
    terms = [
        (log_policy * torch.from_numpy(rare * pay).to(log_policy)).sum()
        for pay in (values, q - values)
    ]
    return float(sum(np.linalg.norm(_flat(differentiate(term, policy))) for term in terms))


def _estimate(result: Tensor | Sequence[Tensor], policy: nn.Module) -> Floats:
    if isinstance(result, list | tuple):
        return _flat(result)
    if not (isinstance(result, Tensor) and result.numel() == 1 and result.requires_grad):
        raise InputError(
            "the estimator must return a differentiable scalar loss, or a list of gradients"
        )
    return -_flat(differentiate(result, policy))


def _flat(tensors: Sequence[Tensor]) -> Floats:
    return torch.cat([tensor.detach().flatten() for tensor in tensors]).cpu().double().numpy()


class _Samples:
    """The errors of the estimates, in units of the exact gradient's length."""

    def __init__(self, exact: Floats, seed: int) -> None:
        self.count = 0
        self._length = float(np.linalg.norm(exact))
        self._direction = exact / self._length
        random = np.random.default_rng(seed)
        self._buckets = random.permutation(len(exact)) % _SKETCH
        self._signs = random.choice([-1.0, 1.0], len(exact))
        self._along: list[float] = []
        self._sketches: list[Array] = []
        self._sum, self._squares = np.zeros_like(exact), 0.0

    def add(self, estimate: Floats) -> None:
        if estimate.shape != self._sum.shape or not np.isfinite(estimate).all():
            raise InputError("the estimator must give a finite number for each trainable parameter")
        error = estimate / self._length - self._direction
        self._along.append(float(error @ self._direction))
        self._sketches.append(np.bincount(self._buckets, self._signs * error))
        self._sum += error
        self._squares += float(error @ error)
        self.count += 1

    def judge(self, unsampled: float, precision: float) -> GradientCheck:
        slack = _SLACK + unsampled / self._length
        along, bias = np.array(self._along), self._sum / self.count
        size, size_error = 1 + along.mean(), _standard_error(along)
        verdict: Literal["right", "wrong", "inconclusive"] = "wrong"
        if _is_biased(along, slack):
            reason = (
                "it points downhill"
                if size < 0
                else f"it is too {'large' if size > 1 else 'small'}"
            )
        elif _is_biased(self._most_suspect_direction(), slack):
            reason = "its direction is biased"
        elif max(size_error, slack) > precision:
            verdict = "inconclusive"
            reason = "too noisy to judge; try more episodes, a smaller maze or an untrained policy"
        else:
            verdict, reason = "right", "no bias was found in size or direction"
        cosine = size / max(np.linalg.norm(bias + self._direction), 1e-12)
        variance = (self._squares / self.count - bias @ bias) * self._length**2
        return GradientCheck(
            verdict, reason, float(size), size_error, float(cosine), float(variance), self.count
        )

    def _most_suspect_direction(self) -> Floats:
        """The second half's errors along Σ⁻¹μ of the first half's."""
        first, second = np.array_split(np.array(self._sketches), 2)
        spread = np.atleast_2d(np.cov(first.T))
        # Without the ridge, a rare event that is yet to happen would look like a certain bias.
        ridge = 1e-3 * np.trace(spread) + 1e-12
        direction = np.linalg.solve(spread + ridge * np.eye(len(spread)), first.mean(axis=0))
        return np.asarray(second @ direction / (np.linalg.norm(direction) or 1))


def _standard_error(values: Floats) -> float:
    return float(values.std(ddof=1) / math.sqrt(len(values)))


def _is_biased(errors: Floats, slack: float) -> bool:
    return bool(abs(errors.mean()) > slack + _STANDARD_ERRORS * _standard_error(errors))
