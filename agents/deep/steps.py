"""What the samplers give. Every tensor is [seed, step]."""

from typing import NamedTuple

from torch import Tensor


class Steps(NamedTuple):
    observations: Tensor
    actions: Tensor
    rewards: Tensor
    next_observations: Tensor  # At an episode's end this is its last one, not the next's first.
    terminated: Tensor  # The episode is over, and nothing more could have been earned.
    truncated: Tensor  # The episode ran out of time; the next observation still has a value.


class Stretches(NamedTuple):
    """Stretches of k steps in a row, each as if it were one step. None crosses an episode's end."""

    observations: Tensor
    actions: Tensor  # The first.
    rewards: Tensor  # r_1 + γ r_2 + … + γ^(k−1) r_k
    next_observations: Tensor  # After the last.
    terminated: Tensor
    discounts: Tensor  # γ^k


class EpisodeSteps(NamedTuple):
    """The steps of whole episodes, each with its return.

    Steps with the same state and action are merged into one, with their mean return and a weight,
    so add over steps with `sum`. That leaves the gradient as it was for any loss that is linear in
    the return or is a squared error from it, and an update costs no more for long episodes.
    """

    observations: Tensor
    actions: Tensor
    returns: Tensor
    weights: Tensor
    episodes: int
    # The mean of G², if it was asked for. It and `returns` are then in double precision.
    squares: Tensor | None = None

    def sum(self, per_step: Tensor) -> Tensor:
        """[seed]: Σ_t of this, as a mean over the episodes."""
        return (per_step * self.weights).flatten(1).sum(dim=1) / self.episodes

    def mean(self, per_step: Tensor) -> Tensor:
        """[seed]: the mean over all steps."""
        return (per_step * self.weights).flatten(1).sum(dim=1) / self.weights.flatten(1).sum(dim=1)
