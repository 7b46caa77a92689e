import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import FlattenObservation

from maze_gym import Cell, InputError, Maze, RecordRegret, grade, solve
from maze_gym.observations import make_observer
from maze_gym.views import make_view, planes

VIEWS = ["grid", "local", "pixels"]
# A thin wall lies under the start, and a block is at the top right.
SMALL = Maze([[2, 0, 1], [4, 0, 3]], lower_walls=[[True, False, False], [False] * 3])
CORRIDOR = ["S" + "." * 8 + "G"]


def random_maze(rng, shape):
    cells = rng.choice(len(Cell), shape, p=[0.6, 0.1, 0.1, 0.1, 0.1])
    return Maze(cells, *(rng.random((2, *shape)) < 0.3))


def stacked(mazes):
    names = "cells", "right_walls", "lower_walls"
    return [np.stack([getattr(maze, name) for maze in mazes]) for name in names]


def after_a_step_right(**options):
    env = gymnasium.make("Maze-v0", maze=SMALL, **options)
    env.reset()
    return env.step(1)[0]


def test_grid_worked_by_hand():
    assert after_a_step_right(observation="grid").tolist() == [
        [[1, 1, 1], [1, 0, 1]],
        [[0, 1, 1], [0, 0, 1]],
        [[1, 0, 1], [1, 1, 1]],
        [[1, 0, 1], [1, 0, 0]],
        [[0, 0, 0], [0, 0, 1]],
        [[0, 0, 0], [1, 0, 0]],
        [[0, 1, 0], [0, 0, 0]],
    ]


def test_local_worked_by_hand():
    seen = after_a_step_right(observation="local", radius=1)
    assert np.array_equal(seen[:, 1:], after_a_step_right(observation="grid")[:6])
    assert seen[:, 0].tolist() == [[1, 1, 1]] * 4 + [[0, 0, 0]] * 2
    assert after_a_step_right(observation="local", radius=0).ravel().tolist() == [1, 1, 0, 0, 0, 0]


def test_pixels_worked_by_hand():
    signs = {(128,) * 3: "#", (0,) * 3: " ", (0, 255, 0): "G", (255, 0, 0): "T", (0, 64, 255): "A"}
    seen = after_a_step_right(observation="pixels", picture_size=10).tolist()
    assert ["".join(signs[tuple(pixel)] for pixel in line) for line in seen] == [
        "##########",
        "##########",
        "#   AA####",
        "#   AA####",
        "####  ####",
        "#TT    GG#",
        "#TT    GG#",
        "##########",
        "##########",
        "##########",
    ]


def test_the_wall_planes_mark_the_moves_that_stay_in_place():
    rng = np.random.default_rng(0)
    for shape in rng.integers(1, 7, (20, 2)):
        maze = random_maze(rng, shape)
        walls = planes(*stacked([maze]))[0, :4]
        stays = maze.moves() == np.arange(len(maze.positions))[:, None]
        assert np.array_equal(walls[:, maze.open].T, stays) and walls[:, ~maze.open].all()


@pytest.mark.parametrize("name", VIEWS)
def test_many_agents_see_what_each_would_alone(name):
    rng = np.random.default_rng(1)
    mazes, view = [random_maze(rng, (4, 6)) for _ in range(5)], make_view(name, (4, 6))
    backdrops, places = view.backdrops(*stacked(mazes)), rng.integers((5, 4, 6), size=(30, 3))
    untouched = backdrops.copy()
    for seen, (maze, *place) in zip(view.see(backdrops, *places.T), places, strict=True):
        alone = view.see_one(view.backdrops(*stacked([mazes[maze]]))[0], *place)
        assert np.array_equal(seen, alone) and view.space.contains(seen)
    assert np.array_equal(backdrops, untouched)


def test_every_wall_shows_in_the_smallest_picture_allowed():
    maze = random_maze(np.random.default_rng(2), (9, 9))
    grey = (make_view("pixels", (9, 9), picture_size=19).backdrops(*stacked([maze])) == 128)[0]
    assert np.array_equal(grey[1::2, 2::2, 0], maze.right_walls)
    assert np.array_equal(grey[2::2, 1::2, 0], maze.lower_walls)
    with pytest.raises(InputError, match="picture_size of 19 or more"):
        make_view("pixels", (9, 9), picture_size=18)


@pytest.mark.parametrize("name", VIEWS)
def test_an_observation_is_the_users_to_keep_or_change(name):
    env = pickle.loads(pickle.dumps(gymnasium.make("Maze16-v0", observation=name)))
    first = env.reset()[0]
    kept = first.copy()
    env.step(2)[0].fill(9)
    assert np.array_equal(first, kept)
    first.fill(9)
    assert np.array_equal(env.reset()[0], kept)


def test_states_that_look_the_same():
    env = gymnasium.make("Maze-v0", maze=CORRIDOR, observation="local", radius=1).unwrapped
    assert env.observer.lookalikes.tolist() == [0, 1, 2, 2, 2, 2, 2, 2, 8, 9]
    assert env.observer.state_of(env.observer.of_state(6)) == 2
    assert make_observer("grid", env.maze).lookalikes.tolist() == list(range(10))


def test_regret_is_that_of_the_true_state_where_states_look_the_same():
    env = RecordRegret(gymnasium.make("Maze-v0", maze=CORRIDOR, observation="local", radius=1))
    env.reset()
    regret = [env.step(action)[4]["regret"] for action in [1] * 6 + [0]][-1]
    assert regret == pytest.approx(0.05 * solve(env).values[6])


@pytest.mark.parametrize(
    "options, message",
    [
        ({"observation": "local", "radius": -1}, "radius must be from 0"),
        ({"observation": "local", "radius": 1.5}, "whole number"),
        ({"observation": "pixels", "picture_size": 10**6}, "picture_size must be from"),
        ({"observation": "grid", "radius": 1}, 'radius is for the observation "local"'),
        ({"picture_size": 64}, 'picture_size is for the observation "pixels"'),
    ],
)
def test_refuses_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make("Maze16-v0", **options)


@pytest.mark.parametrize(
    "options", [{"id": "Mdp-v0", "P": [[[(1, 0, 0, True)]]]}, {"id": "Probe-v0"}]
)
def test_envs_without_a_maze_say_so(options):
    with pytest.raises(InputError, match="has no maze to show"):
        gymnasium.make(**options, observation="pixels")


def test_a_grade_says_when_the_view_is_local():
    def report(name):
        env = gymnasium.make("Maze-v0", maze=CORRIDOR, observation=name)
        return str(grade(FlattenObservation(env), lambda observation: 1))

    assert "full sight" in report("local") and "full sight" not in report("grid")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*(image|CnnPolicy):UserWarning")  # It takes planes for pixels.
def test_stable_baselines3_takes_the_views():
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_checker import check_env

    for name in VIEWS:
        check_env(env := gymnasium.make("Maze16-v0", observation=name))
    PPO("CnnPolicy", env, n_steps=8, batch_size=8, n_epochs=1).learn(8)
