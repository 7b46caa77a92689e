"""What a set of mazes, or an env of one, asks of a policy."""

from collections.abc import Iterator
from typing import NamedTuple, Self, cast

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import VectorEnv

from ..arrays import Ints
from ..errors import InputError
from ..observations import InView, Observer, in_batches
from ..rules import Rules
from ..sets.env import MazeSetEnv
from ..sets.maze_set import MazeSet
from ..sets.place_view import any_view
from ..sets.stack import MazeStack
from ..views import View
from .tables import AnyEnv, check_unchanged, copies_of, is_flattened, time_limit

_CELLS_AT_ONCE = 2**15  # More would be no quicker, as they fall out of the processor's cache.


class SetTask(NamedTuple):
    mazes: MazeSet
    rules: Rules
    view: View
    is_flat: bool
    time_limit: int | None

    @classmethod
    def of(cls, source: MazeSet | AnyEnv) -> Self:
        """A bare set is taken as `Mazes-v0` takes it by default."""
        env = gymnasium.make("Mazes-v0", mazes=source) if isinstance(source, MazeSet) else source
        copies = copies_of(env) if isinstance(env, VectorEnv) else [env]
        for one in (env, *copies):
            check_unchanged(one)
        core, *others = (cast(MazeSetEnv, copy.unwrapped) for copy in copies)
        if any(_options(other) != _options(core) for other in others):
            raise InputError("the copies in this vector env differ; give one of them")
        is_flat = is_flattened(env) or is_flattened(copies[0])
        return cls(core.maze_set, core.rules, core.view, is_flat, time_limit(env))

    def parts(self, count: int) -> Iterator[tuple[Ints, MazeStack]]:
        """The first mazes with their numbers, a few at a time so that memory stays small."""
        size = max(_CELLS_AT_ONCE // (self.mazes.shape[0] * self.mazes.shape[1]), 1)
        for first in range(0, count, size):
            numbers = np.arange(first, min(first + size, count))
            for part in in_batches(numbers, self.view.space.shape):
                yield part, self.mazes.stack(part)

    def observer(self, stack: MazeStack) -> Observer:
        kind = _CellNumber if isinstance(self.view.space, Discrete) else _Shown
        observer = kind(stack, self.view)
        return observer.flattened() if self.is_flat else observer


class _Shown(InView):
    def __init__(self, stack: MazeStack, view: View) -> None:
        super().__init__(view, stack.arrays, stack.places)
        self._stack = stack


class _CellNumber(_Shown):
    """In a set, the observation "state" numbers the cells of each maze alike."""

    kind = "state"

    def flattened(self) -> Observer:
        return _Shown(self._stack, any_view("one-hot", self._stack.shape, None, None))


def _options(env: MazeSetEnv) -> object:
    """Lists of mazes are compared by a sample, since they may hold arrays."""
    sample = env.maze_set.stack(range(8))
    return env.rules, env.view.space, env.maze_set.size, np.array(sample.arrays).tobytes()
