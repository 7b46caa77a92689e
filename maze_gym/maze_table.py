"""What a maze's walls and rules do. Nothing else knows: all the rest reads the table."""

from collections.abc import Iterable, Mapping

import numpy as np

from .arrays import Floats, Ints
from .errors import InputError
from .maze import OFFSETS, Action, Cell, Maze, Position
from .rules import PLAIN, Rules, Target
from .table import TransitionTable


def maze_table(maze: Maze, rules: Rules) -> TransitionTable:
    """Refuses a maze whose goal no episode could reach."""
    cells = maze.cells[maze.open]
    has_goal = (cells == Cell.GOAL).any()
    if not (cells == Cell.START).any():
        raise _unmarked("start")
    # A world may have no end, but a plain maze without a goal was misread or is unfinished.
    if not has_goal and maze.rules == PLAIN and rules.bump_reward is None:
        raise _unmarked("goal")

    table = unchecked_table(maze, rules)
    if has_goal and (cut_off := table.starts[np.isinf(table.steps_to_goal[table.starts])]).size:
        start = maze.position(cut_off[0])
        raise InputError(f"the goal cannot be reached: there is no path from the start {start}")
    return table


def unchecked_table(maze: Maze, rules: Rules) -> TransitionTable:
    """For a maze that is known to be solvable. The check takes longer than making the table."""
    cells = maze.cells[maze.open]
    moves, pay = _moves_and_rewards(maze, rules)
    ends = (cells == Cell.GOAL) | (cells == Cell.TRAP)
    terminal = np.flatnonzero(ends)
    moves[terminal], pay[terminal] = terminal[:, None], 0.0
    turns = rules.turns()
    if list(turns) == [0]:
        next_state, reward = moves[:, :, None], pay[:, :, None]
    else:
        headings = np.add.outer(list(Action), list(turns)) % len(Action)
        next_state, reward = moves.take(headings, axis=1), pay.take(headings, axis=1)
    return TransitionTable(
        probability=np.tile(list(turns.values()), (*moves.shape, 1)),
        next_state=next_state.view(np.uint32),
        reward=reward,
        terminated=ends.take(next_state),
        success=(cells == Cell.GOAL).take(next_state),
        start_probability=(cells == Cell.START) / np.count_nonzero(cells == Cell.START),
    )


def _moves_and_rewards(maze: Maze, rules: Rules) -> tuple[Ints, Floats]:
    """Both are [state, heading], for a move that does not slip."""
    by_kind = np.full(len(Cell), rules.step_reward)
    by_kind[[Cell.GOAL, Cell.TRAP]] = rules.goal_reward, rules.trap_reward
    on_arrival = by_kind.take(maze.cells[maze.open])
    paid = {k: reward for k, reward in rules.cell_reward.items() if k not in rules.launch}
    on_arrival[_states(maze, paid)] = list(paid.values())

    walked = maze.moves()
    moves = _blown(maze, walked, rules.wind) if rules.wind else walked
    pay, here = on_arrival.take(moves), np.arange(len(moves), dtype=moves.dtype)[:, None]
    if rules.bump_reward is not None:
        pay[(walked == here) & (moves == here)] = rules.bump_reward
    if rules.jump:
        sources, targets, rewards = _leaps(maze, rules, rules.jump, on_arrival)
        which = np.full(len(moves), -1)
        which[sources] = np.arange(len(sources))
        # Staying in a cell is not stepping into it, so two jumps can lead to each other.
        jumps = (which[moves] >= 0) & (moves != here)
        taken = which[moves[jumps]]
        moves[jumps], pay[jumps] = targets[taken], rewards[taken]
    if rules.launch:
        sources, targets, rewards = _leaps(maze, rules, rules.launch, on_arrival)
        moves[sources], pay[sources] = targets[:, None], rewards[:, None]
    return moves, pay


def _blown(maze: Maze, walked: Ints, wind: tuple[int, ...]) -> Ints:
    """The wind of the column left is added to the move, and carries as far as walls allow."""
    rows = np.arange(maze.shape[0])[:, None]
    ceilings = np.roll(maze.lower_walls, 1, axis=0)
    highest = np.maximum.accumulate(np.where(ceilings, rows, 0))
    lowest = np.minimum.accumulate(np.where(maze.lower_walls, rows, len(rows))[::-1])[::-1]
    row, column = maze.positions.T[:, :, None]
    wanted = row + np.array(OFFSETS)[:, 0] - np.array(wind)[column]
    column = maze.positions[walked, 1]
    return np.asarray(maze.states[wanted.clip(highest[row, column], lowest[row, column]), column])


def _leaps(
    maze: Maze, rules: Rules, leaps: Mapping[Position, Target], on_arrival: Floats
) -> tuple[Ints, Ints, Floats]:
    """From where, to where, and for what: the cell's own reward, or else that of the landing."""
    starts = maze.starts
    if len(starts) > 1 and "start" in leaps.values():
        raise InputError(f"a cell leads to the start, but there are {len(starts):,}; name one")
    targets = _states(maze, [starts[0] if to == "start" else to for to in leaps.values()])
    rewards = list(map(rules.cell_reward.get, leaps, on_arrival[targets].tolist()))
    return _states(maze, leaps), targets, np.array(rewards)


def _states(maze: Maze, places: Iterable[Position]) -> Ints:
    return np.asarray(maze.states[tuple(np.array(list(places), dtype=int).reshape(-1, 2).T)])


def _unmarked(name: str) -> InputError:
    return InputError(
        f"the maze has no {name}: mark one with {name[0].upper()}, or give "
        f"--{name} ROW,COLUMN (in Python, {name}=(row, column))"
    )
