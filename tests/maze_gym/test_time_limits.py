import copy

import gymnasium
import pytest
from gymnasium.wrappers import RecordEpisodeStatistics

from maze_gym import time_limits
from maze_gym.exact.tables import fitting_limit_replaced, table_of, time_limit

CORRIDOR = [f"S{'.' * 14}G"]
FITTING = 3 * 2 * 15 * 16  # A walk that moves half the time needs 2n(n + 1) steps to go n cells.
KINDS = {
    "single": lambda **options: gymnasium.make("Maze-v0", **options),
    "vector": lambda **options: gymnasium.make_vec("Maze-v0", 1, **options),
    "sync": lambda **options: gymnasium.make_vec("Maze-v0", 1, "sync", **options),
}


def steps_until_cut(env):
    env.reset()
    up = [0] if isinstance(env, gymnasium.vector.VectorEnv) else 0
    return next((steps for steps in range(1, 2001) if env.step(up)[3]), None)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "given, limit", [(None, FITTING), (5, 5), (1000, 1000), (1900, 1900), (-1, None)]
)
def test_the_limit_fits_unless_another_is_given(kind, given, limit):
    env = KINDS[kind](maze=CORRIDOR, **({"max_episode_steps": given} if given else {}))
    assert [steps_until_cut(env), steps_until_cut(copy.deepcopy(env))] == [limit, limit]
    assert time_limit(env) == limit


@pytest.mark.parametrize("kind", KINDS)
def test_a_tiny_maze_and_the_slides_maze_get_1000_steps(kind):
    assert steps_until_cut(KINDS[kind](maze=["SG"])) == time_limit(KINDS[kind](slip=0.2)) == 1000


def test_traps_do_not_shorten_the_limit_below_the_way_to_the_goal():
    assert time_limit(gymnasium.make("Maze-v0", maze=[f"TS{'.' * 199}G"])) == 10 * 200


@pytest.mark.parametrize("kind", KINDS)
def test_making_an_env_derives_nothing(kind, monkeypatch):
    monkeypatch.delattr(time_limits, "Chain")
    env = KINDS[kind](maze=CORRIDOR)
    env.reset()
    env.step(env.action_space.sample())


@pytest.mark.parametrize("given, limit", [(None, FITTING), (10**7, 10**7), (-1, None)])
def test_the_spec_holds_the_limit_and_makes_the_env_again(given, limit):
    spec = gymnasium.make("Maze-v0", maze=CORRIDOR, max_episode_steps=given).spec
    assert spec.max_episode_steps == time_limit(gymnasium.make(spec)) == limit
    assert spec.from_json(spec.to_json()) == spec


@pytest.mark.parametrize("given, wanted, limit", [(None, 1900, 1900), (None, 7, 7), (9, 1900, 9)])
def test_only_a_derived_limit_can_be_replaced(given, wanted, limit):
    env = RecordEpisodeStatistics(gymnasium.make("Maze-v0", given, maze=CORRIDOR))
    with fitting_limit_replaced(env, wanted):
        assert steps_until_cut(env) == time_limit(env) == limit
    assert steps_until_cut(env) == (given or FITTING)


def test_random_walk_worked_by_hand():
    table = table_of(gymnasium.make("Maze-v0", maze=["SG"]))
    assert time_limits.random_walk_steps(table) == pytest.approx(4)


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
@pytest.mark.parametrize(
    ("name", "options", "limit"),
    [
        ("Maze-v0", {}, 1000),
        ("Maze-v0", {"max_episode_steps": 7}, 7),
        ("Maze-v0", {"max_episode_steps": -1}, None),
        ("Maze16-v0", {"max_episode_steps": 7}, 7),
        ("Mazes-v0", {"mazes": "wilson:6x6"}, 144),
        ("Mdp-v0", {"P": [[[(1.0, 0, 1, True)]]]}, 1000),
    ],
)
def test_a_vector_envs_spec_has_its_true_limit(name, options, limit, mode):
    envs = gymnasium.make_vec(name, 2, mode, **options)
    assert envs.spec.max_episode_steps == time_limit(envs) == limit
    again = gymnasium.make_vec(envs.spec)
    assert again.spec.max_episode_steps == time_limit(again) == limit
