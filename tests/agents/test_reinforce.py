import gymnasium
import numpy as np
import pytest
import torch

from maze_agents import Reinforce, learning_curves
from maze_agents.agent import FIRST_SEED
from maze_agents.network import as_module
from maze_agents.rollouts import Counters, table_sampler
from maze_gym import InputError, evaluate


class Recording(gymnasium.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.episodes = []

    def reset(self, **options):
        self.last, info = self.env.reset(**options)
        self.episodes.append([])
        return self.last, info

    def step(self, action):
        result = self.env.step(action)
        self.episodes[-1].append((self.last, action, result[1]))
        self.last = result[0]
        return result


def textbook_loss(episodes, policy, value, settings, encode):
    """One forward pass for each step."""
    loss = 0
    for episode in episodes:
        for t, (observation, action, _) in enumerate(episode):
            future = sum(settings.gamma**k * later[2] for k, later in enumerate(episode[t:]))
            choice = torch.distributions.Categorical(logits=policy(encode(observation)))
            baseline = value(encode(observation))[0] if value else torch.zeros(())
            term = -choice.log_prob(torch.tensor(action)) * (future - baseline.detach())
            term = term - settings.entropy_bonus * choice.entropy() + 0.5 * (baseline - future) ** 2
            loss = loss + term * (settings.gamma**t if settings.discount_updates else 1)
    return loss / len(episodes)


@pytest.mark.parametrize("name", ["Maze16-v0", "CartPole-v1"])
@pytest.mark.parametrize(
    "options",
    [{}, {"baseline": True, "entropy_bonus": 0.1, "hidden": (8, 5)}, {"discount_updates": True}],
)
def test_the_fast_gradient_is_the_per_step_one(name, options):
    make = {"step_reward": -0.01, "max_episode_steps": 120} if name == "Maze16-v0" else {}
    fast = Reinforce(gymnasium.make(name, **make), learning_rate=0.003, **options).train(12)
    assert fast.uses_compiled_loop == (name == "Maze16-v0")
    recording = Recording(gymnasium.make(name, **make))
    watched = Reinforce(recording, **options)
    for key, array in fast.arrays.items():
        watched.arrays[key][...] = array

    (gradients, (_, entropy, norm)), _ = (
        agent.gradients(
            FIRST_SEED,
            3,
            Counters(agent.arrays["stream"], agent.arrays["env_stream"], np.zeros((1, 7))),
        )
        for agent in (fast, watched)
    )
    policy = fast.module()
    value = as_module(fast.tensors(FIRST_SEED, "value")) if fast.settings.baseline else None
    encode = (lambda state: torch.eye(17)[state]) if name == "Maze16-v0" else torch.tensor
    textbook_loss(recording.episodes, policy, value, fast.settings, encode).backward()
    expected = [*policy.parameters(), *(value.parameters() if value else [])]
    for ours, parameter in zip(gradients, expected, strict=True):
        assert parameter.grad.abs().max() > 1e-6
        torch.testing.assert_close(ours.flatten(), parameter.grad.flatten(), rtol=1e-3, atol=2e-5)
    whole = torch.cat([parameter.grad.flatten() for parameter in policy.parameters()])
    assert norm == pytest.approx(whole.norm().item(), rel=1e-3)
    if not fast.settings.discount_updates:
        seen = torch.stack([encode(step[0]) for steps in recording.episodes for step in steps])
        expected = torch.distributions.Categorical(logits=policy(seen)).entropy().mean()
        assert entropy == pytest.approx(expected.item(), rel=1e-4)


@pytest.mark.parametrize("name, optimizer", [("adam", torch.optim.Adam), ("sgd", torch.optim.SGD)])
def test_training_is_the_textbook_loop(name, optimizer):
    env = Recording(gymnasium.make("Maze-v0", maze=["S..G"]))
    agent = Reinforce(env, optimizer=name, learning_rate=0.02, batch_episodes=2)
    policy = agent.module()
    stepper = optimizer(policy.parameters(), lr=0.02)
    agent.train(9)
    for first in range(0, 9, 2):
        stepper.zero_grad()
        textbook_loss(
            env.episodes[first : first + 2], policy, None, agent.settings, lambda s: torch.eye(4)[s]
        ).backward()
        stepper.step()
    np.testing.assert_allclose(agent.table, policy(torch.eye(4)).softmax(1).detach(), atol=1e-4)


def test_the_policy_is_an_ordinary_module(env):
    agent = Reinforce(env, seeds=3).train()
    module = agent.module(2)
    assert isinstance(module, torch.nn.Sequential)
    np.testing.assert_allclose(
        module(torch.eye(17)).softmax(1).detach(), agent.tables()[2], atol=1e-6
    )
    assert evaluate(env, agent).value == pytest.approx(evaluate(env, agent.table).value)


def test_learns_cart_pole():
    curves = learning_curves(Reinforce("CartPole-v1"))
    assert curves["episode/return"][1:11].mean() < 40
    assert curves["episode/return"][-25:].mean() > 300


def test_divergence_is_reported():
    with pytest.raises(InputError, match="seed 0 diverged"):
        Reinforce(gymnasium.make("Maze16-v0", goal_reward=1e100)).train()


def test_checking_the_gradient_changes_nothing_and_a_baseline_cuts_the_variance(env):
    plain, checked, helped = (
        Reinforce(env, seeds=20, episodes=200, discount_updates=True, **options)
        for options in ({}, {"check_gradient": True}, {"check_gradient": True, "baseline": True})
    )
    curves = [learning_curves(agent, 5) for agent in (plain, checked, helped)]
    np.testing.assert_equal(plain.arrays, checked.arrays)
    assert curves[1]["agent/gradient_cosine"][0] > 0.1
    assert curves[2]["agent/gradient_variance"][-1] < curves[1]["agent/gradient_variance"][-1]


def test_seeds_that_are_out_of_step_catch_up(env):
    uneven, even = (
        Reinforce(env, seeds=2, episodes=16),
        Reinforce(env, seeds=2, episodes=16).train(),
    )
    for name, array in Reinforce(env, episodes=16).train().arrays.items():
        uneven.arrays[name][0] = array[0]
    np.testing.assert_allclose(uneven.train().tables(), even.tables(), atol=1e-5)


def test_a_move_repeated_millions_of_times_is_still_summed_exactly():
    agent = Reinforce(gymnasium.make("Maze-v0", maze=["SG"], step_reward=-1), max_steps=10**6)
    always_up = np.array([[[1, 1], [0, 0], [0, 0], [0, 0]]], dtype=np.float32)
    counters = Counters(agent.arrays["stream"], agent.arrays["env_stream"], np.zeros((1, 7)))
    batch = table_sampler(agent.task.transitions, agent.credit, agent.settings)(
        always_up, 20, counters
    )
    assert batch.counts[0, 0, 0] == 20 * 10**6
    # Each return is −1 / (1 − γ) = −20, but the time limit cuts γ / (1 − γ)² = 380 from an episode.
    assert batch.returns[0, 0, 0] == pytest.approx(20 * (-20 * 10**6 + 380), rel=1e-9)
