"""Agents by name: ours, and a user's own as `file.py:Class` or `module:Class`."""

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from maze_gym.errors import InputError

from .agent import Agent
from .dyna_q import DynaQ
from .q_learning import QLearning
from .reinforce_settings import ReinforceSettings
from .sarsa import Sarsa
from .settings import Settings
from .softmax_pg import SoftmaxPolicyGradient

AgentSpec = str | type[Agent]

_TABULAR = {kind.name: kind for kind in (QLearning, SoftmaxPolicyGradient, Sarsa, DynaQ)}

BUILT_IN: dict[str, type[Settings]] = {
    **{name: kind.Settings for name, kind in _TABULAR.items()},
    "reinforce": ReinforceSettings,
}


def agent_class(spec: AgentSpec) -> type[Agent]:
    """A spec of the user's own is imported, so it must never come from a stored file."""
    if spec == "reinforce":
        from .reinforce import Reinforce

        return Reinforce
    found: object = _TABULAR.get(spec) if isinstance(spec, str) else spec
    if found is None and ":" in str(spec):
        place, _, name = str(spec).rpartition(":")
        found = getattr(_import(place), name, None)
    if not (isinstance(found, type) and issubclass(found, Agent)):
        raise InputError(
            f"unknown agent {spec!r}; choose from {', '.join(BUILT_IN)}, or give FILE.py:CLASS"
        )
    return found


def settings_class(spec: AgentSpec) -> type[Settings]:
    return (
        BUILT_IN[spec] if isinstance(spec, str) and spec in BUILT_IN else agent_class(spec).Settings
    )


def stored_name(kind: type[Agent]) -> str:
    """A subclass must not pass for the agent that it extends."""
    ours = kind.__module__.partition(".")[0] == __package__
    return kind.name if ours else kind.__name__


def stored_class(name: str, given: AgentSpec | None) -> type[Agent]:
    """The class of a stored agent. Only the caller, never the file, may name code to run."""
    if given is None and name not in BUILT_IN:
        raise InputError(
            f"the stored agent {name!r} is not one of ours, and loading never runs code; "
            "name it again, as --agent FILE.py:CLASS or agent=CLASS"
        )
    kind = agent_class(given or name)
    if stored_name(kind) != name:
        raise InputError(f"the stored agent is {name}, not {stored_name(kind)}")
    return kind


def _import(place: str) -> ModuleType:
    if not place.endswith(".py"):
        try:
            return importlib.import_module(place)
        except (ModuleNotFoundError, ValueError) as error:
            raise InputError(f"cannot import the agent's module {place!r}: {error}") from None
    path = Path(place).resolve()
    spec = importlib.util.spec_from_file_location(f"user_agent_{path.stem}", path)
    if not path.is_file() or spec is None:
        raise InputError(f"there is no agent file {place}")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # From the source each time: Python's own cache misses an edit made within the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module
