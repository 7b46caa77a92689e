"""Mistakes in a tabular agent of one's own are named, and never silent."""

import inspect
from dataclasses import dataclass

import numpy as np
import pytest

from maze_agents import QLearning, learning_curves
from maze_agents.epsilon_greedy import EpsilonGreedyAgent, EpsilonGreedySettings, epsilon_greedy
from maze_agents.settings import setting
from maze_gym import InputError
from maze_gym.streams import below

both_loops = pytest.mark.parametrize("compiled", [True, False])


def agent_with(learn, act=epsilon_greedy, **members):
    return type("Mine", (EpsilonGreedyAgent,), {"rule": (act, learn), **members})


def swapped(learner, step, stream):
    learner.q[step.action, step.state] += 1
    return 0.0


def rarely_past_the_end(learner, step, stream):
    learner.q[below(18, stream), 0] += 0.0
    return 0.0


@pytest.mark.parametrize("learn", [swapped, rarely_past_the_end])
@pytest.mark.slow
def test_an_index_out_of_bounds_names_its_line(learn):
    line = inspect.getsourcelines(learn)[1] + 1
    with pytest.raises(InputError, match=rf"test_users_rules.py, line {line} \(learner.q\["):
        agent_with(learn)("Maze16-v0", seeds=5).train()


@pytest.mark.slow
def test_a_short_array_is_caught_even_in_our_own_functions():
    class Short(QLearning):
        def memory(self, states, actions):
            return {"q": np.zeros((states - 2, actions))}

    with pytest.raises(InputError, match="index 15 is out of bounds"):
        Short("Maze16-v0", seeds=3).train()


@pytest.mark.parametrize("method", ["act", "learn"])
def test_a_rule_written_as_methods_is_refused(method):
    with pytest.raises(InputError, match="as a method"):
        type("Mine", (QLearning,), {method: lambda *_: 0})("Maze16-v0")


@dataclass(frozen=True)
class WordySettings(EpsilonGreedySettings):
    target: str = setting("low", "which to use")
    weights: tuple[int, ...] = setting((1, 2), "two numbers")


def wordy(learner, step, stream):
    return (learner.weights[1] if learner.target == "high" else 0.5), step.length > 0


@both_loops
@pytest.mark.slow
def test_every_setting_reaches_the_learner_and_every_signal_is_logged(compiled):
    kind = agent_with(wordy, Settings=WordySettings, signals=("first", "second"))
    curves = learning_curves(kind("Maze16-v0", target="high", episodes=3, compiled=compiled))
    assert (curves["agent/first"][-1], curves["agent/second"][-1]) == (2, 1)


def one_number(learner, step, stream):
    return 1.0


@both_loops
def test_a_signal_that_learn_does_not_return(compiled):
    kind = agent_with(one_number, signals=("first", "second"))
    with pytest.raises(InputError, match="one number for each name"):
        kind("Maze16-v0", compiled=compiled).train()


def test_an_action_that_does_not_exist():
    with pytest.raises(InputError, match="not one of the env's actions"):
        agent_with(one_number, lambda learner, state, episode, stream: 4)("Maze16-v0").train()


def is_even(n):
    return True if n == 0 else is_odd(n - 1)


def is_odd(n):
    return False if n == 0 else is_even(n - 1)


@pytest.mark.slow
def test_functions_that_call_each_other():
    kind = agent_with(lambda learner, step, stream: is_even(step.episode))
    assert learning_curves(kind("Maze16-v0", episodes=3))["agent/td_error"][1:].tolist() == [
        1,
        0,
        1,
    ]


def test_ctrl_c_gets_out_of_an_endless_rule_in_python_too(python):
    script = """
import os, signal, threading
from maze_agents import QLearning
def act(learner, state, episode, stream):
    while learner.q[0, 0] > -1:
        learner.q[0, 1] += 1
    return 0
class Endless(QLearning):
    rule = act, QLearning.rule[1]
agent = Endless("Maze16-v0")
agent.engine.prepare()
threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    agent.train()
except KeyboardInterrupt:
    print("stopped")
"""
    assert python("-c", script, timeout=120) == "stopped\n"
