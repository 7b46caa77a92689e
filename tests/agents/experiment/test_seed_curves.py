import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import maze_agents
from maze_agents import Run, seed_curves, train
from maze_agents._engine import seed_curves as kept
from maze_gym import InputError, evaluate


def of_seed(columns, seed, tag):
    rows = (columns["seed"] == seed) & ~np.isnan(columns[tag])
    return columns[tag][rows]


@pytest.mark.parametrize("points, window", [(100, 1), (4, 8)])
def test_episode_curves_are_those_that_a_wrapper_sees(points, window, monkeypatch):
    monkeypatch.setattr(kept, "points_for", lambda _: points)
    env = gymnasium.make("Maze-v0", maze=["S..G"], step_reward=-1)
    watched = gymnasium.wrappers.RecordEpisodeStatistics(env)
    columns = train(env=watched, episodes=30, defaults="sources").seed_curves
    for tag, seen in [("length", watched.length_queue), ("return", watched.return_queue)]:
        means = [np.mean(list(seen)[at : at + window]) for at in range(0, 30, window)]
        np.testing.assert_allclose(of_seed(columns, 0, f"episode/{tag}"), means)
    steps = np.cumsum([0, *watched.length_queue])
    assert np.array_equal(columns["steps"], steps[columns["episode"]])
    assert len(of_seed(columns, 0, "exact/regret")) == min(points, 30) + 1


def test_a_seeds_curves_are_those_of_that_seed_alone(env):
    run = train(seed=5, seeds=3, episodes=30, exact_points=4)
    alone = train(seed=7, episodes=30, exact_points=4).curves
    for tag in run.seed_curves.keys() - {"seed"}:
        expected = alone[tag][~np.isnan(alone[tag])]
        np.testing.assert_allclose(of_seed(run.seed_curves, 7, tag), expected, rtol=1e-10)
    regret = evaluate(env, maze_agents.load(run.folder).probabilities()[1]).regret
    assert of_seed(run.seed_curves, 6, "exact/regret")[-1] == pytest.approx(regret)


@pytest.mark.parametrize("seeds", [1, 50, 999, 1000, 10_000, 33_333, 100_000])
def test_the_size_is_as_the_docs_state(seeds):
    curves = kept.SeedCurves(np.arange(1001), range(1000), np.arange(seeds), has_goal=True)
    size = sum(array.nbytes for array in curves.arrays.values())
    assert size < (4e6 if seeds <= 1000 else 42e6)


def test_runs_join_in_one_table_with_what_differs():
    train(name="a", episodes=3, alpha=0.5)
    train(name="b", episodes=3, alpha=0.25, seeds=2)
    table = seed_curves("runs")
    assert list(table)[:6] == ["run", "agent", "maze", "alpha", "seed", "episode"]
    assert table["alpha"].tolist() == [0.5] * 4 + [0.25] * 8
    assert {column.shape for column in table.values()} == {(12,)}


def test_an_env_without_exact_answers_has_episode_curves_alone():
    env = gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), float)
    columns = train(env=env, episodes=3).seed_curves
    assert [tag.partition("/")[0] for tag in columns][3:] == ["episode"] * 3


def test_a_run_of_format_1_says_that_it_has_none():
    folder = shutil.copytree(Path(__file__).parent / "stored_runs/format-1-stopped/q", "q")
    for run in (Run, maze_agents.resume):
        with pytest.raises(InputError, match="began in format 1"):
            seed_curves(run(folder))
