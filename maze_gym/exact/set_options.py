"""The options of `evaluate` and `grade` that only a set of mazes takes."""

from typing import TypedDict

from ..errors import InputError


class SetOptions(TypedDict, total=False):
    mazes: int | None  # How many to score. By default all, or 1,000 of a set without end.
    episodes: int | None  # To play in each maze, in place of exact scores.
    seed: int  # Of those episodes.


def refuse_for_one_maze(options: SetOptions) -> None:
    if unknown := options.keys() - SetOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if options:
        raise InputError(
            f"{min(options)}= is for a MazeSet, or for Mazes-v0 from gymnasium.make or make_vec"
        )


def refuse_for_sets(**options: object) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(f"{given[0]}= is for one maze; on a set, only a policy is scored")
