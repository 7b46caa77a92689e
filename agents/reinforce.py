"""REINFORCE: a policy network that ascends

    E[ Σ_t ∇ log π(a_t|s_t) (G_t − b(s_t)) ],    G_t = r_{t+1} + γ r_{t+2} + …

The baseline b is 0, as in the blog post, unless it is asked for. The policy is fixed during a
batch, so steps with the same state and action share their log π. We add up their returns first,
and then need the network only once for each state, not once for each step.
"""

from typing import Any

import torch
from torch import Tensor

from maze_gym.arrays import Array

from .neural import NeuralAgent
from .reinforce_settings import ReinforceSettings


def credit_episode(
    states: Any,
    actions: Any,
    rewards: Any,
    length: int,
    gamma: float,
    discount_updates: bool,
    returns: Array,
    counts: Array,
) -> None:
    """Add each step's G_t into `returns[action, state]`, and 1 into `counts`."""
    future = 0.0  # Monte-Carlo returns do not bootstrap, so a time-out earns nothing further.
    for t in range(length - 1, -1, -1):
        future = rewards[t] + gamma * future
        weight = gamma**t if discount_updates else 1.0
        returns[actions[t], states[t]] += weight * future
        counts[actions[t], states[t]] += weight


def policy_loss(
    log_policy: Tensor, returns: Tensor, counts: Tensor, values: Tensor | None
) -> Tensor:
    """−Σ_t log π(a_t|s_t) (G_t − b(s_t)). Tensors are [seed, action, state]."""
    advantages = returns if values is None else returns - counts * values.detach()
    return -(log_policy * advantages).sum(dim=(1, 2))


def value_loss(values: Tensor, returns: Tensor, counts: Tensor) -> Tensor:
    """½ Σ_t (b(s_t) − G_t)², less the G_t² that has no gradient."""
    return (0.5 * counts * values**2 - returns * values).sum(dim=(1, 2))


def entropy(log_policy: Tensor, counts: Tensor) -> Tensor:
    """Σ_t H(π(·|s_t))."""
    return -(log_policy.exp() * log_policy * counts.sum(dim=1, keepdim=True)).sum(dim=(1, 2))


class Reinforce(NeuralAgent):
    name = "reinforce"
    Settings = ReinforceSettings
    signals = "loss", "entropy", "gradient_norm"
    credit = staticmethod(credit_episode)

    def loss(
        self, log_policy: Tensor, values: Tensor | None, returns: Tensor, counts: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """By seed: what to minimise, its policy term, and the mean entropy of a step."""
        total = policy_term = policy_loss(log_policy, returns, counts, values)
        with torch.set_grad_enabled(self.settings.entropy_bonus > 0):
            entropy_term = entropy(log_policy, counts)
        if self.settings.entropy_bonus:
            total = total - self.settings.entropy_bonus * entropy_term
        if values is not None:
            total = total + value_loss(values, returns, counts)
        return total, policy_term, entropy_term / counts.sum(dim=(1, 2))
