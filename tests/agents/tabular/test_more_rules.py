"""Monte Carlo, n-step Sarsa, Sarsa(λ), double Q and prioritized sweeping."""

from collections import namedtuple

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import maze_gym
from maze_agents import DoubleQ, MonteCarlo, NStepSarsa, PrioritizedSweeping, Sarsa, SarsaLambda
from maze_agents.quirks import with_quirks
from maze_agents.step import Step
from maze_agents.tabular.priority_queue import empty_queue, pop, push
from maze_gym.streams import python_stream, seed_words

each_rule = pytest.mark.parametrize(
    "kind", [MonteCarlo, NStepSarsa, SarsaLambda, DoubleQ, PrioritizedSweeping]
)


class Lesson:
    """One seed of an agent, and episodes for it as (state, action, reward), …, last state."""

    def __init__(self, kind, **settings):
        agent = kind("Maze16-v0", **settings)
        self.learner = agent.engine.learner(0)
        self.q, self._learn = self.learner.q, with_quirks(kind.rule[1], agent.settings)
        self._stream = python_stream(seed_words([0])[0])

    def play(self, *steps, last=16, end="terminated"):
        states = [step[0] for step in steps[1:]] + [last]
        for length, (step, after) in enumerate(zip(steps, states, strict=True), start=1):
            ends = (length == len(steps) and end == name for name in ("terminated", "truncated"))
            self._learn(self.learner, Step(*step, after, *ends, False, 0, length, 0), self._stream)


@pytest.mark.parametrize("end, rest", [("terminated", 0), ("truncated", 16)])
def test_monte_carlo_learns_from_first_visits(end, rest):
    lesson = Lesson(MonteCarlo, alpha=0.5, gamma=0.5)
    lesson.q[9] = 16
    lesson.play((0, 1, 1), (1, 3, 2), (0, 1, 4), (1, 1, 8), last=9, end=end)
    returns = [4 + rest / 16, 6 + rest / 8, 8 + rest / 2]
    assert lesson.q[[0, 1, 1], [1, 3, 1]].tolist() == [value / 2 for value in returns]


def test_monte_carlo_can_keep_the_mean_return():
    lesson = Lesson(MonteCarlo, alpha=1, alpha_decay=1)
    for reward in (1, 2, 9):
        lesson.play((0, 0, reward))
    assert lesson.q[0, 0] == pytest.approx(4)


@pytest.mark.parametrize("end, expected", [("terminated", [4, 4]), ("truncated", [8, 12])])
def test_n_step_sarsa(end, expected):
    lesson = Lesson(NStepSarsa, alpha=1, gamma=0.5, n_steps=2)
    lesson.q[2], lesson.q[9] = 8, 16
    lesson.play((0, 0, 1), (1, 0, 2), (2, 0, 4), last=9, end=end)
    assert lesson.q[:3, 0].tolist() == [1 + 2 / 2 + 8 / 4, *expected]


@pytest.mark.parametrize("end, error", [("terminated", 8), ("truncated", 16)])
def test_sarsa_lambda_replaces_traces_and_drops_them_between_episodes(end, error):
    lesson = Lesson(SarsaLambda, alpha=0.5, gamma=0.5, trace_decay=0.5)
    lesson.q[9] = 16
    lesson.play((0, 0, 0), (1, 0, 0), (0, 0, 0), (2, 0, 8), last=9, end=end)
    lesson.play((3, 0, 2))
    assert lesson.q[:4, 0].tolist() == [error / 8, error / 32, error / 2, 1]


@pytest.mark.parametrize(
    "end, outcomes", [("terminated", {(1, 0), (0, 1)}), ("truncated", {(2, 0), (0, 3)})]
)
def test_double_q_chooses_by_one_table_and_values_by_the_other(end, outcomes):
    lesson, seen = Lesson(DoubleQ, alpha=1, gamma=0.5), set()
    both = lesson.learner.both
    both[9] = [[10, 4, 0, 0], [2, 20, 0, 0]]
    for _ in range(20):
        both[0] = 0
        lesson.play((0, 0, 1), last=9, end=end)
        seen.add(tuple(both[0, :, 0]))
        assert lesson.q[0, 0] == both[0, :, 0].mean()
    assert seen == outcomes


def test_prioritized_sweeping_works_backwards_within_its_budget():
    lesson = Lesson(PrioritizedSweeping, gamma=0.5, planning_steps=2)
    lesson.play((0, 0, 0), (1, 0, 0), (2, 0, 8))
    assert (lesson.q[:3, 0].tolist(), lesson.learner.updates_made[0]) == ([0, 4, 8], 2)
    lesson.play((5, 0, 0), last=2, end="truncated")
    assert lesson.q[[0, 5], 0].tolist() == [2, 4]


@pytest.mark.parametrize("room, expected", [(1, [12, 0]), (2, [6, 8])])
def test_prioritized_sweeping_weighs_the_outcomes_that_it_has_room_for(room, expected):
    lesson = Lesson(PrioritizedSweeping, gamma=1, model_outcomes=room)
    for state, after in [(0, 1), (3, 1), (4, 1), (0, 1), (0, 1), (0, 2), (3, 5)]:
        lesson.play((state, 0, 0), last=after, end="truncated")
    lesson.play((2, 0, 12))
    lesson.play((1, 0, 4))
    lesson.play((5, 0, 12 * (room - 1)))
    assert lesson.q[[0, 3, 4], 0].tolist() == [*expected, 4]


def test_prioritized_sweeping_finds_the_exact_values_under_slip():
    env = gymnasium.make("Maze-v0", maze=["S..", "..G"], slip=0.3)
    agent = PrioritizedSweeping(env, episodes=400, epsilon=1, compiled=False).train()
    np.testing.assert_allclose(agent.table, maze_gym.solve(env).q_values, atol=0.01)


@given(st.lists(st.none() | st.tuples(st.integers(0, 11), st.integers(1, 30)), min_size=20))
def test_the_queue_gives_the_most_urgent_pair(calls):
    arrays, waiting = empty_queue(12), {}
    queue = namedtuple("Queue", arrays)(**arrays)
    for call in [*calls, *[None] * 12]:
        if call:
            push(queue, *call)
            waiting[call[0]] = max(call[1], waiting.get(call[0], 0))
        elif waiting:
            assert max(waiting.values()) == waiting.pop(pop(queue))
        assert queue.queue_length[0] == len(waiting)


@pytest.mark.parametrize(
    "kind, options", [(NStepSarsa, {"n_steps": 1}), (SarsaLambda, {"trace_decay": 0})]
)
def test_looking_one_step_back_is_sarsa(kind, options, env):
    ours, plain = kind(env, max_steps=60, **options), Sarsa(env, max_steps=60)
    np.testing.assert_allclose(ours.train().table, plain.train().table)
    assert ours.table.any()


def test_faded_traces_leave_the_list():
    lesson = Lesson(SarsaLambda, gamma=0.5, trace_decay=0.01)
    lesson.play(*((state, 0, 0) for state in range(15)), end=None)
    assert lesson.learner.visited_count[0] == 3


def test_the_slides_quirks_reach_the_end_of_an_episode():
    agent = MonteCarlo("Maze16-v0", max_steps=1, epsilon=0, last_tie_wins=True, compiled=False)
    plain = MonteCarlo("Maze16-v0", max_steps=1, epsilon=1, compiled=False)
    # Neither draws a number to break a tie; the second draws two for each action, not one.
    assert np.array_equal(
        agent.train(2).engine.arrays["stream"], plain.train(1).engine.arrays["stream"]
    )


@each_rule
@pytest.mark.slow
def test_a_thousand_seeds_find_the_shortest_path(kind, env):
    actions, states = kind(env, seeds=1000).train().tables().argmax(axis=2), np.zeros(1000, int)
    for _ in range(7):
        states = env.unwrapped.maze.moves()[states, actions[np.arange(1000), states]]
    assert (states == 16).mean() >= 0.98


@each_rule
def test_memory_does_not_grow_with_the_time_limit(kind, env):
    short, long = (kind(env, max_steps=limit).engine.arrays for limit in (100, 10**9))
    assert [array.shape for array in short.values()] == [array.shape for array in long.values()]


@each_rule
def test_a_pause_after_every_step_changes_nothing(kind, env, monkeypatch):
    whole, broken = (kind(env, seeds=2, episodes=6, max_steps=200) for _ in range(2))
    whole.train()
    monkeypatch.setattr("maze_agents._engine.engine._SLICE_SECONDS", 0)
    monkeypatch.setattr("maze_agents._engine.compiled_loop._CALL_SECONDS", 0)
    monkeypatch.setattr("maze_agents._engine.compiled_loop._FIRST_CALL_STEPS", 1)
    np.testing.assert_equal(broken.train().engine.arrays, whole.engine.arrays)
