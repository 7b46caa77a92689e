"""Ask a user's function or PyTorch module about every state, showing it what the env would."""

import math
import sys
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeGuard, cast

import numpy as np

from ..arrays import Array, Floats, Ints
from ..errors import InputError
from ..maze import Maze
from ..observations import Observer, in_batches
from ..table import TransitionTable
from .tables import AnyEnv, observer_of

if TYPE_CHECKING:
    from torch import Tensor, nn

_MAX_ONE_HOT_STATES = 20_000
_MAX_NUMBERS = _MAX_ONE_HOT_STATES**2  # In one batch of inputs.


class Questions:
    """`observations` has a row for each state, and replaces the env's."""

    def __init__(
        self, env: AnyEnv | Maze, table: TransitionTable, observations: object = None
    ) -> None:
        self._env, self.table = env, table
        self._given = None if observations is None else _unwrapped(observations)
        if self._given is not None and self._given.shape[:1] != (table.states,):
            raise InputError(f"observations must have a row for each of {table.states} states")

    @cached_property
    def states(self) -> Ints:
        """Those that are asked about: all but goals and traps."""
        return np.flatnonzero(~self.table.terminal)

    def ask(self, respondent: Callable[..., object], what: str) -> list[Floats]:
        """A flat answer for each of `states`."""
        if is_module(respondent):
            batches = in_batches(self.states, self.observer.space.shape)
            return [row for batch in batches for row in self._run(respondent, batch, what)]
        answers = (respondent(self._observation(state)) for state in self.states.tolist())
        return [as_array(_action_alone(answer), f"{what}'s answer").ravel() for answer in answers]

    def tabulate(self, respondent: Callable[..., object], what: str, width: int) -> Floats:
        """[state, width], with zeros for goals and traps."""
        answers = self.ask(respondent, what)
        if sizes := {len(answer) for answer in answers} - {width}:
            raise InputError(f"{what} gave {sizes.pop()} numbers for a state; it must give {width}")
        rows = np.zeros((self.table.states, width))
        rows[self.states] = np.reshape(answers, (-1, width))
        return rows

    @cached_property
    def observer(self) -> Observer:
        return observer_of(self._env)

    def _observation(self, state: int) -> object:
        if self._given is not None:
            return self._given[state].copy()
        return state if self.observer.kind == "state" else self.observer.of_state(state)

    def inputs(self, module: "nn.Module", states: Ints) -> "Tensor":
        """The batch that a module is shown for these states."""
        torch = sys.modules["torch"]
        first = next(module.parameters(), torch.zeros(1))
        embeds = any(
            isinstance(part, torch.nn.Embedding) and part.weight is first
            for part in module.modules()
        )
        inputs = torch.as_tensor(self._batch(states, embeds), device=first.device)
        return cast("Tensor", inputs if embeds else inputs.to(first.dtype))

    def _run(self, module: "nn.Module", states: Ints, what: str) -> Floats:
        inputs = self.inputs(module, states)
        try:
            with sys.modules["torch"].no_grad():
                output = module(inputs)
        except (RuntimeError, IndexError, NotImplementedError) as error:
            raise InputError(
                f"{what} cannot take a batch of inputs of shape {tuple(inputs.shape)}: {error}"
            ) from error
        rows = as_array(output, f"{what}'s output")
        if rows.shape[:1] != states.shape:
            raise InputError(f"{what} must give a row for each observation, not {rows.shape}")
        return rows.reshape(len(states), -1)

    def _batch(self, states: Ints, embeds: bool) -> Array:
        if self._given is not None:
            return self._given[states]
        if self.observer.kind != "state" or embeds:
            if len(states) * math.prod(shape := self.observer.space.shape or ()) > _MAX_NUMBERS:
                raise InputError(
                    f"{len(states):,} observations of shape {shape} are too many for one batch; "
                    'use a smaller maze, or the observation "local"'
                )
            return self.observer(states)
        if self.table.states > _MAX_ONE_HOT_STATES:
            raise InputError(
                f"{self.table.states:,} states are too many for one-hot vectors; "
                "give a function that calls the network, or begin it with an nn.Embedding"
            )
        return self.observer.flattened()(states)


def is_module(value: object) -> "TypeGuard[nn.Module]":
    # Whoever has a module has imported torch, which is too slow for us to import.
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module)


def as_array(value: object, what: str) -> Floats:
    try:
        return np.asarray(_unwrapped(value), dtype=float)
    except (TypeError, ValueError, RuntimeError):
        raise InputError(f"{what} must be made of numbers, not {type(value).__name__}") from None


def _unwrapped(value: object) -> Array:
    value = getattr(value, "probs", value)  # A `Categorical`.
    if hasattr(value, "detach"):  # A tensor.
        value = value.detach().cpu().numpy()
    return np.asarray(value)


def _action_alone(answer: object) -> object:
    """Stable-Baselines3 returns (action, None)."""
    if isinstance(answer, tuple) and len(answer) == 2 and answer[1] is None:
        return answer[0]
    return answer
