"""The transition table: the one truth that the envs, the solver and the compiled loops read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from .arrays import Array, Bools, Floats, Ints
from .errors import InputError, checked_number
from .maze import Action, Cell, Maze

MAX_REWARD = 1e100  # So that sums of rewards, and their squares, stay far from overflow.


@dataclass(frozen=True, eq=False)
class TransitionTable:
    """What each action can lead to. All but the last array are [state, action, outcome]."""

    probability: Floats
    next_state: Ints
    reward: Floats
    terminated: Bools
    success: Bools  # Whether the outcome ends the episode at a goal.
    start_probability: Floats

    @property
    def states(self) -> int:
        return int(self.next_state.shape[0])

    @property
    def actions(self) -> int:
        return int(self.next_state.shape[1])

    @property
    def deterministic(self) -> bool:
        return bool(self.next_state.shape[2] == 1)

    @cached_property
    def starts(self) -> Ints:
        return np.flatnonzero(self.start_probability)

    @cached_property
    def terminal(self) -> Bools:
        """[state]: goals and traps, where nothing is left to decide."""
        return np.asarray((self._stays() & self.terminated & (self.reward == 0)).all(axis=(1, 2)))

    @cached_property
    def endings(self) -> Bools:
        """The outcomes that end an episode in play, as opposed to those of terminal states."""
        return self.terminated & ~self.terminal[:, None, None]

    @cached_property
    def step_reward(self) -> float | None:
        """The reward of every step that does not end the episode, or None if it varies."""
        rewards = self.reward[~self.terminated]
        if rewards.size == 0:
            return 0.0
        return float(rewards[0]) if (rewards == rewards[0]).all() else None

    @cached_property
    def flow(self) -> sparse.csr_array:
        """[state × action, next state]: the chance of going on to each state."""
        chances = np.where(self.terminated, 0.0, self.probability)
        return _by_rows(chances, self.next_state, self.states * self.actions)

    @cached_property
    def steps_to_goal(self) -> Floats:
        """[state]: the fewest steps that can reach a goal; infinite where none can."""
        return self.steps_to(self.success & self.endings)

    def steps_to(self, outcomes: Bools) -> Floats:
        """[state]: the fewest steps up to and including one of the marked outcomes."""
        return distances(self._graph().T, np.asarray(outcomes.any(axis=(1, 2)))) + 1

    @cached_property
    def reachable(self) -> Bools:
        """[state]: whether an agent can come to act there."""
        return np.isfinite(distances(self._graph(), self.start_probability > 0))

    def expected(self, per_outcome: Array) -> Floats:
        """[state, action]: the mean over outcomes."""
        return np.asarray(np.einsum("sak,sak->sa", self.probability, per_outcome))

    def _graph(self) -> sparse.csr_array:
        """[state, next state]: the moves that go on elsewhere. Far smaller than `flow`."""
        onward = ~self.terminated & (self.probability > 0) & ~self._stays()
        return _by_rows(onward, self.next_state, self.states)

    def _stays(self) -> Bools:
        return np.asarray(self.next_state == np.arange(self.states, dtype=np.uint32)[:, None, None])


def _by_rows(values: Array, next_state: Ints, rows: int) -> sparse.csr_array:
    """[row, next state]: the outcomes' values, shared out in order among the rows."""
    firsts = np.arange(0, values.size + 1, values.size // rows, dtype=np.int32)
    arrays = values.ravel(), next_state.ravel().astype(np.int32), firsts
    matrix = sparse.csr_array(arrays, shape=(rows, len(next_state)))
    matrix.eliminate_zeros()
    return matrix


def distances(graph: sparse.csr_array | sparse.csc_array, sources: Bools) -> Floats:
    """The fewest edges from any of the sources to each node."""
    if not sources.any():
        return np.full(len(sources), np.inf)
    origins = np.flatnonzero(sources)
    return csgraph.dijkstra(graph.tocsr(), indices=origins, unweighted=True, min_only=True)


def maze_table(
    maze: Maze, slip: float, step_reward: float, goal_reward: float, trap_reward: float
) -> TransitionTable:
    """The dynamics of a maze. Refuses one that no episode could finish."""
    slip = checked_number("slip", slip, 0, 1)
    pay = np.full(len(Cell), _checked_reward("step_reward", step_reward))
    pay[Cell.GOAL] = _checked_reward("goal_reward", goal_reward)
    pay[Cell.TRAP] = _checked_reward("trap_reward", trap_reward)
    cells = maze.cells[maze.open]
    for kind, name in [(Cell.START, "start"), (Cell.GOAL, "goal")]:
        if not (cells == kind).any():
            raise InputError(
                f"the maze has no {name}: mark one with {name[0].upper()}, or give "
                f"--{name} ROW,COLUMN (in Python, {name}=(row, column))"
            )

    moves = maze.moves()
    terminal = np.flatnonzero((cells == Cell.GOAL) | (cells == Cell.TRAP))
    moves[terminal] = terminal[:, None]
    chance_of_turn = {0: 1 - slip, -1: slip / 2, 1: slip / 2}
    turns = [turn for turn, chance in chance_of_turn.items() if chance > 0]
    next_state = moves.take(np.add.outer(list(Action), turns) % len(Action), axis=1)
    arrival = cells[next_state]
    reward = pay[arrival]
    reward[terminal] = 0.0
    table = TransitionTable(
        probability=np.tile([chance_of_turn[turn] for turn in turns], (*moves.shape, 1)),
        next_state=next_state.view(np.uint32),
        reward=reward,
        terminated=(arrival == Cell.GOAL) | (arrival == Cell.TRAP),
        success=arrival == Cell.GOAL,
        start_probability=(cells == Cell.START) / np.count_nonzero(cells == Cell.START),
    )
    cut_off = table.starts[np.isinf(table.steps_to_goal[table.starts])]
    if cut_off.size:
        start = maze.position(cut_off[0])
        raise InputError(f"the goal cannot be reached: there is no path from the start {start}")
    return table


def _checked_reward(name: str, reward: float) -> float:
    return checked_number(name, reward, -MAX_REWARD, MAX_REWARD)
