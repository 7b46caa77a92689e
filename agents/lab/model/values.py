"""What has been learned, beside the exact answer."""

import numpy as np

from maze_gym.arrays import Array, Floats, row_max
from maze_gym.exact.policies import best_actions
from maze_gym.exact.scale import Scale
from maze_gym.exact.solution import Solution

from .frames import Values
from .world import World

POLICY_VALUE = "Exact value of its present policy"


def values_of(
    world: World,
    solution: Solution,
    policy: Floats,
    ranks: Floats,
    visits: Array,
    learned: tuple[str, Floats, Floats | None] | None,
) -> Values:
    """`learned` is a label, V and perhaps Q. The greedy actions have the highest `ranks`."""
    scale, ends, grid = solution.scale, solution.table.terminal, world.on_grid
    scaled = scale.values(policy[None])
    with np.errstate(invalid="ignore"):  # At γ = 1, values may be infinite.
        label, v, q = learned or _of_policy(scale, policy, scaled[0])
        v = np.where(ends, 0.0, v)  # No rule reads what its table holds at an end.
        difference = np.where(v == solution.values, 0.0, v - solution.values)
    return Values(
        learned=grid(v),
        exact=grid(solution.values),
        difference=grid(difference),
        visits=grid(visits.sum(axis=1)),
        learned_q=None if q is None else grid(np.where(ends[:, None], 0.0, q)),
        exact_q=grid(solution.q_values),
        visits_by_action=grid(visits),
        policy=grid(policy),
        greedy=grid(best_actions(ranks) & ~ends[:, None]) == 1,
        optimal=grid(solution.optimal_actions & ~ends[:, None]) == 1,
        label=label,
        scale=_colour_scale(solution),
        regret=float(solution.regrets(scaled)[0][0]),
    )


def of_q(q: Floats) -> tuple[str, Floats, Floats]:
    return "Highest learned Q", row_max(q), q


def _of_policy(scale: Scale, policy: Floats, scaled: Floats) -> tuple[str, Floats, Floats]:
    if scale.gain:  # Measured from an infinite optimum, values say nothing of their own size.
        scale = Scale.plain(scale.table, scale.gamma)
        scaled = scale.values(policy[None])[0]
    return POLICY_VALUE, scale.unscaled(scaled), scale.unscaled(scale.backup(scaled))


def _colour_scale(solution: Solution) -> tuple[float, float]:
    """It holds 0, where most agents start."""
    finite = solution.values[np.isfinite(solution.values)]
    low, high = float(finite.min(initial=0)), float(finite.max(initial=0))
    return (low, high) if low < high else (0.0, 1.0)
