import io

import gymnasium
import numpy as np
import pytest
from PIL import Image

from maze_agents import train
from maze_agents.experiment.pictures import value_scale
from maze_gym import load_maze, solve


def test_frames_share_a_legend_and_darken_and_the_files_load_as_the_maze(events, tmp_path):
    run = train(defaults="sources")
    logged = events(run.folder)
    first, *_, last = (
        np.asarray(Image.open(io.BytesIO(value.image.encoded_image_string)).convert("L"))
        for _, value in logged["policy/over_values"]
    )
    assert np.array_equal(first[-110:], last[-110:])
    assert np.median(first[:-110]) > np.median(last[:-110]) + 40
    (tmp_path / "walk.gif").write_bytes(
        logged["policy/final_walk"][0][1].image.encoded_image_string
    )
    assert load_maze(run.folder / "policy.png") == load_maze(tmp_path / "walk.gif") == run.maze


@pytest.mark.parametrize(
    "gamma, rewards, ends",
    [
        (0.5, {}, (0, 1)),
        (0.5, {"goal_reward": -1}, (-1, 0)),
        (0.5, {"step_reward": -1, "goal_reward": 0}, (-2, 0)),  # Wandering is worth −2.
        (0.9999, {"step_reward": -1, "goal_reward": 0}, (-4, 0)),  # The start is worth −2.
        (1, {"step_reward": -1, "goal_reward": 0}, (-4, 0)),
    ],
)
def test_the_scale_comes_from_the_exact_values(gamma, rewards, ends):
    scale = value_scale(solve(gymnasium.make("Maze-v0", maze=["S..G"], **rewards), gamma))
    assert (scale.low, scale.high) == pytest.approx(ends, abs=1e-3)


@pytest.mark.parametrize("env", ["FrozenLake-v1", "CliffWalking-v1", "Taxi-v4"])
def test_gymnasiums_envs_get_a_picture_and_a_walk(env, events):
    run = train(env=env, episodes=5, max_steps=50, defaults="sources", exact_points=1)
    assert "policy/final_walk" in events(run.folder)
