"""Never rewrite the stored folders: they stand for the runs that users have kept."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import maze_agents
from maze_agents.experiment.curves import read_csv
from maze_agents.experiment.folder import Run
from maze_agents.experiment.plan import Plan

STORED = Path(__file__).parent / "stored_runs"
OF_FORMAT_1 = "q", "sarsa", "dyna-q", "softmax-pg", "reinforce"
TABULAR = "q", "dyna-q", "sarsa-lambda", "softmax-pg", "q-frozen-lake"
NEURAL = "reinforce", "reinforce-dyna", "ppo", "dqn", "actor-critic-cartpole", "set"


@pytest.mark.parametrize("name", [*OF_FORMAT_1, "q-frozen-lake"])
def test_stopped_runs_of_format_1_end_as_their_own_release_ended_them(name, events):
    """Most were stopped in mid-episode. Beside each is what that release went on to find."""
    stored = STORED / "format-1-stopped"
    run = maze_agents.resume(shutil.copytree(stored / name, Path(name)))
    table = np.loadtxt(stored / f"{name}.table.csv", delimiter=",", skiprows=1)[:, 1:]
    expected = read_csv(stored / f"{name}.seeds.csv")
    if name == "dyna-q":  # That release's model was wrong under slip, so the two part ways.
        assert run.finished and run.summary["solved"] >= expected["solved"].sum()
    else:
        np.testing.assert_allclose(run.table, table, atol=1e-5 if name == "reinforce" else 0)
        for column in ("steps", "successes", "final_return"):
            np.testing.assert_allclose(run.seeds[column], expected[column])
    assert np.isfinite(run.curves["episode/length"][1:]).all()
    logged = events(run.folder)
    for tag in ("episode/length", "exact/regret"):
        episodes = run.curves["episode"][np.isfinite(run.curves[tag])]
        assert [step for step, _ in logged[tag]] == episodes.tolist()
    assert "Overview/1 regret" not in logged  # It would lack the first half.


def test_dyna_qs_model_of_format_1_counts_as_one_sight_of_each_outcome():
    folder = STORED / "format-1-stopped" / "dyna-q"
    model = maze_agents.load(folder / "checkpoint.npz").arrays
    with np.load(folder / "checkpoint.npz") as old:
        for name in ("reward", "next_state", "terminated"):
            assert np.array_equal(model[name][..., 0], old[f"agent/{name}"])
        assert np.array_equal(model["q"], old["agent/q"])
        assert np.array_equal(model["times_seen"].sum(axis=3), old["agent/next_state"] >= 0)
    assert np.array_equal(model["times_tried"].sum(axis=(1, 2)), model["tried_count"][:, 0])


@pytest.mark.parametrize("name", OF_FORMAT_1)
def test_stored_runs_of_format_1_open_whole(name, cli, events):
    folder = shutil.copytree(STORED / "format-1" / name, Path(name))
    table = np.loadtxt(folder / "table.csv", delimiter=",", skiprows=1)[:, 1:]
    np.testing.assert_allclose(maze_agents.load(folder).table, table, atol=1e-6)
    assert cli("show", folder).code == cli("compare", folder).code == 0
    summary, lengths = Run(folder).summary, events(folder)["episode/length"]
    (folder / "summary.json").unlink()  # As if it had been killed at the last moment.
    again = maze_agents.resume(folder).summary
    for key in ("seeds", "solved", "steps", "regret", "final_return"):
        assert again[key] == pytest.approx(summary[key])
    assert events(folder)["episode/length"] == lengths
    assert (
        maze_agents.load(
            folder, Plan.stored(Run(folder).settings, folder / "maze.txt", None, None).maze.make()
        )
        .train(4)
        .episode
        == summary["episodes"] + 4
    )


def assert_same_results(run, expected, rounding):
    for columns in ("seeds", "curves", "seed_curves"):
        for name, values in getattr(expected, columns).items():
            found = getattr(run, columns)[name]
            np.testing.assert_allclose(
                found, values, 1e-9 + rounding, 1e-12 + rounding, err_msg=name
            )
    weights = maze_agents.load(run.folder).weights()
    for name, values in maze_agents.load(expected.folder).weights().items():
        np.testing.assert_allclose(weights[name], values, rounding, rounding, err_msg=name)


@pytest.mark.parametrize("name", TABULAR + NEURAL)
def test_stopped_runs_of_format_2_end_as_their_own_release_ended_them(name, events):
    """Each finished run of format 2 is the stopped one, as that release went on with it."""
    run = maze_agents.resume(shutil.copytree(STORED / "format-2-stopped" / name, Path(name)))
    expected = Run(STORED / "format-2" / name)
    assert_same_results(run, expected, rounding=1e-3 * (name in NEURAL))
    steps = (
        {tag: [step for step, _ in points] for tag, points in events(one.folder).items()}
        for one in (run, expected)
    )
    assert next(steps) == next(steps)


@pytest.mark.parametrize("name", TABULAR + NEURAL)
def test_stored_runs_of_format_2_open_whole(name, cli):
    folder = shutil.copytree(STORED / "format-2" / name, Path(name))
    stored = Run(STORED / "format-2" / name)
    assert cli("show", folder).code == cli("compare", folder).code == 0
    loaded = maze_agents.load(folder)
    assert loaded.episode == stored.summary["episodes"]
    if stored.table is not None:
        np.testing.assert_allclose(loaded.table, stored.table, atol=1e-6)
    (folder / "summary.json").unlink()  # As if it had been killed at the last moment.
    again = maze_agents.resume(folder).summary
    for key in ("seeds", "solved", "steps", "regret", "final_return", "test_shortest"):
        assert again[key] == pytest.approx(stored.summary[key])


def test_a_stopped_sweep_of_format_2_ends_as_its_own_release_ended_it(cli):
    """One trial was finished, one was stopped, and one had not begun."""
    folder = shutil.copytree(STORED / "format-2-stopped" / "sweep", Path("sweep"))
    expected = STORED / "format-2" / "sweep"
    assert cli("sweep --jobs 1 --resume", folder).code == 0
    trials = list(expected.glob("00*"))
    assert len(trials) == 3
    for trial in trials:
        assert_same_results(Run(folder / trial.name), Run(trial), rounding=0)
    assert cli("compare", shutil.copytree(expected, Path("finished"))).code == 0
