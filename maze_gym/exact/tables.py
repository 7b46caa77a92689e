"""Find the table of an env, and refuse where the env may act otherwise than its table says."""

from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers
from gymnasium.spaces import Discrete

from ..env import MazeEnv
from ..errors import InputError
from ..maze import Maze
from ..table import TransitionTable

Env = gymnasium.Env[Any, Any]

# What `gymnasium.make` adds. A compiled loop may skip these, as it keeps the time limit itself.
_ADDED_BY_MAKE = (wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker)

# Classes whose `step` and `reset` only watch. By name, so that none has to be imported.
_WATCHERS = {
    "gymnasium": {
        "Wrapper",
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


def table_of(env: Env | Maze) -> TransitionTable:
    """The table of one of our envs, of a bare `Maze`, or of any env with toy_text's `P`."""
    if isinstance(env, Maze):
        return MazeEnv(env).table
    if not isinstance(env, gymnasium.Env):
        raise InputError(f"expected one env from gymnasium.make, not {type(env).__name__}")
    core = env.unwrapped
    if not hasattr(core, "P"):
        raise InputError(f"{type(core).__name__} has no transition table `P` to compute from")
    for layer in layers(env):
        if change := _change_made_by(layer):
            raise InputError(f"the transition table may be untrue of this env, because {change}")
    return core.table if isinstance(core, MazeEnv) else _read_toy_text(core)


def maze_of(env: Env | Maze) -> Maze | None:
    if isinstance(env, Maze):
        return env
    return env.unwrapped.maze if isinstance(env.unwrapped, MazeEnv) else None


def is_bare_maze(env: Env) -> bool:
    """Whether sampling the table in place of calling the env would skip nothing of the user's."""
    *outer, core = layers(env)
    return (
        type(core) is MazeEnv
        and core.render_mode != "human"
        and all(type(layer) in _ADDED_BY_MAKE for layer in outer)
        and not any(map(_change_made_by, layers(env)))
    )


def time_limit(env: Env) -> int | None:
    limited = [layer for layer in layers(env) if isinstance(layer, wrappers.TimeLimit)]
    return min((layer._max_episode_steps for layer in limited), default=None)


def layers(env: Env) -> Iterator[Env]:
    """The wrappers from the outside in, then the env itself."""
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env
    yield env


def _change_made_by(layer: Env) -> str | None:
    name = type(layer).__name__
    for method in ("step", "reset"):
        if method in vars(layer):
            return f"the {method} method of its {name} has been replaced"
        owners = [kind for kind in type(layer).__mro__ if method in vars(kind)]
        if isinstance(layer, gymnasium.Wrapper):
            if owners[0].__name__ not in _WATCHERS.get(_package(owners[0]), ()):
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


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def _read_toy_text(core: Any) -> TransitionTable:
    spaces = core.observation_space, core.action_space
    if not all(isinstance(space, Discrete) and space.start == 0 for space in spaces):
        raise InputError("exact answers need Discrete observations and actions, counted from 0")
    if not hasattr(core, "initial_state_distrib"):
        raise InputError("the env has no `initial_state_distrib` to say where episodes start")
    states, actions = (int(space.n) for space in spaces)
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
