import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import FlattenObservation, TransformReward

import maze_agents
from maze_agents.registry import AGENTS
from maze_gym import InputError, evaluate, grade

VIEWS = {"grid": {}, "local": {"radius": 1}, "pixels": {"picture_size": 11}}
CORRIDOR = ["S" + "." * 8 + "G"]


def viewing(name, maze="maze16"):
    return gymnasium.make("Maze-v0", maze=maze, observation=name, **VIEWS[name])


@pytest.mark.slow
@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("name", ["reinforce", "actor-critic", "ppo", "dqn"])
def test_each_agent_learns_under_each_view(name, view):
    env = viewing(view, ["S.#", "#.G"])
    agent = AGENTS[name](env, episodes=400).train()
    assert grade(env, agent.table.argmax(axis=1))


@pytest.mark.parametrize("wrap", [lambda env: env, FlattenObservation])
@pytest.mark.parametrize("view", VIEWS)
def test_the_module_and_a_loaded_agent_take_the_envs_own_observations(view, wrap):
    env = wrap(viewing(view))
    agent = AGENTS["ppo"](env, episodes=20, compiled=False).train()
    assert np.ptp(agent.table, axis=0).min() > 1e-3
    assert evaluate(env, agent.module()).values == pytest.approx(
        evaluate(env, agent).values, abs=1e-5
    )
    maze_agents.save(agent, "agent.npz")
    seen, best = agent.task.observer(np.arange(17)), agent.table.argmax(axis=1).tolist()
    assert list(map(maze_agents.load("agent.npz").act, seen)) == best == list(map(agent.act, seen))


def test_pixels_are_scaled_under_a_users_wrapper_too():
    env = TransformReward(viewing("pixels"), lambda reward: 2 * reward)
    first_layer = AGENTS["ppo"](env).module()[1]
    assert first_layer.weight.abs().max() < 1 / 255


def test_the_plain_loop_knows_the_state_where_cells_look_alike():
    agent = AGENTS["reinforce"](viewing("local", CORRIDOR), episodes=8, compiled=False).train()
    assert agent.engine.arrays["visit_counts"][0, 0, 0, :9].all()
    assert np.allclose(agent.table[2:8], agent.table[2])


def test_refuses_a_grid_too_large_to_hold_for_every_state():
    with pytest.raises(InputError, match=r'GiB of memory.*"local"'):
        AGENTS["ppo"](viewing("grid", ["S" + "." * 150_000 + "G"]))


def test_a_run_keeps_its_view_and_says_why_it_may_fail(cli):
    options = "--agent ppo --episodes 2 --no-compiled --observation local --radius 0 --name n"
    assert "cannot be told from some other cell" in "".join(
        vars(cli("train", options))[k] for k in ("out", "err")
    )
    run = maze_agents.Run("runs/n")
    assert run.settings["maze"]["radius"] == 0
    (run.folder / "summary.json").unlink()
    assert cli("train --resume runs/n").code == 0
    assert "radius is for" in cli("train --agent ppo --radius 1").err


@pytest.mark.parametrize("view", ["grid", "local"])
def test_an_agent_is_scored_by_its_network_in_mazes_that_it_did_not_train_on(view):
    agent = AGENTS["ppo"](viewing(view, "dfs:3x3"), episodes=20, compiled=False).train()
    mazes = gymnasium.make("Mazes-v0", mazes="wilson:3x3", observation=view, **VIEWS[view])
    expected = evaluate(mazes, agent.module(), mazes=3).by_maze["regret"]
    assert evaluate(mazes, agent, mazes=3).by_maze["regret"] == pytest.approx(expected, abs=1e-5)
    alone = viewing(view, mazes.unwrapped.maze_set[0])
    assert evaluate(alone, agent).regret == pytest.approx(expected[0], abs=1e-5)


def test_an_agent_of_a_set_is_scored_in_one_maze_of_any_size(env):
    agent = AGENTS["reinforce"](gymnasium.make("Mazes-v0", mazes="dfs:3x3"), compiled=False)
    assert evaluate(env, agent).values == pytest.approx(evaluate(env, agent.module()).values)
