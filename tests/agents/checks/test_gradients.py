import gymnasium
import numpy as np
import pytest
import torch
from scipy.signal import lfilter
from torch import nn

from maze_agents import Reinforce, check_gradient, exact_gradient
from maze_agents.agent import FIRST_SEED
from maze_agents.rollouts import Counters
from maze_gym import InputError, evaluate

GAMMA = 0.9


def returns(rewards):
    return torch.tensor(lfilter([1], [1, -GAMMA], rewards.flip(0))).flip(0)


def estimator(weights):
    return lambda e: (
        -(e.log_probs * GAMMA ** torch.arange(len(e.rewards)) * weights(e.rewards)).sum()
    )


RIGHT = {
    "plain": estimator(returns),
    "baseline": estimator(lambda rewards: returns(rewards) - 0.3),
    "G_0 at every step": lambda e: -e.log_probs.sum() * returns(e.rewards)[0],
}
WRONG = {
    "sign": estimator(lambda rewards: -returns(rewards)),
    "forwards": estimator(lambda rewards: returns(rewards.flip(0)).flip(0)),
    "G_t+1": estimator(lambda rewards: nn.functional.pad(returns(rewards)[1:], (0, 1))),
    "twice the size": estimator(lambda rewards: 2 * returns(rewards)),
    "half the size": estimator(lambda rewards: 0.5 * returns(rewards)),
    "no discount": lambda e: -(e.log_probs * returns(e.rewards)).sum(),
}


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
    agent = Reinforce(env, discount_updates=discount_updates, learning_rate=0.003).train(8)
    counters = Counters(agent.arrays["stream"], agent.arrays["env_stream"], np.zeros((1, 7)))
    mean = (
        -sum(
            torch.cat([part.flatten() for part in agent.gradients(FIRST_SEED, 2000, counters)[0]])
            for _ in range(100)
        )
        / 100
    )
    exact = torch.cat([part.flatten() for part in exact_gradient(env, agent.module())])
    error = (mean - exact).norm() / exact.norm()
    assert error < 0.05 if discount_updates else error > 5


@pytest.mark.parametrize("name", RIGHT)
def test_right_estimators_pass_on_99_of_100_seeds(name):
    env = gymnasium.make("Maze-v0", maze=["S.G"])
    checks = [
        check_gradient(env, network(3, seed), RIGHT[name], GAMMA, seed=seed, max_episodes=800)
        for seed in range(100)
    ]
    assert sum(map(bool, checks)) >= 99


@pytest.mark.parametrize("name", [*RIGHT, *WRONG])
def test_verdicts_on_maze16(env, name):
    check = check_gradient(env, network(17), (RIGHT | WRONG)[name], GAMMA)
    assert check.verdict == ("right" if name in RIGHT else "wrong"), check


def test_rare_moves_make_it_inconclusive_not_wrong(env):
    policy = Reinforce(env).train(3000).module()
    assert (
        check_gradient(env, policy, RIGHT["plain"], GAMMA, max_episodes=500).verdict
        == "inconclusive"
    )


def test_takes_other_envs_and_gradients_in_place_of_a_loss():
    env, policy = gymnasium.make("FrozenLake-v1", desc=["SF", "HG"]), network(4)

    def ascent(episode):
        return torch.autograd.grad(-RIGHT["plain"](episode), policy.parameters(), retain_graph=True)

    assert check_gradient(env, policy, ascent, GAMMA)
    with pytest.raises(InputError, match="scalar loss"):
        check_gradient(env, policy, lambda episode: episode.log_probs, GAMMA)
