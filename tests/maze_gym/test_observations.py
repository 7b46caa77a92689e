import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import FlattenObservation

from maze_gym import InputError, RecordRegret, load_maze
from maze_gym.exact.tables import observer_of

NAMES = ["state", "one-hot", "position", "grid", "local", "pixels"]


def test_observations_worked_by_hand():
    def seen(name):
        env = gymnasium.make("Maze-v0", maze=["S#G", "..."], observation=name)
        return [env.reset()[0].tolist(), *(env.step(move)[0].tolist() for move in (2, 1, 1, 0))]

    assert seen("position") == [[0, 0], [1, 0], [1, 0.5], [1, 1], [0, 1]]
    assert seen("one-hot") == np.eye(5)[[0, 2, 3, 4, 1]].tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
def test_passes_gymnasiums_checker(name):
    check_env(gymnasium.make("Maze16-v0", observation=name).unwrapped)


@pytest.mark.parametrize("flatten", [False, True])
@pytest.mark.parametrize(
    "options", [{"id": "FrozenLake-v1"}, *({"id": "Maze16-v0", "observation": n} for n in NAMES)]
)
def test_the_observer_gives_what_the_env_shows(options, flatten):
    env = gymnasium.make(**options)
    env = FlattenObservation(env) if flatten else env
    observer = observer_of(env)
    assert observer.space == env.observation_space
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(4, size=100):
        observation, *_ = env.step(action)
        assert data_equivalence(observer(np.array([env.unwrapped.s])), np.array([observation]))
        assert observer.state_of(observation) == env.unwrapped.s


def test_every_position_of_a_long_corridor_is_its_own():
    observer = observer_of(
        gymnasium.make("Maze-v0", maze=[f"S{'.' * 3000}G"], observation="position")
    )
    assert list(map(observer.state_of, observer(np.arange(3002)))) == list(range(3002))
    assert observer_of(load_maze("maze16")).kind == "state"


@pytest.mark.parametrize(
    "name, observation",
    [
        ("state", 17),
        ("state", 1.5),
        ("state", "up"),
        ("one-hot", np.zeros(17)),
        ("one-hot", 3),
        ("position", [0, 1]),
        ("position", [0, 0.1]),
        ("position", [np.nan, 0]),
    ],
)
def test_refuses_an_observation_of_no_state(name, observation):
    with pytest.raises(InputError, match="no state"):
        observer_of(gymnasium.make("Maze16-v0", observation=name)).state_of(observation)


def test_refuses_an_unknown_name():
    with pytest.raises(InputError, match="one of state, one-hot, position"):
        gymnasium.make("Maze16-v0", observation="onehot")


@pytest.mark.parametrize("name", NAMES[1:])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_vector_env_shows_what_sync_vector_env_does(mode, name):
    options = {"maze": ["S.T", "..G"], "max_episode_steps": 4, "observation": name}
    native = gymnasium.make_vec("Maze-v0", 2, autoreset_mode=mode, **options)
    sync = gymnasium.make_vec("Maze-v0", 2, "sync", {"autoreset_mode": mode}, **options)
    assert native.observation_space == sync.observation_space
    assert data_equivalence(native.reset(), sync.reset())
    for actions in np.random.default_rng(0).integers(4, size=(60, 2)):
        ours, theirs = native.step(actions), sync.step(actions)
        assert data_equivalence(ours[:4], theirs[:4])
        assert data_equivalence(ours[4].get("final_obs"), theirs[4].get("final_obs"))
        if mode is AutoresetMode.DISABLED and (ended := ours[2] | ours[3]).any():
            resets = [env.reset(options={"reset_mask": ended}) for env in (native, sync)]
            assert data_equivalence(*resets)


@pytest.mark.parametrize("wrap", [gymnasium.Wrapper, FlattenObservation])
@pytest.mark.parametrize("name", NAMES)
def test_regret_is_the_same_under_every_observation(name, wrap):
    env = RecordRegret(wrap(gymnasium.make("Maze16-v0", observation=name)))
    env.reset()
    regrets = [env.step(action)[4]["regret"] for action in (2, 3, 1)]
    assert regrets == pytest.approx([0, 0.95**5 - 0.95**6, 0])
