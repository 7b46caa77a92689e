"""A run as a row of TensorBoard's HParams tab.

The tab opens on five settings, those that differ first, and they fill a laptop's screen. Its
Parallel Coordinates leave out a row that lacks any of the five.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

from .._engine.curves import Curves
from ..agent import Agent
from ..registry import settings_to_store, stored_name
from ..settings import kinds
from .event_file import HParams
from .grid import Trial, text_of
from .plan import Plan
from .set_settings import SetSettings

# Other settings get their defaults from these.
_DECISIVE = {"agent", "env", "defaults", *kinds(SetSettings)}

# A trial's results stand among its settings too, in the places that constant settings would take.
# The arrow sorts after every letter.
_RESULTS = {"→ regret": "exact/regret", "→ solved": "exact/solved", "→ total steps": "steps"}
_RESULTS |= {"→ test regret": "exact/test_regret", "→ test shortest": "exact/test_shortest"}


class Place(NamedTuple):
    """Where a trial stands in its sweep."""

    name: str
    axes: Mapping[str, object]
    defaults_vary: bool


def places_of(trials: list[Trial], sweep: str) -> dict[str, Place]:
    """By the trials' names."""
    axes = {axis for trial in trials for axis in trial.varied}
    shared = axes.intersection(*(trial.varied for trial in trials))
    places = {}
    for trial in trials:
        columns = {axis: trial.varied[axis] for axis in shared - {"agent", "env", "maze"}}
        # A column cannot mix text with other runs' numbers, so this one has a name of its own.
        for axis in sorted(axes - shared):
            columns[f"{axis} (if any)"] = text_of(trial.varied.get(axis, "none"))
        places[trial.name] = Place(f"{trial.name} of {sweep}", columns, bool(axes & _DECISIVE))
    return places


def run_row(plan: Plan, agent: Agent) -> HParams:
    maze = plan.maze.env_options() if plan.maze else {}
    if "train_mazes" in maze:  # A column cannot mix numbers with the word for no end.
        maze["train_mazes"] = text_of(maze["train_mazes"])
    return _cells(_identity(plan, agent) | settings_to_store(agent.settings) | maze)


def trial_row(plan: Plan, agent: Agent, place: Place, curves: Curves) -> HParams:
    settings = run_row(plan, agent)
    axes = {name: settings.get(name, value) for name, value in place.axes.items()}
    # Defaults that differ from trial to trial would crowd the axes out.
    rest = _identity(plan, agent) if place.defaults_vary else settings
    results = {name: float(curves[tag][-1]) for name, tag in _RESULTS.items() if tag in curves}
    return _cells({**rest, **axes, **results})


def _identity(plan: Plan, agent: Agent) -> dict[str, object]:
    return {"agent": stored_name(type(agent)), "env": plan.label}


def _cells(values: Mapping[str, object]) -> HParams:
    return {
        name: value if isinstance(value, int | float) else text_of(value)
        for name, value in values.items()
        if value is not None and (not isinstance(value, float) or math.isfinite(value))
    }
