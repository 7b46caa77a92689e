import copy
import pickle
import warnings
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy import stats

# The slides' NEXT array, in their numbering from 1.
SLIDES_NEXT = """
    1 2 5 1   2 3 2 1   3 4 3 2   4 4 8 3   1 6 9 5   6 7 10 5   7 7 11 6   4 8 12 8   5 9 9 9
    6 10 14 10   7 11 15 11   8 12 12 12   13 14 13 13   10 14 14 13   11 16 15 15   16 17 16 15
"""
SHORTEST = [2, 1, 1, 2, 2, 1, 1]


def test_maze16_is_the_slides_maze(env):
    expected = np.array(SLIDES_NEXT.split(), dtype=int).reshape(16, 4) - 1
    assert (env.observation_space.n, env.action_space.n) == (17, 4)
    for (state, action), after in np.ndenumerate(expected):
        assert env.unwrapped.P[state][action] == [(1.0, after, float(after == 16), after == 16)]
    assert env.unwrapped.P[16][0] == [(1.0, 16, 0.0, True)]
    assert env.unwrapped.initial_state_distrib.tolist() == [1] + [0] * 16
    assert list(env.unwrapped.P) == list(range(17))
    assert 17 not in env.unwrapped.P


def test_shortest_path_reaches_the_exit(env):
    assert env.reset() == (0, {})
    results = [env.step(action) for action in SHORTEST]
    assert [result[0] + 1 for result in results] == [5, 6, 7, 11, 15, 16, 17]
    assert [result[1] for result in results] == [0] * 6 + [1]
    assert results[-1][2:] == (True, False, {"is_success": True})


def test_times_out_after_1000_steps(env):
    env.reset()
    results = [env.step(0) for _ in range(1000)]
    assert not any(result[3] for result in results[:-1])
    assert results[-1][2:] == (False, True, {"is_success": False})


@pytest.mark.parametrize("mode", [None, "ansi", "rgb_array"])
@pytest.mark.parametrize(
    "name, options",
    [("Maze16-v0", {}), ("Maze-v0", {"maze": ["S.T", "S.G"], "slip": 0.3, "action_mask": True})],
)
def test_passes_gymnasiums_checker(name, options, mode):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(name, render_mode=mode, **options).unwrapped)


@pytest.mark.parametrize("action", [2, np.int8(2), np.uint64(2), np.array(2)])
def test_takes_every_kind_of_integer(env, action):
    env.reset()
    assert env.step(action)[0] == 4


@pytest.mark.parametrize("action", [4, -1, 1.5, 1.0, "up", None, np.array([1, 2])])
def test_refuses_other_actions(env, action):
    env.reset()
    with pytest.raises(ValueError, match="invalid action"):
        env.step(action)


def test_step_needs_a_reset(env):
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_as_the_original_does(duplicate):
    env = gymnasium.make("Maze16-v0", slip=0.5, render_mode="rgb_array")
    env.reset(seed=1)
    env.step(2)
    env.render()
    twin = duplicate(env)
    assert [twin.step(1) for _ in range(30)] == [env.step(1) for _ in range(30)]


def test_import_is_light_and_the_module_prefix_works(python):
    code = (
        "import sys, gymnasium; gymnasium.make('maze_gym:Maze16-v0').reset();"
        "print({'torch', 'numba', 'tensorboard', 'maze_agents'} & set(sys.modules))"
    )
    assert python("-c", code).strip() == "set()"


def test_frozen_lakes_map_gives_frozen_lakes_table():
    lake = gymnasium.make("FrozenLake-v1").unwrapped
    ours = gymnasium.make("Maze-v0", maze=["SFFF", "FHFH", "FFFH", "HFFG"], slip=2 / 3).unwrapped

    def merged(outcomes):
        chances = Counter()
        for chance, *outcome in outcomes:
            chances[tuple(outcome)] += chance
        return dict(chances)

    for state in range(16):
        for action in range(4):  # FrozenLake's actions run left, down, right, up.
            assert merged(ours.P[state][action]) == pytest.approx(merged(lake.P[state][3 - action]))


def test_slips_and_starts_are_drawn_as_the_table_says():
    env = gymnasium.make("Maze-v0", maze=["...", ".S.", "SG."], slip=0.3)
    env.reset(seed=0)
    seen = Counter((env.reset()[0], env.step(0)[0]) for _ in range(4000))
    expected = {
        (4, 1): 0.35,
        (4, 3): 0.075,
        (4, 5): 0.075,
        (6, 3): 0.35,
        (6, 6): 0.075,
        (6, 7): 0.075,
    }
    assert seen.keys() == expected.keys()
    assert (
        stats.chisquare(
            [seen[key] for key in expected], [4000 * p for p in expected.values()]
        ).pvalue
        > 1e-3
    )


def test_rewards_and_traps():
    env = gymnasium.make("Maze-v0", maze=["TS.G"], step_reward=-1, goal_reward=5, trap_reward=-9)
    env.reset()
    assert env.step(3) == (0, -9, True, False, {"is_success": False})
    env.reset()
    assert [env.step(1)[1] for _ in range(2)] == [-1, 5]


def test_action_mask():
    env = gymnasium.make("Maze16-v0", action_mask=True)
    assert env.reset()[1]["action_mask"].tolist() == [0, 1, 1, 0]
    assert env.step(2)[4]["action_mask"].tolist() == [1, 1, 1, 0]
    assert env.unwrapped.action_masks().tolist() == [True, True, True, False]


@pytest.mark.parametrize(
    "options, message",
    [
        ({"maze": ["S#G"]}, "cannot be reached"),
        ({"maze": ["STG"]}, "cannot be reached"),
        ({"maze": ["S#SG"]}, r"no path from the start \(0, 0\)"),
        ({"maze": ["..G"]}, "no start.*--start"),
        ({"maze": ["S.."]}, "no goal.*--goal"),
        ({"start": (9, 0)}, "outside"),
        ({"start": (-1, 0)}, "outside"),
        ({"start": (0, 4)}, "on a block"),
        ({"start": (3, 4)}, "on a goal"),
        ({"goal": (0.5, 1)}, "whole numbers"),
        ({"slip": 1.5}, "slip"),
        ({"step_reward": float("nan")}, "finite"),
        ({"step_reward": -1e308}, r"step_reward must be from -1e\+100"),
        ({"goal_reward": 10**400}, "finite"),
    ],
)
def test_refuses_a_task_that_makes_no_sense(options, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make("Maze-v0", **options)


def test_render_modes_follow_the_agent():
    frames = {}
    for mode in ("ansi", "rgb_array", "human"):
        env = gymnasium.make("Maze16-v0", render_mode=mode)
        env.reset()
        first = env.render()
        env.step(2)
        frames[mode] = first, env.render()
    import pygame

    window = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    env.close()
    assert [frame.splitlines()[3][2] for frame in frames["ansi"]] == [" ", "@"]
    assert not np.array_equal(*frames["rgb_array"])
    assert np.array_equal(window, frames["rgb_array"][1])
