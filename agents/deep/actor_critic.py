"""Advantage actor-critic (Sutton and Barto, section 13.5, with the n-step return of section 7.1).

The critic V learns the n-step return, and the actor π ascends ∇ log π(a_t|s_t) A_t, where

    G_t = r_{t+1} + γ r_{t+2} + … + γ^(n−1) r_{t+n} + γ^n V(s_{t+n}),    A_t = G_t − V(s_t)
"""

from dataclasses import dataclass

import numpy as np

from maze_gym.arrays import Array, Bools, Floats
from maze_gym.errors import InputError

from ..agent import Advice
from ..settings import setting
from . import DeepAgent, DeepSettings, Signals, fitting, set_fitting


@dataclass(frozen=True)
class ActorCriticSettings(DeepSettings):
    hidden: tuple[int, ...] = setting((32,), "the sizes of the hidden tanh layers", 1, 65_536)
    learning_rate: float = setting(0.01, "the step size", high=1e30, positive=True)
    batch_steps: int = setting(32, "env steps for each update", 1, 10**6)
    n_steps: int = setting(8, "rewards in a return, before the critic stands in for the rest", 1)
    entropy_bonus: float = setting(0.01, "the weight of the policy's entropy in the objective", 0)
    anneal_entropy: bool = setting(False, "let that weight fall evenly to 0 over the episodes")
    reward_scale: float = setting(1.0, "multiply the rewards by this", high=1e30, positive=True)
    standardise: bool = setting(False, "give each batch's advantages a mean of 0 and a spread of 1")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.standardise and self.batch_steps < 2:
            raise InputError("standardise needs a batch_steps of 2 or more")


def n_step_returns(
    rewards: Array, next_values: Array, terminated: Bools, truncated: Bools, gamma: float, n: int
) -> Array:
    """G_t for each step. It looks fewer than n steps ahead where the episode or the batch ends."""
    returns = np.empty_like(rewards)
    for t in range(len(rewards)):
        last = t
        while last + 1 < min(t + n, len(rewards)) and not (terminated[last] or truncated[last]):
            last += 1
        # A time-out is not terminal: the next state still has its value, so we bootstrap from it.
        future = 0.0 if terminated[last] else next_values[last]
        for k in range(last, t - 1, -1):
            future = rewards[k] + gamma * future
        returns[t] = future
    return returns


class ActorCritic(DeepAgent[ActorCriticSettings]):
    name = "actor-critic"
    Settings = ActorCriticSettings
    signals = "loss", "value_loss", "entropy", "gradient_norm"
    maze16_episodes = 400
    fits, set_fits = fitting.ACTOR_CRITIC, set_fitting.ACTOR_CRITIC
    advice = Advice("more --episodes and --batch-steps, or a higher --entropy-bonus", (1e-8, 1e-6))

    def build(self) -> None:
        self.policy = self.policy_network("policy")
        self.value = self.value_network("value")
        self.sampler = self.step_sampler(self.settings.batch_steps)

    def update(self) -> Signals:
        settings = self.settings
        steps = self.sampler.play()
        returns = self.each_seed(
            n_step_returns,
            settings.reward_scale * steps.rewards,
            self.value(steps.next_observations),
            steps.terminated,
            steps.truncated,
            settings.gamma,
            settings.n_steps,
        )
        errors = returns - self.value(steps.observations)
        # The actor takes the advantage as a given number; only the critic learns through it.
        advantages = errors.detach()
        if settings.standardise:
            advantages = advantages - advantages.mean(dim=1, keepdim=True)
            advantages /= advantages.std(dim=1, keepdim=True) + 1e-8
        policy = self.policy(steps.observations)

        policy_loss = -(policy.log_prob(steps.actions) * advantages).mean(dim=1)
        value_loss = (errors**2 / 2).mean(dim=1)
        entropy = policy.entropy().mean(dim=1)
        bonus = settings.entropy_bonus * (1 - settings.anneal_entropy * self.progress)

        gradient_norm = self.descend(policy_loss + value_loss - bonus * entropy)
        return {
            "loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "gradient_norm": gradient_norm,
        }

    def critic(self) -> Floats:
        return self.values_by(self.value) / self.settings.reward_scale
