"""Advantage actor-critic (Sutton and Barto, section 13.5, with the n-step return of section 7.1).

The critic V learns the n-step return, and the actor π ascends ∇ log π(a_t|s_t) A_t, where

    G_t = r_{t+1} + γ r_{t+2} + … + γ^(n−1) r_{t+n} + γ^n V(s_{t+n}),    A_t = G_t − V(s_t)
"""

from dataclasses import dataclass

import numpy as np

from maze_gym.arrays import Array, Bools

from ..agent import Advice
from ..settings import setting
from . import DeepAgent, DeepSettings, Signals, fitting


@dataclass(frozen=True)
class ActorCriticSettings(DeepSettings):
    hidden: tuple[int, ...] = setting((32,), "the sizes of the hidden tanh layers", 1, 65_536)
    learning_rate: float = setting(0.01, "the step size", high=1e30, positive=True)
    batch_steps: int = setting(32, "env steps for each update", 1, 10**6)
    n_steps: int = setting(8, "rewards in a return, before the critic stands in for the rest", 1)
    entropy_bonus: float = setting(0.01, "the weight of the policy's entropy in the objective", 0)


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
    fits = (fitting.actor_critic,)
    advice = Advice("a lower --learning-rate, a higher --entropy-bonus and more --episodes")

    def build(self) -> None:
        self.policy = self.policy_network("policy")
        self.value = self.value_network("value")
        self.sampler = self.step_sampler(self.settings.batch_steps)

    def update(self) -> Signals:
        settings = self.settings
        steps = self.sampler.play()
        returns = self.each_seed(
            n_step_returns,
            steps.rewards,
            self.value(steps.next_observations),
            steps.terminated,
            steps.truncated,
            settings.gamma,
            settings.n_steps,
        )
        advantages = returns - self.value(steps.observations)
        policy = self.policy(steps.observations)

        # The actor takes the advantage as a given number; only the critic learns through it.
        policy_loss = -(policy.log_prob(steps.actions) * advantages.detach()).mean(dim=1)
        value_loss = (advantages**2 / 2).mean(dim=1)
        entropy = policy.entropy().mean(dim=1)

        gradient_norm = self.descend(policy_loss + value_loss - settings.entropy_bonus * entropy)
        return {
            "loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "gradient_norm": gradient_norm,
        }
