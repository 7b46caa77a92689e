"""The fitted defaults of actor-critic, PPO and DQN."""

from dataclasses import fields

import gymnasium
import pytest

from maze_agents import DQN, PPO, ActorCritic, learning_curves
from maze_gym import InputError

every_kind = pytest.mark.parametrize("kind", [ActorCritic, PPO, DQN])


def maze(name="dyna", **options):
    return gymnasium.make("Maze-v0", maze=name, **options)


@every_kind
def test_the_sources_set_is_the_plain_algorithm(kind):
    for agent in (kind("Maze16-v0"), kind(maze(), defaults="sources")):
        for item in fields(agent.settings):
            assert item.default in (None, getattr(agent.settings, item.name)), item.name


@every_kind
@pytest.mark.slow
def test_a_maze_with_two_routes_is_solved(kind):
    assert learning_curves(kind(maze(), seeds=2), 1)["exact/solved"][-1] == 1


@pytest.mark.parametrize("kind", [ActorCritic, PPO])
def test_the_policy_does_not_settle_for_the_safe_side_of_the_cliff(kind):
    assert learning_curves(kind("CliffWalking-v1"), 1)["exact/solved"][-1] == 1


@every_kind
def test_the_unit_of_the_rewards_makes_no_difference(kind):
    small, large = (kind(maze(["S..G"], goal_reward=r), episodes=40).train() for r in (1, 1024))
    assert (small.probabilities() == large.probabilities()).all()
    assert large.table == pytest.approx(small.table * (1024 if kind is DQN else 1))


@every_kind
def test_fewer_episodes_get_smaller_batches(kind):
    full = kind(maze()).settings
    half = kind(maze(), episodes=full.episodes // 2).settings
    assert half.batch_steps == pytest.approx(full.batch_steps / 2, abs=1)


def test_the_large_entropy_bonus_needs_standardised_advantages_and_must_fade():
    assert ActorCritic(maze()).settings.entropy_bonus == 1
    for given in ({"standardise": False}, {"anneal_entropy": False}, {"batch_steps": 1}):
        assert ActorCritic(maze(), **given).settings.entropy_bonus == 0.01
    with pytest.raises(InputError, match="batch_steps of 2"):
        ActorCritic(maze(), batch_steps=1, standardise=True)


def test_given_sizes_are_not_contradicted():
    assert PPO(maze(), episodes=1, minibatches=64).settings.batch_steps >= 64
    assert DQN(maze(), replay_size=10).settings.batch_steps <= 10
    assert DQN("CartPole-v1", replay_size=10).settings.batch_steps <= 10


@every_kind
@pytest.mark.parametrize(
    "env",
    [
        lambda: maze(["SG"], goal_reward=0),
        lambda: gymnasium.make("FrozenLake-v1", desc=["SHG"]),
        lambda: maze(max_episode_steps=1),
        lambda: gymnasium.wrappers.TransformReward(maze(["S.G"]), abs),
        lambda: gymnasium.make("CartPole-v1"),
    ],
)
@pytest.mark.parametrize("gamma", [0, 1])
def test_the_rules_cope_with_odd_tasks(kind, env, gamma):
    assert kind(env(), gamma=gamma).train(2).episode == 2
