"""Ask a user's function or PyTorch module about every state, showing it what the env would."""

import math
import sys
from collections.abc import Callable
from functools import cached_property
from itertools import chain
from numbers import Real
from typing import TYPE_CHECKING, TypeGuard, cast

import numpy as np
from gymnasium.spaces import flatdim

from ..arrays import Array, Floats, Ints
from ..errors import InputError
from ..maze import Maze
from ..observations import Observer, in_batches
from ..sets.stack import MazeStack
from ..table import TransitionTable
from ..views import planes
from .predictors import Predictor
from .tables import AnyEnv, maze_of, observer_of

if TYPE_CHECKING:
    from torch import Tensor, nn

_MAX_ONE_HOT_STATES = 20_000
_MAX_NUMBERS = _MAX_ONE_HOT_STATES**2  # In one batch of inputs.

HOW_TO_PLAY = (
    "A policy with memory is scored by rollouts, in `evaluate` and `grade`: "
    "give a model with predict(observations, state, episode_start), or a callable with reset()"
)
_HAS_MEMORY = f"the policy returned a state beside its action, so it has memory. {HOW_TO_PLAY}"


class Questions:
    """`observations` has a row for each state, and replaces the env's. A stack needs `observer`."""

    def __init__(
        self,
        env: AnyEnv | Maze | MazeStack,
        table: TransitionTable,
        observations: object = None,
        observer: Observer | None = None,
    ) -> None:
        self._env, self.table, self._observer = env, table, observer
        self._given = None if observations is None else _unwrapped(observations)
        if self._given is not None and self._given.shape[:1] != (table.states,):
            raise InputError(f"observations must have a row for each of {table.states} states")

    @cached_property
    def states(self) -> Ints:
        """Those that are asked about: all but goals and traps."""
        return np.flatnonzero(~self.table.terminal)

    @cached_property
    def observer(self) -> Observer:
        return self._observer or observer_of(cast("AnyEnv | Maze", self._env))

    @property
    def maze(self) -> Maze | None:
        return None if isinstance(self._env, MazeStack) else maze_of(self._env)

    @cached_property
    def stack(self) -> MazeStack:
        if isinstance(self._env, MazeStack):
            return self._env
        if (maze := self.maze) is None:
            raise InputError("this policy looks at a whole maze, and the env has none")
        return MazeStack.of([maze], ["maze"])

    def batches(self, states: Ints) -> list[Ints]:
        return in_batches(states, self.observer.space.shape)

    def ask(
        self, respondent: Callable[..., object], what: str, again: Ints | None = None
    ) -> list[Floats]:
        """A flat answer for each of `states`, or for those that are asked about `again`."""
        states = self.states if again is None else again
        if isinstance(respondent, Predictor):
            rows = (self._predict(respondent, part, again is None) for part in self.batches(states))
        elif is_module(respondent):
            rows = (self._run(respondent, part, what) for part in self.batches(states))
        else:
            return [self.ask_once(respondent, state, what) for state in states.tolist()]
        return list(chain.from_iterable(rows))

    def ask_once(
        self, respondent: Callable[..., object], state: int, what: str = "the policy"
    ) -> Floats:
        if is_module(respondent):
            return self._run(respondent, np.array([state]), what).ravel()
        answer = _action_alone(respondent(self._observation(state)))
        return as_array(answer, f"{what}'s answer").ravel()

    def ask_every_cell(self, module: "nn.Module") -> Floats:
        """[state, action], from a module that gives the outputs of all a maze's cells at once."""
        if self.observer.is_local:
            raise InputError(
                "a module with every_cell looks at a whole maze, so not at a local view"
            )
        stack, actions = self.stack, self.table.actions
        seen, cells = planes(*stack.arrays), np.zeros((len(stack), actions, *stack.shape))
        for rows, columns in np.unique(stack.shapes, axis=0).tolist():  # Each without its padding.
            mazes = np.flatnonzero((stack.shapes == (rows, columns)).all(axis=1))
            inputs = _as_tensor(seen[mazes, :, :rows, :columns], module)
            outputs = as_array(_output(module, inputs, "the policy"), "the policy's output")
            if outputs.shape != (wanted := (len(mazes), actions, rows, columns)):
                raise InputError(
                    f"a module with every_cell must give {wanted}, not {outputs.shape}"
                )
            cells[mazes, :, :rows, :columns] = outputs
        return stack.by_state(cells)

    def tabulate(self, respondent: Callable[..., object], what: str, width: int) -> Floats:
        """[state, width], with zeros for goals and traps."""
        answers = self.ask(respondent, what)
        if sizes := {len(answer) for answer in answers} - {width}:
            raise InputError(f"{what} gave {sizes.pop()} numbers for a state; it must give {width}")
        rows = np.zeros((self.table.states, width))
        rows[self.states] = np.reshape(answers, (-1, width))
        return rows

    def _observation(self, state: int) -> object:
        if self._given is not None:
            return self._given[state].copy()
        seen = self.observer.of_state(state)
        return int(seen) if self.observer.kind == "state" else seen

    def inputs(self, module: "nn.Module", states: Ints) -> "Tensor":
        """The batch that a module is shown for these states."""
        return _as_tensor(self._batch(states, _embeds(module)), module)

    def _run(self, module: "nn.Module", states: Ints, what: str) -> Floats:
        return as_rows(_output(module, self.inputs(module, states), what), len(states), what)

    def _predict(self, predictor: Predictor, states: Ints, begins: bool) -> Floats:
        actions, memory = predictor(self._batch(states, embeds=True), None, begins)
        if memory is not None:
            raise InputError(_HAS_MEMORY)
        return as_rows(actions, len(states), "the policy")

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
        if (count := flatdim(self.observer.space)) > _MAX_ONE_HOT_STATES:
            raise InputError(
                f"{count:,} states are too many for one-hot vectors; "
                "give a function that calls the network, or begin it with an nn.Embedding"
            )
        return self.observer.flattened()(states)


def is_module(value: object) -> "TypeGuard[nn.Module]":
    # Whoever has a module has imported torch, which is too slow for us to import.
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module)


def _embeds(module: "nn.Module") -> bool:
    """Whether it begins with an embedding, and so takes whole numbers."""
    first, embedding = next(module.parameters(), None), sys.modules["torch"].nn.Embedding
    return any(isinstance(part, embedding) and part.weight is first for part in module.modules())


def _as_tensor(batch: Array, module: "nn.Module") -> "Tensor":
    torch = sys.modules["torch"]
    first = next(module.parameters(), torch.zeros(1))
    inputs = torch.as_tensor(batch, device=first.device)
    return cast("Tensor", inputs if _embeds(module) else inputs.to(first.dtype))


def _output(module: "nn.Module", inputs: "Tensor", what: str) -> object:
    try:
        with sys.modules["torch"].no_grad():
            return module(inputs)
    except (RuntimeError, IndexError, NotImplementedError) as error:
        raise InputError(
            f"{what} cannot take a batch of inputs of shape {tuple(inputs.shape)}: {error}"
        ) from error


def as_rows(answers: object, count: int, what: str) -> Floats:
    """[observation, number], from the answers to a batch of `count` observations."""
    rows = as_array(answers, f"{what}'s output")
    if rows.shape[:1] != (count,):
        raise InputError(f"{what} must give a row for each observation, not {rows.shape}")
    return rows.reshape(count, -1)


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
    if isinstance(answer, tuple) and len(answer) == 2:
        if answer[1] is None:
            return answer[0]
        if not isinstance(answer[1], Real) and getattr(answer[1], "ndim", None) != 0:
            raise InputError(_HAS_MEMORY)
    return answer
