import math
from fractions import Fraction
from itertools import product

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from hypothesis import given
from hypothesis import strategies as st

from maze_gym import InputError, MazeEnv, evaluate, solve

RANDOM = np.random.default_rng(0)

tasks = st.fixed_dictionaries(
    {
        "seed": st.integers(0, 10**6),
        "slip": st.sampled_from([0, 0, 0.2, 1]),
        "step_reward": st.sampled_from([0, -0.1, -1, 0.05]),
        "goal_reward": st.sampled_from([1, 0, -3]),
        "trap_reward": st.sampled_from([0, -1, 0.5]),
    }
)


def uniform(env):
    return np.full((env.observation_space.n, 4), 0.25)


def backup(env, values, gamma):
    """The Bellman equation as the textbook has it, on `P`."""
    return np.array(
        [
            [
                sum(p * (r + gamma * values[s] * (not done)) for p, s, r, done in row)
                for row in rows.values()
            ]
            for rows in env.unwrapped.P.values()
        ]
    )


def iterate(env, gamma, sweeps, policy=None):
    values = np.zeros(env.observation_space.n)
    for _ in range(sweeps):
        q = backup(env, values, gamma)
        values = q.max(axis=1) if policy is None else (q * policy).sum(axis=1)
    return q, values


def corridor(length, **options):
    return gymnasium.make("Maze-v0", maze=["S" + "." * (length - 1) + "G"], **options)


def test_published_figures(env):
    assert solve(env).value == pytest.approx(0.7350919, abs=5e-8)
    at_random = evaluate(env, uniform(env))
    assert at_random.value == pytest.approx(0.0279894, abs=5e-8)
    assert (at_random.mean_steps, at_random.success) == pytest.approx((336, 1))
    assert 1 - evaluate(env, uniform(env), horizon=1000).success == pytest.approx(0.0466, abs=5e-5)
    dyna = gymnasium.make("Maze-v0", maze="dyna")
    assert evaluate(dyna, uniform(dyna)).mean_steps == pytest.approx(868.7, abs=0.05)
    lake = gymnasium.make("FrozenLake-v1")
    assert solve(lake, 1, horizon=100).value == pytest.approx(0.74419, abs=5e-6)
    assert solve(lake, 1).value == pytest.approx(14 / 17)
    assert evaluate(lake, solve(lake, 1).policy, 1).success == pytest.approx(14 / 17)
    assert solve(gymnasium.make("CliffWalking-v1"), 1).value == pytest.approx(-13)


@given(tasks, st.sampled_from([0, 0.3, 0.8]))
def test_solve_agrees_with_value_iteration(random_env, task, gamma):
    env = random_env(**task)
    solution, (q, values) = solve(env, gamma), iterate(env, gamma, 130)
    np.testing.assert_allclose(solution.q_values, q, atol=1e-8)
    assert solution.value == pytest.approx(values @ env.unwrapped.initial_state_distrib, abs=1e-8)
    gaps = values[:, None] - q
    assert solution.optimal_actions[gaps < 1e-15].all()
    assert not solution.optimal_actions[gaps > 1e-7].any()
    assert evaluate(env, solution.policy, gamma).regret == pytest.approx(0, abs=1e-8)


@given(tasks, st.sampled_from([0.7, 1]), st.integers(1, 6))
def test_horizons_agree_with_backward_induction(random_env, task, gamma, horizon):
    env = random_env(**task)
    policy = np.random.default_rng(task["seed"]).dirichlet([1] * 4, env.observation_space.n)
    solution, result = solve(env, gamma, horizon), evaluate(env, policy, gamma, horizon)
    np.testing.assert_allclose(solution.q_values, iterate(env, gamma, horizon)[0], atol=1e-12)
    np.testing.assert_allclose(result.values, iterate(env, gamma, horizon, policy)[1], atol=1e-12)
    assert result.regret == pytest.approx(solution.value - result.value, abs=1e-9)


@pytest.mark.parametrize(
    "slip, step_reward, trap_reward", list(product([0, 0.4], [0, -0.3, 0.1], [-5, 2]))
)
@pytest.mark.parametrize("maze", [["TS", "G."], ["TST", ".G#"]])
def test_undiscounted_optimum_is_the_best_of_all_policies(maze, slip, step_reward, trap_reward):
    env = MazeEnv(maze, slip=slip, step_reward=step_reward, trap_reward=trap_reward)
    free, values = np.flatnonzero(~env.table.terminal), []
    for choice in product(range(4), repeat=len(free)):
        actions = np.zeros(env.table.states)
        actions[free] = choice
        values.append(evaluate(env, actions, 1).value)
    assert solve(env, 1).value == pytest.approx(max(values))


@pytest.mark.parametrize("seed", range(8))
def test_evaluate_agrees_with_sampled_episodes(random_env, seed):
    env = random_env(seed, slip=0.3 * (seed % 2), step_reward=-0.1, trap_reward=-1)
    random = np.random.default_rng(seed)
    policy = random.dirichlet([3] * 4, env.observation_space.n)
    cumulative, samples = policy.cumsum(axis=1), []
    for episode in range(1500):
        state, done, value, steps = env.reset(seed=episode)[0], False, 0, 0
        visits = np.zeros(len(policy))
        while not done:
            visits[state] += 1
            state, reward, done, _, info = env.step(cumulative[state].searchsorted(random.random()))
            value, steps = value + 0.9**steps * reward, steps + 1
        samples.append([value, info["is_success"], steps, *visits])
    result = evaluate(env, policy, 0.9)
    error = np.mean(samples, axis=0) - [
        result.value,
        result.success,
        result.mean_steps,
        *result.visits,
    ]
    assert (abs(error) <= 4.5 * np.std(samples, axis=0) / 1500**0.5 + 0.003).all()


@pytest.mark.parametrize(
    "gamma, step, value", [(0.9, 0, 0), (1, 0, 0), (0.9, -1, -10), (1, -1, -math.inf)]
)
def test_a_policy_that_loops_for_ever(gamma, step, value):
    result = evaluate(corridor(3, step_reward=step), [1, 3, 1, 0], gamma)
    assert (result.value, result.success, result.mean_steps) == (pytest.approx(value), 0, math.inf)
    assert result.visits.tolist() == [math.inf, math.inf, 0, 0]
    assert result.values[2] == pytest.approx(1)


def test_a_policy_that_loops_only_sometimes():
    env = MazeEnv([".SG"])
    result = evaluate(env, [[1, 0, 0, 0], [0, 0.3, 0, 0.7], [0, 0, 0, 0]], 1)
    assert (result.value, result.success, result.mean_steps) == pytest.approx((0.3, 0.3, math.inf))


@pytest.mark.parametrize("length", [60, 3000])
def test_a_policy_that_drifts_away_from_the_goal_takes_astronomically_long(length):
    forward = Fraction(1, 4) if length == 60 else Fraction(49, 100)
    crossing, total = Fraction(0), Fraction(0)
    for _ in range(length):  # The mean time to move one cell on, from each cell in turn.
        crossing = (1 + (1 - forward) * crossing) / forward
        total += crossing
    policy = np.tile([0, float(forward), 0, float(1 - forward)], (length + 1, 1))
    result = evaluate(corridor(length), policy, 1)
    assert total > 1e28
    assert (result.mean_steps, result.success, result.value) == pytest.approx((float(total), 1, 1))


@pytest.mark.parametrize("length", [18, 24, 30, 36, 60])  # From 4e9 steps to 1e29.
@pytest.mark.parametrize("one_way", [False, True])
def test_long_episodes_keep_their_digits_on_a_grid_with_loops(length, one_way):
    """Three equal lanes take as long as one. Moving only up makes the fill-in lopsided."""
    env = MazeEnv(["." * length + "G", "S" + "." * (length - 1) + "G", "." * length + "G"])
    forward, back = Fraction(1, 8), Fraction(3, 8)
    crossing, total = Fraction(0), Fraction(0)
    for _ in range(length):
        crossing = (1 + back * crossing) / forward
        total += crossing
    up = 0.5 if one_way else 0.25
    policy = np.tile([up, float(forward), 0.5 - up, float(back)], (3 * (length + 1), 1))
    assert evaluate(env, policy, 1).mean_steps == pytest.approx(float(total), rel=1e-12)


@pytest.mark.parametrize("length", [928, 20_000])
def test_long_paths_do_not_fool_it(length):
    env = corridor(length)
    solution = solve(env)
    assert solution.value == pytest.approx(0.95 ** (length - 1), rel=1e-9, abs=0)
    assert (solution.optimal_actions[:-1] == [False, True, False, False]).all()
    policy = np.eye(4)[solution.policy]
    assert evaluate(env, policy).relative_regret == 0
    policy[5] = [0.5, 0.5, 0, 0]  # A geometric wait there multiplies the value by 0.5 / (1 − 0.5γ).
    assert evaluate(env, policy).relative_regret == pytest.approx(1 - 0.5 / (1 - 0.475))
    assert evaluate(env, uniform(env)).relative_regret == pytest.approx(1)


@pytest.mark.parametrize(
    "options", [{"slip": 0.3}, {"step_reward": -1}, {"slip": 0.3, "step_reward": -1}]
)
def test_long_paths_with_slip_or_step_costs(options):
    assert (
        solve(corridor(40_000, **options)).optimal_actions[:-1] == [False, True, False, False]
    ).all()


@pytest.mark.parametrize("length", [5000, 10_000])
def test_the_optimum_has_no_regret_where_slip_makes_it_underflow(length):
    env = corridor(length, slip=0.3)
    assert evaluate(env, solve(env).policy).relative_regret == 0


def test_ties_are_all_reported():
    assert solve(MazeEnv(["S.", ".G"])).optimal_actions[0].tolist() == [False, True, True, False]
    assert solve(MazeEnv(["S.", ".G"], slip=0.1)).optimal_actions[0].tolist() == [
        False,
        True,
        True,
        False,
    ]


def test_every_form_of_policy(env):
    actions = solve(env).policy
    forms = [
        actions.tolist(),
        np.eye(4, dtype=np.float32)[actions],
        torch.eye(4, requires_grad=True)[actions],
        lambda state: actions[state],
        lambda state: (np.array(actions[state]), None),
        lambda state: np.eye(4)[actions[state]],
    ]
    assert [evaluate(env, form).mean_steps for form in forms] == [7] * len(forms)


@pytest.mark.parametrize(
    "policy, message",
    [
        (np.ones((17, 4)), "add up to 1"),
        (np.full((17, 4), np.nan), "add up to 1"),
        (np.zeros(16), "shape"),
        (np.full(17, 4), "actions are 0 to 3"),
        (np.full(17, 0.5), "actions are 0 to 3"),
        ("left", "numbers"),
        (lambda _: RANDOM.integers(4), "two different actions"),
    ],
)
def test_bad_policies(env, policy, message):
    with pytest.raises(InputError, match=message):
        evaluate(env, policy)


def test_refuses_envs_whose_table_is_untrue(env):
    class Windy(MazeEnv):
        def step(self, action):
            return super().step(0)

    patched = gymnasium.make("FrozenLake-v1")
    patched.unwrapped.step = print
    for untrue, reason in [
        (wrappers.TransformReward(env, lambda reward: -reward), "TransformReward"),
        (wrappers.RecordEpisodeStatistics(wrappers.StickyAction(env, 0.5)), "StickyAction"),
        (Windy(), "Windy overrides"),
        (patched, "replaced"),
        (gymnasium.make("CartPole-v1"), "no transition table"),
    ]:
        with pytest.raises(InputError, match=reason):
            solve(untrue)
    assert solve(wrappers.RecordEpisodeStatistics(env)).value == pytest.approx(0.95**6)
