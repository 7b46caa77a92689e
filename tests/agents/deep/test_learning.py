import gymnasium
import numpy as np
import pytest
import torch
from torch import nn

import maze_agents
from maze_agents import DQN, PPO, ActorCritic, Reinforce, learning_curves
from maze_gym import InputError, evaluate, solve

every_kind = pytest.mark.parametrize("kind", [Reinforce, ActorCritic, PPO, DQN])
PLAIN = {"defaults": "sources", "episodes": 3000, "gamma": 0.9}


def corridor():
    """Most episodes time out, so values come right only if a time-out is bootstrapped through."""
    return gymnasium.make("Maze-v0", maze=["S.SG"], step_reward=-0.2, max_episode_steps=2)


@pytest.mark.parametrize("kind", [ActorCritic, PPO])
def test_the_critic_learns_the_policys_exact_values(kind):
    agent = kind(corridor(), **PLAIN, anneal=True, learning_rate=0.02).train()
    learned = agent.module(network="value")(torch.eye(4)).detach()[:3, 0]
    np.testing.assert_allclose(learned[[0, 1]], evaluate(corridor(), agent).values[:2], atol=0.05)
    assert learned[0] == pytest.approx(-0.2 - 0.9 * 0.2 + 0.81, abs=0.1)


@pytest.mark.parametrize("double", [False, True])
def test_dqn_learns_the_optimal_values(double):
    agent = DQN(corridor(), **PLAIN, double=double, learning_rate=0.01).train()
    np.testing.assert_allclose(agent.q_values[:3], solve(corridor(), 0.9).q_values[:3], atol=0.02)


def test_dqns_additions_keep_the_best_values_and_widen_the_gaps():
    agent = DQN(
        corridor(),
        **PLAIN,
        widen_gaps=0.5,
        reward_scale=3,
        target_period=5,
        anneal=True,
        learning_rate=0.01,
    ).train()
    exact = solve(corridor(), 0.9).q_values[:3]
    best = exact.max(axis=1, keepdims=True)
    np.testing.assert_allclose(agent.q_values[:3], best - 2 * (best - exact), atol=0.02)


@every_kind
def test_one_hot_vectors_are_the_states_under_another_name(kind, env):
    tables = [
        learning_curves(kind(seen, episodes=8), 2)["exact/regret"][-1]
        for seen in (
            env,
            gymnasium.make("Maze16-v0", observation="one-hot"),
            gymnasium.wrappers.FlattenObservation(env),
        )
    ]
    assert tables[0] == tables[1] == tables[2] < 0.7071


@every_kind
def test_exact_curves_under_positions(kind):
    env = gymnasium.make("Maze-v0", maze=["S..", "..G"], observation="position")
    run = maze_agents.train(kind, env=env, episodes=200)
    without_env = maze_agents.load(run.folder)
    assert without_env.settings.gamma == 0.95
    assert run.curves["exact/regret"][-1] < run.curves["exact/regret"][0] / 2
    assert run.summary["greedy_regret"] == pytest.approx(evaluate(env, without_env.act).regret)


def test_the_policy_is_an_ordinary_module(env):
    agent = Reinforce(env, seeds=3).train()
    module = agent.module(2)
    assert isinstance(module, nn.Sequential)
    np.testing.assert_allclose(
        module(torch.eye(17)).softmax(1).detach(), agent.tables()[2], atol=1e-6
    )


class Gated(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.register_buffer("mix", torch.randn(inputs, inputs))
        self.register_buffer("highest", torch.tensor(torch.inf))
        self.norm, self.drop = nn.LayerNorm(inputs), nn.Dropout()
        self.gate, self.out = nn.Linear(inputs, inputs), nn.Linear(inputs, outputs)

    def forward(self, x):
        return self.out(self.drop(x + self.gate(self.norm(x @ self.mix)).relu() / 10))


@every_kind
def test_a_module_of_ones_own(kind):
    env, before = gymnasium.make("Maze-v0", maze=["S..G"]), torch.get_rng_state()
    options = {"network": Gated, "episodes": 150, "learning_rate": 0.02, "defaults": "sources"}
    agent = kind(env, seeds=2, **options).train()
    assert torch.equal(before, torch.get_rng_state())
    assert (agent.tables()[:, :3].argmax(axis=2) == 1).all()
    module = agent.module(1)
    assert type(module) is Gated and not torch.equal(module.mix, agent.module(0).mix)
    outputs = module(torch.eye(4)).detach()
    expected = outputs if kind is DQN else outputs.softmax(1)
    np.testing.assert_allclose(agent.tables()[1], expected, atol=1e-5)

    maze_agents.save(agent, "own.npz")
    with pytest.raises(InputError, match="never runs code"):
        maze_agents.load("own.npz")
    np.testing.assert_equal(maze_agents.load("own.npz", network=Gated).tables(), agent.tables())


def test_a_module_that_is_already_made_gives_the_first_weights_and_is_left_alone():
    mine = nn.Sequential(nn.Embedding(17, 8), nn.Linear(8, 4))
    mine[1].bias.requires_grad_(False)
    first = mine(torch.arange(17)).softmax(1).detach()
    agent = PPO("Maze16-v0", network=mine, episodes=5)
    np.testing.assert_allclose(agent.table, first, atol=1e-6)
    assert abs(agent.train().table - first.numpy()).max() > 1e-3
    assert torch.equal(agent.module()[1].bias, mine[1].bias)
    assert torch.equal(mine(torch.arange(17)).softmax(1), first)


@pytest.mark.parametrize(
    "network, message",
    [
        (nn.Linear(3, 4), "observations of 17 numbers"),
        (nn.Linear(17, 5), "must give 4 numbers"),
        (nn.Sequential(nn.Linear(17, 4), nn.Softmax(-1)), "leave out its last softmax"),
        (nn.Sequential(nn.Linear(17, 4), nn.Softmax(0)), "mixes the rows"),
        (nn.LazyLinear(4), "lazy layers"),
        (nn.Tanh(), "no trainable parameters"),
        (lambda: nn.Linear(17, 4), r"CLASS\(inputs, outputs\)"),
        ("nowhere.py:Net", "no network file"),
        (3, "must be a torch.nn.Module"),
    ],
)
def test_a_module_that_does_not_fit(network, message):
    with pytest.raises(InputError, match=message):
        Reinforce("Maze16-v0", network=network)


def test_reinforce_learns_cart_pole():
    curves = learning_curves(
        Reinforce("CartPole-v1", defaults="sources", episodes=240, learning_rate=0.01)
    )
    assert curves["episode/return"][1:11].mean() < 40
    assert curves["episode/return"][-10:].mean() > 100


@every_kind
def test_divergence_is_reported(kind):
    with pytest.raises(InputError, match="seed 0 diverged"):
        kind(gymnasium.make("Maze16-v0", goal_reward=1e90), defaults="sources").train()


def test_checking_the_gradient_changes_nothing_and_a_baseline_cuts_the_variance(env):
    plain, checked, helped = (
        Reinforce(env, seeds=20, episodes=200, discount_updates=True, **options)
        for options in ({}, {"check_gradient": True}, {"check_gradient": True, "baseline": True})
    )
    curves = [learning_curves(agent, 5) for agent in (plain, checked, helped)]
    np.testing.assert_equal(plain.engine.arrays, checked.engine.arrays)
    assert curves[1]["agent/gradient_cosine"][0] > 0.1
    assert curves[2]["agent/gradient_variance"][-1] < curves[1]["agent/gradient_variance"][-1]


@every_kind
def test_seeds_that_are_out_of_step_catch_up(kind, env):
    uneven, even = kind(env, seeds=2, episodes=16), kind(env, seeds=2, episodes=16).train()
    for name, array in kind(env, episodes=16).train().engine.arrays.items():
        uneven.engine.arrays[name][0] = array[0]
    np.testing.assert_allclose(uneven.train().tables(), even.tables(), atol=1e-4)


def test_a_move_repeated_millions_of_times_is_still_summed_exactly():
    env = gymnasium.make("Maze-v0", maze=["SG"], step_reward=-1)
    agent = Reinforce(env, max_steps=10**6, batch_episodes=21, episodes=21, defaults="sources")
    agent.weights()["policy_bias2"][0] = 1000  # Always up.
    weight, total = agent.train(20).engine.arrays["batch_sums"][0, 0, 0][:2]
    assert weight == 20 * 10**6
    # Each return is −1 / (1 − γ) = −20, but the time limit cuts γ / (1 − γ)² = 380 from an episode.
    assert total == pytest.approx(20 * (-20 * 10**6 + 380), rel=1e-9)


class Forgetful(Reinforce):
    def update(self):
        return {"loss": super().update()["loss"]}


class Twice(Reinforce):
    def descend(self, loss):
        return super().descend(loss) + super().descend(loss)


class Summing(Reinforce):
    def descend(self, loss):
        return super().descend(loss.sum())


@pytest.mark.parametrize(
    "kind, message",
    [(Forgetful, "names in signals"), (Summing, "each seed"), (Twice, "descend once")],
)
def test_mistakes_in_an_update_are_named(kind, message):
    with pytest.raises(InputError, match=message):
        kind("Maze16-v0").train()
