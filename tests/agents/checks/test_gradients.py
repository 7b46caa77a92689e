import gymnasium
import pytest
import torch
from torch import nn
from torch.nn.utils import parameters_to_vector

from maze_agents import Reinforce, exact_gradient
from maze_gym import evaluate


def network(states, seed=0):
    torch.manual_seed(seed)
    return nn.Sequential(nn.Linear(states, 6), nn.Tanh(), nn.Linear(6, 4))


@pytest.mark.parametrize("gamma", [0.9, 1])
@pytest.mark.parametrize("form", ["logits", "probabilities", "embedding"])
def test_the_exact_gradient_against_finite_differences(form, gamma):
    env = gymnasium.make("Maze-v0", maze=["S.T", "S.G"], slip=0.2, step_reward=-0.1)
    policy = nn.Embedding(6, 4) if form == "embedding" else network(6)
    inputs = torch.arange(6) if form == "embedding" else torch.eye(6).double()
    policy = policy.double()
    gradients = exact_gradient(
        env, nn.Sequential(policy, nn.Softmax(1)) if form == "probabilities" else policy, gamma
    )
    for parameter, gradient in zip(policy.parameters(), gradients, strict=True):
        direction, values = torch.randn_like(parameter), []
        for change in (1e-5, -2e-5, 1e-5):
            parameter.data += change * direction
            values.append(evaluate(env, policy(inputs).softmax(1), gamma).value)
        assert (values[0] - values[1]) / 2e-5 == pytest.approx(
            (gradient * direction).sum().item(), rel=1e-5
        )


@pytest.mark.parametrize("discount_updates", [True, False])
def test_reinforces_mean_gradient_is_exact_only_with_the_discount(env, discount_updates):
    options = {"optimizer": "sgd", "learning_rate": 1, "batch_episodes": 100_000}
    agent = Reinforce(env, discount_updates=discount_updates, **options)
    before = agent.module()
    after = agent.train(100_000).module()
    mean = parameters_to_vector(after.parameters()) - parameters_to_vector(before.parameters())
    exact = parameters_to_vector(exact_gradient(env, before))
    error = (mean - exact).norm() / exact.norm()
    assert error < 0.05 if discount_updates else error > 5


def test_a_walled_off_cell_does_not_make_the_value_infinite():
    gradients = []
    for row in ("S.G", "S.G#."):
        env = gymnasium.make("Maze-v0", maze=[row], step_reward=-1)
        policy = nn.Embedding.from_pretrained(torch.zeros(env.observation_space.n, 4), freeze=False)
        gradients.append(exact_gradient(env, policy, gamma=1)[0][:3])
    torch.testing.assert_close(*gradients)
