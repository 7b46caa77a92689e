"""The exact worth of a policy."""

from dataclasses import dataclass, field
from typing import Unpack, cast, overload

import numpy as np

from ..arrays import Floats
from ..maze import Maze
from ..sets.maze_set import MazeSet
from .chain import Chain
from .optimum import solve
from .policies import as_probabilities, gamma_of
from .questions import Questions
from .scale import Scale, start_value
from .set_options import SetOptions, scorer_by_maze
from .set_report import SetEvaluation
from .solution import Solution
from .tables import AnyEnv

_FAINT = 1e-200


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Numbers are for an episode from the start, and arrays are by state."""

    value: float  # The expected discounted return.
    regret: float  # The optimal value less this one.
    relative_regret: float  # Regret over the size of the optimum; right even where both underflow.
    success: float  # The chance of reaching a goal.
    mean_steps: float  # Infinite if an episode may never end.
    scaled_values: Floats = field(repr=False)  # In the solver's units; good at the starts.
    values: Floats = field(repr=False)
    visits: Floats = field(repr=False)  # Steps taken from each state. They add up to mean_steps.


@overload
def evaluate(  # type: ignore[overload-overlap]  # An env's type does not say if it has a set.
    env: AnyEnv | Maze, policy: object, gamma: float | None = None, horizon: int | None = None
) -> Evaluation: ...
@overload
def evaluate(
    env: AnyEnv | MazeSet, policy: object, gamma: float | None = None, **on_set: Unpack[SetOptions]
) -> SetEvaluation: ...
def evaluate(
    env: AnyEnv | Maze | MazeSet,
    policy: object,
    gamma: float | None = None,
    horizon: int | None = None,
    **on_set: Unpack[SetOptions],
) -> Evaluation | SetEvaluation:
    """Evaluate a policy exactly. An env's time limit plays no part unless given as `horizon`.

    `policy` is a [state, action] array of probabilities, an array of actions, one of our agents
    (its first seed, exploration included), a PyTorch module, a `Categorical`, a model with
    Stable-Baselines3's `predict`, or a function from an observation to an action or to
    probabilities. `gamma` is the agent's own, or else as for `solve`.

    A `MazeSet`, or an env of one, is scored maze by maze, and takes the `SetOptions`. So is
    one maze, by rollouts, if the policy has memory or `episodes` is given.
    """
    if by_maze := scorer_by_maze(env, policy, on_set, {"horizon": horizon}):
        return by_maze(env, policy, gamma, **on_set)
    env = cast("AnyEnv | Maze", env)
    solution = solve(env, gamma_of(policy) if gamma is None else gamma, horizon)
    return evaluate_against(solution, as_probabilities(policy, Questions(env, solution.table)))


def evaluate_against(solution: Solution, policy: Floats) -> Evaluation:
    table, gamma, horizon = solution.table, solution.gamma, solution.horizon
    plain, chain = Scale.plain(table, gamma), Chain(table, policy[None])
    values, scale = state_values(chain, gamma, horizon), solution.scale
    is_faint = scale.log_unit.any() and abs(solution.values[table.starts]).min() < _FAINT
    if scale.is_shifted or is_faint:
        scaled = scale.values(policy[None], horizon)[0]
    else:  # Plain values are good at the starts, which spares a second solve.
        scaled = np.zeros_like(values)
        scaled[table.starts] = values[table.starts] * np.exp(-scale.log_unit[table.starts])
    regret, relative_regret = solution.regrets(scaled)

    visits = chain.visits(table.start_probability, 1, horizon)[0]
    if horizon is None:
        visits[chain.looping & chain.reached_from(table.start_probability > 0)[0]] = np.inf
        success = plain.at_start(chain.chance(table.success)[0])
    else:
        success = visits @ chain.expected(table.expected(table.success))[0]
    return Evaluation(
        value=start_value(table, values, policy),
        regret=float(regret),
        relative_regret=float(relative_regret),
        success=min(float(success), 1.0),
        mean_steps=float(visits.sum()),
        scaled_values=scaled,
        values=values,
        visits=visits,
    )


def state_values(chain: Chain, gamma: float, horizon: int | None = None) -> Floats:
    """[state]: the plain values of a chain's first policy."""
    table = chain.table
    if gamma == 1 and horizon is None and table.step_reward == 0:
        # Only endings pay. Their chances stay right where episodes are too long to count.
        prizes = np.unique(table.reward[table.endings])
        chances = [chain.chance(table.endings & (table.reward == prize))[0] for prize in prizes]
        return np.asarray(prizes @ np.reshape(chances, (len(prizes), table.states)))
    values = Scale.plain(table, gamma).values_in(chain, horizon)[0]
    # Below the smallest normal number, γ × value rounds back to the value and stops falling.
    return np.where(abs(values) < np.finfo(float).tiny, 0.0, values)
