"""Changing the world in mid-run, going on after the end, and stored runs."""

from pathlib import Path

import numpy as np
import pytest

from maze_agents import Run, train
from maze_agents.lab.model import run_folders
from maze_agents.lab.model.run import LabRun
from maze_agents.lab.model.together import Together
from maze_agents.registry import AGENTS
from maze_gym import InputError, MazeEnv, load_maze, solve

PLAIN = {"compiled": False, "episodes": 8}
BEFORE, AFTER = load_maze("S..\n.#.\n..G"), load_maze("S#.\n...\n..G")


def blocking_maze(wall):
    """Sutton and Barto's example 8.2."""
    return load_maze(f"........G\n.........\n.........\n{wall}\n.........\n...S.....")


@pytest.mark.parametrize("agent", [*AGENTS, "value-iteration", "policy-iteration"])
def test_every_agent_keeps_by_cell_what_it_learned(agent):
    options = {} if agent.endswith("iteration") else {**PLAIN, "defaults": "sources"}
    options |= {"batch_steps": 8} if agent in ("ppo", "actor-critic") else {}
    run = LabRun({"agent": agent, "maze": BEFORE, **options})
    for _ in range(4):
        run.episode()
    run.step()
    old, both = run.frame(), BEFORE.open & AFTER.open
    run.change_world(AFTER)
    new = run.frame()
    assert "keeps what it has learned" in new.notice and new.walker == old.walker
    kept = "policy" if old.values.label.startswith("Exact") else "learned"
    assert np.ptp(getattr(old.values, kept)[both]) > 0
    assert getattr(new.values, kept)[both] == pytest.approx(getattr(old.values, kept)[both])
    assert np.array_equal(new.values.visits[both], old.values.visits[both])
    assert new.values.exact[AFTER.open] == pytest.approx(solve(AFTER).values)

    run.play(60)
    end = run.frame()
    assert end.progress.finished and not end.problem and not run.command().text
    assert [mark.position for mark in run.curves().marks] == [old.progress.position]
    run.seek(old.progress.position - 1)
    assert run.frame().maze == BEFORE and not run.curves().marks
    run.play(60)
    assert run.frame().maze == AFTER
    assert np.array_equal(run.frame().values.learned, end.values.learned, equal_nan=True)


@pytest.mark.slow
@pytest.mark.parametrize("steps", [20_000, None], ids=["in mid-run", "after the end"])
def test_dyna_q_adapts_in_the_blocking_maze(steps):
    run = LabRun({"agent": "dyna-q", "maze": blocking_maze("########.")})
    run.play(60, steps)
    assert run.frame().values.learned[5, 3] == pytest.approx(0.95**9)
    run.change_world(blocking_maze(".########"))
    changed = run.frame().values
    assert changed.difference[5, 3] == pytest.approx(0.95**9 - 0.95**15)
    run.play(60)
    assert run.frame().values.learned[5, 3] == pytest.approx(0.95**15)
    regret, length, (mark,) = run.curves()
    assert regret.y[regret.x == mark.x][-1] == pytest.approx(changed.regret)
    assert changed.regret > 0.3 and regret.y[-1] == 0 and length.y[-1] == pytest.approx(16, abs=1)


@pytest.mark.parametrize("observation", ["one-hot", "position", "grid", "local"])
def test_a_network_goes_on_seeing_each_cell_as_it_is(observation):
    run = LabRun({"agent": "dqn", "maze": BEFORE, "observation": observation, **PLAIN})
    run.play(9, 30)
    run.change_world(AFTER)
    assert "keeps what it has learned" in run.frame().notice
    states = run._process.leg.world.numbers[AFTER.open]
    shown, true = run._process.agent.task.observer(states), MazeEnv(AFTER, observation=observation)
    if observation != "one-hot":
        assert np.array_equal(shown, true.observer(np.arange(len(states))))
    run.update()
    assert run.frame().report.equations


def test_curves_count_every_step_once_and_show_the_first_episodes_singly():
    run, ends = LabRun({"maze": BEFORE, **PLAIN, "episodes": 3000}), [0]
    for _ in range(5):
        run.episode()
        ends.append(run.progress.position)
        regret, length, _ = run.curves()
        assert list(length.y) == list(np.diff(ends)) and regret.y[-1] == run.frame().values.regret
    run.step()
    run.change_world(AFTER)  # Inside an episode, and inside a window of three.
    while run.progress.episode < 66:
        run.episode()
    x, y = run.curves().length
    assert list(x[:30]) == list(range(1, 31)) and x[-1] - x[-2] == 3
    assert np.diff(x, prepend=0) @ y == pytest.approx(run.progress.position)


def test_a_walker_whose_cell_is_blocked_starts_a_new_episode():
    run = LabRun({"agent": "monte-carlo", "maze": BEFORE, **PLAIN})
    while run.frame().walker != (0, 1):
        run.step()
    episode = run.progress.episode
    run.change_world(AFTER)
    assert "episode ends" in run.frame().notice
    run.step(), run.step()
    assert run.progress.episode == episode + 1 and run.frame().report.move.origin == (0, 0)


@pytest.mark.parametrize(
    ("grid", "said"),
    [
        ("S#.\n##.\n..G", "cannot be reached"),
        ("...\n...\n..G", "no start"),
        ("S..\n...\n...", "no goal"),
    ],
)
def test_a_world_that_cannot_be_run_says_so_and_loses_nothing(grid, said):
    broken = load_maze(grid, legend={".": "floor"})
    run = LabRun({"maze": broken, **PLAIN})
    for steps in 0, 50:
        run.change_world(broken)
        for move in run.step, run.episode, run.update, run.go_on, run.curves, run.form:
            move()
        frame = run.frame()
        assert said in frame.problem and frame.maze == broken and frame.values is None
        assert not run.command().text
        run.change_world(BEFORE)
        assert run.progress.position == steps and not run.problem and run.command().text
        run.play(9, 50)


def test_runs_that_finished_apart_set_off_together_after_a_change():
    runs = [LabRun({"maze": BEFORE, **PLAIN, "episodes": count}) for count in (2, 8)]
    pair = Together([*runs, LabRun({"maze": BEFORE, "agent": "value-iteration"})])
    pair.play(60)
    ends, change = np.array([run.progress.position for run in pair.runs]), pair.progress.position
    assert change == ends.max() and len(set(ends)) == 3
    pair.change_world(AFTER)
    pair.step()
    assert [run.progress.position for run in pair.runs] == list(ends + 1)
    pair.seek(0)
    for clock in range(1, change + 2):
        pair.play(60, 1) if clock % 2 else pair.step()
        assert pair.progress.position == clock
        assert {run.maze for run in pair.runs} == {AFTER if clock >= change else BEFORE}
    assert pair.progress.latest == change + 1


@pytest.mark.parametrize("position", [0, 7, 10**6], ids=["the start", "mid-run", "the end"])
def test_a_change_that_is_taken_straight_back_loses_nothing(position):
    pair = Together([LabRun({"maze": BEFORE, **PLAIN, "episodes": count}) for count in (2, 8)])
    pair.play(60)
    end, learned = pair.progress, [run.frame().values.learned.tobytes() for run in pair.runs]
    pair.seek(position)
    before = pair.progress
    pair.change_world(AFTER)
    assert ("forgotten" in pair.runs[1].frame().notice) == (position < end.position)
    pair.change_world(load_maze("S#.\n##.\n..G"))
    pair.change_world(BEFORE)
    assert pair.progress == before and all(run.command().text for run in pair.runs)
    pair.seek(end.position)
    assert pair.progress == end
    assert [run.frame().values.learned.tobytes() for run in pair.runs] == learned


def test_a_change_back_after_a_step_is_a_second_change():
    alone = Together([run := LabRun({"maze": BEFORE, **PLAIN})])
    for maze in AFTER, BEFORE:
        alone.step()
        alone.change_world(maze)
    assert [mark.position for mark in run.curves().marks] == [1, 2]


@pytest.mark.parametrize("steps", [0, 1, 37])
def test_a_rule_that_fails_is_placed_and_stops_at_the_step_before(steps):
    Path("own.py").write_text(f"""import statistics
from maze_agents import QLearning

def learn(learner, step, stream):
    learner.q[0, 0] += 1
    return statistics.mean([] if learner.q[0, 0] > {steps} else [0.0])

class Own(QLearning):
    rule = QLearning.rule[0], learn
""")
    run = LabRun({"agent": "own.py:Own", **PLAIN})
    for move in lambda: run.play(60), run.step, run.episode:
        move()
        assert run.problem.startswith("StatisticsError: ")
        assert run.problem.endswith("(own.py, line 6).")
        assert run.progress.position == run.frame().values.learned_q[0, 0, 0] == steps


def test_another_size_starts_all_again():
    pair = Together([LabRun({"agent": agent, "maze": BEFORE, **PLAIN}) for agent in ("q", "sarsa")])
    pair.play(9, 20)
    pair.change_world(load_maze("maze16"))
    assert pair.progress.latest == 0 and "another size" in pair.runs[1].frame().notice
    with pytest.raises(InputError, match="limit is 64 x 64"):
        pair.change_world(load_maze("dfs:2x65"))


def test_endless_changes_forget_the_oldest_history():
    run = LabRun({"maze": BEFORE, **PLAIN}, history_bytes=50_000)
    for turn in range(30):
        run.step()
        run.change_world([AFTER, BEFORE][turn % 2])
        assert run._timeline.history.size <= 50_000
    run.seek(0)
    assert 0 < run.progress.position == run.progress.earliest < 30


def test_going_on_is_training_for_more_episodes(cli, events):
    run, agent = LabRun(PLAIN), AGENTS["q"]("Maze16-v0", **PLAIN).train().train(8)
    run.play(60)
    run.go_on()
    run.play(60)
    assert np.array_equal(run.frame().values.learned_q[run.maze.open], agent.table)
    assert run.curves().length.y.sum() == agent.steps and not run.command().text
    folder = run.save(Path("out")).folder
    assert [step for step, _ in events(folder)["exact/regret"]] == list(range(17))
    assert cli("compare", folder).code == 0


def test_divergence_is_a_message_and_the_run_can_be_seen():
    options = {"optimizer": "sgd", "learning_rate": 1e30, "step_reward": -1}
    run = LabRun({"agent": "dqn", **PLAIN, **options})
    run.play(60)
    assert "diverged" in run.problem and np.isfinite(run.frame().values.learned[0, 0])


@pytest.mark.parametrize("stored", ["format-1/reinforce", "format-1-stopped/q"])
def test_a_run_of_format_1_opens(root, stored, monkeypatch):
    read = run_folders.stored_options
    monkeypatch.setattr(run_folders, "stored_options", lambda *a: read(*a) | {"compiled": False})
    folder = root / "tests/agents/experiment/stored_runs" / stored
    run, truth = LabRun.open(folder), Run(folder)
    values = run.frame().values
    table = values.policy if "reinforce" in stored else values.learned_q
    floor = ~np.isin(truth.maze.cells[truth.maze.open], [3, 4])
    assert table[truth.maze.open][floor] == pytest.approx(truth.table[floor], abs=1e-6)
    assert len(run.curves().length.x) and run.progress.earliest > 0
    run.go_on()
    run.episode()
    assert run.frame().report.move.ending and not run.problem


def test_a_run_opens_with_its_first_seed_and_its_agent_named_again(root):
    agent = f"{root}/examples/expected_sarsa.py:ExpectedSarsa"
    stored = train(agent, seeds=3, step_reward=-0.1, **PLAIN)
    with pytest.raises(InputError, match="name it again"):
        LabRun.open(stored.folder)
    run = LabRun.open(stored.folder, agent)
    opened = run.frame().values.learned_q, run.curves().length.y
    assert np.array_equal(opened[0][run.maze.open], stored.table)
    run.restart()
    run.play(60)
    assert np.array_equal(run.frame().values.learned_q, opened[0], equal_nan=True)
    assert np.array_equal(run.curves().length.y, opened[1])
