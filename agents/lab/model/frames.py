"""What the lab shows. Arrays are laid out on the grid, and are NaN where there is a block."""

from pathlib import Path
from typing import Literal, NamedTuple

from maze_gym import Maze
from maze_gym.arrays import Bools, Floats
from maze_gym.maze import Position

from ...explaining import Equation


class Move(NamedTuple):
    origin: Position
    action: int
    reward: float
    target: Position
    ending: Literal["goal", "trap", "time-out"] | None


class Change(NamedTuple):
    """An entry of one of the agent's arrays. It has a cell and an action if it is about them."""

    name: str  # Such as "q" or "tried_count[0]".
    cell: Position | None
    action: int | None
    before: float
    after: float


class Worked(NamedTuple):
    """An equation, and the cell that it is about."""

    equation: Equation
    cell: Position | None


class Report(NamedTuple):
    """What the latest step did."""

    move: Move | None  # None for a planner's sweep.
    equations: list[Worked]  # In the order of the updates. Only the first few are given.
    changes: list[Change]  # The learned values come first. Only the first few are given.
    changed: int  # How many entries changed in all.
    note: str  # A sentence for the reader, or nothing.


class Curve(NamedTuple):
    x: Floats  # Episodes, or a planner's sweeps.
    y: Floats


class Mark(NamedTuple):
    """A place at which the user changed the run."""

    position: int
    x: int  # On the curves.
    label: str


class Curves(NamedTuple):
    regret: Curve
    length: Curve  # Empty for a planner.
    marks: list[Mark]


class Progress(NamedTuple):
    unit: Literal["step", "sweep"]
    position: int  # Steps or sweeps so far.
    earliest: int  # `seek` goes to any position from this one
    latest: int  # to this one.
    episode: int  # Those that are finished.
    episodes: int  # Those that are planned; 0 for a planner.
    finished: bool


class Values(NamedTuple):
    """The first four are [row, column], and the others [row, column, action]."""

    learned: Floats
    exact: Floats  # V*
    difference: Floats  # learned − exact
    visits: Floats
    learned_q: Floats | None  # None where the agent has only a critic.
    exact_q: Floats
    visits_by_action: Floats
    policy: Floats  # The chances in training, exploration included.
    greedy: Bools
    optimal: Bools
    label: str  # What `learned` is, such as "Highest learned Q".
    scale: tuple[float, float]  # The ends of the colour scale. Differences run over ± its width.
    regret: float  # Of `policy`, from the start.


class Saved(NamedTuple):
    folder: Path
    note: str


class Frame(NamedTuple):
    maze: Maze  # As it was at this position, with all its rules.
    problem: str  # Why the run cannot go on, or nothing.
    notice: str  # What the user should know of the last thing that they did, or nothing.
    progress: Progress
    walker: Position | None
    trail: list[Position]  # The latest cells of this episode, up to the walker's.
    values: Values | None  # None while the world cannot be run.
    report: Report | None  # None after `play`, and before the first step.
