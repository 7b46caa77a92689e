import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv

from maze_gym import InputError, RecordRegret, load_maze, solve
from maze_gym.exact.tables import equals_its_table, maze_of, observer_of, table_of, time_limit


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync", "async"])
def test_a_vector_env_is_known_as_one_copy_is(mode):
    envs = gymnasium.make_vec("Maze-v0", 2, mode, maze="dyna", max_episode_steps=50)
    envs = wrappers.vector.RecordEpisodeStatistics(wrappers.vector.FlattenObservation(envs))
    assert solve(envs).value == pytest.approx(0.95**13)
    assert (maze_of(envs), time_limit(envs)) == (load_maze("dyna"), 50)
    assert np.array_equal(observer_of(envs)(table_of(envs).starts)[0], envs.reset()[0][0])
    with pytest.raises(InputError, match="ClipReward"):
        table_of(wrappers.vector.ClipReward(envs, 0, 0.5))
    envs.close()


@pytest.mark.parametrize("kind", [SyncVectorEnv, AsyncVectorEnv])
def test_copies_that_differ_have_no_table(kind):
    envs = kind([lambda slip=slip: gymnasium.make("Maze-v0", slip=slip) for slip in (0.1, 0.2)])
    with pytest.raises(InputError, match="differ"):
        table_of(envs)
    envs.close()


def test_a_copy_edited_in_another_process_is_noticed():
    envs = gymnasium.make_vec("FrozenLake-v1", 1, "async")
    envs.set_attr("initial_state_distrib", [np.eye(16)[1]])
    with pytest.raises(InputError, match="differ"):
        table_of(envs)
    envs.close()


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_a_vector_env_without_a_table(mode):
    envs = gymnasium.make_vec("CartPole-v1", 2, mode)
    with pytest.raises(InputError, match="no transition table"):
        table_of(envs)
    assert maze_of(envs) is None


@pytest.mark.parametrize("name", ["Maze-v0", "FrozenLake-v1", "CliffWalking-v1", "Taxi-v4"])
def test_plain_envs_equal_their_tables(name):
    assert equals_its_table(gymnasium.make(name))
    assert equals_its_table(wrappers.FlattenObservation(gymnasium.make(name)))
    assert not equals_its_table(RecordRegret(gymnasium.make(name)))
    assert not equals_its_table(gymnasium.make(name, render_mode="human"))


def test_anything_of_the_users_keeps_an_env_from_equalling_its_table():
    class Lake(FrozenLakeEnv):
        pass

    patched, flat = FrozenLakeEnv(), FrozenLakeEnv()
    patched.step = print
    flat = wrappers.FlattenObservation(flat)
    flat.observation = np.negative
    fickle, cart = gymnasium.make("Taxi-v4", fickle_passenger=True), gymnasium.make("CartPole-v1")
    assert not any(map(equals_its_table, [Lake(), patched, flat, fickle, cart]))


def test_a_huge_reward_in_p_is_refused():
    lake = FrozenLakeEnv()
    lake.P[0][0] = [(1.0, 0, -1e308, False)]
    with pytest.raises(InputError, match="reward"):
        table_of(lake)
