"""Deep Q-learning (Mnih and others, 2015): Q-learning with a network, a replay and a target.

It acts ε-greedily, remembers its steps, and on steps drawn from that memory descends

    ½ (y − Q(s,a))²,    y = r + γ Q_target(s', a'),    a' = argmax Q_target(s',·)

Q_target is a copy of Q that is renewed only now and then, so that y holds still. Double DQN (van
Hasselt and others, 2016) chooses a' by Q, so that one network's errors do not pick their own best.
Advantage learning (Bellemare and others, 2016) takes κ (max Q_target(s,·) − Q_target(s,a)) from y.
The best action keeps its value, and the others fall 1 / (1 − κ) times as far below it.
With n steps, y = r_1 + γ r_2 + … + γ^n Q_target(s_n, a'), so that a reward travels back sooner.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from maze_gym.arrays import Floats

from ..agent import Advice
from ..settings import setting
from . import DeepAgent, DeepSettings, Signals, fitting

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class DQNSettings(DeepSettings):
    hidden: tuple[int, ...] = setting((32,), "the sizes of the hidden tanh layers", 1, 65_536)
    learning_rate: float = setting(0.002, "the step size", high=1e30, positive=True)
    batch_steps: int = setting(8, "env steps for each update", 1, 10**6)
    minibatch_size: int = setting(128, "remembered steps in each update", 1, 10**6)
    replay_size: int = setting(5000, "how many of the latest steps are remembered", 1, 10**9)
    target_period: int = setting(25, "updates from one renewal of the target to the next", 1)
    n_steps: int = setting(1, "rewards in y, before the target stands in for the rest", 1, 1000)
    double: bool = setting(False, "choose the next action by Q, and value it by the target")
    widen_gaps: float = setting(0.0, "κ of advantage learning; 0 is plain Q-learning", 0, 0.99)
    reward_scale: float = setting(1.0, "multiply the rewards by this", high=1e30, positive=True)
    final_epsilon: float = setting(0.0, "ε falls evenly from 1 to this", 0, 1)
    exploring_share: float = setting(
        1.0, "the share of the episodes over which ε falls", high=1, positive=True
    )


class DQN(DeepAgent[DQNSettings]):
    name = "dqn"
    Settings = DQNSettings
    signals = "td_error", "gradient_norm"
    table_holds = "q"
    maze16_episodes = 200
    fits = fitting.DQN
    advice = Advice("more --episodes or a lower --learning-rate", faintest_reward=(1e-4, 1e-4))

    def build(self) -> None:
        self.q = self.q_network("q")
        self.target = self.q.frozen_copy("target")
        self.replay = self.replay_memory(self.settings.batch_steps, self.settings.replay_size)

    def update(self) -> Signals:
        settings = self.settings
        self.replay.play()
        steps = self.replay.sample(settings.minibatch_size, settings.n_steps)

        chooser = self.q if settings.double else self.target
        next_actions = chooser(steps.next_observations).argmax(dim=2)
        # A time-out is not terminal: the next state still has its value, so we bootstrap from it.
        futures = self.target.of(steps.next_observations, next_actions) * ~steps.terminated
        targets = settings.reward_scale * steps.rewards + steps.discounts * futures
        if settings.widen_gaps:
            best = self.target(steps.observations).amax(dim=2)
            gaps = best - self.target.of(steps.observations, steps.actions)
            targets -= settings.widen_gaps * gaps
        td_errors = targets - self.q.of(steps.observations, steps.actions)

        gradient_norm = self.descend(td_errors.square().mean(dim=1) / 2)
        self.target.copy_from(self.q, where=self.descents % settings.target_period == 0)
        return {"td_error": td_errors.detach().abs().mean(dim=1), "gradient_norm": gradient_norm}

    def behaviour(self, observations: Tensor) -> Tensor:
        """ε-greedy, with ties broken evenly."""
        q = self.q(observations)
        greedy = q == q.amax(dim=2, keepdim=True)
        epsilon = self.epsilon(self.progress)[:, None, None]
        return epsilon / q.shape[2] + (1 - epsilon) * greedy / greedy.sum(dim=2, keepdim=True)

    def preferences(self, observations: Tensor) -> Tensor:
        return self.q(observations) / self.settings.reward_scale

    def epsilon(self, progress: Tensor) -> Tensor:
        final, share = self.settings.final_epsilon, self.settings.exploring_share
        return (1 - (1 - final) / share * progress).clip(min=final)

    def scheduled(self, episodes: Floats) -> Mapping[str, Floats]:
        import torch

        return {"epsilon": self.epsilon(torch.tensor(episodes / self.settings.episodes)).numpy()}

    @property
    def q_values(self) -> Floats:
        return self.table
