"""Score agents exactly on many mazes, a few at a time so that memory stays small."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from maze_gym.arrays import Floats
from maze_gym.exact.set_scoring import SetScorer
from maze_gym.rules import Rules
from maze_gym.sets.maze_set import MazeSet
from maze_gym.sets.stack import MazeStack, Shape
from maze_gym.views import View

from ..agent import Agent

_CELLS_AT_ONCE = 2**15


class Marks(NamedTuple):
    """Each is [agent, seed, maze]."""

    shortest: Floats  # The share of the maze's starts from which greedy moves are a shortest path.
    regret: Floats  # Of the policy as it acts.


def marks(agents: Sequence[Agent], stack: MazeStack, view: View, rules: Rules) -> Marks:
    """The agents have the same seeds and γ. No time limit cuts a shortest path short."""
    settings = agents[0].settings
    scorer = SetScorer(stack, rules, settings.gamma)
    scores = [
        [scorer.score(agent.probabilities_in(stack, view, seed)) for seed in range(settings.seeds)]
        for agent in agents
    ]
    return Marks(
        *(
            np.array([[getattr(one, name) for one in row] for row in scores])
            for name in Marks._fields
        )
    )


def joined(parts: Sequence[Marks]) -> Marks:
    return Marks(*(np.concatenate(columns, axis=2) for columns in zip(*parts, strict=True)))


def at_once(shape: Shape) -> int:
    """How many mazes of this shape to score together."""
    return max(_CELLS_AT_ONCE // (shape[0] * shape[1]), 1)


def stacks(mazes: MazeSet, count: int, shape: Shape | None = None) -> Iterator[MazeStack]:
    """The set's first mazes, in parts. They are padded to `shape`, or else as the set has them."""
    size = at_once(shape := shape or mazes.shape)
    for at in range(0, count, size):
        stack = mazes.stack(range(at, min(at + size, count)))
        if stack.shape != shape:
            stack = MazeStack.of([stack[one] for one in range(len(stack))], stack.names, shape)
        yield stack


def digest(mazes: MazeSet, count: int) -> str:
    hashed = hashlib.sha256()
    for stack in stacks(mazes, count):
        hashed.update(repr(stack.shape).encode() + np.array(stack.arrays, np.uint8).tobytes())
    return hashed.hexdigest()[:16]
