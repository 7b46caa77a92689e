"""Settings that swap one function for another, so that an algorithm's file needs no branch.

`slides.py` defines those of the slides' program.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from maze_gym._jit.compiling import Function, with_replacements
from maze_gym.arrays import Array, Ints

from .settings import Settings


class Quirk(NamedTuple):
    replacements: Mapping[object, object]  # A function, and the one to call in its place.
    first_words: Callable[[Ints], Array] | None = None  # From seeds to their streams' states.


QUIRKS: dict[str, Quirk] = {}  # By the setting that turns each on.


def active_quirks(settings: Settings) -> list[Quirk]:
    return [quirk for name, quirk in QUIRKS.items() if getattr(settings, name, False)]


def with_quirks(function: Function, settings: Settings) -> Function:
    pairs = (pair for quirk in active_quirks(settings) for pair in quirk.replacements.items())
    return with_replacements(function, dict(pairs))
