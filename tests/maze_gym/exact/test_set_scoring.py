import gymnasium
import numpy as np
import pytest

from maze_gym import InputError, MazeSet, Scorer, evaluate, grade, load_maze, solve
from maze_gym.exact.set_scoring import SetScorer
from maze_gym.rules import PLAIN
from maze_gym.sets.stack import MazeStack

RULES = [
    {},
    {"slip": 0.3},
    {"step_reward": -0.1, "trap_reward": -1},
    {"bump_reward": -0.5, "slip_left": 0.2},
]
UP, RIGHT, DOWN, LEFT = np.eye(4)


def stack_of(*mazes):
    return MazeStack.of(list(map(load_maze, mazes)), ["maze"] * len(mazes))


@pytest.mark.parametrize("gamma", [0.9, 1])
@pytest.mark.parametrize("options", RULES)
def test_each_maze_scores_as_it_does_alone(options, gamma, random_env):
    rng = np.random.default_rng(0)
    mazes = [random_env(seed).unwrapped.maze for seed in range(9)]
    envs = [gymnasium.make("Maze-v0", 6, maze=maze, **options) for maze in mazes]
    policies = []
    for number, env in enumerate(envs):  # Optimal, random, and deterministic but wrong.
        best = solve(env, gamma).policy
        drawn = rng.dirichlet(np.ones(4), len(best))
        policies.append([np.eye(4)[best], drawn, np.eye(4)[drawn.argmax(axis=1)]][number % 3])
    scorer = SetScorer(stack_of(*mazes), PLAIN.overridden(**options), gamma, time_limit=6)
    scores = scorer.score(np.concatenate(policies))
    passed = scores.passed(0.01)
    for maze, (env, policy) in enumerate(zip(envs, policies, strict=True)):
        alone = Scorer(env, gamma)(policy)
        for name in ("regret", "relative_regret", "greedy_regret"):
            assert getattr(scores, name)[maze] == pytest.approx(alone[f"exact/{name}"], abs=1e-9)
        assert scores.success[maze] == pytest.approx(evaluate(env, policy, gamma, 6).success)
        assert passed[maze] == grade(env, policy, gamma, tolerance=0.01).passed
    assert passed.any() and not passed.all()


@pytest.mark.parametrize("rules", [PLAIN, PLAIN.overridden(slip=0.2)])
def test_a_tie_counts_only_if_every_way_that_it_falls_is_shortest(rules):
    scorer = SetScorer(stack_of(*[["S.", ".G"]] * 4), rules)
    either, or_a_wall = (RIGHT + DOWN) / 2, (DOWN + LEFT) / 2
    policies = [
        [either, DOWN, RIGHT, UP],
        [either, DOWN, UP, UP],  # One side of the tie turns back.
        [RIGHT, DOWN, UP, UP],  # The same mistake, where the policy never comes.
        [or_a_wall, DOWN, RIGHT, UP],
    ]
    assert scorer.score(np.concatenate(policies)).shortest.tolist() == [1, 0, 1, 0]


def test_shortest_goes_by_start_and_by_the_time_limit():
    stack = stack_of(["S.GS"], ["S..G"], ["STG", "..."])
    rightwards = np.broadcast_to(RIGHT[:, None, None], (3, 4, 2, 4))
    assert SetScorer(stack, time_limit=3).score(rightwards).shortest.tolist() == [0.5, 1, 0]
    hurried = SetScorer(stack, time_limit=2).score(rightwards)
    assert hurried.shortest.tolist() == hurried.success.tolist() == [0.5, 0, 0]


def test_relative_regret_survives_beside_a_maze_of_another_scale():
    scorer = SetScorer(stack_of(["SG"], ["S" + "." * 2000 + "G"]), gamma=0.5)
    policy = np.tile(RIGHT, (scorer.table.states, 1))
    policy[[0, 2]] = (RIGHT + UP) / 2  # Each start is left after a wait that costs a third.
    assert scorer.score(policy).relative_regret == pytest.approx([1 / 3, 1 / 3])


def test_refuses_what_is_no_policy():
    scorer = SetScorer(stack_of(["SG"]))
    with pytest.raises(InputError, match="expected an array"):
        scorer.score(np.ones((3, 4)))
    with pytest.raises(InputError, match="is not probabilities"):
        scorer.score(np.ones((2, 4)))


def test_success_under_a_long_limit_where_some_mazes_finish_early():
    stack = MazeSet("wilson:12x12").stack(range(8))
    scorer = SetScorer(stack, time_limit=300)
    policy = np.random.default_rng(0).dirichlet(np.full(4, 5), scorer.table.states)
    policy += 5 * scorer.direct_moves * (stack.places[:, :1] > 1)
    policy /= policy.sum(axis=1, keepdims=True)
    stepped = [evaluate(stack[at], policy[scorer.states_of(at)], horizon=300) for at in range(8)]
    success = scorer.score(policy).success
    assert success == pytest.approx([one.success for one in stepped], abs=1e-8)
    assert success[:2].max() < 0.9 and success[2:].min() > 0.999
