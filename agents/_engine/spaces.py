"""An env's observation and action spaces, as the few numbers that an agent needs."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete, Tuple

from maze_gym import InputError
from maze_gym.exact.tables import Env

_MAX_COMBINATIONS = 10**7


class Spaces(NamedTuple):
    inputs: int  # The number of states, or the length of a flattened Box observation.
    discrete: bool
    actions: int
    first_state: int
    first_action: int
    shape: tuple[int, ...] = ()  # Of a Box observation.
    # Where an observation is several whole numbers: the first value of each, and how many it has.
    parts: tuple[tuple[int, int], ...] = ()
    shows_maze: bool = False  # Whether observations are a maze's planes or pixels.

    @classmethod
    def of(cls, env: Env) -> Self:
        observations, actions = env.observation_space, env.action_space
        if not isinstance(actions, Discrete):
            raise InputError(f"the agents need a Discrete action space, and this env has {actions}")
        count, first = int(actions.n), int(actions.start)
        if isinstance(observations, Discrete):
            return cls(int(observations.n), True, count, int(observations.start), first)
        if isinstance(observations, Box):
            return cls(math.prod(observations.shape), False, count, 0, first, observations.shape)
        parts = tuple(_parts(observations))
        if (states := math.prod(size for _, size in parts)) > _MAX_COMBINATIONS:
            raise InputError(
                f"the observations have about 1e{math.log10(states):.0f} combinations, and each "
                f"would be a state of its own; the limit is {_MAX_COMBINATIONS:,}"
            )
        return cls(states, True, count, 0, first, parts=parts)

    @classmethod
    def stored(cls, fields: Mapping[str, Any]) -> Self:
        """From JSON, which has lists for tuples."""
        spaces = cls(**fields)
        parts = tuple((first, size) for first, size in spaces.parts)
        return spaces._replace(shape=tuple(spaces.shape), parts=parts)

    def state_of_parts(self, observation: object) -> int | None:
        """The parts are the digits of the state's number. None if they do not fit the space."""
        numbers, state = _numbers(observation), 0
        if len(numbers) != len(self.parts):
            return None
        for number, (first, size) in zip(numbers, self.parts, strict=True):
            if number not in (values := range(first, first + size)):
                return None
            state = state * size + values.index(number)
        return state


def _parts(space: Space[Any]) -> Iterator[tuple[int, int]]:
    if isinstance(space, Discrete):
        yield int(space.start), int(space.n)
    elif isinstance(space, MultiDiscrete):
        yield from zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True)
    elif isinstance(space, MultiBinary):
        yield from [(0, 2)] * math.prod(space.shape)
    elif isinstance(space, Tuple) and space.spaces:
        for part in space.spaces:
            yield from _parts(part)
    else:
        raise InputError(
            "agents need a Discrete observation space, a MultiDiscrete or a Tuple of these (or, "
            f"for networks, one Box), and this env's is or holds {space}"
        )


def _numbers(observation: Any) -> list[int]:
    if isinstance(observation, int):
        return [observation]
    if isinstance(observation, tuple | list):
        return [number for part in observation for number in _numbers(part)]
    return list(np.ravel(observation).tolist())
