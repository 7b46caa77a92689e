"""However a run is cut into steps, it is the run that `train` makes."""

import shlex
from pathlib import Path

import numpy as np
import pytest

import maze_gym
from maze_agents import Run, load, planning, resume, train
from maze_agents.cli import main
from maze_agents.lab.model.history import MAX_COPIES
from maze_agents.lab.model.run import LabRun
from maze_agents.lab.model.together import Together
from maze_agents.registry import AGENTS

PLAIN = {"compiled": False, "episodes": 6}  # Nothing to wait for.


def finish(run, seed=0):
    """By every kind of move, back as well as forth."""
    random = np.random.default_rng(seed)
    moves = [
        run.step,
        run.episode,
        run.update,
        run.back,
        lambda: run.play(1, int(random.integers(1, 300))),
        lambda: run.seek(run.progress.position - int(random.integers(30))),
    ]
    while not run.progress.finished:
        moves[random.integers(len(moves))]()
        assert not run.problem
    return run


def contents(folder):
    """The plain loop draws on the env's stream even where nothing is left to chance."""
    unused = () if Run(folder).settings["settings"]["compiled"] else ("agent/env_stream",)
    with np.load(Path(folder, "checkpoint.npz")) as stored:
        return {
            name: stored[name].tobytes() for name in stored.files if name not in ("header", *unused)
        }


def seen(run):
    frame, curves = run.frame(), run.curves()
    arrays = *frame.values[:-3], *curves.regret, *curves.length
    return frame.maze, frame.trail, frame.report, [np.array(one).tobytes() for one in arrays]


def assert_same_as_its_command(run):
    command = run.command()
    if command.file_name:
        Path(command.file_name).write_text(command.file_text)
    assert main([*shlex.split(command.text)[1:], "--name", "typed"]) == 0
    saved = run.save(Path("lab")).folder
    assert contents(saved) == contents("runs/typed")
    assert Run(saved).summary == Run("runs/typed").summary


@pytest.mark.parametrize("agent", AGENTS)
def test_every_agent_ends_as_the_train_command_does(agent):
    options = {"agent": agent, "maze": "dfs:3x3", "defaults": "sources", "compiled": False}
    assert_same_as_its_command(finish(LabRun(options | {"episodes": 12 if agent == "ppo" else 6})))


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{"slip": 0.2}, {"agent": "reinforce"}, {"agent": "dqn"}], ids=str
)
def test_so_does_each_kind_of_compiled_loop(options):
    assert_same_as_its_command(finish(LabRun({"episodes": 14, **options})))


def test_the_command_brings_a_drawn_world_and_awkward_values():
    run = LabRun({"agent": "sarsa", "initial_q": -1e-5, "last_tie_wins": True, **PLAIN})
    run.change_world(maze_gym.load_maze('grid = """\nS..\n.#G\n"""\nstep_reward = -0.1'))
    assert run.command().file_name == "world.toml"
    assert_same_as_its_command(finish(run))


def test_the_command_quotes_paths_and_repeats_flags():
    Path("my $maze; 1.txt").write_text("S...\n....\n...G\n")
    places = {"goal": [[2, 3], [0, 3]], "cell_reward": ["1,1=-1", "1,2=0.5"], "start": (2, 0)}
    run = LabRun({"maze": "my $maze; 1.txt", "wind": [0, 0, -1, 0], **places, **PLAIN})
    assert_same_as_its_command(finish(run))


@pytest.mark.parametrize("agent", ["dyna-q", "reinforce"])
def test_a_run_saved_in_mid_episode_resumes_to_the_same_end(agent):
    run = LabRun({"agent": agent, **PLAIN})
    run.play(9, 150)
    before = seen(run)
    folder = run.save(Path("lab")).folder
    assert seen(run) == before and not Run(folder).finished
    resume(folder)
    assert contents(folder) == contents(train(agent, **PLAIN).folder)


@pytest.mark.parametrize("agent", ["sarsa-lambda", "reinforce", "policy-iteration"])
def test_going_back_shows_what_was_shown(agent):
    options = {"gamma": 0.3} if agent.endswith("iteration") else PLAIN
    run = LabRun({"agent": agent, "maze": "S..\n..G", **options})
    shown = [seen(run)]
    while not run.progress.finished:
        run.step()
        shown.append(seen(run))
    assert len(shown) > 20
    for position in np.random.default_rng(0).permutation(len(shown))[:25].tolist():
        run.seek(position)
        assert seen(run) == shown[position]
        run.step()
        assert seen(run) == shown[min(position + 1, len(shown) - 1)]
    assert run.progress.latest == len(shown) - 1


def test_the_trail_and_the_visits_are_the_moves_made():
    run, visits = LabRun({"slip": 0.3, **PLAIN}), np.zeros((4, 5, 4))
    trail = run.frame().trail
    assert trail == [(0, 0)]
    for _ in range(400):
        run.step()
        frame = run.frame()
        move = frame.report.move
        visits[(*move.origin, move.action)] += 1
        assert move.origin == trail[-1]
        trail.append(move.target)
        assert frame.trail == trail[-257:] and frame.walker == move.target
        if move.ending:
            break
    assert np.array_equal(np.nan_to_num(frame.values.visits_by_action), visits)


def test_an_episode_and_an_update_stop_where_they_should():
    run = LabRun(PLAIN)
    run.update()  # All Q are 0, so the first to change is that of the step into the goal.
    frame = run.frame()
    assert frame.report.move.ending == "goal" and frame.progress.episode == 1
    assert [(change.name, change.before, change.after) for change in frame.report.changes] == [
        ("q", 0, 0.1)
    ]
    run.episode()
    assert run.progress.episode == 2 and run.frame().report.move.ending

    run = LabRun({"agent": "actor-critic", "batch_steps": 21, "step_reward": -1, **PLAIN})
    run.step()
    assert run.frame().report.changed == 0
    for batches in 1, 2:
        run.update()
        assert run.progress.position == 21 * batches and run.frame().report.changed


def test_history_stays_within_its_bound_and_keeps_both_ends():
    run = LabRun({"compiled": False, "episodes": 120}, history_bytes=(bound := 200_000))
    history = run._timeline.history
    while not run.progress.finished:
        run.play(1, 97)
        run.back()
        run.step()
        assert history.size <= bound and len(history.copies) <= MAX_COPIES
    end, last = seen(run), run.progress.position
    assert last > 50 * len(history.copies)
    run.seek(0)
    assert np.nansum(run.frame().values.visits) == 0
    while run.progress.position < last:
        run.seek(last)
    assert seen(run) == end


@pytest.mark.parametrize("name", ["value_iteration", "policy_iteration"])
def test_a_planner_makes_the_sweeps_of_its_generator(name, cli):
    maze = maze_gym.load_maze("russell-norvig")
    sweeps = list(getattr(planning, name)(maze, 0.8))
    run = finish(LabRun({"agent": name.replace("_", "-"), "maze": maze, "gamma": 0.8}))
    frame = run.frame()
    assert frame.progress.position == len(sweeps) and frame.walker is None
    assert np.array_equal(frame.values.learned[maze.open], sweeps[-1].values)
    assert np.nanmax(abs(frame.values.difference)) < 1e-8 and run.curves().regret.y[-1] == 0
    assert f'"sweeps": {len(sweeps)}' in cli(run.command().text.split(" ", 1)[1], "--json").out


def test_values_are_the_agents_own_or_else_those_of_its_policy():
    run = finish(LabRun({"agent": "softmax-pg", **PLAIN}))
    values, env = run.frame().values, maze_gym.MazeEnv()
    truth = maze_gym.evaluate(env, values.policy[run.maze.open])
    assert values.label.startswith("Exact value") and values.scale == (0, 1)
    assert values.learned[run.maze.open] == pytest.approx(truth.values)
    assert values.regret == pytest.approx(truth.regret)

    options = {"maze": "SG\n##", "goal_reward": 50, "episodes": 600, "batch_steps": 16}
    run = LabRun({"agent": "actor-critic", "compiled": False, **options})
    run.play(60)
    values = run.frame().values
    assert "critic" in values.label and values.learned[0, 0] == pytest.approx(50, rel=0.1)
    assert np.isnan(values.learned[1]).all()


def test_runs_side_by_side_take_the_same_number_of_steps():
    pair = Together([LabRun({"agent": agent, **PLAIN}) for agent in ("q", "dyna-q")])
    for move in pair.step, pair.episode, pair.update, pair.back, lambda: pair.play(9, 40):
        move()
        assert len({run.progress.position for run in pair.runs}) == 1
    while not pair.progress.finished:
        pair.play(0.01)
    for run in pair.runs:
        table = load(train(run.agent_name, **PLAIN).folder).table
        assert np.array_equal(run.frame().values.learned_q[run.maze.open], table)


def test_a_tabular_run_loads_neither_torch_nor_tensorboard(python):
    script = """
import sys
from maze_agents.lab.model.run import LabRun
run = LabRun({"compiled": False})
run.step(), run.frame(), run.curves(), run.form(), run.command()
assert not {"torch", "tensorboard"} & sys.modules.keys()
"""
    python("-c", script)
