"""The fitted defaults learn tasks that the sources' do not, and leave the rest alone."""

import gymnasium
import pytest

from maze_agents import DynaQ, QLearning, Sarsa, SoftmaxPolicyGradient, learning_curves
from maze_agents.epsilon_greedy import EpsilonGreedyAgent
from maze_gym import solve

LAKE = ["SFFF", "FHFH", "FFFH", "HFFG"]


def maze(layout, **options):
    return gymnasium.make("Maze-v0", maze=layout, **options)


@pytest.mark.parametrize(
    "kind, layout, options",
    [
        (QLearning, LAKE, {"slip": 2 / 3}),
        (QLearning, "dfs:8x8,seed=5,loops=0.2", {"step_reward": -1, "goal_reward": 0}),
        (DynaQ, "dyna", {"slip": 0.2}),
        (Sarsa, "dyna", {}),
        (SoftmaxPolicyGradient, "dyna", {"goal_reward": 50}),
    ],
)
@pytest.mark.slow
def test_fitted_defaults_solve(kind, layout, options):
    agent = kind(maze(layout, **options), seeds=10)
    assert learning_curves(agent, 1)["exact/solved"][-1] >= 0.9


def test_dyna_qs_model_is_right_under_slip_with_the_sources_defaults():
    env = maze(LAKE, slip=2 / 3)
    model, table = DynaQ(env, defaults="sources", epsilon=1, episodes=5000), env.unwrapped.table
    learnt = model.train().engine.learner(0)
    for action in range(4):
        for state in range(16):
            seen = learnt.times_seen[0, action] @ (learnt.next_state[0, action] == state)
            chance = table.probability[0, action] @ (table.next_state[0, action] == state)
            assert seen / learnt.times_tried[0, action] == pytest.approx(chance, abs=0.03)


@pytest.mark.parametrize("step_reward, goal_reward", [(0, 7), (-1, 0), (0.5, 1), (-1, -3)])
def test_q_starts_no_lower_than_any_true_value(step_reward, goal_reward):
    env = maze("dyna", step_reward=step_reward, goal_reward=goal_reward)
    assert QLearning(env).table.min() >= solve(env, 0.95).values.max() - 1e-9


def test_the_sources_set_and_agents_of_your_own_stay_plain():
    class Own(EpsilonGreedyAgent):
        rule = QLearning.rule

    for env in (maze("dyna"), maze("dyna", slip=0.2)):
        for kind in (QLearning, Sarsa, DynaQ):
            plain = kind(env, defaults="sources").settings
            assert (plain.alpha, plain.alpha_decay, plain.initial_q) == (0.1, 0, 0)
            assert plain.episodes == Own(env).settings.episodes == 30 * 46
        softmax = SoftmaxPolicyGradient(env, defaults="sources").settings
        assert (softmax.beta, softmax.running_baseline) == (100, False)
        assert Own(env).settings.alpha == 0.1


def test_beta_follows_the_episodes_that_you_give():
    betas = [SoftmaxPolicyGradient(maze("dyna"), episodes=n).settings.beta for n in (10, 23_000)]
    assert betas == [100, 3.5]
