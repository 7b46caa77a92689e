"""What a sweep of value or policy iteration did to one state."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from maze_gym import Action
from maze_gym.arrays import Floats
from maze_gym.table import TransitionTable

from ..explaining import Equation, Term
from ..planning import Sweep, q_values
from .terms import expectation

_NAMES = [action.name.lower() for action in Action]


class Backup(NamedTuple):
    table: TransitionTable
    gamma: float
    before: Floats  # V
    sweep: Sweep
    state: int


def best_of(backup: Backup) -> Iterator[Equation]:
    """Value iteration."""
    best, terms = _action_values(backup)
    symbols = f"V(s) ← max({', '.join(term.symbol for term in terms)})"
    yield Equation(symbols, terms, backup.sweep.values[backup.state], backup.state)
    yield best


def mean_of(backup: Backup) -> Iterator[Equation]:
    """Policy iteration."""
    best, terms = _action_values(backup)
    chances = zip(_NAMES, backup.sweep.policy[backup.state], strict=True)
    shares = [Term(f"π({name}|s)", chance, "the action's chance") for name, chance in chances]
    pairs = [(share, term) for share, term in zip(shares, terms, strict=True) if share.value]
    symbols = "V(s) ← " + " + ".join(f"{share.symbol} × {term.symbol}" for share, term in pairs)
    used = [term for pair in pairs for term in pair]
    yield Equation(symbols, used, backup.sweep.values[backup.state], backup.state)
    yield best


def _action_values(backup: Backup) -> tuple[Equation, list[Term]]:
    """The equation of the best Q that counts, and all four as terms."""
    table, gamma, before, sweep, state = backup
    q = q_values(table, before, gamma)[state]
    action = int(np.where(sweep.policy[state] > 0, q, -np.inf).argmax())
    pair = state, action
    futures = np.where(table.terminated[pair], 0.0, before[table.next_state[pair]])
    outcomes = zip(table.probability[pair], table.reward[pair], futures, strict=True)
    total, parts = expectation(outcomes, "V({})", gamma)
    terms = [
        Term(f"Q(s,{name})", q[at], f"the value of going {name}") for at, name in enumerate(_NAMES)
    ]
    return Equation(f"{terms[action].symbol} = {total}", parts, q[action], *pair), terms
