"""Sample a maze's table from compiled code."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from ..streams import Stream, below, choose, uniform
from ..table import TransitionTable


class Dynamics(NamedTuple):
    probability: Floats
    next_state: Ints
    reward: Floats
    terminated: Bools
    success: Bools
    starts: Ints
    start_weights: Floats


def packed(table: TransitionTable) -> tuple[Array, ...]:
    """The fields of `Dynamics`, each with a leading axis of one for `views.pick` to take off."""
    return tuple(getattr(table, name)[None] for name in Dynamics._fields)


def draw_start(world: Dynamics, stream: Stream) -> Any:
    if len(world.start_weights):
        return world.starts[choose(world.start_weights, uniform(stream))]
    return world.starts[below(len(world.starts), stream) if len(world.starts) > 1 else 0]


def draw_outcome(world: Dynamics, state: int, action: int, stream: Stream) -> tuple[Any, ...]:
    """Where in the table's arrays to read what happens."""
    outcome = 0
    if world.probability.shape[2] > 1:
        outcome = choose(world.probability[state, action], uniform(stream))
    # Unsigned, so that numba does not check for indices that count from the end.
    return np.uint64(state), np.uint64(action), np.uint64(outcome)


def draw_step(world: Dynamics, state: int, action: int, stream: Stream) -> tuple[Any, ...]:
    """The next state, the reward, whether the episode ended, and whether at a goal."""
    at = draw_outcome(world, state, action, stream)
    return np.int64(world.next_state[at]), world.reward[at], world.terminated[at], world.success[at]
