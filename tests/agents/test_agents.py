"""What holds for every agent."""

import pickle
import shutil

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from scipy import stats

import maze_agents
import maze_gym
from maze_agents import QLearning, Reinforce, SoftmaxPolicyGradient, learning_curves
from maze_agents.deep import DeepAgent
from maze_agents.registry import AGENTS
from maze_gym import InputError

every_agent = pytest.mark.parametrize("kind", AGENTS.values(), ids=list(AGENTS))
# Each kind of env needs a loop compiled for it, so one of these agents stands for the rest.
SPARED = "n-step-sarsa", "sarsa-lambda", "double-q", "prioritized-sweeping"
FEWER = {name: kind for name, kind in AGENTS.items() if name not in SPARED}
most_agents = pytest.mark.parametrize("kind", FEWER.values(), ids=list(FEWER))


def assert_same(kind, first, second):
    np.testing.assert_allclose(
        first, second, rtol=0, atol=1e-3 if issubclass(kind, DeepAgent) else 0
    )


@pytest.mark.parametrize(
    "kind, options, share",
    [
        (QLearning, {}, 0.995),
        (SoftmaxPolicyGradient, {}, 0.98),
        (Reinforce, {}, 0.98),
        (Reinforce, {"baseline": True}, 0.995),
    ],
)
def test_a_thousand_seeds_find_the_shortest_path(env, kind, options, share):
    agent = kind(env, seeds=1000, **options).train()
    assert agent.episode == (100 if kind is QLearning else 1000)
    actions, states = agent.tables().argmax(axis=2), np.zeros(1000, dtype=int)
    for _ in range(7):
        states = env.unwrapped.maze.moves()[states, actions[np.arange(1000), states]]
    assert (states == 16).mean() >= share


@most_agents
def test_a_seed_gives_the_same_alone_or_among_others(kind):
    env = gymnasium.make("Maze16-v0", slip=0.1, start=[(0, 0), (3, 0)])
    many = kind(env, seeds=100, seed=5, episodes=8).train()
    alone = kind(env, seed=75, episodes=8).train()
    assert_same(kind, many.tables()[70], alone.table)
    assert many.engine.steps[70] == alone.steps != many.engine.steps[71]


@every_agent
def test_the_compiled_loop_equals_the_plain_one(kind):
    env = gymnasium.make("Maze16-v0", max_episode_steps=150)
    fast, plain = (kind(env, seeds=2, episodes=22, compiled=flag) for flag in (True, False))
    assert (fast.engine.uses_compiled_loop, plain.engine.uses_compiled_loop) == (True, False)
    curves = learning_curves(fast), learning_curves(plain)
    assert_same(kind, fast.tables(), plain.tables())
    assert curves[0].keys() == curves[1].keys()
    for tag in curves[0]:
        np.testing.assert_allclose(
            curves[0][tag], curves[1][tag], rtol=1e-3, atol=1e-5, err_msg=tag
        )


@most_agents
def test_pauses_and_threads_change_nothing(kind, monkeypatch):
    env = gymnasium.make("Maze16-v0", slip=0.1)
    whole, broken = kind(env, seeds=3, episodes=12), kind(env, seeds=3, episodes=12)
    whole.engine.threads, broken.engine.threads = 1, 3
    whole.train()
    # A pause after each compiled call, and one step to a call.
    monkeypatch.setattr("maze_agents._engine.engine._SLICE_SECONDS", 0)
    monkeypatch.setattr("maze_agents._engine.compiled_loop._CALL_SECONDS", 0)
    monkeypatch.setattr("maze_agents._engine.compiled_loop._FIRST_CALL_STEPS", 1)
    np.testing.assert_equal(broken.train().engine.arrays, whole.engine.arrays)


@every_agent
@pytest.mark.parametrize("compiled", [True, False])
def test_many_short_calls_equal_one_long_one(kind, compiled):
    options = {"episodes": 15, "seeds": 2, "compiled": compiled, "max_steps": 100}
    whole, broken = (kind("Maze16-v0", **options) for _ in range(2))
    for done in range(3, 16, 3):
        assert broken.train(3).episode == done
    assert_same(kind, broken.tables(), whole.train().tables())
    assert broken.steps == whole.steps


@pytest.mark.parametrize("name", ["FrozenLake-v1", "CliffWalking-v1", "Taxi-v4"])
def test_both_loops_give_the_same_distribution_on_gymnasiums_envs(name):
    options = {"episodes": 3, "seeds": 150, "max_steps": 30, "alpha": 0.5, "defaults": "sources"}
    fast, plain = (QLearning(name, compiled=flag, **options).train() for flag in (True, False))
    assert fast.engine.uses_compiled_loop and not plain.engine.uses_compiled_loop
    for measure in (
        lambda agent: agent.engine.steps,
        lambda agent: agent.tables().sum(axis=(1, 2)),
        lambda agent: agent.tables().any(axis=2) @ np.arange(len(agent.table)),
    ):
        assert stats.ks_2samp(measure(fast), measure(plain), method="asymp").pvalue > 0.001


def test_max_steps_replaces_the_envs_limit_or_says_why_it_cannot():
    stuck = {"max_steps": 5000, "episodes": 1, "epsilon": 0, "last_tie_wins": True}
    for env in ("Maze16-v0", gymnasium.make("Maze16-v0"), gymnasium.make("Maze-v0")):
        assert QLearning(env, **stuck).train().steps == 5000
        assert QLearning(env, compiled=False, **stuck).train().steps == 5000
        assert maze_agents.train(env=env, **stuck).summary["steps"] == 5000
    watched = wrappers.RecordEpisodeStatistics
    assert QLearning(watched(gymnasium.make("Maze-v0")), **stuck).train().steps == 5000
    with pytest.raises(InputError, match="max_episode_steps=5000"):
        QLearning(watched(gymnasium.make("Maze16-v0")), **stuck)


def test_snapshots_follow_training_and_may_be_left(env):
    agent = QLearning(env, seeds=3)
    for snapshot in maze_agents.snapshots(agent, exact_points=4):
        if snapshot.exact_point == 2:
            break
    assert 0 < snapshot.episode == agent.episode < 100
    regrets = [maze_gym.evaluate(env, policy).regret for policy in agent.probabilities()]
    assert snapshot.points.values["exact/regret"] == pytest.approx([np.mean(regrets)])


def test_the_discounted_return_is_logged():
    env = gymnasium.make("Maze-v0", maze=["S.G"], step_reward=-1, goal_reward=3)
    for compiled in (True, False):
        curves = learning_curves(QLearning(env, gamma=0.5, episodes=30, compiled=compiled))
        last = 0.5 ** (curves["episode/length"] - 1)
        np.testing.assert_allclose(curves["episode/discounted_return"], 3 * last - 2 * (1 - last))


@every_agent
def test_wrappers_and_subclasses_are_never_bypassed(kind, env):
    class Counting(maze_gym.MazeEnv):
        count = 0

        def step(self, action):
            self.count += 1
            return super().step(action)

    watched, subclass = wrappers.RecordEpisodeStatistics(env), Counting()
    assert kind(watched, episodes=8).train().steps == sum(watched.length_queue)
    assert kind(subclass, episodes=8).train().steps == subclass.count
    unpaid = wrappers.TransformReward(env, lambda _: 0.0)
    assert np.ptp(kind(unpaid, episodes=8).train().table) == 0


@most_agents
@pytest.mark.slow
def test_learns_on_frozen_lake(kind):
    curves = learning_curves(kind("FrozenLake-v1", episodes=4000, seeds=2), exact_points=1)
    optimum = maze_gym.solve(gymnasium.make("FrozenLake-v1")).value
    before, after = optimum - curves["exact/regret"][[0, -1]]
    assert after > 2 * before


@every_agent
def test_an_env_without_a_time_limit_cannot_hang(kind):
    class Endless(gymnasium.Env):
        observation_space = gymnasium.spaces.Discrete(2, start=5)
        action_space = gymnasium.spaces.Discrete(3, start=-1)

        def reset(self, *, seed=None, options=None):
            return 5, {}

        def step(self, action):
            assert action in (-1, 0, 1)
            return 6, float(action == -1), False, False, {}

    agent = kind(Endless(), episodes=1).train()
    assert agent.steps == 10_000
    assert agent.act(6) in (-1, 0, 1)


@every_agent
def test_save_load_and_train_on(kind, env):
    agent = kind(env, seeds=2, episodes=20).train()
    maze_agents.save(agent, "agent.npz")
    acting = maze_agents.load("agent.npz")
    assert type(acting) is kind
    assert [acting.act(state) for state in range(17)] == agent.table.argmax(axis=1).tolist()
    with pytest.raises(InputError, match="without an env"):
        acting.train(1)
    with pytest.raises(InputError, match="other spaces"):
        maze_agents.load("agent.npz", "FrozenLake-v1")
    twins = maze_agents.load("agent.npz", env), pickle.loads(pickle.dumps(agent))
    agent.train(8)
    for twin in twins:
        np.testing.assert_equal(twin.train(8).engine.arrays, agent.engine.arrays)


@pytest.mark.parametrize(
    "kind, env, options, message",
    [
        (QLearning, "CartPole-v1", {}, "Discrete observation"),
        (Reinforce, "Pendulum-v1", {}, "Discrete action"),
        (Reinforce, "CartPole-v1", {"check_gradient": True}, "exact"),
        (QLearning, "Maze16-v0", {"beta": 1}, "beta does not apply"),
        (QLearning, "Maze16-v0", {"episodes": 2.5}, "whole number"),
        (Reinforce, "Maze16-v0", {"seeds": 10**7, "hidden": 65_536}, "memory"),
    ],
)
def test_refusals(kind, env, options, message):
    with pytest.raises(InputError, match=message):
        kind(env, **options)


def test_defaults_fit_the_maze():
    settings = QLearning(gymnasium.make("Maze-v0", maze="dyna")).settings
    assert (settings.episodes, settings.max_steps) == (30 * 46, round(3 * 868.7))
    curves = learning_curves(
        QLearning(gymnasium.make("Maze-v0", maze="wilson:16x16,loops=0.05"), seeds=4)
    )
    assert curves["exact/solved"][-1] == 1


@pytest.mark.slow
def test_an_edited_rule_takes_effect_and_tabular_agents_load_no_torch(root, tmp_path, python):
    for name in ("agents", "maze_gym"):
        shutil.copytree(root / name, name, ignore=shutil.ignore_patterns("*.pyc"))
    script = (
        "import sys, train, maze_agents as m; "
        "print(m.QLearning('Maze16-v0').train().table.max(), 'torch' in sys.modules)"
    )
    shutil.copy(root / "train.py", ".")

    def best_value_after(file, old, new):
        source = tmp_path / file
        assert old in source.read_text()
        source.write_text(source.read_text().replace(old, new))
        value, has_torch = python("-B", "-c", script).split()
        assert has_torch == "False"
        return float(value)

    first = best_value_after("agents/tabular/q_learning.py", "", "")
    assert (
        best_value_after("agents/tabular/q_learning.py", "= reward +", "= 2 * reward +")
        == 2 * first
    )
    # A callee in another file, which numba's own cache would miss.
    assert best_value_after("agents/epsilon_greedy.py", "return best", "return best + 9") > 9
