"""Find the table of an env, and refuse where the env may act otherwise than its table says."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium import wrappers
from gymnasium.spaces import Discrete
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv, VectorEnv, VectorWrapper
from numpy.typing import ArrayLike

from ..env import MazeEnv
from ..errors import InputError
from ..maze import Maze
from ..mdp import Lists, table_from_lists
from ..observations import Observer, StateNumber
from ..sets.maze_set import MazeSet
from ..table import TransitionTable
from ..table_env import TableEnv
from ..time_limits import FittingTimeLimit

Env = gymnasium.Env[Any, Any]
AnyEnv = Env | VectorEnv[Any, Any, Any]

_ARRAYS = "probability", "next_state", "reward", "terminated", "success", "start_probability"

# A compiled loop may skip these, as it keeps the time limit and makes observations itself.
_SKIPPABLE = (
    FittingTimeLimit,
    wrappers.TimeLimit,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.FlattenObservation,
)

# Classes go by package and name here, so that none has to be imported.
# The envs that do nothing but sample their table:
_SAMPLERS = {
    "gymnasium": {"CliffWalkingEnv", "FrozenLakeEnv", "TaxiEnv"},
    "maze_gym": {"MazeEnv", "MazeSetEnv", "MdpEnv"},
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
    "maze_gym": {"FittingTimeLimit", "RecordRegret"},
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
    if hasattr(env.unwrapped, "maze_set"):  # By its attribute, as the class would load numba.
        raise InputError(
            "Mazes-v0 has another maze in each episode, so no one transition table is true of it; "
            'for one of its mazes, use gymnasium.make("Maze-v0", maze=env.unwrapped.maze_set[0])'
        )
    if not (copies_of(env) if isinstance(env, VectorEnv) else hasattr(env.unwrapped, "P")):
        name = type(env.unwrapped).__name__
        raise InputError(f"{name} has no transition table `P` to compute from")
    check_unchanged(env)
    return _shared_table(env) if isinstance(env, VectorEnv) else _own_table(env.unwrapped)


def check_unchanged(env: AnyEnv) -> None:
    if change := next(filter(None, map(_change_made_by, layers(env))), None):
        raise InputError(f"the transition table may be untrue of this env, because {change}")


def is_set(env: object) -> bool:
    """Whether it is a `MazeSet` or an env of one. It goes by attribute, as that env loads numba."""
    if isinstance(env, VectorEnv):
        return any(map(is_set, copies_of(env)[:1]))
    is_env = isinstance(env, gymnasium.Env)
    return hasattr(cast(Env, env).unwrapped, "maze_set") if is_env else isinstance(env, MazeSet)


def is_flattened(env: AnyEnv) -> bool:
    return any(map(_flattens, layers(env)))


def observer_of(env: AnyEnv | Maze) -> Observer:
    """What the env shows of each state, for any env that `table_of` accepts."""
    if isinstance(env, Maze):
        return StateNumber(len(env.positions))
    if isinstance(env, VectorEnv):
        observer = observer_of(copies_of(env)[0])
    elif isinstance(env.unwrapped, MazeEnv):
        observer = env.unwrapped.observer
    else:
        observer = StateNumber(_count(env.unwrapped.observation_space))
    return observer.flattened() if is_flattened(env) else observer


def state_reader(env: Env) -> Callable[[ArrayLike], int]:
    """From the observation that the env has just given to its state, which that may not show."""
    core = env.unwrapped
    if isinstance(core, MazeEnv):
        return partial(_state_now, core)
    return observer_of(env).state_of


def _state_now(core: MazeEnv, _: ArrayLike) -> int:
    return cast(int, core.s)


def maze_of(env: AnyEnv | Maze) -> Maze | None:
    if isinstance(env, Maze):
        return env
    if isinstance(env, VectorEnv):
        mazes = set(map(maze_of, copies_of(env)))
        return mazes.pop() if len(mazes) == 1 else None
    return env.unwrapped.maze if isinstance(env.unwrapped, MazeEnv) else None


def usual_gamma(env: AnyEnv | Maze | MazeSet) -> float:
    """The γ of the env's world file, or else 0.95."""
    maze = maze_of(env) if isinstance(env, Maze | gymnasium.Env | VectorEnv) else None
    return 0.95 if maze is None or maze.rules.gamma is None else maze.rules.gamma


def time_limit(env: AnyEnv | Maze) -> int | None:
    """The step at which the env cuts an episode short, if it ever does."""
    if isinstance(env, Maze):
        return None
    if isinstance(env, VectorEnv):
        if not isinstance(env.unwrapped, SyncVectorEnv | AsyncVectorEnv):
            return getattr(env.unwrapped, "time_limit", None)
        limits = set(map(time_limit, copies_of(env)))
        if len(limits) > 1:
            raise InputError("the copies in this vector env have different time limits")
        return limits.pop()
    # `spec` has only the outermost limit, and only in an env that was registered.
    given = [one._max_episode_steps for one in layers(env) if isinstance(one, wrappers.TimeLimit)]
    fitting = [one.limit for one in layers(env) if isinstance(one, FittingTimeLimit)]
    return min(given + fitting, default=None)


@contextmanager
def fitting_limit_replaced(env: Env, steps: int | None) -> Iterator[None]:
    """For a while, `steps` stands in for a limit that we derived. One that a user gave stays."""
    before = {one: one.replacement for one in layers(env) if isinstance(one, FittingTimeLimit)}
    for layer in before:
        layer.replacement = steps
    try:
        yield
    finally:
        for layer, replacement in before.items():
            layer.replacement = replacement


def equals_its_table(env: Env) -> bool:
    """Whether sampling the table in place of calling the env would skip nothing of the user's."""
    if not is_bare(env):
        return False
    try:
        table_of(env)
    except InputError:
        return False
    return True


def is_bare(env: Env) -> bool:
    """Whether the env only samples tables, and has no wrapper that a compiled loop must call."""
    *outer, core = layers(env)
    is_sampler = _listed(type(core), _SAMPLERS) and core.render_mode != "human"
    return is_sampler and all(type(layer) in _SKIPPABLE for layer in outer)


def layers(env: AnyEnv) -> Iterator[AnyEnv]:
    """The wrappers from the outside in, then the env itself."""
    while isinstance(env, gymnasium.Wrapper | VectorWrapper):
        yield env
        env = env.env
    yield env


def copies_of(env: VectorEnv[Any, Any, Any]) -> list[Env]:
    """Single envs that between them act as every copy does; none if we cannot tell."""
    core = env.unwrapped
    if isinstance(core, SyncVectorEnv):
        return list(core.envs)
    if isinstance(core, AsyncVectorEnv):  # Its own are in other processes, so make them again.
        return [make() for make in dict.fromkeys(core.env_fns)]
    # Ours goes by its attribute, as importing the class would load numba.
    single_env = cast(Env, getattr(core, "single_env", None))
    return [single_env] if isinstance(single_env, TableEnv) or is_set(single_env) else []


def _shared_table(env: VectorEnv[Any, Any, Any]) -> TransitionTable:
    copies = copies_of(env)
    table, *others = map(table_of, copies)
    _check_alike(table, others)
    if isinstance(running := env.unwrapped, AsyncVectorEnv):  # Were they made again alike?
        if isinstance(core := copies[0].unwrapped, TableEnv):
            _check_alike(table, running.get_attr("table"))
        else:
            found = running.get_attr("P"), running.get_attr("initial_state_distrib")
            _check_alike(table, map(partial(_read_toy_text, core), *found))
    return table


def _check_alike(table: TransitionTable, others: Iterable[TransitionTable]) -> None:
    if not all(
        np.array_equal(getattr(table, name), getattr(other, name))
        for other in others
        for name in _ARRAYS
    ):
        raise InputError("the copies in this vector env differ, so no one table is true of it")


def _own_table(core: Env) -> TransitionTable:
    if isinstance(core, TableEnv):
        return core.table
    return _read_toy_text(
        core, core.get_wrapper_attr("P"), getattr(core, "initial_state_distrib", None)
    )


def _flattens(layer: AnyEnv) -> bool:
    kinds = wrappers.FlattenObservation, wrappers.vector.FlattenObservation
    return type(layer) in kinds and not {"observation", "observations"} & vars(layer).keys()


def _change_made_by(layer: AnyEnv) -> str | None:
    name = type(layer).__name__
    for method in ("step", "reset"):
        if method in vars(layer):
            return f"the {method} method of its {name} has been replaced"
        owners = [kind for kind in type(layer).__mro__ if method in vars(kind)]
        if isinstance(layer, gymnasium.Wrapper | VectorWrapper):
            if not _flattens(layer) and not _listed(owners[0], _WATCHERS):
                return f"the wrapper {name} can change observations, actions or rewards"
        elif _package(owners[0]) == "maze_gym":
            continue
        # Above the class that made the table there is only `gymnasium.Env`.
        elif len(owners) > 2 and _package(owners[-2]) in ("gymnasium", "maze_gym"):
            return f"{name} overrides the {method} method of {owners[-2].__name__}"
    if getattr(layer, "fickle_passenger", False):
        return "Taxi's fickle passenger is not in `P`"
    return None


def _listed(kind: type, names: dict[str, set[str]]) -> bool:
    return kind.__name__ in names.get(_package(kind), ())


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def _count(space: gymnasium.Space[Any]) -> int:
    if not isinstance(space, Discrete) or space.start != 0:
        raise InputError("exact answers need Discrete observations and actions, counted from 0")
    return int(space.n)


def _read_toy_text(core: Env, lists: Lists, start_chances: ArrayLike | None) -> TransitionTable:
    states, actions = _count(core.observation_space), _count(core.action_space)
    if start_chances is None:
        raise InputError("the env has no `initial_state_distrib` to say where episodes start")
    table = table_from_lists(lists, start_chances, states, actions)
    # In Gymnasium's own envs, the endings that pay best are the goals.
    return replace(table, knows_goals=any(_listed(kind, _SAMPLERS) for kind in type(core).__mro__))
