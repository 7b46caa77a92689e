"""The arrays that a checkpoint holds, by their names in it."""

from collections.abc import Mapping

from maze_gym.arrays import Array

from ..agent import Agent
from .migrations import upgraded_arrays
from .recorder import Recorder
from .seed_curves import GROUP


def arrays_of(agent: Agent, recorder: Recorder | None) -> dict[str, Array]:
    curves = _named("curves", recorder.curves) if recorder else {}
    return _fixed_arrays(agent, recorder) | curves


def restore(
    stored: Mapping[str, Array], version: int, agent: Agent, recorder: Recorder | None
) -> str | None:
    """Returns the name of an array that does not fit, if there is one."""
    if recorder and not any(name.startswith(GROUP) for name in stored):
        recorder.seed_curves = None  # Their beginning is lost.
    targets = _fixed_arrays(agent, recorder)
    stored = upgraded_arrays(stored, version, targets)
    for name, target in targets.items():
        # An agent that was loaded without an env has no batch, and starts a new one.
        array = stored.get(name, target if name.startswith("agent/batch_") else None)
        if array is None or (array.shape, array.dtype) != (target.shape, target.dtype):
            return name.partition("/")[2]
        target[...] = array
    if recorder:
        curves = (name for name in stored if name.startswith("curves/"))
        recorder.curves = {name.removeprefix("curves/"): stored[name] for name in curves}
    return None


def _fixed_arrays(agent: Agent, recorder: Recorder | None) -> dict[str, Array]:
    arrays = _named("agent", agent.engine.arrays)
    if recorder:
        arrays |= _named("recorder", recorder.arrays)
    if recorder and recorder.seed_curves:
        arrays |= _named(GROUP, recorder.seed_curves.arrays)
    return arrays


def _named(group: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {f"{group}/{name}": array for name, array in arrays.items()}
