"""When `evaluate` and `grade` give a row for each maze: on a set, and for rollouts."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypedDict, cast

from ..errors import InputError
from ..maze import Maze
from ..observations import Observer
from ..sets.maze_set import MazeSet
from .on_one_env import play_one
from .rollouts import has_memory
from .set_report import SetEvaluation
from .tables import AnyEnv, is_set, observer_of, table_of


class SetOptions(TypedDict, total=False):
    mazes: int | None  # How many of a set to score. By default all, or 1,000 if it has no end.
    episodes: int | None  # To play in each maze, in place of exact scores.
    seed: int  # Of those episodes.


def scorer_by_maze(
    env: AnyEnv | Maze | MazeSet,
    policy: object,
    options: SetOptions,
    exact_options: Mapping[str, object],
) -> Callable[..., SetEvaluation] | None:
    """None where one maze can be scored exactly, which is all that `exact_options` are for."""
    if unknown := options.keys() - SetOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    scorer: Callable[..., SetEvaluation] = play_one
    if is_set(env):
        from .on_sets import score_set as scorer  # It loads numba.
    elif "mazes" in options:
        raise InputError("mazes= is for a MazeSet, or for Mazes-v0 from gymnasium.make or make_vec")
    elif options.get("episodes") is None:
        sees_the_env = exact_options.get("observations") is None
        if not (sees_the_env and has_memory(policy, partial(_observer, env))):
            return None
    if given := [name for name, value in exact_options.items() if value is not None]:
        raise InputError(
            f"{given[0]}= is for one maze, scored exactly; on a set, and by rollouts, "
            "only a policy is scored"
        )
    return scorer


def _observer(env: object) -> Observer:
    table_of(one := cast("AnyEnv | Maze", env))  # It refuses an env that may show something else.
    return observer_of(one)
