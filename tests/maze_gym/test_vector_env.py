import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from scipy import stats

from maze_gym.vector_env import MazeVectorEnv

SMALL = {"maze": ["S.T", "..G"], "max_episode_steps": 6, "step_reward": -0.5, "trap_reward": -2}


def both(mode=AutoresetMode.NEXT_STEP, count=7, **options):
    native = gymnasium.make_vec("Maze-v0", count, autoreset_mode=mode, **options)
    sync = gymnasium.make_vec("Maze-v0", count, "sync", {"autoreset_mode": mode}, **options)
    return native, sync


@pytest.mark.parametrize("name", ["Maze16-v0", "Maze-v0"])
def test_make_vec_gives_the_native_env(name):
    assert type(gymnasium.make_vec(name, 2)) is MazeVectorEnv


@pytest.mark.parametrize("action_mask", [False, True])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_matches_sync_vector_env_step_for_step(mode, action_mask):
    native, sync = both(mode, action_mask=action_mask, render_mode="ansi", **SMALL)
    assert data_equivalence(native.reset(seed=0), sync.reset(seed=0))
    ends = 0
    for actions in np.random.default_rng(0).integers(4, size=(300, 7)):
        ours, theirs = native.step(actions), sync.step(actions)
        assert data_equivalence(ours[:4], theirs[:4])
        if theirs[4] or ours[4]["_is_success"].any():
            np.testing.assert_equal(
                ours[4],
                {"is_success": False, "_is_success": False} | theirs[4]
                if "is_success" in ours[4]
                else theirs[4],
            )
        assert native.render() == sync.render()
        ended = ours[2] | ours[3]
        ends += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            options = {"reset_mask": ended}
            assert data_equivalence(
                native.reset(options=options), sync.reset(options=dict(options))
            )
            assert "reset_mask" in options
    assert ends > 200


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_episode_statistics_match(mode):
    native, sync = map(RecordEpisodeStatistics, both(mode, **SMALL))
    native.reset()
    sync.reset()
    for actions in np.random.default_rng(1).integers(4, size=(60, 7)):
        native.step(actions)
        sync.step(actions)
    assert len(sync.return_queue) > 30
    assert (native.return_queue, native.length_queue) == (sync.return_queue, sync.length_queue)


def test_slippery_steps_have_the_same_distribution():
    counts = []
    for env in both(count=400, maze=["S..", ".S.", "..G"], slip=0.4):
        seen = []
        for seed in range(0, 4000, 400):
            env.reset(seed=seed)
            seen += [env.step(np.full(400, action))[0] for action in (1, 2, 1)][-1:]
        counts.append(np.bincount(np.concatenate(seen), minlength=9))
    assert stats.chi2_contingency(counts).pvalue > 1e-3


def test_copy_i_is_seeded_with_seed_plus_i():
    def walk(count, seed):
        env = gymnasium.make_vec("Maze16-v0", count, slip=0.5)
        env.reset(seed=seed)
        return np.array([env.step([2] * count)[0] for _ in range(50)])

    assert np.array_equal(walk(5, 10)[:, 3:], walk(2, 13))
    assert np.array_equal(walk(2, [14, 13]), walk(2, 13)[:, ::-1])
    assert not np.array_equal(walk(2, 13), walk(2, 14))


@pytest.mark.parametrize("options, truncates", [({}, True), ({"max_episode_steps": -1}, False)])
def test_time_limit(options, truncates):
    env = gymnasium.make_vec("Maze16-v0", 1, **options)
    env.reset()
    assert [env.step([0])[3][0] for _ in range(1000)] == [False] * 999 + [truncates]


def test_results_are_never_overwritten_and_the_env_can_be_copied():
    env = gymnasium.make_vec("Maze-v0", 3, **SMALL)
    results = [env.reset(), env.step([1, 2, 1])]
    kept, twin = copy.deepcopy(results), copy.deepcopy(env)
    for _ in range(9):
        assert data_equivalence(env.step([1, 1, 2]), twin.step([1, 1, 2]))
    assert data_equivalence(results, kept)


@pytest.mark.parametrize("actions", [[1, 4], [1, -1], [1, 1.5], [1], [[1, 1]]])
def test_bad_actions_change_nothing(actions):
    env = gymnasium.make_vec("Maze16-v0", 2)
    env.reset()
    with pytest.raises(ValueError, match="action"):
        env.step(actions)
    assert env.step([0, 0])[0].tolist() == [0, 0]


def test_without_autoreset_an_ended_copy_must_be_reset():
    env = gymnasium.make_vec("Maze-v0", 1, maze=["SG"], autoreset_mode="Disabled")
    env.reset()
    env.step([1])
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([1])


def test_autoreset_draws_among_all_starts_and_pays_nothing():
    env = gymnasium.make_vec(
        "Maze-v0", 3000, maze=["SG", "S.", "S."], max_episode_steps=1, step_reward=-1
    )
    env.reset(seed=0)
    env.step(np.full(3000, 1))  # A third arrive, and the others run out of time.
    states, rewards, terminated, truncated, _ = env.step(np.full(3000, 1))
    assert not (rewards.any() or terminated.any() or truncated.any())
    assert set(states) == {0, 2, 4}
    assert stats.chisquare(np.bincount(states)[::2]).pvalue > 1e-3
    assert np.array_equal(env.step(np.full(3000, 1))[0], states + 1)
