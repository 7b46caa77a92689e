"""What a user's own `update` may do, and the mistakes that it is told of."""

import numpy as np
import pytest
import torch

from maze_agents import DQN
from maze_agents.deep import DeepAgent
from maze_agents.deep.reinforce import returns_to_go
from maze_gym import InputError


def trained(loss_of=lambda loss: loss, signal_of=lambda loss: loss):
    class WithBaseline(DeepAgent):
        signals = ("loss",)

        def build(self):
            self.policy, self.critic = self.policy_network("policy"), self.value_network("critic")
            self.sampler = self.episode_sampler(8, returns_to_go)

        def update(self):
            steps = self.sampler.play()
            with torch.no_grad():
                baselines = self.critic(steps.observations)
            log_probs = self.policy(steps.observations).log_prob(steps.actions)
            loss = -steps.mean(log_probs * (steps.returns - baselines))
            self.descend(loss_of(loss))
            return {"loss": signal_of(loss)}

    return WithBaseline("Maze16-v0", seeds=2, episodes=16, compiled=False).train()


def test_no_gradient_reaches_a_network_called_under_no_grad():
    agent = trained()
    assert agent.module(network="policy")[-1].bias.any()
    assert not agent.module(network="critic")[-1].bias.any()


def test_a_loss_without_a_gradient_is_refused():
    with pytest.raises(InputError, match="no gradient"):
        trained(loss_of=torch.Tensor.detach)


@pytest.mark.parametrize("signal_of", [lambda loss: loss.item(), lambda loss: loss.expand(3, -1)])
def test_a_signal_is_a_number_for_each_seed(signal_of):
    with pytest.raises(InputError, match="the signal 'loss'"):
        trained(signal_of=signal_of)


def test_a_frozen_copy_cannot_overwrite_a_network():
    with pytest.raises(InputError, match="two networks"):
        DQN("Maze16-v0").q.frozen_copy("q")


@pytest.mark.slow
def test_training_in_parts_rounds_as_one_run_does():
    """Enough seeds for the other form of tanh, until some of them have finished."""
    whole, parts = (DQN("Maze16-v0", seeds=30, episodes=8) for _ in range(2))
    whole.train()
    for _ in range(4):
        parts.train(2)
    np.testing.assert_array_equal(parts.tables(), whole.tables())
