import gymnasium
import numpy as np
import pytest

import maze_agents
from maze_agents import Reinforce, learning_curves
from maze_agents.experiment.advice import foreseen
from maze_gym import InputError

ADDITIONS = "standardise", "balance_states", "uniform_pull"


def maze(name="dyna", **options):
    return gymnasium.make("Maze-v0", maze=name, **options)


@pytest.mark.parametrize(
    "env, options, expected",
    [
        (maze(), {}, True),
        (maze("maze16", slip=0.2), {}, True),
        ("FrozenLake-v1", {}, True),
        (maze(), {"defaults": "sources"}, False),
        ("Maze16-v0", {}, False),
        ("CartPole-v1", {}, False),
    ],
)
def test_where_the_additions_are_on(env, options, expected):
    settings = Reinforce(env, **options).settings
    assert [bool(getattr(settings, name)) for name in ADDITIONS] == [expected] * 3
    assert (settings.batch_episodes > 4) == expected


def test_the_rules_make_room_for_what_is_given():
    assert Reinforce(maze(), episodes=8000).settings.batch_episodes == 8
    assert Reinforce(maze(), batch_episodes=8).settings.episodes == 8000
    assert Reinforce(maze(), standardise=False).settings.uniform_pull == 0


def test_the_fitted_set_solves_what_the_plain_algorithm_does_not():
    plain, fitted = (
        learning_curves(Reinforce(maze(), seeds=10, episodes=1400, defaults=defaults), 1)
        for defaults in ("sources", "fitted")
    )
    assert plain["exact/solved"][-1] <= 0.7 and fitted["exact/solved"][-1] >= 0.9


def test_returns_too_small_for_single_precision_teach_as_much():
    tables = [
        Reinforce(maze(goal_reward=reward), episodes=40).train().table for reward in (1, 2.0**-200)
    ]
    np.testing.assert_equal(*tables)
    assert np.ptp(tables[0]) > 0.1


def test_faint_returns_are_warned_of_only_where_they_are_lost():
    assert "Returns vanish" in foreseen(Reinforce(maze(), gamma=0.1, standardise=False))[0]
    assert not foreseen(Reinforce(maze(), gamma=0.1))


@pytest.mark.parametrize("observation", ["state", "position"])
def test_the_statistics_are_saved_in_the_middle_of_a_batch(observation):
    env, options = maze(observation=observation), {"episodes": 40, "seeds": 2}
    maze_agents.save(Reinforce(env, **options).train(18), "half.npz")
    resumed, whole = maze_agents.load("half.npz", env).train(), Reinforce(env, **options).train()
    np.testing.assert_equal(resumed.engine.arrays, whole.engine.arrays)
    assert maze_agents.load("half.npz").act(env.reset()[0]) in range(4)


def test_the_compiled_loop_keeps_the_same_statistics():
    compiled, plain = (
        Reinforce(maze("maze16", step_reward=-0.1), episodes=12, compiled=compiled).train()
        for compiled in (True, False)
    )
    for name in ("return_statistics", "visit_counts"):
        np.testing.assert_allclose(compiled.engine.arrays[name], plain.engine.arrays[name])


@pytest.mark.parametrize("option", ["standardise", "balance_states"])
def test_statistics_by_state_need_states(option):
    with pytest.raises(InputError, match=f"{option} needs states"):
        Reinforce("CartPole-v1", **{option: True})
