"""One definition of optimal, checked through every door that leads to it."""

from itertools import product

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import make
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

import maze_agents
from maze_gym import InputError, MazeEnv, Scorer, assert_optimal, evaluate, grade, solve
from maze_gym.exact.arrival import chance_of_goal, falls_below
from maze_gym.exact.chain import Chain

SEEDS = st.integers(0, 10**6)
GAMMAS = st.sampled_from([0, 0.1, 0.5, 0.95, 0.999, 1])
DYNAMICS = st.fixed_dictionaries(
    {
        "slip": st.sampled_from([0, 0, 0.1, 0.5, 1]),
        "step_reward": st.sampled_from([0, 0, -0.04, -0.5, -1, 0.05, 1]),
        "goal_reward": st.sampled_from([1, 1, 0, -1, 100]),
        "trap_reward": st.sampled_from([0, -1, 1]),
    }
)


def solved(env, policy, gamma=0.95):
    return {0: False, 1: True}.get(Scorer(env, gamma)(policy)["exact/solved"])


def arrivals(env, actions, steps):
    """[start]: the chance of a goal within so many steps, a step at a time."""
    table = env.unwrapped.table
    taken, chances = (np.arange(table.states), actions), np.zeros(table.states)
    for _ in range(steps):
        onward = np.where(table.terminated, table.success, chances[table.next_state])
        chances = (table.probability * onward).sum(axis=2)[taken]
    return chances[table.starts]


@given(SEEDS, GAMMAS, DYNAMICS)
def test_the_solvers_answer_always_passes(random_env, seed, gamma, dynamics):
    env = random_env(seed, largest=5, **dynamics)
    solution = solve(env, gamma)
    assume(np.isfinite(solution.values[solution.table.starts]).all())
    assert solved(env, solution.policy, gamma)
    assert_optimal(env, solution.policy, gamma, values=solution.values)
    assert_optimal(env, gamma=gamma, q_values=solution.q_values)


@given(SEEDS, GAMMAS, DYNAMICS)
def test_missing_a_goal_that_the_optimum_reaches_never_passes(random_env, seed, gamma, dynamics):
    env, random = random_env(seed, max_episode_steps=40, **dynamics), np.random.default_rng(seed)
    best = solve(env, gamma).policy
    actions = np.where(random.random(len(best)) < 0.4, random.integers(4, size=len(best)), best)
    result = grade(env, actions, gamma)
    assert result.passed == solved(env, actions, gamma)
    assert str(result).startswith({True: "Passed", False: "Failed", None: "No v"}[result.passed])
    assert "nan" not in str(result) and "inf%" not in str(result)
    if (arrivals(env, actions, 40) < 0.98 * arrivals(env, best, 40) - 1e-8).any():
        assert not result


@given(SEEDS, GAMMAS, st.sampled_from([0, 0.2]))
def test_ties_are_solved_only_if_every_way_to_break_them_passes(random_env, seed, gamma, slip):
    env, random = random_env(seed, largest=3, slip=slip), np.random.default_rng(seed)
    greedy = np.eye(4, dtype=bool)[solve(env, gamma).policy]
    greedy.flat[random.integers(greedy.size, size=2)] = True
    every = all(grade(env, choice, gamma) for choice in product(*map(np.flatnonzero, greedy)))
    assert solved(env, greedy / greedy.sum(axis=1, keepdims=True), gamma) == every


def test_a_batch_is_scored_as_its_policies_are_alone():
    env, random = make("FrozenLake-v1"), np.random.default_rng(0)
    best, scorer = solve(env).policy, Scorer(env)
    actions = np.where(random.random((30, 16)) < 0.1, random.integers(4, size=(30, 16)), best)
    grades = [grade(env, row) for row in actions]
    assert 5 < sum(map(bool, grades)) < 25
    for _ in range(2):  # The second time, verdicts are remembered.
        scores = scorer.score(np.eye(4)[actions], np.eye(4, dtype=bool)[actions])
        assert scores.solved.tolist() == [result.passed for result in grades]
        assert scores.greedy_regret == pytest.approx([result.regret for result in grades])


@pytest.mark.parametrize("slip", [0, 0.1])
def test_a_near_start_does_not_hide_a_far_one(slip):
    env = make("Maze-v0", maze="dfs:20x20,seed=3", start=[(0, 0), (19, 18)], slip=slip)
    actions = solve(env).policy.copy()
    actions[:380] = 1
    result = grade(env, actions)
    assert result.relative_regret < 0.01 and not result and not solved(env, actions)
    assert "From cell (0, 0), state 0, it loses" in str(result) and result.mistakes


@pytest.mark.parametrize("gamma", [0, 1])
def test_an_empty_table_fails_both_halves_where_values_are_blind(env, gamma):
    result = grade(env, gamma=gamma, q_values=np.zeros((17, 4)))
    assert (result.policy_passed, result.values_passed) == (False, False)


@pytest.mark.parametrize("gamma", [0.999, 1])
def test_a_detour_fails_however_little_it_costs(gamma):
    env, detour = MazeEnv(["S.G", "..."]), [2, 1, 0, 1, 1, 0]
    assert not grade(env, detour, gamma) and not solved(env, detour, gamma)
    assert grade(env, detour, gamma, tolerance=1)


@pytest.mark.parametrize(
    "maze, gamma, dynamics",
    [
        ("dyna", 0.95, {"step_reward": 1, "slip": 0.1}),
        (["S" + "." * 25 + "G"], 1, {"step_reward": -0.04}),
        ("dfs:1x2000", 0.95, {"step_reward": -1}),
        ("dfs:1x20000", 0.95, {}),
    ],
)
def test_rounding_does_not_fail_the_optimum(maze, gamma, dynamics):
    env = make("Maze-v0", maze=maze, **dynamics)
    solution = solve(env, gamma)
    result = grade(env, solution.policy, gamma)
    assert result and result.relative_regret == 0 and solved(env, solution.policy, gamma)
    assert_optimal(env, gamma=gamma, q_values=solution.q_values)


def test_values_are_judged_where_the_policy_goes(env):
    q = solve(env).q_values
    result = grade(env, q_values=q * 100 + 5)
    assert str(result).startswith("Failed: the policy is optimal, but the values are wrong.")
    assert not grade(env, q_values=solve(env, 0.94).q_values)
    assert grade(env, q_values=q * 1.05, value_tolerance=0.06)
    unexplored = np.where(q == q.max(axis=1, keepdims=True), q, 0)
    unexplored[12] = 9
    assert grade(env, q_values=unexplored)


def test_a_critic_is_judged_against_the_policys_own_values(env):
    policy = np.full((17, 4), 0.25)
    result = grade(env, policy, values=evaluate(env, policy).values)
    assert str(result).startswith("Failed: the policy is not optimal, but the values are right.")
    assert grade(env, policy, values=solve(env).values).values_passed is False
    assert grade(env, policy).values_passed is None


@pytest.mark.parametrize("slip", [0, 0.1])
def test_the_time_limit_counts(slip):
    short, enough = (make("Maze-v0", maze="dyna", slip=slip, max_episode_steps=n) for n in (13, 14))
    policy = solve(short).policy
    result = grade(short, policy)
    assert not result and not solved(short, policy)
    assert "in 0.0% of episodes within the time limit of 13 steps" in str(result)
    result = grade(enough, policy)
    assert result and f"in {arrivals(enough, policy, 14)[0]:.1%} of episodes" in str(result)
    assert not Scorer(enough, max_steps=13)(policy)["exact/solved"]


@pytest.mark.parametrize("name", ["FrozenLake-v1", "FrozenLake8x8-v1", "CliffWalking-v1"])
@pytest.mark.parametrize("gamma", [0.95, 1])
def test_the_solver_passes_on_other_envs(name, gamma):
    env = make(name)
    assert_optimal(env, solve(env, gamma).policy, gamma)
    assert_optimal(env, gamma=gamma, q_values=solve(env, gamma).q_values)


@pytest.mark.parametrize(
    "length, chance, limit", [(3, 0.1, 30), (3, 1e-5, 300_000), (800, 0.5, 1600), (800, 0.5, 10**7)]
)
def test_the_chance_of_arriving_in_time_is_binomial_in_a_corridor(length, chance, limit):
    table = MazeEnv(["S" + "." * (length - 1) + "G"]).table
    chain = Chain(table, np.tile([1 - chance, chance, 0, 0], (1, length + 1, 1)))
    expected = stats.binom.sf(length - 1, limit, chance)
    assert chance_of_goal(chain, limit)[0, 0] == pytest.approx(expected, abs=1e-8)
    assert falls_below(chain, limit, expected + 1e-6) and not falls_below(
        chain, limit, expected - 0.01
    )


@pytest.mark.parametrize("form", [int, np.eye(4).__getitem__])
def test_a_function_that_seldom_explores_is_always_refused(env, form):
    best, random = solve(env).policy, np.random.default_rng(0)

    def explores(state):
        return form(random.integers(4) if random.random() < 0.02 else best[state])

    for _ in range(30):
        with pytest.raises(InputError, match="random policy"):
            grade(env, explores)


def test_our_agents_are_graded_at_their_own_gamma(env):
    agent = maze_agents.Sarsa(env, gamma=0.8).train()
    result = grade(env, agent)
    assert result and result.solution.value == pytest.approx(0.8**6)
    assert result.values_passed is None
    assert evaluate(env, agent).value == pytest.approx(0.8**6)


class Lookup(torch.nn.Module):
    """Answers rightly only if it is shown the very observations that it knows."""

    def __init__(self, known, rows, finish=lambda rows: rows):
        super().__init__()
        self.known, self.rows, self.finish = torch.tensor(known).float(), torch.tensor(rows), finish

    def forward(self, seen):
        matches = (seen[:, None] == self.known).all(dim=2)
        return self.finish(matches.double() @ self.rows)


@pytest.mark.parametrize("kind", ["state", "one-hot", "position", "flattened"])
def test_functions_and_modules_see_what_the_env_shows(kind):
    env = make("Maze-v0", maze=["S.", "#.", "G."], observation=kind.replace("flattened", "state"))
    env = gymnasium.wrappers.FlattenObservation(env) if kind == "flattened" else env
    seen = [env.reset()[0], *(env.step(action)[0] for action in (1, 2, 2, 3))]
    states, solution = [0, 1, 2, 4, 3], solve(env)
    state_of = {repr(observation): state for observation, state in zip(seen, states, strict=True)}

    def function(rows):
        return lambda observation: rows[state_of[repr(observation)]]

    def module(rows, *finish):
        return Lookup(
            np.eye(5)[states] if kind == "state" else np.array(seen), rows[states], *finish
        )

    certain = np.eye(4)[solution.policy]
    categorical = torch.distributions.Categorical
    for policy in [
        function(solution.policy),
        function([categorical(torch.tensor(row)) for row in certain]),
        categorical(torch.tensor(certain)),
        module(certain),
        module(30 * certain),
        module(30 * certain, lambda logits: categorical(logits=logits)),
    ]:
        assert evaluate(env, policy).mean_steps == pytest.approx(4) and solved(env, policy)
    for form in (function, module):
        assert_optimal(env, q_values=form(solution.q_values), values=form(solution.values))
        assert not grade(env, solution.policy, values=form(2 * solution.values))


def test_embeddings_own_features_and_dropout(env):
    logits = 30 * torch.eye(4)[solve(env).policy]
    assert grade(env, torch.nn.Embedding.from_pretrained(logits))
    assert grade(env, torch.nn.Identity(), observations=logits)
    torch.manual_seed(0)
    with pytest.raises(InputError, match="dropout"):
        grade(env, torch.nn.Sequential(torch.nn.Linear(17, 4), torch.nn.Dropout()))
    with pytest.raises(InputError, match="cannot take a batch"):
        grade(env, torch.nn.Linear(3, 4))


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_vector_envs(mode):
    for limit, passes in [(7, True), (6, False)]:
        envs = gymnasium.make_vec("Maze16-v0", 2, mode, max_episode_steps=limit)
        policy = solve(envs).policy
        assert grade(envs, policy).passed == solved(envs, policy) == passes
