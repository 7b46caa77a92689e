"""A time limit that fits a maze: long enough for random actions to find the goal."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from .exact.chain import Chain
from .table import TransitionTable

SHORTEST_LIMIT = 1000  # That of the slides.
LONGEST_LIMIT = 10**7
_TOO_MANY_STATES_TO_ASK = 100_000  # The walk's mean is slow to solve for here, and near the cap.

_walks: WeakKeyDictionary[TransitionTable, float] = WeakKeyDictionary()


def fitting_limit(table: TransitionTable) -> int:
    # Traps cut a random walk short, so also leave room for the way to the goal.
    way = float(table.steps_to_goal[table.starts].max())
    return round(min(max(3 * random_walk_steps(table), 10 * way, SHORTEST_LIMIT), LONGEST_LIMIT))


def random_walk_steps(table: TransitionTable) -> float:
    """The mean length of an episode of random actions; infinite where it is out of reach."""
    if table.states > _TOO_MANY_STATES_TO_ASK:
        return math.inf
    if table not in _walks:
        at_random = np.full((1, table.states, table.actions), 1 / table.actions)
        _walks[table] = float(Chain(table, at_random).visits(table.start_probability, 1).sum())
    return _walks[table]
