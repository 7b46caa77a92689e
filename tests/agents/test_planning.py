import json
from itertools import islice, pairwise

import gymnasium
import numpy as np
import pytest
from PIL import Image

import maze_gym
from maze_agents import planning
from maze_agents.planning import policy_iteration, value_iteration

each_method = pytest.mark.parametrize("method", [value_iteration, policy_iteration])


def test_values_spread_one_step_in_a_sweep():
    sweeps = list(value_iteration(gymnasium.make("Maze-v0", maze=["S..G"]), 0.5))
    assert [sweep.values[:3].tolist() for sweep in sweeps] == [
        [0, 0, 1],
        [0, 0.5, 1],
        [0.25, 0.5, 1],
        [0.25, 0.5, 1],
    ]
    assert [sweep.change for sweep in sweeps] == [1, 0.5, 0.25, 0]


def test_policy_iteration_follows_the_books_figure_4_1():
    sweeps = list(policy_iteration(gymnasium.make("Maze-v0", maze="gridworld-4x4")))
    assert sweeps[1].values[:4].tolist() == [0, -1.75, -2, -2]
    evaluated = next(old for old, new in pairwise(sweeps) if new.policy is not old.policy)
    assert evaluated.values[:4] == pytest.approx([0, -14, -20, -22])
    assert sweeps[-1].values[:4] == pytest.approx([0, -1, -2, -3])


@each_method
def test_both_reach_the_exact_optimum(method, random_env):
    envs = [random_env(n, slip=n % 3 / 10, step_reward=-(n % 2) / 10) for n in range(12)]
    envs += [gymnasium.make("Maze-v0", maze=name) for name in ("gridworld-5x5", "windy", "cliff")]
    for env in [*envs, gymnasium.make("FrozenLake-v1")]:
        *_, last = method(env)
        exact = maze_gym.solve(env)
        np.testing.assert_allclose(last.values, exact.values, atol=1e-6)
        assert maze_gym.evaluate(env, last.policy).regret < 1e-6


@each_method
def test_tiny_values_far_from_the_goal_are_right_too(method):
    *_, last = method(gymnasium.make("Maze-v0", maze=["S" + "." * 99 + "G"]), 0.5)
    assert last.values[0] / 0.5**99 == pytest.approx(1)


@each_method
def test_values_that_grow_for_ever_end_in_an_error(method, monkeypatch):
    monkeypatch.setattr(planning, "MAX_SWEEPS", 50)
    with pytest.raises(maze_gym.InputError, match="not settled"):
        list(islice(method(gymnasium.make("Maze-v0", maze="gridworld-5x5"), 1), 60))


@pytest.mark.parametrize("method", ["value-iteration", "policy-iteration"])
def test_the_command(cli, method):
    solve = f"solve maze16 --method {method}"
    assert "0.7350919" in cli(solve).out
    assert json.loads(cli(solve, "--json").out)["value"] == pytest.approx(0.95**6)
    assert cli(solve, "--out values.png").code == cli(solve, "--out values.gif").code == 0
    with Image.open("values.gif") as animation:
        assert 13 <= animation.n_frames <= 62
    assert "only for --method exact" in cli(solve, "--horizon 3").err
    assert "infinite" in cli(solve, "--gamma 1 --step-reward 1").err
