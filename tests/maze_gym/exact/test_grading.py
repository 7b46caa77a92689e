from itertools import product

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maze_gym import MazeEnv, RecordRegret, Scorer, assert_optimal, evaluate, grade, solve


def test_a_mistake_worked_by_hand(env):
    policy = np.eye(4)[solve(env).policy]
    policy[5] = [0.5, 0.5, 0, 0]  # Bumps the wall half of the time.
    policy[12] = [1, 0, 0, 0]  # Stuck, but where it never comes.
    result = grade(env, policy)
    (mistake,) = result.mistakes
    assert (mistake.position, mistake.action, mistake.optimal_actions) == ((1, 1), 0, [1])
    assert mistake.cost == pytest.approx(0.95**6 * (1 - 0.5 / 0.525))
    assert "cell (1, 1), state 5: takes up in 50% of visits; best is right" in str(result)
    assert not result
    assert grade(env, policy, tolerance=0.05)
    assert result._repr_png_().startswith(b"\x89PNG")


@given(
    st.integers(0, 10**6), st.sampled_from([0, 0.3]), st.sampled_from([0.5, 0.95, 1]), st.booleans()
)
def test_the_parts_add_up_to_the_regret(random_env, seed, slip, gamma, certain):
    env, random = random_env(seed, slip=slip, trap_reward=-1), np.random.default_rng(seed)
    policy = random.dirichlet([1] * 4, env.observation_space.n)
    policy = policy.argmax(axis=1) if certain else policy
    solution, result = solve(env, gamma), grade(env, policy, gamma)
    assert result.costs.sum() == pytest.approx(solution.value - result.evaluation.value, abs=1e-8)
    if gamma < 1:  # Each part, from the dense formula.
        table, chances = solution.table, result.policy
        moves = np.einsum("sa,sat->st", chances, table.flow.toarray().reshape(*chances.shape, -1))
        visits = np.linalg.solve((np.eye(len(moves)) - gamma * moves).T, table.start_probability)
        gaps = solution.values - (chances * solution.q_values).sum(axis=1)
        np.testing.assert_allclose(result.costs, visits * gaps, atol=1e-8)


def test_finds_the_mistake_where_values_underflow():
    env = MazeEnv(["S" + "." * 20_000 + "G"])
    actions = np.ones(20_002)
    actions[77] = 0
    result = grade(env, actions)
    assert (result.passed, result.relative_regret) == (False, 1)
    assert [(mistake.state, mistake.share) for mistake in result.mistakes] == [(77, 1)]


def test_q_tables_and_assertions(env):
    q = solve(env).q_values.copy()
    assert_optimal(env, q_values=q)
    q[0, 1] += 0.5
    with pytest.raises(
        AssertionError, match=r"(?s)Failed.*takes right.*the worst is right in cell \(0, 0\)"
    ):
        assert_optimal(env, q_values=q)
    assert grade(env, q_values=q).q_error.sum() == pytest.approx(0.5)


def test_the_wrappers_mean_sum_is_the_regret():
    env = RecordRegret(gymnasium.make("Maze-v0", maze=["S..", ".T.", "..G"], slip=0.2), gamma=0.9)
    env.action_space.seed(0)
    sums = []
    for seed in range(4000):
        done, _ = False, env.reset(seed=seed)
        while not done:
            _, _, done, _, info = env.step(env.action_space.sample())
        sums.append(info["episode_regret"])
    regret = evaluate(env, np.full((9, 4), 0.25), 0.9).regret
    assert np.mean(sums) == pytest.approx(regret, abs=4 * np.std(sums) / 4000**0.5)


def test_the_wrappers_steps_worked_by_hand(env):
    env = RecordRegret(env)
    env.reset()
    infos = [env.step(action)[4] for action in (2, 0)]
    assert [info["regret"] for info in infos] == pytest.approx([0, 0.95**5 - 0.95**7])
    assert infos[1]["episode_regret"] == pytest.approx(0.95 * (0.95**5 - 0.95**7))


@given(st.integers(0, 10**6), st.sampled_from([0, 0.2]))
def test_solved_means_optimal_whichever_way_the_ties_fall(random_env, seed, slip):
    env, random = random_env(seed, largest=3, slip=slip), np.random.default_rng(seed)
    scorer = Scorer(env)
    greedy = np.eye(4, dtype=bool)[scorer.solution.policy]
    greedy.flat[random.integers(greedy.size, size=2)] = True
    scores = scorer.score(np.full((1, *greedy.shape), 0.25), greedy[None])
    worst = max(
        evaluate(env, choice).relative_regret for choice in product(*map(np.flatnonzero, greedy))
    )
    assert scores.solved[0] == (worst <= (0.01 if slip else 0))
    assert scores.greedy_regret[0] == pytest.approx(
        evaluate(env, greedy / greedy.sum(1)[:, None]).regret
    )


@pytest.mark.parametrize(
    "options", [{}, {"slip": 0.2}, {"step_reward": -1}, {"slip": 0.2, "step_reward": -1}]
)
def test_solved_stays_right_where_values_vanish(options):
    scorer = Scorer(MazeEnv(["S" + "." * 20_000 + "G"], **options))
    actions = np.ones(20_002)
    assert scorer(actions)["exact/solved"]
    actions[10] = 3
    assert not scorer(actions)["exact/solved"]


@pytest.mark.parametrize("maze", ["dfs:20x20", "dfs:1x20000"])
@pytest.mark.parametrize("slip", [0, 0.1])
def test_never_arriving_fails_even_where_step_costs_hide_it(maze, slip):
    env = MazeEnv(maze, step_reward=-1, slip=slip)
    result = grade(env, np.full(env.table.states, 3))
    assert result.relative_regret < 0.01 and not result.passed and result.mistakes
    assert "gains over never finishing" in str(result)
    assert grade(env, solve(env).policy)


def test_dicts(env):
    solution = solve(env)
    assert grade(env, q_values=dict(np.ndenumerate(solution.q_values))).q_error.max() == 0
    assert grade(env, q_values=dict(enumerate(solution.q_values)))
    assert grade(env, dict(enumerate(solution.policy)))
