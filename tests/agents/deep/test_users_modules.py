"""A user's module works as it would in their own loop, or is refused with the true cause."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium import make
from torch import nn

import maze_agents
from maze_agents import PPO, QLearning, Reinforce
from maze_gym import InputError, evaluate

ROWS = ["S.#", "...", "..G"]
OTHER_ROWS = ["S..", "...", "#.G"]


def net(forward, every_cell=False, **parts):
    """A module class with a `linear` layer, and parts that are made afresh for each instance."""

    class Net(nn.Module):
        def __init__(self, inputs, outputs):
            super().__init__()
            self.linear = (
                nn.Conv2d(inputs, outputs, 1) if every_cell else nn.Linear(inputs, outputs)
            )
            for name, part in parts.items():
                setattr(self, name, part(inputs))

    Net.forward, Net.every_cell = forward, every_cell
    return Net


@pytest.mark.parametrize("seeds", [1, 2])
@pytest.mark.parametrize("observation", ["state", "grid", "pixels", "every cell"])
def test_a_module_may_edit_its_input(observation, seeds):
    every_cell = observation == "every cell"
    env = make("Maze-v0", maze=ROWS, observation="grid" if every_cell else observation)
    agents = []
    for scale in (torch.Tensor.div, torch.Tensor.div_):

        def forward(self, x, scale=scale):
            return self.linear(scale(x, 255) if every_cell else scale(x, 255).flatten(1))

        agents.append(Reinforce(env, network=net(forward, every_cell), seeds=seeds, episodes=20))
    plain, editing = (agent.train() for agent in agents)
    np.testing.assert_array_equal(editing.tables(), plain.tables())
    assert evaluate(env, editing.module()).value == evaluate(env, plain.module()).value


def test_a_function_may_edit_its_observation():
    env = make("Maze-v0", maze=ROWS, observation="one-hot")

    def policy(seen):
        seen *= 0.5
        return 2 if seen.argmax() in (0, 2) and seen.max() == 0.5 else 1

    assert evaluate(env, policy).success == 1


def gru(self, x):
    fits = self.state is not None and len(self.state) == len(x)
    self.state = self.cell(x, self.state.detach() if fits else None)
    return self.linear(self.state)


def stacking(self, x):
    self.frames = [*self.frames[-3:], x]
    return self.linear(sum(self.frames) if len(self.frames) == 4 else x)


def averaging(self, x):
    self.mean = 0.9 * self.mean + 0.1 * x.mean()
    return self.linear(x - self.mean)


@pytest.mark.parametrize(
    "network",
    [
        net(gru, cell=lambda size: nn.GRUCell(size, size), state=lambda _: None),
        net(lambda self, x: self.gru(x), gru=lambda size: nn.GRU(size, 4)),
        net(averaging, mean=lambda _: 0.0),
        net(stacking, frames=lambda _: []),
        net(averaging, every_cell=True, mean=lambda _: 0.0),
    ],
)
def test_a_module_that_keeps_state_is_refused(network):
    env = make("Maze-v0", maze=ROWS, observation="grid" if network.every_cell else "state")
    with pytest.raises(InputError, match="keeps state between calls"):
        PPO(env, network=network)


@pytest.mark.filterwarnings("ignore:.*weight_norm")
@pytest.mark.parametrize("is_made", [False, True])
def test_a_module_may_keep_what_changes_no_output(is_made):
    def forward(self, x):
        self.features = self.first(x).tanh()
        return self.linear(self.features)

    network = net(forward, first=lambda size: nn.utils.weight_norm(nn.Linear(size, size)))
    if is_made:
        (network := network(17, 4))(torch.eye(17))
    agent = Reinforce("Maze16-v0", network=network, seeds=2).train(4)
    maze_agents.save(agent, "kept.npz")
    np.testing.assert_array_equal(maze_agents.load("kept.npz", network=network).table, agent.table)


def test_statistics_in_a_plain_attribute_are_refused_too():
    def forward(self, x):
        return averaging(self, x) if self.training else self.linear(x - self.mean)

    with pytest.raises(InputError, match="gathers statistics"):
        Reinforce("Maze16-v0", network=net(forward, mean=lambda _: 0.0)).train(4)


def test_batch_normalisation_is_refused_unless_it_is_frozen():
    network = net(lambda self, x: self.linear(self.norm(x)), norm=nn.BatchNorm1d)
    with pytest.raises(InputError, match="gathers statistics"):
        maze_agents.train("reinforce", network=network)
    assert not list(Path().glob("runs/*"))

    class Net(network):
        def __init__(self, inputs, outputs):
            super().__init__(inputs, outputs)
            self.eval()

    agent = Reinforce("Maze16-v0", network=Net).train(4)
    maze_agents.save(agent, "frozen.npz")
    loaded = maze_agents.load(
        "frozen.npz", network=network
    )  # As an earlier release may have left it.
    np.testing.assert_array_equal(loaded.table, agent.table)


def as_saved_before(path):
    """Without what release 2's checkpoints lack."""
    with np.load(path) as stored:
        arrays = dict(stored)
    header = json.loads(arrays["header"].item())
    del header["cells"], header["outputs"]
    np.savez(path, **arrays | {"header": json.dumps(header)})


@pytest.mark.parametrize("kind", ["state", "one-hot", "pixels", "CartPole-v1"])
def test_a_random_attribute_does_not_load_as_another_policy(kind):
    options = {"observation": kind, "picture_size": 16 if kind == "pixels" else None}
    env = make(kind) if "-v" in kind else make("Maze-v0", maze=ROWS, **options)
    scale = 255 if kind == "pixels" else 1

    def mixing(random):
        def mix(size):
            return torch.tensor(random.normal(size=(size, size)), dtype=torch.float32)

        return net(lambda self, x: self.linear(x.flatten(1) / scale @ self.mix), mix=mix)

    random = np.random.default_rng(0)
    maze_agents.save(Reinforce(env, network=mixing(random)).train(4), "mixing.npz")
    for given in (env, None):
        maze_agents.load("mixing.npz", given, network=mixing(np.random.default_rng(0)))
        with pytest.raises(InputError, match="random attribute"):
            maze_agents.load("mixing.npz", given, network=mixing(random))
    if kind == "state":
        as_saved_before("mixing.npz")
        with pytest.raises(InputError, match="random attribute"):
            maze_agents.load("mixing.npz", network=mixing(random))


@pytest.mark.parametrize(("kind", "observation"), [(QLearning, "state"), (Reinforce, "one-hot")])
def test_what_is_learned_by_state_stays_on_its_own_cells(kind, observation):
    own, other, moved = (
        make("Maze-v0", maze=rows, observation=observation)
        for rows in (ROWS, OTHER_ROWS, ["G.#", "...", "..S"])
    )
    agent = kind(own, episodes=8).train()
    maze_agents.save(agent, "first.npz")
    maze_agents.save(
        maze_agents.load("first.npz", own if observation != "state" else None), "a.npz"
    )
    with pytest.raises(InputError, match="other open cells"):
        maze_agents.load("a.npz", other)
    with pytest.raises(InputError, match="other open cells"):
        evaluate(other, agent)
    np.testing.assert_array_equal(maze_agents.load("a.npz", moved).table, agent.table)
    as_saved_before("a.npz")
    np.testing.assert_array_equal(maze_agents.load("a.npz", other).table, agent.table)


@pytest.mark.parametrize(("kind", "observation"), [(Reinforce, "grid"), (PPO, "position")])
def test_what_goes_by_place_loads_on_other_cells(kind, observation):
    own, other = (
        make("Maze-v0", maze=rows, observation=observation) for rows in (ROWS, OTHER_ROWS)
    )
    maze_agents.save(kind(own, episodes=8).train(), "agent.npz")
    assert maze_agents.load("agent.npz", other).train(4).episode == 12
