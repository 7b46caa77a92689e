"""Find the table of an env, and refuse where the env may act otherwise than its table says."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers
from gymnasium.spaces import Discrete
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv, VectorEnv, VectorWrapper

from ..env import MazeEnv
from ..errors import InputError
from ..maze import Maze
from ..observations import Observer, StateNumber
from ..table import TransitionTable

Env = gymnasium.Env[Any, Any]
AnyEnv = Env | VectorEnv[Any, Any, Any]

# A compiled loop may skip these, as it keeps the time limit and makes observations itself.
_SKIPPABLE = (
    wrappers.TimeLimit,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.FlattenObservation,
)

# Classes go by package and name here, so that none has to be imported.
# The envs that do nothing but sample their table:
_SAMPLERS = {
    "gymnasium": {"CliffWalkingEnv", "FrozenLakeEnv", "TaxiEnv"},
    "maze_gym": {"MazeEnv"},
}
# The wrappers whose `step` and `reset` only watch:
_WATCHERS = {
    "gymnasium": {
        "Wrapper",
        "VectorWrapper",
        "DictInfoToList",
        "HumanRendering",
        "OrderEnforcing",
        "PassiveEnvChecker",
        "RecordEpisodeStatistics",
        "RecordVideo",
        "RenderCollection",
        "TimeLimit",
    },
    "maze_gym": {"RecordRegret"},
    "stable_baselines3": {"Monitor"},
}


def table_of(env: AnyEnv | Maze) -> TransitionTable:
    """The table of one of our envs, of a bare `Maze`, or of any env with toy_text's `P`.

    A vector env has a table if all its copies have the same one.
    """
    if isinstance(env, Maze):
        return MazeEnv(env).table
    if not isinstance(env, gymnasium.Env | VectorEnv):
        raise InputError(f"expected an env from gymnasium.make, not {type(env).__name__}")
    if isinstance(env, gymnasium.Env) and not hasattr(env.unwrapped, "P"):
        name = type(env.unwrapped).__name__
        raise InputError(f"{name} has no transition table `P` to compute from")
    for layer in layers(env):
        if change := _change_made_by(layer):
            raise InputError(f"the transition table may be untrue of this env, because {change}")
    return _shared_table(env) if isinstance(env, VectorEnv) else _own_table(env.unwrapped)


def observer_of(env: AnyEnv | Maze) -> Observer:
    """What the env shows of each state, for any env that `table_of` accepts."""
    if isinstance(env, Maze):
        return StateNumber(len(env.positions))
    if isinstance(env, VectorEnv):
        observer = observer_of(_copies(env)[0])
    elif isinstance(env.unwrapped, MazeEnv):
        observer = env.unwrapped.observer
    else:
        observer = StateNumber(_count(env.unwrapped.observation_space))
    return observer.flattened() if any(map(_flattens, layers(env))) else observer


def maze_of(env: AnyEnv | Maze) -> Maze | None:
    if isinstance(env, Maze):
        return env
    if isinstance(env, VectorEnv):
        mazes = set(map(maze_of, _copies(env)))
        return mazes.pop() if len(mazes) == 1 else None
    return env.unwrapped.maze if isinstance(env.unwrapped, MazeEnv) else None


def time_limit(env: AnyEnv | Maze) -> int | None:
    """The step at which the env cuts an episode short, if it ever does."""
    if isinstance(env, Maze):
        return None
    if isinstance(env, VectorEnv):
        if hasattr(env.unwrapped, "single_env"):
            return env.unwrapped.time_limit  # type: ignore[attr-defined, no-any-return]
        limits = set(map(time_limit, _copies(env)))
        if len(limits) > 1:
            raise InputError("the copies in this vector env have different time limits")
        return limits.pop()
    limited = [layer for layer in layers(env) if isinstance(layer, wrappers.TimeLimit)]
    return min((layer._max_episode_steps for layer in limited), default=None)


def equals_its_table(env: Env) -> bool:
    """Whether sampling the table in place of calling the env would skip nothing of the user's."""
    *outer, core = layers(env)
    if not _listed(type(core), _SAMPLERS) or core.render_mode == "human":
        return False
    if not all(type(layer) in _SKIPPABLE for layer in outer):
        return False
    try:
        table = table_of(env)
    except InputError:
        return False
    return bool(np.ptp(table.start_probability[table.starts]) == 0)


def layers(env: AnyEnv) -> Iterator[AnyEnv]:
    """The wrappers from the outside in, then the env itself."""
    while isinstance(env, gymnasium.Wrapper | VectorWrapper):
        yield env
        env = env.env
    yield env


def _copies(env: VectorEnv[Any, Any, Any]) -> list[Env]:
    """Single envs that between them act as every copy does."""
    core = env.unwrapped
    if isinstance(core, SyncVectorEnv):
        return list(core.envs)
    if isinstance(core, AsyncVectorEnv):  # Its own are in other processes, so make them again.
        return [make() for make in dict.fromkeys(core.env_fns)]
    # Ours goes by its attribute, as importing the class would load numba.
    if isinstance(single_env := getattr(core, "single_env", None), MazeEnv):
        return [single_env]
    raise InputError(f"{type(core).__name__} has no transition table `P` to compute from")


def _shared_table(env: VectorEnv[Any, Any, Any]) -> TransitionTable:
    copies = _copies(env)
    first, *others = map(table_of, copies)
    if isinstance(env.unwrapped, AsyncVectorEnv):  # Check that they were made again alike.
        others += map(_own_table, env.unwrapped.get_attr("unwrapped"))
    if not all(
        np.array_equal(getattr(first, array.name), getattr(other, array.name))
        for other in others
        for array in fields(TransitionTable)
    ):
        raise InputError("the copies in this vector env differ, so no one table is true of it")
    return first


def _own_table(core: Env) -> TransitionTable:
    return core.table if isinstance(core, MazeEnv) else _read_toy_text(core)


def _flattens(layer: AnyEnv) -> bool:
    return type(layer) in (wrappers.FlattenObservation, wrappers.vector.FlattenObservation)


def _change_made_by(layer: AnyEnv) -> str | None:
    name = type(layer).__name__
    for method in ("step", "reset"):
        if method in vars(layer):
            return f"the {method} method of its {name} has been replaced"
        owners = [kind for kind in type(layer).__mro__ if method in vars(kind)]
        if isinstance(layer, gymnasium.Wrapper | VectorWrapper):
            if not _flattens(layer) and not _listed(owners[0], _WATCHERS):
                return f"the wrapper {name} can change observations, actions or rewards"
        # Above the class that made the table there is only `gymnasium.Env`.
        elif len(owners) > 2 and _package(owners[-2]) in ("gymnasium", "maze_gym"):
            return f"{name} overrides the {method} method of {owners[-2].__name__}"
    if getattr(layer, "fickle_passenger", False):
        return "Taxi's fickle passenger is not in `P`"
    if isinstance(layer, MazeEnv) and not np.array_equal(
        layer.initial_state_distrib, layer.table.start_probability
    ):
        return "initial_state_distrib was changed; give start= to gymnasium.make instead"
    return None


def _listed(kind: type, names: dict[str, set[str]]) -> bool:
    return kind.__name__ in names.get(_package(kind), ())


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def _count(space: gymnasium.Space[Any]) -> int:
    if not isinstance(space, Discrete) or space.start != 0:
        raise InputError("exact answers need Discrete observations and actions, counted from 0")
    return int(space.n)


def _read_toy_text(core: Any) -> TransitionTable:
    states, actions = _count(core.observation_space), _count(core.action_space)
    if not hasattr(core, "initial_state_distrib"):
        raise InputError("the env has no `initial_state_distrib` to say where episodes start")
    try:
        rows = [
            [outcome for outcome in core.P[state][action] if outcome[0] > 0]
            for state in range(states)
            for action in range(actions)
        ]
        width = max(map(len, rows))
        # Short rows are filled with copies of their first outcome that never happen.
        filled = [row + [(0.0, *row[0][1:])] * (width - len(row)) for row in rows]
        columns = np.array(filled, dtype=float).reshape(states, actions, width, 4)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            "P[state][action] must list (probability, next state, reward, terminated) "
            "for every state and action"
        ) from None
    probability, next_state, reward, ended = np.ascontiguousarray(np.moveaxis(columns, 3, 0))
    start = np.array(core.initial_state_distrib, dtype=float)
    if start.shape != (states,) or not np.allclose([*probability.sum(2).flat, start.sum()], 1):
        raise InputError("the probabilities in P and in initial_state_distrib must add up to 1")
    if not np.isfinite(columns).all() or not 0 <= next_state.min() <= next_state.max() < states:
        raise InputError("P holds a reward that is not finite or a state that does not exist")

    terminated, next_state = ended.astype(bool), next_state.astype(np.uint32)
    unjudged = TransitionTable(probability, next_state, reward, terminated, terminated, start)
    # `P` does not name its goals, so we take the endings that pay best.
    best = reward[unjudged.endings].max(initial=-np.inf)
    return TransitionTable(
        probability, next_state, reward, terminated, unjudged.endings & (reward == best), start
    )
