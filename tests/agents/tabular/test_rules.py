"""Each rule on a case worked by hand, and Sutton and Barto's results."""

import math
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from scipy import stats

from maze_agents import DynaQ, QLearning, Sarsa, SoftmaxPolicyGradient, learning_curves
from maze_agents.quirks import with_quirks
from maze_agents.step import Step
from maze_agents.tabular.dyna_q import imagine
from maze_gym import InputError, evaluate
from maze_gym.streams import python_stream, seed_words


def by_hand(kind, **settings):
    agent = kind("Maze16-v0", **settings)
    rule = (with_quirks(function, agent.settings) for function in agent.rule)
    return agent.engine.learner(0), *rule, python_stream(seed_words([0])[0])


def step(state, action, reward, after, terminated=False, truncated=False, length=1):
    return Step(state, action, reward, after, terminated, truncated, terminated, 0, length, reward)


@pytest.mark.parametrize(
    "ends, expected", [({}, 2.3), ({"truncated": True}, 2.3), ({"terminated": True}, 1.4)]
)
def test_q_learning_bootstraps_through_a_time_out(ends, expected):
    learner, _, learn, stream = by_hand(QLearning, alpha=0.5, gamma=0.9)
    learner.q[0, 1], learner.q[1] = 1.8, [0, 2, -5, 1]
    learn(learner, step(0, 1, 1.0, 1, **ends), stream)
    assert learner.q[0, 1] == pytest.approx(expected)


def test_epsilon_greedy_breaks_ties_at_random():
    learner, act, _, stream = by_hand(QLearning, episodes=10)
    learner.q[0] = [1, 0, 1, 1]
    seen = Counter(act(learner, 0, 6, stream) for _ in range(6000))  # ε = 0.4
    assert (
        stats.chisquare([seen[action] for action in range(4)], [1800, 600, 1800, 1800]).pvalue
        > 1e-3
    )


def test_sarsa_learns_from_the_action_that_it_then_takes():
    learner, act, learn, stream = by_hand(Sarsa, alpha=1, gamma=0.5, epsilon=1)
    learner.q[1] = [10, 20, 30, 40]
    taken = set()
    for _ in range(30):
        learn(learner, step(0, 1, 1.0, 1), stream)
        taken.add(action := act(learner, 1, 0, stream))
        assert learner.q[0, 1] == 1 + 0.5 * learner.q[1, action]
    assert len(taken) == 4


def test_dyna_q_replays_its_model_and_without_planning_is_q_learning(env):
    learner, _, learn, stream = by_hand(DynaQ, alpha=0.5, planning_steps=2)
    learn(learner, step(15, 1, 1.0, 16, terminated=True), stream)
    assert learner.q[15, 1] == 1 - 0.5**3
    assert np.array_equal(DynaQ(env, planning_steps=0).train().table, QLearning(env).train().table)


def test_a_decaying_step_size_is_kept_for_each_pair_and_never_exceeds_alpha():
    for kind in (QLearning, Sarsa):
        learner, _, learn, stream = by_hand(kind, alpha=1, alpha_decay=1, initial_q=9)
        for action, reward in [(0, 1.0), (1, 5.0), (0, 2.0), (0, 6.0)]:
            learn(learner, step(0, action, reward, 16, terminated=True), stream)
        assert learner.q[0] == pytest.approx([3, 5, 9, 9])  # With d = 1, the plain means.
    learner, _, learn, stream = by_hand(QLearning, alpha=0.25, alpha_decay=1)
    learn(learner, step(0, 0, 1.0, 16, terminated=True), stream)
    assert learner.q[0, 0] == 0.25


def imagined_after(steps, room):
    learner, _, learn, stream = by_hand(DynaQ, model_outcomes=room, planning_steps=0)
    for taken in steps:
        learn(learner, taken, stream)
    return Counter(imagine(learner, stream)[2:] for _ in range(3000))


def test_dyna_q_imagines_each_outcome_as_often_as_it_came():
    steps = [step(0, 1, reward, 4) for reward in (1.0, 2.0, 6.0)]
    steps += [step(0, 1, 0.0, 1), step(0, 1, 7.0, 4, terminated=True), step(0, 1, 0.0, 1)]
    seen = imagined_after(steps, room=5)
    outcomes = (3.0, 4, False), (0.0, 1, False), (7.0, 4, True)
    assert seen.keys() == set(outcomes)
    assert stats.chisquare([seen[each] for each in outcomes], [1500, 1000, 500]).pvalue > 1e-3


def test_a_full_model_forgets_its_rarest_outcome():
    steps = [step(0, 1, 0.0, after) for after in (1, 2, 2, 2, 3)]
    seen = imagined_after(steps, room=2)
    assert stats.chisquare([seen[0, 2, False], seen[0, 3, False]], [2250, 750]).pvalue > 1e-3
    assert imagined_after(steps, room=1).keys() == {(0, 3, False)}


def test_dyna_q_draws_no_outcome_for_a_certain_move(env):
    roomy, books = (DynaQ(env, model_outcomes=room, episodes=10).train() for room in (4, 1))
    assert np.array_equal(roomy.table, books.table)


def test_softmax_baseline_turns_a_poor_episode_against_its_action():
    learner, _, learn, stream = by_hand(SoftmaxPolicyGradient, alpha=1, running_baseline=True)
    learn(learner, step(0, 0, 20.0, 16, terminated=True), stream)  # The mean becomes 1.
    learn(learner, step(4, 1, 0.2, 16, terminated=True), stream)
    np.testing.assert_allclose(learner.theta[4], [0.2, -0.6, 0.2, 0.2])


def test_softmax_update():
    learner, _, learn, stream = by_hand(SoftmaxPolicyGradient, alpha=0.3, beta=2)
    for taken in (
        step(0, 0, 0, 0),
        step(0, 2, 0, 4),
        step(4, 1, 2.0, 5, terminated=True, length=3),
    ):
        learn(learner, taken, stream)
    np.testing.assert_allclose(
        learner.theta[[0, 4]], [[0.1, -0.1, 0.1, -0.1], [-0.05, 0.15, -0.05, -0.05]]
    )
    assert learner.p[4, 1] == pytest.approx(1 / (1 + 3 * math.exp(-0.4)))


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("beta", [0, 1e6, 1e308])
def test_softmax_never_overflows(env, beta, compiled):
    agent = SoftmaxPolicyGradient(env, beta=beta, alpha=100, episodes=5, compiled=compiled).train()
    np.testing.assert_allclose(agent.table.sum(axis=1), 1)


def test_softmax_refuses_tasks_where_every_step_costs_the_same(env):
    for task in (
        gymnasium.make("CliffWalking-v1"),
        gymnasium.make("Maze16-v0", step_reward=-1, goal_reward=0),
        gymnasium.make("Maze16-v0", step_reward=-0.1),
        wrappers.TransformReward(env, lambda _: -1.0),
    ):
        with pytest.raises(InputError, match="every step costs the same"):
            SoftmaxPolicyGradient(task).train()


def test_planning_speeds_up_the_dyna_maze():
    """Figure 8.2: near the optimum after about 25, 5 and 3 episodes."""
    env, needed = gymnasium.make("Maze-v0", maze="dyna"), []
    for planning in (0, 5, 50):
        book = {"defaults": "sources", "epsilon": 0.1, "episodes": 50, "max_steps": 10**6}
        agent = DynaQ(env, planning_steps=planning, seeds=300, **book)
        needed.append(np.argmax(learning_curves(agent, 1)["episode/length"] < 25))
    assert 20 <= needed[0] <= 35 and 4 <= needed[1] <= 7 and 2 <= needed[2] <= 3


@pytest.mark.slow
def test_sarsa_earns_more_on_the_cliff_yet_q_learning_finds_the_best_path():
    """Example 6.6."""
    env, earned, steps = gymnasium.make("CliffWalking-v1"), {}, {}
    for kind in (Sarsa, QLearning):
        agent = kind(
            env, defaults="sources", alpha=0.5, epsilon=0.1, gamma=1, episodes=500, seeds=12
        )
        earned[kind] = learning_curves(agent, 1)["episode/return"][101:].mean()
        steps[kind] = [
            evaluate(env, table.argmax(axis=1), 1).mean_steps for table in agent.tables()
        ]
    assert earned == pytest.approx({Sarsa: -27, QLearning: -50}, abs=4)
    assert set(steps[QLearning]) == {13}
    assert min(steps[Sarsa]) > 13
