"""Where an env's states lie on a grid, and what its actions look like there."""

from collections.abc import Callable, Iterator
from itertools import cycle
from typing import NamedTuple, Self

import gymnasium
import numpy as np

from ..arrays import Ints
from ..floor_plan import Cell, FloorPlan
from ..rules import Position
from .text import ARROWS

_LEAP_LETTERS = "ABDEFHJKMNQR"  # Those whose small forms differ, less S, G and T.
_TAXI_STANDS = "RGYB"
_TAXI_TRIPS = (0, 1), (2, 3)  # From stand to stand. The first is that of the env's first start.
_IN_THE_TAXI = 4


class Label(NamedTuple):
    """The place of its centre and its height are in cells."""

    text: str
    row: float
    column: float
    size: float


class Chart(NamedTuple):
    plan: FloorPlan
    states: Ints  # [row, column]: the state shown there, or −1.
    actions: str = ARROWS  # An arrow or a letter for each.
    trap: str = "X"
    labels: tuple[Label, ...] = ()
    no_choice: tuple[Position, ...] = ()  # Cells that get no arrows.

    @classmethod
    def of_maze(cls, maze: FloorPlan) -> Self:
        jump, launch = maze.rules.jump, maze.rules.launch
        # An agent stands in a jump cell only if it starts or lands there.
        passed = jump.keys() - {*jump.values(), *launch.values(), *(maze.starts if jump else ())}
        no_choice = (*passed, *launch)
        return cls(maze, maze.states, labels=tuple(_rule_labels(maze)), no_choice=no_choice)


def _rule_labels(maze: FloorPlan) -> Iterator[Label]:
    """Rewards, and the wind in each column's last cell. A leap from A lands at a."""
    rules = maze.rules
    leaps = {**rules.jump, **rules.launch}
    for (row, column), pay in rules.cell_reward.items():
        text = f"{pay:+.3g}".replace("-", "−")
        if (row, column) in leaps:
            yield Label(text, row + 0.1, column, min(0.45, 1.3 / len(text)))
        else:  # In the corner, clear of the arrows.
            yield Label(text, row + 0.33, column - 0.44 + 0.075 * len(text), 0.25)
    letters = dict(zip(dict.fromkeys(map(leaps.get, sorted(leaps))), cycle(_LEAP_LETTERS)))
    for (row, column), target in leaps.items():
        yield Label("S" if target == "start" else letters[target], row - 0.3, column + 0.3, 0.28)
    for landing, letter in letters.items():
        if isinstance(landing, tuple):
            yield Label(letter.lower(), landing[0] - 0.3, landing[1] - 0.3, 0.28)
    for column in np.flatnonzero(rules.wind).tolist():
        text = f"{'^' if rules.wind[column] > 0 else 'v'}{abs(rules.wind[column])}"
        for row in np.flatnonzero(maze.open[:, column])[-1:].tolist():
            yield Label(text, row - 0.28, column + 0.22, 0.3)


def toy_text_chart(env: object) -> Chart | None:
    """For FrozenLake, CliffWalking and Taxi. They go by name, so that none has to be imported."""
    if not isinstance(env, gymnasium.Env):
        return None
    core = env.unwrapped
    for kind in type(core).__mro__:
        if kind.__module__.startswith("gymnasium.") and kind.__name__ in _CHARTS:
            chart = _CHARTS[kind.__name__](core)
            # A subclass may have changed what the states or the actions are.
            states = 500 if kind.__name__ == "TaxiEnv" else chart.states.size
            spaces = map(gymnasium.spaces.Discrete, (states, len(chart.actions)))
            return chart if (core.observation_space, core.action_space) == tuple(spaces) else None
    return None


def _frozen_lake(env: gymnasium.Env[object, object]) -> Chart:
    letters = env.get_wrapper_attr("desc")
    kinds = [Cell.START, Cell.GOAL, Cell.TRAP]
    plan = FloorPlan(np.select([letters == letter for letter in (b"S", b"G", b"H")], kinds))
    return Chart(plan, plan.states, "←↓→↑", trap="H")


def _cliff_walking(env: gymnasium.Env[object, object]) -> Chart:
    cells = np.full(env.get_wrapper_attr("shape"), Cell.FLOOR)
    cells[-1] = Cell.TRAP
    cells[-1, 0], cells[-1, -1] = Cell.START, Cell.GOAL
    plan, (rows, columns) = FloorPlan(cells), cells.shape
    cliff = Label("The cliff", rows - 1, (columns - 1) / 2, 0.75)
    return Chart(plan, plan.states, trap="", labels=(cliff,))


def _taxi(env: gymnasium.Env[object, object]) -> Chart:
    """Its 500 states are 20 copies of the town. Four fit a picture: the two legs of two trips."""
    town, side = np.indices((5, 5)), 6
    states = np.full((2 * side + 1, 2 * side - 1), -1)
    walls = np.zeros(states.shape, dtype=bool)
    labels = [Label("P: pick up     D: drop off", 2 * side, side - 1, 0.7)]
    for trip, (source, target) in enumerate(_TAXI_TRIPS):
        legs = (
            (source, f"Fetch at {_TAXI_STANDS[source]}"),
            (_IN_THE_TAXI, f"Take to {_TAXI_STANDS[target]}"),
        )
        for leg, (passenger, title) in enumerate(legs):
            top, left = trip * side + 1, leg * side
            panel = np.s_[top : top + 5, left : left + 5]
            states[panel] = np.ravel_multi_index((*town, passenger, target), (5, 5, 5, 4))
            walls[panel] = env.get_wrapper_attr("desc")[1:-1, 2::2] == b"|"
            labels.append(Label(title, top - 1, left + 2, 0.7))
            stands = zip(_TAXI_STANDS, env.get_wrapper_attr("locs"), strict=True)
            labels += [Label(name, top + y - 0.3, left + x - 0.3, 0.36) for name, (y, x) in stands]
    plan = FloorPlan(np.where(states < 0, Cell.BLOCK, Cell.FLOOR), walls)
    return Chart(plan, states, "↓↑→←PD", labels=tuple(labels))


_CHARTS: dict[str, Callable[[gymnasium.Env[object, object]], Chart]] = {
    "FrozenLakeEnv": _frozen_lake,
    "CliffWalkingEnv": _cliff_walking,
    "TaxiEnv": _taxi,
}
