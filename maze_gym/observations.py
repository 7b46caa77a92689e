"""What an agent sees. An observation is a function of the maze and the state."""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Literal, cast, get_args

import numpy as np
from gymnasium.spaces import Box, Discrete, flatten_space
from numpy.typing import ArrayLike

from .arrays import Array, Bools, Ints
from .errors import InputError
from .maze import Maze
from .views import Local, View, WholeView, make_view, view_options

ObservationName = Literal["state", "one-hot", "position", "grid", "local", "pixels"]

_BATCH, _BATCH_NUMBERS = 1024, 2**23


class Observer(ABC):
    """Turns states into observations, and an observation back into its state."""

    kind: Literal["state", "one-hot", "features"] = "features"
    space: Discrete | Box
    is_local = False  # Whether it shows only a part of the maze.

    def __init__(self, states: int) -> None:
        self.states = states

    @abstractmethod
    def __call__(self, states: Ints) -> Array:
        """[n, *shape]: a new array with the observation of each of n states."""

    def _guess_state(self, observation: Array) -> int:
        """The state of a true observation. For any other array it may give anything."""
        raise NotImplementedError

    def of_state(self, state: int) -> Array:
        return np.asarray(self(np.array([state]))[0])

    def state_of(self, observation: ArrayLike) -> int:
        """The state with this observation or, where several look the same, the first of them."""
        seen = np.asarray(observation)
        if seen.shape == self.space.shape and seen.dtype.kind in "biuf" and np.isfinite(seen).all():
            state = self._guess_state(seen)
            if 0 <= state < self.states and _alike(self.of_state(state), seen):
                return state
        raise InputError(f"no state of this env has the observation {observation!r}")

    @property
    def lookalikes(self) -> Ints:
        """[state]: the first state with the same observation. Under "local" it may be another."""
        return np.arange(self.states)

    def flattened(self) -> "Observer":
        """What is seen through Gymnasium's `FlattenObservation`. Vectors are flat already."""
        return self


class StateNumber(Observer):
    kind = "state"

    def __init__(self, states: int) -> None:
        super().__init__(states)
        self.space = Discrete(states)

    def __call__(self, states: Ints) -> Array:
        return np.array(states, dtype=np.int64)

    def of_state(self, state: int) -> Array:
        return np.array(state)

    def _guess_state(self, observation: Array) -> int:
        return int(observation)

    def state_of(self, observation: ArrayLike) -> int:
        if type(observation) is int and 0 <= observation < self.states:
            return observation  # The usual case, ten times sooner.
        return super().state_of(observation)

    def flattened(self) -> Observer:
        return OneHot(self.states, np.dtype(flatten_space(self.space).dtype).type)


class OneHot(Observer):
    """A 1 at the state's number, among 0s."""

    kind = "one-hot"

    def __init__(self, states: int, dtype: type[np.floating | np.integer] = np.float32) -> None:
        super().__init__(states)
        self.space = Box(0, 1, (states,), dtype)

    def __call__(self, states: Ints) -> Array:
        vectors = np.zeros((len(states), self.states), self.space.dtype)
        vectors[np.arange(len(states)), states] = 1
        return vectors

    def of_state(self, state: int) -> Array:
        vector = np.zeros(self.states, self.space.dtype)
        vector[state] = 1
        return vector

    def _guess_state(self, observation: Array) -> int:
        return int(observation.argmax())


class ScaledPosition(Observer):
    """The row and the column, each from 0 at the top left to 1 at the bottom right."""

    def __init__(self, maze: Maze) -> None:
        super().__init__(len(maze.positions))
        self.space = Box(0, 1, (2,), np.float32)
        self._state_at = maze.states
        self._last = np.subtract(maze.shape, 1)
        self._scaled = (maze.positions / np.maximum(self._last, 1)).astype(np.float32)

    def __call__(self, states: Ints) -> Array:
        return self._scaled.take(states, axis=0)

    def of_state(self, state: int) -> Array:
        return np.array(self._scaled[state])

    def _guess_state(self, observation: Array) -> int:
        row, column = np.rint(observation.clip(0, 1) * self._last).astype(int)
        return int(self._state_at[row, column])


class InView(Observer):
    """The states of some mazes in a view. `places` is [state, 3]: its maze, row and column."""

    def __init__(self, view: View, mazes: tuple[Array, Bools, Bools], places: Ints) -> None:
        super().__init__(len(places))
        self.view, self.space, self.is_local = view, view.space, isinstance(view, Local)
        self._backdrops, self._places = view.backdrops(*mazes), places

    def __call__(self, states: Ints) -> Array:
        return self.view.see(self._backdrops, *self._places.take(states, axis=0).T)

    def of_state(self, state: int) -> Array:
        maze, row, column = self._places[state].tolist()
        return self.view.see_one(self._backdrops[maze], row, column)

    def flattened(self) -> Observer:
        return Flattened(self)


class MazeInView(InView):
    """One maze as "grid", "local" or "pixels"."""

    def __init__(self, maze: Maze, view: View) -> None:
        arrays = maze.cells[None], maze.right_walls[None], maze.lower_walls[None]
        super().__init__(view, arrays, np.pad(maze.positions, ((0, 0), (1, 0))))
        self._maze = maze

    def _guess_state(self, observation: Array) -> int:
        if isinstance(self.view, WholeView):
            return int(self._maze.states.flat[self.view.agent_marks(observation).argmax()])
        known, first_states, _ = self._looks
        place = known.searchsorted(_fingerprints(observation[None] > 0.5)[0])
        return int(first_states[min(place, len(known) - 1)])

    @property
    def lookalikes(self) -> Ints:
        if not self.is_local:
            return super().lookalikes
        _, first_states, look_of_state = self._looks
        return first_states[look_of_state]

    @cached_property
    def _looks(self) -> tuple[Array, Ints, Ints]:
        """The distinct windows in order, the first state with each, and which each state has."""
        batches = in_batches(np.arange(self.states), self.space.shape)
        prints = np.concatenate([_fingerprints(self(states)) for states in batches])
        return np.unique(prints, return_index=True, return_inverse=True)


class Flattened(Observer):
    def __init__(self, shaped: Observer) -> None:
        super().__init__(shaped.states)
        self.shaped, self.space = shaped, cast(Box, flatten_space(shaped.space))
        self.is_local = shaped.is_local

    def __call__(self, states: Ints) -> Array:
        return self.shaped(states).reshape(len(states), *self.space.shape or ())

    def of_state(self, state: int) -> Array:
        return self.shaped.of_state(state).ravel()

    def _guess_state(self, observation: Array) -> int:
        return self.shaped._guess_state(observation.reshape(self.shaped.space.shape or ()))

    @property
    def lookalikes(self) -> Ints:
        return self.shaped.lookalikes


def in_batches(items: Ints, shape: tuple[int, ...] | None) -> list[Ints]:
    """`items` in runs whose observations, each of `shape`, take little memory together."""
    size = min(max(_BATCH_NUMBERS // math.prod(shape or ()), 1), _BATCH)
    return np.split(items, range(size, len(items), size))


def _alike(true: Array, seen: Array) -> bool:
    return bool((true == seen).all() or (abs(true - seen.astype(float)) < 1e-6).all())


def _fingerprints(windows: Array) -> Array:
    """16 bytes for each window of 0s and 1s, however wide it is. Only equal ones share them."""
    packed = np.packbits(windows.reshape(len(windows), -1), axis=1)
    return np.array([hashlib.blake2b(row.data, digest_size=16).digest() for row in packed], "S16")


_OBSERVERS: dict[str, Callable[[Maze], Observer]] = {
    "state": lambda maze: StateNumber(int(maze.open.sum())),
    "one-hot": lambda maze: OneHot(int(maze.open.sum())),
    "position": ScaledPosition,
}


def make_observer(
    name: ObservationName, maze: Maze, radius: int | None = None, picture_size: int | None = None
) -> Observer:
    names = get_args(ObservationName)
    if not isinstance(name, str) or name not in names:
        raise InputError(f"observation must be one of {', '.join(names)}, not {name!r}")
    if name not in _OBSERVERS:
        return MazeInView(maze, make_view(name, maze.shape, radius, picture_size))
    view_options(name, radius, picture_size)
    return _OBSERVERS[name](maze)
