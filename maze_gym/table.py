"""The transition table: the one truth that the envs, the solver and the compiled loops read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from .arrays import Array, Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class TransitionTable:
    """What each action can lead to. All but the start's chances are [state, action, outcome]."""

    probability: Floats
    next_state: Ints
    reward: Floats
    terminated: Bools
    success: Bools  # Whether the outcome ends the episode at a goal.
    start_probability: Floats
    knows_goals: bool = True  # If not, `success` only marks the endings that pay best.
    # Both kinds of chances before they were made to add up to 1. Stored runs know an env by these.
    as_listed: tuple[Floats, Floats] | None = None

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
    def start_weights(self) -> Floats:
        """[start]: its chance. It is empty if all starts are as likely."""
        chances = self.start_probability[self.starts]
        return chances if np.ptp(chances) else np.empty(0)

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

    @cached_property
    def has_goal(self) -> bool:
        """Whether a goal can be reached from some start."""
        return bool(np.isfinite(self.steps_to_goal[self.starts]).any())

    @cached_property
    def endless(self) -> bool:
        """Whether only a time limit can end an episode."""
        return not (self.has_goal or self.terminated[self.reachable].any())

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
