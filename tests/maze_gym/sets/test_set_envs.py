import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from scipy import stats

from maze_gym import InputError, MazeEnv, MazeSet, load_maze, solve

LISTED = [["S.T", "..G"], ["S#G", "...", "S.S"], "dfs:2x4,seed=1", ["GS"]]
MIXED = {"mazes": LISTED, "split": "all", "step_reward": -0.5, "trap_reward": -2}
OBSERVATIONS = ["state", "one-hot", "position", "grid", "local", "pixels"]


def make(**options):
    return gymnasium.make("Mazes-v0", **options)


def names(env, seed, count=100):
    return [env.reset(seed=None if at else seed)[1]["maze"] for at in range(count)]


@pytest.mark.parametrize(
    "options",
    [
        {"mazes": ["wilson:3x4", "wilson:4x2,loops=0.5"]},
        {"mazes": LISTED, "split": "all"},
        {"mazes": LISTED, "split": "all", "start": "drawn", "goal": "drawn"},
    ],
)
@pytest.mark.parametrize("rules", [{}, {"slip": 0.3, "bump_reward": -3, "trap_reward": -2}])
def test_every_step_is_in_the_table_of_that_maze_alone(options, rules):
    env, random = make(**options, **rules, action_mask=True), np.random.default_rng(0)
    core = env.unwrapped
    for episode in range(40):
        _, info = env.reset(seed=None if episode else 0)
        alone = MazeEnv(core.maze_set.named(info["maze"]), **rules)
        assert alone.maze == core.maze
        assert core.position in alone.maze.starts
        for action in random.integers(4, size=20):
            state = alone.maze.states[core.position]
            assert info["action_mask"].tolist() == alone.open_moves[state].tolist()
            _, reward, ended, _, info = env.step(action)
            outcome = alone.maze.states[core.position], reward, ended
            assert outcome in [one[1:] for one in alone.P[state][action]]
            assert info["is_success"] == (core.position in alone.maze.goals)
            if ended:
                break


@pytest.mark.parametrize("observation", OBSERVATIONS)
def test_shows_what_the_env_of_one_maze_shows(observation):
    env = make(mazes="wilson:3x5", observation=observation)
    seen, _ = env.reset(seed=1)
    alone = MazeEnv(env.unwrapped.maze, observation=observation)
    assert env.observation_space == alone.observation_space
    assert data_equivalence(seen, alone.reset()[0])
    for action in np.random.default_rng(0).integers(4, size=30):
        assert data_equivalence(env.step(action)[:3], alone.step(action)[:3])


@pytest.mark.parametrize("observation", OBSERVATIONS)
def test_gymnasiums_checker_passes(observation):
    env = make(**MIXED, slip=0.2, observation=observation)
    check_env(env.unwrapped, skip_render_check=True)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*(observation|image|CnnPolicy)")
def test_stable_baselines_takes_it():
    baselines = pytest.importorskip("stable_baselines3")
    from stable_baselines3.common import env_checker

    for observation in OBSERVATIONS:
        env_checker.check_env(make(observation=observation))
    env = make(mazes=["wilson:3x3", "wilson:5x4"], observation="pixels")
    baselines.PPO("CnnPolicy", env, n_steps=8, batch_size=8, n_epochs=1).learn(8)


def test_a_seed_fixes_the_mazes_whatever_the_agent_does():
    env = make(slip=0.5)
    first = names(env, 5)
    assert len(set(first)) == 100
    assert not set(first) & set(names(env, 6))
    env.reset(seed=5)
    for name in first[1:]:
        env.step(0)
        assert env.reset()[1]["maze"] == name
    assert make().reset()[1] != make().reset()[1]


def test_mazes_and_their_starts_are_drawn_evenly():
    env = make(**MIXED)
    env.reset(seed=0)
    drawn = [(env.reset()[1]["maze"], env.unwrapped.position) for _ in range(2400)]
    counts = [drawn.count(kind) for kind in sorted(set(drawn))]
    assert stats.chisquare(counts, [600, 600, 200, 200, 200, 600]).pvalue > 0.001


def test_reset_takes_a_name_a_number_or_a_maze():
    env, other = make(mazes="wilson:4x5"), make(mazes="wilson:4x5", split="test")
    seen, info = other.reset(seed=3)
    assert data_equivalence(env.reset(options={"maze": info["maze"]}), (seen, info))
    maze_set = env.unwrapped.maze_set
    assert env.reset(options={"maze": np.int64(7)})[1]["maze"] == maze_set.name(7)
    assert env.unwrapped.maze == maze_set[7]
    env.reset(options={"maze": load_maze(["SG"])})
    assert env.step(1)[1:] == (1, True, False, {"is_success": True, "maze": "given"})
    assert env.reset()[1]["maze"].startswith("wilson:4x5,seed=")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"maze": "nowhere"}, "no maze in the 'train' split is named"),
        ({"maze": -1}, "maze numbers from 0"),
        ({"maze": True}, "maze numbers from 0"),
        ({"maze": 1.5}, "a name, a number or a Maze"),
        ({"maze": load_maze("dyna")}, "6 x 9 cells, and this env has room for 8 x 8"),
        ({"maze": load_maze(["S#G"])}, "cannot be reached"),
        ({"maze": load_maze("saito")}, "rules of its own"),
        ({"start": (0, 0)}, "no option 'start'"),
    ],
)
def test_bad_reset_options(options, cause):
    for env in make(), gymnasium.make_vec("Mazes-v0", 2):
        with pytest.raises(InputError, match=cause):
            env.reset(options=options)


def test_bad_use():
    env = make()
    with pytest.raises(ResetNeeded):
        env.step(0)
    env.reset()
    for action in (4, -1, 0.5):
        with pytest.raises(InputError, match="invalid action"):
            env.step(action)
    with pytest.raises(InputError, match="cannot be changed"):
        env.unwrapped.slip = 0.5
    with pytest.raises(InputError, match="too many cells"):
        gymnasium.make_vec("Mazes-v0", 10**9)


@pytest.mark.parametrize(
    ("option", "hint"),
    [("maze", "as mazes="), ("seed", "set_seed="), ("wind", "use Maze-v0"), ("gamma", "$")],
)
def test_an_option_that_it_lacks_is_named_with_what_to_do(option, hint):
    with pytest.raises(InputError, match=f"Mazes-v0 has no option '{option}'.*{hint}"):
        make(**{option: 1})


def test_time_limit():
    for options, limit in [({}, 256), ({"slip": 0.5}, 512), ({"max_episode_steps": 7}, 7)]:
        assert make(**options).spec.max_episode_steps == limit
        assert gymnasium.make(make(**options).spec).spec.max_episode_steps == limit
        assert gymnasium.make_vec("Mazes-v0", 2, **options).time_limit == limit
    env, copies = (how("Mazes-v0", mazes=[["S.G"]]) for how in (gymnasium.make, gymnasium.make_vec))
    env.reset()
    copies.reset()
    assert [env.step(0)[3] for _ in range(100)] == [False] * 99 + [True]
    assert [copies.step([0])[3][0] for _ in range(100)] == [False] * 99 + [True]


def test_takes_a_set_and_keeps_its_options():
    test = MazeSet("wilson:3x3", "test", goal="fixed")
    assert make(mazes=test).unwrapped.maze_set.split == "test"
    train = make(mazes=test, split="train").unwrapped.maze_set
    assert (train.split, train[0].goals) == ("train", [(2, 2)])


def test_frames_follow_the_maze_and_keep_their_size():
    text, pictures = (make(**MIXED, render_mode=mode) for mode in ("ansi", "rgb_array"))
    frames = {}
    for number in range(4):
        text.reset(seed=0, options={"maze": number})
        pictures.reset(seed=0, options={"maze": number})
        alone = MazeEnv(text.unwrapped.maze)
        assert text.render() == alone.frame_of(alone.maze.states[text.unwrapped.position], "ansi")
        frames[pictures.render().tobytes()] = pictures.render().shape
    assert len(frames) == 4
    assert len(set(frames.values())) == 1


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_alike(clone):
    options = {"mazes": "wilson:3x3", "slip": 0.3, "render_mode": "rgb_array"}
    env, copies = make(**options), gymnasium.make_vec("Mazes-v0", 3, **options)
    for one in env, copies:
        one.reset(seed=0)
        one.render()
    env_twin, copies_twin = clone(env), clone(copies)
    for actions in np.random.default_rng(0).integers(4, size=(150, 3)):
        assert data_equivalence(copies.step(actions), copies_twin.step(actions))
        assert data_equivalence(env.step(actions[0]), env_twin.step(actions[0]))
        if actions[1] == 0:
            assert data_equivalence(env.reset(), env_twin.reset())


@pytest.mark.parametrize(
    ("mode", "observation"),
    [
        (AutoresetMode.NEXT_STEP, "grid"),
        (AutoresetMode.SAME_STEP, "local"),
        (AutoresetMode.SAME_STEP, "state"),  # Its last observations are numbers, not arrays.
        (AutoresetMode.DISABLED, "grid"),
    ],
)
def test_the_vector_env_matches_sync_vector_env_step_for_step(mode, observation):
    options = {**MIXED, "goal": "drawn", "max_episode_steps": 6, "action_mask": True}
    options |= {"observation": observation, "render_mode": "ansi"}
    native = gymnasium.make_vec("Mazes-v0", 5, autoreset_mode=mode, **options)
    sync = gymnasium.make_vec("Mazes-v0", 5, "sync", {"autoreset_mode": mode}, **options)
    assert data_equivalence(native.reset(seed=4), sync.reset(seed=4))
    for actions in np.random.default_rng(0).integers(4, size=(100, 5)):
        ours, theirs = native.step(actions), sync.step(actions)
        assert data_equivalence(ours[:4], theirs[:4])
        for key, value in theirs[4].items():
            if key == "final_obs":
                np.testing.assert_equal(list(ours[4][key]), list(value))
            else:
                np.testing.assert_equal(ours[4][key], value)
        ended = ours[2] | ours[3]
        if mode is AutoresetMode.DISABLED and ended.any():
            firsts = [env.reset(options={"reset_mask": ended}) for env in (native, sync)]
            assert data_equivalence(*firsts)
    assert native.render() == sync.render()


@pytest.mark.parametrize("count", [2, 30_000])
def test_a_copys_mazes_do_not_depend_on_how_many_are_made_ahead(count):
    copies = gymnasium.make_vec("Mazes-v0", count, mazes="wilson:2x3", max_episode_steps=1)
    seen = [copies.reset(seed=0)[1]["maze"][1]]
    for _ in range(150 if count == 2 else 1):
        copies.step(np.zeros(count, int))
        seen.append(copies.step(np.zeros(count, int))[4]["maze"][1])
    assert seen == names(make(mazes="wilson:2x3"), 1, len(seen))


def test_the_vector_env_slips_as_often_as_asked():
    room = ["G..", ".S.", "..."]
    copies = gymnasium.make_vec("Mazes-v0", 3000, mazes=[room], slip=0.3, observation="state")
    copies.reset(seed=0)
    cells = copies.step(np.zeros(3000, int))[0]
    assert stats.chisquare(np.bincount(cells)[[1, 3, 5]], [2100, 450, 450]).pvalue > 0.001


def test_the_vector_env_is_given_mazes():
    copies = gymnasium.make_vec("Mazes-v0", 3)
    maze_set, mask = copies.maze_set, np.array([True, False, True])
    copies.reset(options={"maze": [4, maze_set.name(5), maze_set[6]]})
    assert copies.mazes == [maze_set[4], maze_set[5], maze_set[6]]
    copies.reset(options={"maze": 9, "reset_mask": mask})
    assert copies.mazes == [maze_set[9], maze_set[5], maze_set[9]]
    with pytest.raises(InputError, match="one for each of 3"):
        copies.reset(options={"maze": [1, 2]})


@pytest.mark.parametrize("observation", ["state", "grid"])
def test_nothing_takes_it_for_one_table(observation):
    options = {"mazes": "wilson:3x3", "observation": observation}
    for env in [
        make(**options),
        gymnasium.make_vec("Mazes-v0", 2, **options),
        gymnasium.make_vec("Mazes-v0", 2, "sync", **options),
    ]:
        env.reset(seed=0)
        with pytest.raises(InputError, match="another maze in each episode"):
            solve(env)
