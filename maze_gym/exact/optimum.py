"""The optimal values and actions of an env."""

from dataclasses import replace

import numpy as np

from ..arrays import Bools, Floats, Ints, row_max
from ..errors import checked_integer, checked_number
from ..maze import Maze
from ..table import TransitionTable
from .by_distance import solve_by_distance
from .limit_optimum import solve_in_the_limit
from .scale import Scale, wandering_value
from .solution import TIE, Solution
from .tables import AnyEnv, table_of, usual_gamma
from .undiscounted import NEARLY_ONE

_UNDERFLOWING = 1e-250
_SWEEPS = 30  # Of value iteration before each exact solve, which costs about as much.


def solve(env: AnyEnv | Maze, gamma: float | None = None, horizon: int | None = None) -> Solution:
    """The exact optimum. An env's time limit plays no part unless it is given as `horizon`.

    `gamma` is the world's own, or else 0.95.
    """
    return solve_table(table_of(env), usual_gamma(env) if gamma is None else gamma, horizon)


def solve_table(table: TransitionTable, gamma: float, horizon: int | None = None) -> Solution:
    gamma = checked_number("gamma", gamma, 0, 1)
    if horizon is not None:
        horizon = checked_integer("horizon", horizon, 1)
    if solution := solve_by_distance(table, gamma, horizon):
        return solution
    if horizon is not None:
        return _backward_induction(Scale.plain(table, gamma), horizon)
    policy = _towards_goal(table)
    if gamma > NEARLY_ONE:
        # The best policy under a slight discount is nearly right, and does not dawdle.
        policy = _policy_iteration(Scale.plain(table, NEARLY_ONE), policy).policy
        if table.step_reward != 0 or table.reward.min() < 0:  # Else no loop beats an ending.
            at_one = solve_in_the_limit(table, policy)
            if gamma == 1:
                return at_one
            policy = at_one.policy  # So near 1, a better loop is lost in rounding.
    return _policy_iteration(_first_scale(table, gamma), policy)


def _backward_induction(scale: Scale, horizon: int) -> Solution:
    q = scale.rewards
    for _ in range(horizon - 1):
        q, before = scale.backup(row_max(q)), q
        if np.array_equal(q, before):
            break
    return Solution(scale, q, near_best(q), q.argmax(axis=1), horizon)


def _policy_iteration(first_scale: Scale, policy: Ints) -> Solution:
    states = np.arange(len(policy))
    tried = set()  # Rounding could otherwise swap equal policies for ever.
    while True:
        tried.add(hash(policy.tobytes()))
        scale, values = _values_without_underflow(first_scale, policy)
        q = scale.backup(values)
        optimal = near_best(q)
        if optimal[states, policy].all():
            return Solution(scale, q, optimal, policy)
        ahead = q
        for _ in range(_SWEEPS if scale.gamma < 1 else 0):
            ahead = scale.backup(row_max(ahead))
        improved = np.where(near_best(ahead)[states, policy], policy, ahead.argmax(axis=1))
        if hash(improved.tobytes()) in tried:
            improved = np.where(optimal[states, policy], policy, q.argmax(axis=1))
        if hash(improved.tobytes()) in tried:
            return Solution(scale, q, optimal, policy)
        policy = improved


def near_best(q: Floats, share: float = TIE) -> Bools:
    """[state, action]: the best actions, and those that only rounding sets apart from them."""
    best = row_max(q)[:, None]
    with np.errstate(invalid="ignore"):
        return np.asarray((q == best) | (q >= best - share * abs(best)))


def _towards_goal(table: TransitionTable) -> Ints:
    """A first policy that is nearly right in most mazes, which saves most of the iterations."""
    far = 2.0 * table.states
    ahead = np.minimum(table.steps_to_goal, far)[table.next_state]
    ahead = np.where(table.terminated, np.where(table.success, 0, far), ahead)
    return np.asarray((ahead.min(axis=2) * far + table.expected(ahead)).argmin(axis=1))


def _first_scale(table: TransitionTable, gamma: float) -> Scale:
    """Units from distances: no value is much above γ^(steps to the nearest reward)."""
    longest = table.steps_to_goal[np.isfinite(table.steps_to_goal)].max(initial=0)
    if gamma == 0 or gamma**longest > 1e-3:
        return Scale.plain(table, gamma)
    scale = replace(Scale.plain(table, gamma), offset=wandering_value(table, gamma))
    if gamma**longest > 1e-100:
        return scale
    steps = table.steps_to((scale.rewards != 0)[:, :, None])
    steps = np.minimum(steps, steps[np.isfinite(steps)].max(initial=1))
    return replace(scale, log_unit=(steps - 1) * np.log(gamma))


def _values_without_underflow(scale: Scale, policy: Ints) -> tuple[Scale, Floats]:
    """Shrink the unit of the states whose values vanish, for as long as that recovers any."""
    policies = np.eye(scale.table.actions)[policy][None]
    values = scale.values(policies)[0]
    while True:
        lost = (abs(values) < _UNDERFLOWING) & ~scale.table.terminal
        if not values[lost].any():  # Values fade gradually, so only true zeros are left.
            return scale, values
        scale = replace(scale, log_unit=scale.log_unit + lost * np.log(_UNDERFLOWING))
        values = scale.values(policies)[0]
