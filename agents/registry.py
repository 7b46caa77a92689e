"""Agents by name: ours, and a user's own as `file.py:Class` or `module:Class`."""

from collections.abc import Mapping

from maze_gym.errors import InputError

from ._engine.user_code import import_named
from .agent import Agent
from .deep.actor_critic import ActorCritic
from .deep.dqn import DQN
from .deep.ppo import PPO
from .deep.reinforce import Reinforce
from .deep.settings import NETWORKS
from .settings import Code, Settings
from .tabular.double_q import DoubleQ
from .tabular.dyna_q import DynaQ
from .tabular.monte_carlo import MonteCarlo
from .tabular.n_step_sarsa import NStepSarsa
from .tabular.prioritized_sweeping import PrioritizedSweeping
from .tabular.q_learning import QLearning
from .tabular.sarsa import Sarsa
from .tabular.sarsa_lambda import SarsaLambda
from .tabular.softmax_pg import SoftmaxPolicyGradient

AgentSpec = str | type[Agent]

_OURS: list[type[Agent]] = [QLearning, SoftmaxPolicyGradient, Sarsa, DynaQ]
_OURS += [MonteCarlo, NStepSarsa, SarsaLambda, DoubleQ, PrioritizedSweeping]
_OURS += [Reinforce, ActorCritic, PPO, DQN]

AGENTS = {kind.name: kind for kind in _OURS}


def agent_class(spec: AgentSpec) -> type[Agent]:
    """A spec of the user's own is imported, so it must never come from a stored file."""
    found: object = spec
    if isinstance(spec, str):
        found = import_named(spec, "agent") if ":" in spec else AGENTS.get(spec)
    if not (isinstance(found, type) and issubclass(found, Agent)):
        raise InputError(
            f"unknown agent {spec!r}; choose from {', '.join(AGENTS)}, or give FILE.py:CLASS"
        )
    return found


def settings_class(spec: AgentSpec) -> type[Settings]:
    return agent_class(spec).Settings


def stored_name(kind: type[Agent]) -> str:
    """A subclass must not pass for the agent that it extends."""
    return kind.name if kind in _OURS else kind.__name__


def stored_class(name: str, given: AgentSpec | None) -> type[Agent]:
    """The class of a stored agent. Only the caller, never the file, may name code to run."""
    if given is None and name not in AGENTS:
        raise InputError(
            f"the stored agent {name!r} is not one of ours, and loading never runs code; "
            "name it again, as --agent FILE.py:CLASS or agent=CLASS"
        )
    kind = agent_class(given or name)
    if stored_name(kind) != name:
        raise InputError(f"the stored agent is {name}, not {stored_name(kind)}")
    return kind


def settings_to_store(settings: Settings) -> dict[str, object]:
    """Of a user's own network, only the name is stored."""
    values = dict(vars(settings))
    if values.get("network") is not None:
        values["network"] = _name_of(values["network"])
    return values


def stored_settings(stored: Mapping[str, object], network: Code | None) -> dict[str, object]:
    """As with the agent, only the caller may name a network of their own."""
    name, given = stored.get("network"), None if network is None else _name_of(network)
    if given is None and name in NETWORKS:
        return dict(stored)
    if name is not None and given is None:
        raise InputError(
            f"the stored network {name!r} is not one of ours, and loading never runs code; "
            "name it again, as --network FILE.py:CLASS or network=CLASS"
        )
    if name != given:
        raise InputError(f"the stored network is {name or 'the built-in one'}, not {given}")
    return {**stored, "network": network} if given else dict(stored)


def _name_of(code: Code) -> str:
    """A user's network must not pass for one of ours."""
    name = str(getattr(code, "__name__", type(code).__name__))
    spec = code if isinstance(code, str) else f"{code.__module__}:{getattr(code, '__name__', '')}"
    for ours, place in NETWORKS.items():
        if spec in (ours, place):
            return ours
    name = code.rpartition(":")[2] if isinstance(code, str) else name
    return f"own {name}" if name in NETWORKS else name
