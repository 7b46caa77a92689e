import csv
import json
import pickle
import shutil
from pathlib import Path

import joblib
import pytest
from PIL import Image

import maze_agents
from maze_agents.experiment import sweep
from maze_gym import generate, save_maze

GRID = "--agent q softmax-pg --beta 20 100 --seeds 10 --episodes 30 --exact-points 5"


def results(name):
    return list(csv.DictReader(Path("runs", name, "results.csv").read_text().splitlines()))


@pytest.mark.slow
def test_results_do_not_depend_on_where_trials_run(cli, events):
    from distributed import LocalCluster

    printed = cli("sweep", GRID, "--jobs 1 --name one").out
    assert cli("sweep", GRID, "--jobs 2 --name two").code == 0
    with LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_port=0,
    ) as cluster:
        assert cli("sweep", GRID, "--name far --dask", cluster.scheduler_address).code == 0
    assert results("one") == results("two") == results("far")
    assert [row["agent"] for row in results("one")] == ["q", "softmax-pg", "softmax-pg"]
    assert "100.0% [72.2%, 100.0%]" in printed
    assert Image.open("runs/far/plot.png").width > 300
    assert "_hparams_/session_start_info" in events("runs/far/001-agent=q")
    alone = maze_agents.train("softmax-pg", beta=20, seeds=10, episodes=30)
    assert (alone.folder / "table.csv").read_text() == Path(
        "runs/far/002-agent=softmax-pg-beta=20/table.csv"
    ).read_text()


def test_a_failing_trial_loses_nothing_and_a_resume_skips_finished_trials(cli):
    Path("=1+1$x^$.txt").write_text("S.G")
    Path("cut.txt").write_text("S#G")
    Path("grid.toml").write_bytes(
        'maze = ["=1+1$x^$.txt", "cut.txt", "maze16"]\r\nseeds = 3\r\n'.encode("utf-8-sig")
    )
    result = cli("sweep grid.toml --jobs 1 --name s")
    assert result.code == 1 and "maze=cut.txt failed: the goal cannot be reached" in result.err
    before = results("s")
    assert {row["maze"]: row["solved"] for row in before} == {
        "'=1+1$x^$.txt": "1",
        "maze16": "1",
        "cut.txt": "",
    }

    Path("=1+1$x^$.txt").unlink()
    first, last = (next(Path("runs/s").glob(f"{number}*")) for number in ("001", "003"))
    shutil.rmtree(first)
    written = (last / "summary.json").stat().st_mtime_ns
    cli("sweep --resume runs/s --jobs 1")
    assert results("s") == before
    assert (last / "summary.json").stat().st_mtime_ns == written


@pytest.mark.slow
def test_a_trial_that_kills_its_worker_loses_no_other(cli):
    Path("mine.py").write_text(
        "import os, maze_agents\n"
        "class Fatal(maze_agents.QLearning):\n"
        "    def memory(self, *_): os._exit(1)\n"
    )
    result = cli("sweep --agent mine.py:Fatal q --seeds 2 --jobs 2 --name s")
    assert "its worker process died" in result.err
    assert results("s")[0].items() >= {"agent": "q", "solved": "1"}.items()


@pytest.mark.parametrize(
    "toml, message",
    [
        ("alpha = [0.1, 2]", "alpha must be"),
        ("seed = [0, 1]", "share seeds"),
        ("", "has no settings"),
        ("# alpha = 1", "has no settings"),
        ("max-steps = 50\nmax_steps = 60", "sets max_steps twice"),
        ("alpha = []", "no value"),
        ("alpah = 0.1", "alpah does not apply"),
        ("beta = [1, 2]", "--beta does not apply"),
        ("alpha = ", "not a sweep in TOML"),
        ("[grid]\nalpha = 1", "top level"),
        ("agent = 'evil.py:Agent'", "never runs code"),
        ("env = 'this:Env-v0'", "never runs code"),
        (f"seed = {list(range(200))}\nepisodes = {list(range(1, 200))}", "the limit is"),
    ],
)
def test_bad_grids_are_refused_before_anything_is_written(cli, toml, message):
    Path("grid.toml").write_text(toml)
    result = cli("sweep grid.toml")
    assert result.code == 2 and message in result.err
    assert not Path("runs").exists()


def test_a_repeated_flag_adds_values_and_unlike_trials_get_a_warning(cli):
    result = cli("sweep --gamma 0.5 --gamma 0.9 --seeds 2 --jobs 1 --name s")
    assert len(results("s")) == 2 and "discounts differ" in result.err


@pytest.mark.filterwarnings("error:Glyph")
def test_names_in_any_script_and_the_folders_that_older_releases_gave_them(cli):
    Path("迷路.txt").write_text("S.G")
    assert cli("sweep --maze 迷路.txt maze16 --seeds 2 --jobs 1 --name s").code == 0
    assert "迷路.txt" in Path("runs/s/results.csv").read_text("utf-8-sig")
    Path("runs/s/001-maze=迷路.txt").rename("runs/s/001-maze=_.txt")
    assert "trials done: 2 of 2" in cli("sweep --resume runs/s").out


def test_compare(cli):
    maze_agents.train(seeds=20, name="good")
    maze_agents.train(seeds=20, episodes=1, name="brief")
    result = cli("compare runs/good runs/brief --x steps --out both.png")
    assert "never" in result.out and result.out.count("1.000") == 2 and not result.err
    assert Image.open("both.png").width > 1000
    maze_agents.train(slip=0.1, episodes=5, name="other")
    assert "slip or rewards differ" in cli("compare runs/good runs/other").err
    assert "no run has the curve" in cli("compare runs/good --tag loss").err
    assert "not a run folder" in cli("compare nowhere").err


def test_a_remote_worker_is_sent_a_folders_mazes(cli, monkeypatch):
    Path("mazes").mkdir()
    for seed in range(12):
        save_maze(generate("wilson", 3, 3, seed), f"mazes/{seed}.txt")
    Path("mazes/diary.txt").write_text("Not a maze, and not for the cluster.")
    flags = "--mazes mazes --agent reinforce --seeds 1 --episodes 8 --jobs 1"
    assert cli("sweep", flags, "--name near").code == 0
    run_trial = sweep._run_trial

    def with_no_access_to_our_disk(*job):
        assert b"Not a maze" not in pickle.dumps(job)
        Path("mazes").rename("hidden")
        try:
            return run_trial(*job)
        finally:
            Path("hidden").rename("mazes")

    monkeypatch.setattr(sweep, "_run_trial", with_no_access_to_our_disk)
    grid = json.loads(Path("runs/near/sweep.json").read_text())["grid"]
    with joblib.parallel_config(backend="sequential"):
        assert sweep.Sweep.start(grid, Path("runs"), "far").run(None, dask=True) == {}
    (near,), (far,) = (Path("runs", name).glob("001*") for name in ("near", "far"))
    for name in ("seeds.csv", "settings.json"):
        assert (far / name).read_text() == (near / name).read_text()
