"""The seeds that the networks now stand for.

An update runs on a block of seeds at once. Seeds finish their episodes at different times, so a
sampler narrows the block to those that have a batch to learn from. Each thread has its own.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
from torch import Tensor

from maze_gym.arrays import Array, Ints

_current: ContextVar["Cohort"] = ContextVar("cohort")

current = _current.get


class Cohort:
    def __init__(self, arrays: Mapping[str, Array], block: Ints, learns: bool) -> None:
        self._arrays, self.block, self.learns = arrays, block, learns
        self._taken: dict[str, Array] = {}
        self.seeds = block[:0]
        self.index: slice | Ints = slice(0)  # The same as `seeds`, as a slice where one will do.
        self._rows: dict[str, list[tuple[Array, ...]]] = {}
        self.wants_gradients = learns
        # By network, and whether they are for gradients. They share `take`'s memory.
        self.parameters: dict[tuple[str, bool], list[Tensor]] = {}
        self.outputs: dict[str, Tensor] = {}  # By network: for every state, until the next step.
        self.for_one: dict[str, Callable[[Array], Array]] = {}  # By network. See `Mlp.for_one`.
        self.select(block)

    def select(self, seeds: Ints) -> None:
        if len(seeds) == len(self.seeds) and (seeds is self.seeds or (seeds == self.seeds).all()):
            return
        self.put_back()
        is_run = len(seeds) and (np.diff(seeds) == 1).all()
        self.seeds, self.index = seeds, slice(seeds[0], seeds[-1] + 1) if is_run else seeds

    def take(self, name: str) -> Array:
        """These seeds' part of an array. Changes to it are kept."""
        if name not in self._taken:
            self._taken[name] = self._arrays[name][self.index]
        return self._taken[name]

    def rows(self, names: list[str], endings: tuple[str, ...]) -> list[tuple[Array, ...]]:
        """For each ending, the arrays of those names as [seed, number]."""
        if names[0] not in self._rows:
            self._rows[names[0]] = [
                tuple(self.take(name + ending).reshape(len(self.seeds), -1) for name in names)
                for ending in endings
            ]
        return self._rows[names[0]]

    def put_back(self) -> None:
        if self.learns and not isinstance(self.index, slice):
            for name, copy in self._taken.items():
                self._arrays[name][self.index] = copy
        self._taken, self._rows, self.parameters, self.outputs = {}, {}, {}, {}
        self.for_one = {}


@contextmanager
def working_on(arrays: Mapping[str, Array], block: Ints, learns: bool) -> Iterator[Cohort]:
    cohort = Cohort(arrays, block, learns)
    token = _current.set(cohort)
    try:
        yield cohort
    finally:
        cohort.put_back()
        _current.reset(token)
