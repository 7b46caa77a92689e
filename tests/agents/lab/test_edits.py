import numpy as np
import pytest

from maze_agents.lab import edits
from maze_gym import Action, Cell, InputError, Maze, MazeEnv, load_maze


def test_a_wall_stops_the_move_across_it_until_it_is_removed():
    maze = load_maze(["S.", ".G"])
    walled = edits.with_walls(maze, right=[(0, 0)], lower=[], standing=True)
    assert walled.moves()[0].tolist() == [0, 0, 2, 0]
    assert walled.moves()[1, Action.LEFT] == 1
    assert edits.with_walls(walled, [(0, 0)], [], standing=False) == maze


@pytest.mark.parametrize("place", list(np.ndindex(3, 4)))
def test_an_erased_block_leaves_no_walls_behind(place):
    field = Maze(np.zeros((3, 4)))
    blocked = edits.with_cells(field, [place], Cell.BLOCK)
    assert blocked.open.sum() == 11
    assert edits.with_cells(blocked, [place], Cell.FLOOR) == field


def test_a_goal_is_moved_or_added():
    maze = load_maze(["S..G"])
    assert edits.with_cells(maze, [(0, 1)], Cell.GOAL, alone=True).goals == [(0, 1)]
    assert edits.with_cells(maze, [(0, 1)], Cell.GOAL).goals == [(0, 1), (0, 3)]


def test_a_block_takes_away_the_rules_that_began_or_ended_there():
    maze = edits.with_cells(load_maze("gridworld-5x5"), [(4, 1), (0, 3)], Cell.BLOCK)
    assert not maze.rules.launch
    assert maze.rules.cell_reward == {(0, 1): 10}


def test_a_cells_reward_is_paid_and_blocks_get_none():
    maze = load_maze(["S.G", "##."])
    paying = edits.with_rewards(maze, [(0, 1), (1, 1)], -2)
    assert MazeEnv(paying).table.reward[0, Action.RIGHT, 0] == -2
    assert edits.with_rewards(paying, [(0, 1)], None) == maze


def test_an_emptied_rule_is_as_in_a_plain_maze():
    maze = load_maze("windy")
    assert edits.with_rule(maze, "wind", None).rules.wind == ()
    assert edits.with_rule(maze, "goal_reward", None).rules.goal_reward == 1
    assert edits.rule_values(edits.with_rule(maze, "slip", 0.3).rules)["slip"] == 0.3


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda maze: edits.with_cells(maze, [(4, 0)], Cell.TRAP), "outside the 4 x 5"),
        (lambda maze: edits.with_walls(maze, [(0, -1)], [], True), "outside the 4 x 5"),
        (lambda maze: edits.with_rewards(maze, [(0, 1)], "much"), "finite number"),
        (lambda maze: edits.with_rule(maze, "slip", 2), "from 0 to 1"),
        (lambda maze: edits.with_rule(maze, "wind", [1, 2]), "each of 5 columns"),
        (lambda maze: edits.with_rule(maze, "__class__", 1), "no rule"),
    ],
)
def test_a_bad_edit_is_refused(edit, cause):
    with pytest.raises(InputError, match=cause):
        edit(load_maze("maze16"))
