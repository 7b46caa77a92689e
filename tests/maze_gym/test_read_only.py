import copy
import pickle

import gymnasium
import pytest

from maze_gym import InputError

EDITS = [
    "env.maze = 'dyna'",
    "env.start = 1, 1",
    "env.goal = 1, 1",
    "env.slip = 0.5",
    "env.step_reward = -1",
    "env.observation = 'position'",
    "env.action_mask = True",
    "env.table = None",
    "env.P = {}",
    "env.P[0] = {}",
    "del env.P[0][1]",
    "env.P[0].update({1: []})",
    "env.P[0][1] = []",
    "env.P[0][1][0] = 1.0, 16, 1.0, True",
    "env.P[0][1].append((1.0, 16, 1.0, True))",
    "env.initial_state_distrib = None",
    "env.initial_state_distrib[3] = 1",
    "env.reset(options={'maze': 'dyna'})",
    "env.reset(options={'start': (1, 1)})",
]


@pytest.fixture(params=["single", "vector", "single copy", "vector copy"])
def core(request):
    env = gymnasium.make("Maze-v0") if "single" in request.param else gymnasium.make_vec("Maze-v0")
    return (pickle.loads(pickle.dumps(env)) if "copy" in request.param else env).unwrapped


def test_an_edit_that_would_be_ignored_is_refused(core):
    for edit in EDITS:
        with pytest.raises(ValueError, match=r"cannot be changed|read-only|has no option"):
            exec(edit, {"env": core})
    assert core.P[0][1] == [(1.0, 1, 0.0, False)]


@pytest.mark.parametrize("name", ["num_envs", "max_episode_steps", "autoreset_mode"])
def test_the_vector_envs_own_options_are_fixed(name):
    with pytest.raises(InputError, match=name):
        setattr(gymnasium.make_vec("Maze-v0"), name, 3)


def test_the_refusal_comes_through_wrappers(env):
    with pytest.raises(InputError, match="slip"):
        env.set_wrapper_attr("slip", 0.5)


def test_a_deep_copy_of_p_can_be_edited(env):
    mine = copy.deepcopy(env.unwrapped.P)
    mine[0][1].clear()
    mine[1][0] = mine[2] = None
    assert env.unwrapped.P[0][1] == [(1.0, 1, 0.0, False)]


def test_a_new_render_mode_takes_effect(core):
    core.reset()
    frames = []
    for core.render_mode in ("ansi", "rgb_array"):
        frame = core.render()
        frames.append(frame[0] if isinstance(frame, tuple) else frame)
    assert "@" in frames[0] and frames[1].ndim == 3


def test_a_new_state_takes_effect(env):
    env.reset()
    env.unwrapped.s = 15
    assert env.step(1)[:3] == (16, 1, True)
