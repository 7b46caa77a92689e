"""A neural agent of your own: Expected Sarsa with a network and a softmax policy.

It descends ½ (y − Q(s,a))², with y = r + γ Σ_b π(b|s') Q(s',b) and π(·|s) = softmax(Q(s,·) / τ).

maze-gym train --agent examples/deep_sarsa.py:DeepSarsa --seeds 100
"""

from dataclasses import dataclass

from torch import Tensor

from maze_agents.deep import DeepAgent, DeepSettings, Signals
from maze_agents.settings import setting


@dataclass(frozen=True)
class DeepSarsaSettings(DeepSettings):
    hidden: tuple[int, ...] = setting((32,), "the sizes of the hidden tanh layers", low=1)
    temperature: float = setting(0.3, "τ: the higher, the more it explores", positive=True)


class DeepSarsa(DeepAgent[DeepSarsaSettings]):
    Settings = DeepSarsaSettings
    signals = ("td_error",)
    maze16_episodes = 100

    def build(self) -> None:
        self.q = self.q_network("q")
        self.sampler = self.step_sampler(32)

    def behaviour(self, observations: Tensor) -> Tensor:
        return (self.q(observations) / self.settings.temperature).softmax(dim=2)

    def update(self) -> Signals:
        steps = self.sampler.play()
        ahead = steps.next_observations
        futures = (self.behaviour(ahead) * self.q(ahead)).sum(dim=2) * ~steps.terminated
        targets = steps.rewards + self.settings.gamma * futures.detach()
        td_errors = targets - self.q.of(steps.observations, steps.actions)
        self.descend(td_errors.square().mean(dim=1) / 2)
        return {"td_error": td_errors.abs().mean(dim=1)}
