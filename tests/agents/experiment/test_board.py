import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import pytest
from tensorboard import manager
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata

import maze_agents
from maze_agents import Board
from maze_agents.experiment.event_file import EventFile
from maze_agents.experiment.files import new_folder
from maze_agents.experiment.names import run_name
from maze_agents.experiment.plan import Plan
from maze_agents.registry import AGENTS, agent_class


def row_of(folder):
    """The run's HParams row, as TensorBoard reads it."""
    about = EventAccumulator(str(folder)).Reload().SummaryMetadata(metadata.SESSION_START_INFO_TAG)
    cells = metadata.parse_session_start_info_plugin_data(about.plugin_data.content).hparams
    return {name: getattr(cell, cell.WhichOneof("kind")) for name, cell in cells.items()}


@pytest.mark.parametrize("name", AGENTS)
def test_every_curve_of_ours_is_described(name):
    options = {"check_gradient": True} if name == "reinforce" else {}
    options |= {"episodes": 16, "max_steps": 100, "exact_points": 1, "compiled": False}
    run = maze_agents.train(name, **options)
    read = EventAccumulator(str(run.folder)).Reload()
    for tag in read.PluginTagToContent("scalars"):
        text = read.SummaryMetadata(tag).summary_description
        assert "x axis is episodes" in text and "band" in text and "agent's own" not in text, tag
        assert any(word in text for word in ("Lower", "Higher", "Neither way")), tag


def test_the_overview_repeats_curves_and_one_seed_is_its_own_band(events):
    logged = events(maze_agents.train().folder)
    assert logged["Overview/1 regret"] == logged["exact/regret"]
    assert logged["Overview/2 episode length"] == logged["episode/length"]
    for edge in (10, 90):
        assert logged[f"percentiles/exact/regret/{edge}"] == logged["exact/regret"]


def test_a_board_shows_each_point_at_once(events):
    board = Board("mine")
    board.scalars(3, {"exact/regret": 0.5, "loss": 2})
    logged = events("mine")
    assert logged["Overview/1 regret"] == [(3, 0.5)] and logged["loss"] == [(3, 2)]
    board.close()


def test_a_second_board_goes_on_with_a_curve_or_takes_another_folder(events, caplog):
    for value, steps in enumerate([(1, 2), (1, 2, 3), (2,)]):
        for step in steps:
            with Board("my runs/a b") as board:
                board.scalars(step, {"loss": value})
    assert {folder.name: events(folder)["loss"] for folder in Path("my runs").iterdir()} == {
        "a b": [(1, 0), (2, 0)],
        "a b-2": [(1, 1), (2, 1), (3, 1)],
        "a b-3": [(2, 2)],
    }
    assert board.folder.name == "a b-3" and "a b-3" in caplog.text


def test_a_board_goes_on_after_a_torn_record(events):
    with Board("mine") as board:
        board.scalars(1, {"loss": 1})
        board.scalars(2, {"loss": 2})
    (path,) = Path("mine").iterdir()
    path.write_bytes(path.read_bytes()[:-6])
    with Board("mine") as board:
        board.scalars(2, {"loss": 3})
    assert events("mine")["loss"] == [(1, 1), (2, 3)]


def test_a_resumed_file_is_as_long_as_it_was():
    """An open TensorBoard reads on from the byte where it was."""
    with EventFile(Path()) as file:
        file.scalars(1, {"exact/regret": 1})
        checkpoint = file.flush()
        file.scalars(2, {"exact/regret": 0})
        whole = file.flush()
    with EventFile(Path(), keep=checkpoint) as file:
        file.scalars(2, {"exact/regret": 0})
        assert file.flush() == whole


def test_a_new_folder_waits_only_after_a_deletion_that_tensorboard_shows(monkeypatch):
    def waits(out):
        pauses = []
        with monkeypatch.context() as patch:
            patch.setattr(time, "sleep", pauses.append)
            (new_folder(Path(out), "x") / "settings.json").touch()
        return bool(pauses)

    boards = [SimpleNamespace(pid=pid, logdir="runs") for pid in (2**22 + 1, None)]  # Dead; us.
    monkeypatch.setattr(manager, "get_all", lambda: boards)
    for out in ("runs", "elsewhere"):
        waits(out)
        assert not waits(out)
        time.sleep(0.03)  # File times are coarse.
        shutil.rmtree(f"{out}/x")
        assert waits(out) == (out == "runs")
    time.sleep(0.03)
    shutil.rmtree("runs")
    assert waits("runs")


@pytest.mark.parametrize(
    "options, name",
    [
        ({"agent": "reinforce"}, "reinforce"),
        ({"agent": "reinforce", "baseline": True, "seeds": 200}, "reinforce-baseline-seeds=200"),
        ({"agent": "ppo", "hidden": (8, 8), "compiled": False}, "ppo-hidden=8,8-no_compiled"),
        ({"maze": "a/b.txt", "slip": 0.1, "observation": "state"}, "q-b.txt-slip=0.1"),
        ({"observation": "position", "max_steps": None}, "q-observation=position"),
        ({"env": "Taxi-v4", "max_steps": 9}, "q-Taxi-v4-max_steps=9"),
        ({"cell_reward": {(1, 3): -1}}, "q-cell_reward=1,3=-1"),
        ({"preset": "slides"}, "q-slides"),
        ({"maze": "m" * 50, "seed": 1, "seeds": 2}, f"q-{'m' * 50}-seed=1"),
    ],
)
def test_a_name_says_what_was_asked_for(options, name):
    plan = Plan.of(options)
    assert run_name(plan, agent_class(plan.agent)) == name


def test_a_name_that_is_taken_gets_a_number():
    assert [maze_agents.train().folder.name for _ in range(2)] == ["q", "q-2"]
    assert maze_agents.train(env=gymnasium.make("Maze16-v0")).folder.name.startswith("q-Maze16-v0")


def test_every_trial_fills_every_column(cli):
    flags = "--agent q softmax-pg --beta 20 50 --maze maze16 dyna --seeds 1 --episodes 2"
    assert cli("sweep", flags, "--jobs 1").code == 0
    rows = [row_of(folder) for folder in sorted(Path("runs").glob("sweep-agent-*/0*"))]
    assert len(rows) == 6 and all(row.keys() == rows[0].keys() for row in rows)
    assert {(row["agent"], row["beta (if any)"], row["env"]) for row in rows} == {
        (*pair, maze)
        for pair in [("q", "none"), ("softmax-pg", "20"), ("softmax-pg", "50")]
        for maze in ("maze16", "dyna")
    }
    assert "max_steps" not in rows[0]


def test_a_trial_that_is_resumed_alone_has_a_row(cli):
    cli("sweep --alpha 0.25 0.5 --seeds 1 --jobs 1")
    trial = Path("runs/sweep-q-alpha/001-alpha=0.25")
    assert row_of(trial)["→ regret"] == pytest.approx(maze_agents.resume(trial).summary["regret"])
    (trial / "summary.json").unlink()
    maze_agents.resume(trial)
    assert row_of(trial).items() >= {"alpha": 0.25, "observation": "state"}.items()
