"""A value at γ = 1 is the limit of the discounted value. The truth here is exact arithmetic."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from gymnasium import make

from maze_agents.planning import policy_iteration, value_iteration
from maze_gym import InputError, MazeSet, MdpEnv, Scorer, assert_optimal, evaluate, grade, solve
from maze_gym.exact.verdict import Fault

GAMMA = 1 - Fraction(1, 10**40)
TABLES = range(150)
SPLITS = [[1], [1], [1], [1, 1], [1, 2], [1, 9], [1, 1, 1]]


def random_table(seed):
    """Its rewards are few and of both signs, so that loops often cancel."""
    random = np.random.default_rng(seed)
    states, actions = int(random.integers(1, 7)), int(random.integers(1, 4))
    rewards = [[-1, 0, 1], [-2, -1, -1, 0, 0, 1], [-3, -1, 0, 0, 0, 2], [0, 0, 0, 1], [-1, 0]]
    rewards, unit = rewards[random.integers(5)], Fraction(1, int(random.choice([1, 1, 10])))
    ends = random.choice([0, 0.1, 0.3])

    def outcome(chance):
        reward = unit * int(random.choice(rewards))
        return chance, int(random.integers(states)), reward, bool(random.random() < ends)

    def row():
        split = SPLITS[random.integers(len(SPLITS))]
        return [outcome(Fraction(part, sum(split))) for part in split]

    table = [[row() for _ in range(actions)] for _ in range(states)]
    if states > 1 and random.random() < 0.3:
        table[-1] = [[(Fraction(1), states - 1, 0, True)]] * actions
    starts = int(random.integers(1, max(states, 2))) if random.random() < 0.3 else 1
    start = [Fraction(int(state < starts), starts) for state in range(states)]
    return table, start, make("Mdp-v0", P=table, start=np.array(start, float))


def values_of(table, policy):
    """Gauss-Jordan elimination of V = r + γPV."""
    size = len(table)
    rows = [[Fraction(row == column) for column in range(size + 1)] for row in range(size)]
    for state, row in enumerate(rows):
        for weight, outcomes in zip(policy[state], table[state], strict=True):
            for chance, onward, reward, ends in outcomes:
                row[onward] -= weight * chance * GAMMA * (not ends)
                row[-1] += weight * chance * reward
    for at in range(size):
        pivot = [entry / rows[at][at] for entry in rows[at]]
        rows = [[a - row[at] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[at] = pivot
    return np.array([row[-1] for row in rows])


def optimal_q(table):
    actions = np.zeros(len(table), int)
    while True:
        values = values_of(table, np.eye(len(table[0]), dtype=int)[actions].tolist())
        q = np.array(
            [
                [sum(p * (r + GAMMA * values[s] * (not end)) for p, s, r, end in row) for row in by]
                for by in table
            ]
        )
        if (q.max(axis=1) == values).all():
            return q
        actions = q.argmax(axis=1)


def limit(values):
    values = np.array(values, dtype=float)
    return np.where(abs(values) > 1e20, np.copysign(np.inf, values), values.round(20))


def is_limit(found, values):
    return np.allclose(found, limit(values), rtol=1e-9, atol=1e-9)


def random_policies(table, seed):
    random, shape = np.random.default_rng(seed), (len(table), len(table[0]))
    weights = np.eye(shape[1], dtype=int)[random.integers(shape[1], size=shape[0])]
    yield weights.tolist()
    weights = random.integers(0, 3, shape) + weights
    yield [[Fraction(int(one), int(sum(row))) for one in row] for row in weights]


@pytest.mark.parametrize("first", TABLES[::50])
def test_solve_evaluate_and_grade_give_the_limit(first):
    for seed in range(first, first + 50):
        check_table(seed)


def check_table(seed):
    table, start, env = random_table(seed)
    q, solution = optimal_q(table), solve(env, 1)
    best = q.max(axis=1)
    assert is_limit(solution.q_values, q) and is_limit(solution.value, best @ start), seed
    assert is_limit(evaluate(env, solution.policy, 1).values, best), seed
    is_judged = np.isfinite(limit(best)[np.flatnonzero(start)]).all()
    assert grade(env, solution.policy, 1).passed is (True if is_judged else None), seed
    assert grade(env, gamma=1, q_values=solution.q_values).passed is not False, seed

    for policy in random_policies(table, seed):
        own, result = values_of(table, policy), grade(env, np.array(policy, float), 1, tolerance=0)
        regret = (best - own) @ start
        assert is_limit(result.evaluation.values, own), seed
        assert is_limit([result.evaluation.value, result.regret], [own @ start, regret]), seed
        if not {Fault.DAWDLES, Fault.MISSES_GOAL} & set(result.faults):  # These are about time.
            assert result.passed is (bool(regret < 1e-20) if is_judged else None), seed
        assert "nan" not in str(result) and result.shares.sum() == pytest.approx(
            float(regret > 1e-20)
        )


@pytest.mark.parametrize("seed", [3370, 4644])
def test_a_loop_that_ties_in_gain_is_found_for_its_bias(seed):
    check_table(seed)


@pytest.mark.parametrize("planner", [value_iteration, policy_iteration])
def test_a_planner_ends_on_the_limit_or_says_why_not(planner, monkeypatch):
    monkeypatch.setattr("maze_agents.planning.MAX_SWEEPS", 1500)
    endings = []
    for seed in TABLES:
        table, _, env = random_table(seed)
        if not np.isfinite(best := limit(optimal_q(table).max(axis=1))).all():
            continue
        try:
            *_, last = planner(env, 1)
        except InputError as error:
            assert "lower γ" in str(error)
            endings.append("astray" if "where the optimum is" in str(error) else "unsettled")
        else:
            endings.append("right")
            assert last.values == pytest.approx(best, abs=1e-5)
            assert evaluate(env, last.policy, 1).values == pytest.approx(best, abs=1e-5)
    assert endings.count("right") > 30 and "astray" in endings


@pytest.mark.parametrize(
    ("world", "value"),
    [("cliff --cell-reward 1,5=1", -5.5), ("gridworld-4x4 --bump-reward 0", -2 / 7)],
)
def test_a_loop_can_beat_the_goal(cli, world, value):
    assert json.loads(cli("solve --json", world).out)["value"] == pytest.approx(value)


def test_policy_iteration_says_when_it_settles_elsewhere(cli):
    result = cli("solve gridworld-4x4 --bump-reward 0 --method policy-iteration")
    assert result.code != 0 and "where the optimum is 0" in result.err


def test_an_infinite_optimum_has_no_verdict():
    env = make("Maze-v0", maze="russell-norvig", step_reward=0.04)
    at_random = np.full((env.observation_space.n, 4), 0.25)
    for policy in (at_random, solve(env).policy):
        result = grade(env, policy)
        assert result.passed is None and not result and str(result).startswith("No verdict")
        assert np.isnan(Scorer(env)(policy)["exact/solved"])
        with pytest.raises(AssertionError, match="No verdict"):
            assert_optimal(env, policy)

    mazes = make("Mazes-v0", mazes=MazeSet("wilson:3x3"), step_reward=0.04)
    result = grade(mazes, lambda _: [0.25] * 4, 1, mazes=3)
    assert result.passed is None and not result and str(result).startswith("No verdict")
    assert not result.by_maze["passed"].any() and not np.isnan(result.value)


def test_a_sweep_ranks_a_trial_with_no_verdict_last(cli):
    flags = "--step-reward 0.04 -0.04 --agent q --seeds 3 --episodes 50 --jobs 1 --name s"
    out = cli("sweep --maze russell-norvig", flags).out
    assert out.index("no verdict") > out.index("-0.04")
    unjudged, judged = sorted(Path("runs").glob("*s/00*"))
    summary = json.loads((unjudged / "summary.json").read_text())
    assert summary["solved"] is None and summary["first_seed_solved"] is None
    assert "No verdict" in cli("show", unjudged).out
    out = cli("compare", unjudged, judged).out
    assert "no verdict" in out and "nan" not in out


def test_an_ending_that_pays_best_is_not_taken_for_a_goal():
    env = make("Mdp-v0", P=[[[(1.0, 0, 1, True)], [(0.5, 0, 2, True), (0.5, 0, 0, True)]]])
    swapped = make("Mdp-v0", P=[[[(0.5, 0, 2, True), (0.5, 0, 0, True)], [(1.0, 0, 1, True)]]])
    assert all(grade(one, [action]) for one in (env, swapped) for action in (0, 1))
    assert "a best-paying ending" in str(grade(env, [0]))


def test_without_goals_an_episode_must_still_end_in_time():
    quick, slow = [(1.0, 0, 1, True)], [(0.01, 0, 1, True), (0.99, 0, 0, False)]
    env = make("Mdp-v0", P=[[quick, slow]], max_episode_steps=10)
    assert grade(env, [0], 1) and not grade(env, [1], 1)
    # The best prize is out of time's reach, which is no fault where most episodes end well.
    far = [[[(0.9, 0, 1, True), (0.1, 1, 0, False)]], [[(1.0, 1, 2, True)]]]
    assert grade(make("Mdp-v0", P=far, max_episode_steps=1), [0, 0])


@pytest.mark.parametrize("excess", [9e-6, -9e-6])
def test_chances_that_are_slightly_off_are_made_to_add_up(excess):
    half = (1 + excess) / 2
    env = make("Mdp-v0", P=[[[(half, 0, 1, False), (half, 0, 1, False)]]], start=[2 * half])
    assert solve(env, 0.999999).value == pytest.approx(1e6)
    assert solve(env, 1).value == np.inf


@pytest.mark.parametrize("rare", [1e-5, 1e-7, 1e-11])
def test_rare_events_leave_a_gain_of_0(rare):
    swap = [
        [[(1 - rare, at, pay, False), (rare, 1 - at, pay, False)]] for at, pay in [(0, 1), (1, -1)]
    ]
    assert solve(MdpEnv(swap), 1).value == pytest.approx(0.5 / rare)
    slow, quick = [(1 - rare, 0, 0, False), (rare, 1, 0, False)], [(1.0, 1, 0, False)]
    paying = [[(1.0, 1, 1, False)]] * 2
    assert evaluate(MdpEnv([[slow, quick], paying]), [0, 0], 1).regret == pytest.approx(
        1 / rare - 1
    )


@pytest.mark.parametrize("gamma", [1 - 1e-7, 1 - 1e-10])
def test_values_come_to_the_limit(gamma):
    coin = make("Maze-v0", maze="cliff", cell_reward={(1, 5): 1})
    assert solve(coin, gamma).value == pytest.approx(-5.5, abs=1e-3)
    assert solve(make("Maze16-v0", step_reward=-1, bump_reward=0), gamma).value == 0


@pytest.mark.parametrize(
    "table",
    [
        [[[(1.0, 0, 0, False)], [(1.0, 1, 5, False)]], [[(1.0, 1, 0, False)]] * 2],
        [[[(1.0, 1, -1, False)], [(1.0, 0, 0, True)]], [[(1.0, 0, 1, False)]] * 2],
    ],
)
def test_rollouts_see_what_an_endless_loop_loses(table):
    env = make("Mdp-v0", P=table)
    played = grade(env, [0, 0], 1, episodes=2)
    assert not played and played.regret == pytest.approx(evaluate(env, [0, 0], 1).regret)
    assert grade(env, solve(env, 1).policy, 1, episodes=2)


def test_rollouts_give_the_verdicts_that_exact_scores_give(env):
    lake = make("FrozenLake-v1")
    assert all(grade(lake, solve(lake, gamma).policy, gamma, episodes=100) for gamma in (0.99, 1))
    dawdler = 0.5 * np.eye(4)[solve(env).policy] + 0.125
    assert not grade(env, dawdler, 1, episodes=20) and not grade(env, dawdler, 1)
    paying = make("Maze-v0", maze="russell-norvig", step_reward=0.04)
    policy = solve(make("Maze-v0", maze="russell-norvig")).policy
    played = grade(paying, policy, episodes=2000)
    assert played.passed is None and "nan" not in str(played)
    assert played.value == pytest.approx(evaluate(paying, policy).value, abs=0.05)


def test_a_finite_regret_is_no_share_of_an_infinite_optimum():
    rules, policy = {"step_reward": 0.5, "bump_reward": 1}, np.array([1, 0, 0, 0, 0, 0])
    one = make("Maze-v0", maze=["S..", "..G"], **rules)
    many = make("Mazes-v0", mazes=[["S..", "..G"]], split="all", observation="state", **rules)
    for result in (evaluate(one, policy, 1), evaluate(many, policy, 1)):
        assert (result.regret, result.relative_regret) == (0.5, 0)


def test_a_heat_map_does_not_call_a_trial_with_no_verdict_failed(cli, monkeypatch):
    from matplotlib.axes import Axes

    written, text = [], Axes.text
    monkeypatch.setattr(Axes, "text", lambda *a, **k: written.append(a[3]) or text(*a, **k))
    flags = "--step-reward 0.04 -0.04 --alpha 0.1 0.5 --seeds 2 --episodes 20 --jobs 1"
    assert cli("sweep --maze russell-norvig", flags).code == 0
    assert written.count("no\nverdict") == 2 and "failed" not in written
