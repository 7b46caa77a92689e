"""Put what a step did into a `Report`."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice

import numpy as np

from maze_gym import Action
from maze_gym.arrays import Array

from ...explaining import Equation
from ...step import Step
from .frames import Change, Move, Report, Worked
from .problems import problem_of
from .world import World

MAX_EQUATIONS = 13
MAX_CHANGES = 40

NOTHING_CHANGED = "This step changed none of its numbers."


def report(
    world: World,
    step: Step | None,
    before: Mapping[str, Array],
    after: Mapping[str, Array],
    equations: Callable[[], Iterable[Equation]],
    note: str = "",
) -> Report:
    """The largest changes of each array come first."""
    changes: list[Change] = []
    changed = 0
    for name, old in before.items():
        new = after[name]
        places = np.flatnonzero((old != new) & ((old == old) | (new == new)))
        changed += len(places)
        sizes = abs(new.flat[places].astype(float) - old.flat[places])
        for place in places[np.argsort(-sizes, kind="stable")[: MAX_CHANGES - len(changes)]]:
            changes.append(_change(world, name, old, new, int(place)))
    try:
        found = list(islice(equations(), MAX_EQUATIONS + 1))
        worked = [_worked(world, equation) for equation in found[:MAX_EQUATIONS]]
    except Exception as error:  # A mistake in a user's explanation must not stop their agent.
        found, worked = [], []
        note = f"Its equation could not be shown. {problem_of(error)}"
    if len(found) > MAX_EQUATIONS:
        note = f"{note} Only its first updates are written out.".strip()
    move = _move(world, step) if step else None
    return Report(move, worked, changes, changed, note or ("" if changed else NOTHING_CHANGED))


def _worked(world: World, equation: Equation) -> Worked:
    """With plain Python numbers, whatever the rule had."""
    state, action = (at if at is None else int(at) for at in (equation.state, equation.action))
    terms = [term._replace(value=float(term.value)) for term in equation.terms]
    plain = Equation(equation.symbols, terms, float(equation.result), state, action, equation.title)
    return Worked(plain, None if state is None else world.cell(state))


def _change(world: World, name: str, old: Array, new: Array, place: int) -> Change:
    """An array's shape is all that tells whether it goes by state and by action."""
    index = [int(at) for at in np.unravel_index(place, old.shape)]
    cell = action = None
    if len(old) == world.states and (len(Action) in old.shape[1:] or old.dtype.kind == "f"):
        if len(Action) in old.shape[1:]:
            action = index.pop(old.shape.index(len(Action), 1))
        cell = world.cell(index.pop(0))
    name += str(index) if index and old.size > 1 else ""
    return Change(name, cell, action, float(old.flat[place]), float(new.flat[place]))


def _move(world: World, step: Step) -> Move:
    move = Move(world.cell(step.state), step.action, step.reward, world.cell(step.next_state), None)
    if step.terminated:
        return move._replace(ending="goal" if step.success else "trap")
    return move._replace(ending="time-out" if step.truncated else None)
