"""What an agent sees. An observation is a function of the maze and the state."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal

import numpy as np
from gymnasium.spaces import Box, Discrete, flatten_space
from numpy.typing import ArrayLike

from .arrays import Array, Ints
from .errors import InputError
from .maze import Maze

ObservationName = Literal["state", "one-hot", "position"]


class Observer(ABC):
    """Turns states into observations, and an observation back into its state."""

    kind: Literal["state", "one-hot", "features"] = "features"
    space: Discrete | Box

    def __init__(self, states: int) -> None:
        self.states = states

    @abstractmethod
    def __call__(self, states: Ints) -> Array:
        """[n, *shape]: a new array with the observation of each of n states."""

    @abstractmethod
    def _guess_state(self, observation: Array) -> int:
        """The state of a true observation. For any other array it may give anything."""

    def of_state(self, state: int) -> Array:
        return np.asarray(self(np.array([state]))[0])

    def state_of(self, observation: ArrayLike) -> int:
        seen = np.asarray(observation)
        if seen.shape == self.space.shape and seen.dtype.kind in "biuf" and np.isfinite(seen).all():
            state = self._guess_state(seen)
            if 0 <= state < self.states and (abs(self.of_state(state) - seen) < 1e-6).all():
                return state
        raise InputError(f"no state of this env has the observation {observation!r}")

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


_OBSERVERS: dict[ObservationName, Callable[[Maze], Observer]] = {
    "state": lambda maze: StateNumber(int(maze.open.sum())),
    "one-hot": lambda maze: OneHot(int(maze.open.sum())),
    "position": ScaledPosition,
}


def make_observer(name: ObservationName, maze: Maze) -> Observer:
    if not isinstance(name, str) or name not in _OBSERVERS:
        raise InputError(f"observation must be one of {', '.join(_OBSERVERS)}, not {name!r}")
    return _OBSERVERS[name](maze)
