import numpy as np
import pytest
import torch

from maze_agents.deep.maze_networks import Conv, Planner, Recurrent
from maze_gym import Action, MazeEnv, load_maze, solve
from maze_gym.sets.stack import MazeStack
from maze_gym.views import planes

GOAL = 4  # Its plane.


def planes_of(*specs):
    stack = MazeStack.of([load_maze(spec) for spec in specs], specs)
    return torch.from_numpy(planes(*stack.arrays)).float()


@torch.no_grad()
def set_by_hand(network):
    """Channel 0 has its source at the goal, and each action reads its direction's message."""
    for parameter in network.parameters():
        parameter.zero_()
    network.sources.bias[:] = -1
    network.sources.weight[0, GOAL] = 2
    channels = len(network.sources.bias)
    for direction in range(4):
        network.head.weight[direction, direction * channels] = 1
        if type(network) is Recurrent:
            network.gates.bias[direction * channels] = 1
            network.gates.weight[direction * channels, direction] = -2
    return network


@pytest.mark.parametrize("kind", [Recurrent, Planner])
@pytest.mark.parametrize("spec", ["wilson:7x9,loops=0.3", "dfs:24x24", "four-rooms"])
def test_weights_set_by_hand_give_the_solvers_actions_at_any_size(kind, spec):
    maze = load_maze(spec)
    with torch.no_grad():
        chosen = set_by_hand(kind(6, 4))(planes_of(spec))[0].argmax(dim=0).numpy()[maze.open]
    table = solve(MazeEnv(maze)).table
    steps = np.where(table.terminal, 0, table.steps_to_goal)
    after = table.next_state[np.arange(table.states), chosen, 0]
    assert (steps[after] == steps - 1)[~table.terminal].all()


@pytest.mark.parametrize("kind", [Conv, Recurrent, Planner])
def test_a_mazes_outputs_do_not_depend_on_the_others(kind):
    torch.manual_seed(0)
    network, both = kind(6, 3), planes_of("wilson:6x5", "dfs:6x5")
    assert network(both).shape == (2, 3, 6, 5)
    torch.testing.assert_close(network(both)[:1], network(both[:1]))


@pytest.mark.parametrize("kind", [Conv, Recurrent, Planner])
def test_padding_with_blocks_changes_nothing(kind):
    torch.manual_seed(1)
    network = kind(6, 4)
    padded = network(planes_of("wilson:4x5", "dfs:9x8"))[:1, :, :4, :5]
    torch.testing.assert_close(padded, network(planes_of("wilson:4x5")))


def test_the_planner_goes_round_a_trap():
    seen = planes_of("SHG\nFFF")
    with torch.no_grad():
        chosen = set_by_hand(Planner(6, 4))(seen)[0].argmax(dim=0)
    assert chosen[0, 0] == Action.DOWN and chosen[1, 1] == Action.RIGHT


def test_the_plain_network_sees_five_cells():
    torch.manual_seed(0)
    seen = planes_of("dfs:1x9").requires_grad_()
    Conv(6, 4)(seen)[0, :, 0, 0].sum().backward()
    assert seen.grad.abs().sum(dim=(0, 1, 2)).nonzero().ravel().tolist() == [0, 1, 2, 3, 4, 5]


def test_shut_valves_give_finite_gradients_and_nan_weights_do_not_hang():
    network, seen = set_by_hand(Recurrent(6, 4)), planes_of("wilson:4x4")
    network(seen).sum().backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())
    network.head.bias.data[:] = network.gates.bias.data[:] = torch.nan
    assert network(seen).isnan().all()
