"""Proximal policy optimisation (Schulman and others, 2017), with generalised advantages (GAE).

It learns from each batch several times, in minibatches. With ρ_t = π(a_t|s_t) / π_old(a_t|s_t),
the policy ascends

    min(ρ_t A_t, clip(ρ_t, 1 − c, 1 + c) A_t)

    A_t = δ_t + γλ δ_{t+1} + (γλ)² δ_{t+2} + …,    δ_t = r_{t+1} + γ V(s_{t+1}) − V(s_t)
"""

from dataclasses import dataclass

import numpy as np

from maze_gym.arrays import Array, Bools, Floats
from maze_gym.errors import InputError

from ..agent import Advice
from ..settings import setting
from . import DeepAgent, DeepSettings, Signals, fitting, set_fitting


@dataclass(frozen=True)
class PPOSettings(DeepSettings):
    hidden: tuple[int, ...] = setting((32,), "the sizes of the hidden tanh layers", 1, 65_536)
    learning_rate: float = setting(0.01, "the step size", high=1e30, positive=True)
    batch_steps: int = setting(256, "env steps for each update", 2, 10**6)
    epochs: int = setting(4, "passes over each batch", 1, 1000)
    minibatches: int = setting(2, "gradient steps in each pass", 1, 10**6)
    clip: float = setting(0.2, "how far from 1 the ratio ρ may usefully move", positive=True)
    gae_lambda: float = setting(0.95, "λ: 0 trusts the critic, and 1 the sampled rewards", 0, 1)
    entropy_bonus: float = setting(0.01, "the weight of the policy's entropy in the objective", 0)
    anneal_entropy: bool = setting(False, "let that weight fall evenly to 0 over the episodes")
    reward_scale: float = setting(1.0, "multiply the rewards by this", high=1e30, positive=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.minibatches > self.batch_steps:
            raise InputError(f"minibatches must be at most batch_steps, {self.batch_steps}")


def generalised_advantages(td_errors: Array, episode_ends: Bools, gamma_lambda: float) -> Array:
    """A_t = δ_t + γλ A_{t+1}, which stops at the end of an episode or of the batch."""
    advantages, later = np.empty_like(td_errors), 0.0
    for t in range(len(td_errors) - 1, -1, -1):
        later = td_errors[t] + (0.0 if episode_ends[t] else gamma_lambda * later)
        advantages[t] = later
    return advantages


class PPO(DeepAgent[PPOSettings]):
    name = "ppo"
    Settings = PPOSettings
    signals = "loss", "value_loss", "entropy", "gradient_norm"  # Of the last minibatch.
    maze16_episodes = 400
    fits, set_fits = fitting.PPO, set_fitting.PPO
    advice = Advice("more --episodes and --batch-steps, or a higher --entropy-bonus", (1e-8, 1e-6))

    def build(self) -> None:
        self.policy = self.policy_network("policy")
        self.value = self.value_network("value")
        self.sampler = self.step_sampler(self.settings.batch_steps)

    def update(self) -> Signals:
        settings, gamma, clip = self.settings, self.settings.gamma, self.settings.clip
        steps = self.sampler.play()
        old_log_probs = self.policy(steps.observations).log_prob(steps.actions).detach()
        values = self.value(steps.observations).detach()
        # A time-out is not terminal: the next state still has its value, so we bootstrap from it.
        futures = self.value(steps.next_observations).detach() * ~steps.terminated
        td_errors = settings.reward_scale * steps.rewards + gamma * futures - values
        ends = steps.terminated | steps.truncated
        advantages = self.each_seed(
            generalised_advantages, td_errors, ends, gamma * settings.gae_lambda
        )
        returns = values + advantages
        advantages -= advantages.mean(dim=1, keepdim=True)
        advantages /= advantages.std(dim=1, keepdim=True) + 1e-8
        bonus = settings.entropy_bonus * (1 - settings.anneal_entropy * self.progress)

        for _ in range(settings.epochs):
            for part in self.minibatches(settings.batch_steps, settings.minibatches):
                observations, advantage = steps.observations[part], advantages[part]
                policy = self.policy(observations)
                ratio = (policy.log_prob(steps.actions[part]) - old_log_probs[part]).exp()
                gain = (ratio * advantage).minimum(ratio.clamp(1 - clip, 1 + clip) * advantage)

                policy_loss = -gain.mean(dim=1)
                value_loss = (self.value(observations) - returns[part]).square().mean(dim=1) / 2
                entropy = policy.entropy().mean(dim=1)
                loss = policy_loss + value_loss - bonus * entropy
                gradient_norm = self.descend(loss)

        return {
            "loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "gradient_norm": gradient_norm,
        }

    def critic(self) -> Floats:
        return self.values_by(self.value) / self.settings.reward_scale
