import csv
import io
import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from PIL import Image
from tensorboard.plugins.hparams import metadata

import maze_agents
from maze_agents import QLearning, learning_curves, train
from maze_agents.experiment.files import new_folder
from maze_agents.registry import AGENTS
from maze_gym import evaluate, load_maze

SHARED_TAGS = {
    "episode/return",
    "episode/length",
    "exact/regret",
    "exact/greedy_regret",
    "exact/solved",
}
OWN_TAGS = {"softmax-pg": {"entropy"}, "reinforce": {"loss", "entropy", "gradient_norm"}}
OWN_TAGS |= {"actor-critic": {"value_loss", "entropy"}, "ppo": {"value_loss", "entropy"}}


@pytest.mark.parametrize("name", AGENTS)
def test_a_run_folder_and_its_event_file(name, env, events):
    run = train(name, seeds=5)
    agent = maze_agents.load(run.folder)
    summary = json.loads((run.folder / "summary.json").read_text())
    assert (
        summary.items()
        >= {"format_version": 2, "seeds": 5, "solved": 5, "steps": agent.steps}.items()
    )
    assert run.settings["versions"]["gymnasium"] == gymnasium.__version__
    assert run.maze == load_maze("maze16")
    header, *rows = csv.reader((run.folder / "table.csv").read_text().splitlines())
    assert len(header) == 5
    assert np.array_equal(np.array(rows, dtype=float), np.c_[range(17), agent.table])
    assert Image.open(run.folder / "policy.png").width > 300
    with np.load(run.folder / "checkpoint.npz", allow_pickle=False) as stored:
        assert all(array.dtype != object for array in stored.values())

    logged = events(run.folder)
    assert logged.keys() >= SHARED_TAGS | {
        f"agent/{tag}" for tag in OWN_TAGS.get(name, {"epsilon", "td_error"})
    }
    assert logged["exact/regret"][0] == (0, pytest.approx(0.7350919 - 0.0279894))
    regrets = [evaluate(env, policy).regret for policy in agent.probabilities()]
    assert logged["exact/regret"][-1] == (agent.episode, pytest.approx(np.mean(regrets), abs=1e-7))
    lengths = np.array(logged["episode/length"])
    assert 5 * np.diff(lengths[:, 0], prepend=0) @ lengths[:, 1] == pytest.approx(agent.steps)
    np.testing.assert_allclose(run.curves["episode/length"][1:], lengths[:, 1], rtol=1e-6)
    low, high = (np.array(logged[f"percentiles/episode/length/{edge}"])[:, 1] for edge in (10, 90))
    assert (low <= lengths[:, 1]).all() and (lengths[:, 1] <= high).all() and (low < high).any()

    pictures = [value.image.encoded_image_string for _, value in logged["policy/over_values"]]
    assert len(pictures) == 10 and pictures[0] != pictures[-1]
    assert (
        Image.open(
            io.BytesIO(logged["policy/final_walk"][0][1].image.encoded_image_string)
        ).n_frames
        == 8
    )
    histograms = [points for tag, points in logged.items() if tag.startswith("weights/")]
    assert histograms and all(
        sum(value.histo.bucket) == value.histo.num for points in histograms for _, value in points
    )
    start = logged[metadata.SESSION_START_INFO_TAG][0][1].metadata.plugin_data.content
    assert (
        metadata.parse_session_start_info_plugin_data(start).hparams["agent"].string_value == name
    )


def test_a_curve_is_at_most_1000_window_means():
    watched = gymnasium.wrappers.RecordEpisodeStatistics(
        gymnasium.make("Maze-v0", maze=["S.G"]), 3000
    )
    curves = learning_curves(QLearning(watched, episodes=2500))
    lengths = list(watched.length_queue)
    assert curves["episode"][1:].tolist() == [*range(3, 2500, 3), 2500]
    np.testing.assert_allclose(
        curves["episode/length"][1:], [np.mean(lengths[at : at + 3]) for at in range(0, 2500, 3)]
    )
    assert curves["agent/epsilon"][1] == pytest.approx(1 - 1 / 2500)


def test_a_thousand_seeds_get_about_50_exact_points(env):
    assert np.isfinite(learning_curves(QLearning(env, seeds=1000))["exact/regret"]).sum() == 51


def test_curves_are_there_during_training_and_survive_a_crash(env, events):
    class Crashing(gymnasium.Wrapper):
        episodes = 0

        def reset(self, **options):
            self.episodes += 1
            if self.episodes == 60:
                seen.extend(events("runs/crash")["episode/length"])
                raise ZeroDivisionError
            return super().reset(**options)

    seen = []
    with pytest.raises(ZeroDivisionError):
        train(env=Crashing(env), name="crash")
    assert len(seen) >= 50
    assert events("runs/crash")["episode/length"] == seen
    assert len(Path("runs/crash/curves.csv").read_text().splitlines()) == len(seen) + 2


def test_large_seeds_are_written_whole():
    assert f"\n{2**62}," in (train(seed=2**62).folder / "seeds.csv").read_text()


def test_folders_are_always_new_and_names_stay_inside():
    assert len({new_folder(Path("runs"), "q") for _ in range(5)}) == 5
    assert new_folder(Path("runs"), "../../etc") == Path("runs/etc")
