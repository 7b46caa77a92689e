"""Value iteration and policy iteration (Sutton and Barto, chapter 4), a sweep at a time.

Both read the transition table, and play no episodes. A sweep gives each state a new value V from

    Q(s,a) = Σ p(s',r|s,a) (r + γ V(s'))

These are for reading and watching. `maze_gym.solve` is quicker, and exact. At γ = 1 sweeps can
settle on a wrong answer, so theirs is checked against it at the end.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from maze_gym import InputError, Maze
from maze_gym.arrays import Floats, row_max
from maze_gym.errors import checked_number
from maze_gym.exact.chain import Chain
from maze_gym.exact.evaluation import state_values
from maze_gym.exact.optimum import solve_table
from maze_gym.exact.policies import best_actions, evenly
from maze_gym.exact.tables import Env, table_of, usual_gamma
from maze_gym.table import TransitionTable

TOLERANCE = 1e-10  # Values have settled once they change by no more than this share.
IMPROVE_EVERY = 1000  # Sweeps. At γ = 1, a poor policy's values may take millions to settle.
MAX_SWEEPS = 100_000


class Sweep(NamedTuple):
    number: int  # Counted from 1.
    values: Floats  # [state]: V after this sweep.
    policy: Floats  # [state, action]: the chances of the actions that gave those values.
    change: float  # The most that any value changed.


def value_iteration(
    env: Env | Maze, gamma: float | None = None, start: Sweep | None = None
) -> Iterator[Sweep]:
    """V(s) ← max Q(s,·), from V = 0 or from `start`, until the values settle."""
    table, gamma = _task(env, gamma)
    done, values, _, _ = start or blank(table)
    for number in range(done + 1, MAX_SWEEPS + 1):
        q = q_values(table, values, gamma)
        before, values = values, row_max(q)
        yield Sweep(number, values, greedy(q), abs(values - before).max())
        if settled(table, before, values):
            return _check_optimal(table, gamma, values, greedy(q))
    raise _unsettled(gamma)


def policy_iteration(
    env: Env | Maze, gamma: float | None = None, start: Sweep | None = None
) -> Iterator[Sweep]:
    """V(s) ← Σ π(a|s) Q(s,a) until the values settle; then π becomes greedy, and so on.

    π starts random, or as `start` has it. It is optimal once being greedy would gain nothing.
    """
    table, gamma = _task(env, gamma)
    done, values, policy, _ = start or blank(table)
    for number in range(done + 1, MAX_SWEEPS + 1):
        before, values = values, (policy * q_values(table, values, gamma)).sum(axis=1)
        yield Sweep(number, values, policy, abs(values - before).max())
        is_evaluated = settled(table, before, values)
        if is_evaluated or number % IMPROVE_EVERY == 0:
            q = q_values(table, values, gamma)
            if is_evaluated and settled(table, values, row_max(q)):
                return _check_optimal(table, gamma, values, policy)
            policy = greedy(q)
    raise _unsettled(gamma)


def blank(table: TransitionTable) -> Sweep:
    """Before the first sweep: V = 0, and the random policy."""
    policy = np.full((table.states, table.actions), 1 / table.actions)
    return Sweep(0, np.zeros(table.states), policy, 0.0)


def q_values(table: TransitionTable, values: Floats, gamma: float) -> Floats:
    future = np.where(table.terminated, 0.0, values[table.next_state])
    return table.expected(table.reward + gamma * future)


def greedy(q: Floats) -> Floats:
    return evenly(best_actions(q))


def settled(table: TransitionTable, before: Floats, after: Floats) -> bool:
    """Far from a goal values are tiny, so one that grows is judged by its own size.

    One that shrinks may be on its way to 0, so it is judged by the size of the rewards.
    """
    size = np.where(abs(after) < abs(before), abs(table.reward).max(), 0.0) + abs(after)
    return bool((abs(after - before) <= TOLERANCE * size).all())


def _task(env: Env | Maze, gamma: float | None) -> tuple[TransitionTable, float]:
    gamma = usual_gamma(env) if gamma is None else gamma
    return table_of(env), checked_number("gamma", gamma, 0, 1)


def _check_optimal(table: TransitionTable, gamma: float, values: Floats, policy: Floats) -> None:
    optimum = solve_table(table, gamma)
    worth = state_values(Chain(table, policy[None]), gamma)
    for what, found in [("the value", values), ("a policy that is worth", worth)]:
        right = np.isclose(found, optimum.values, rtol=1e-6, atol=1e-6 * abs(table.reward).max())
        if not right[state := right.argmin()]:
            raise InputError(
                f"at γ = {gamma} the sweeps settled on {what} {found[state]:.7g} in state {state}, "
                f"where the optimum is {optimum.values[state]:.7g}. With no discount, a loop that "
                "pays nothing or next to nothing keeps whatever value it has, so Bellman's "
                "equation has many solutions; lower γ, or use the exact solver"
            )


def _unsettled(gamma: float) -> InputError:
    return InputError(
        f"at γ = {gamma} the values have not settled after {MAX_SWEEPS:,} sweeps; "
        "lower γ, or use the exact solver"
    )
