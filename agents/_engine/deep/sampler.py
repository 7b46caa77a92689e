"""What the samplers share. In the compiled loop, a sampler is a rule like a tabular agent's: its
`act` draws from the policy's table, and its `learn` writes the step down."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from maze_gym._jit.compiling import compiled
from maze_gym.arrays import Array, Ints
from maze_gym.streams import (
    Stream,
    choose,
    draw_by_thresholds,
    fill_thresholds,
    python_stream,
    uniform,
)

from ...settings import Settings
from ...step import Step
from ..compiled_loop import CompiledLoop
from ..engine import Engine
from ..plain_loop import play_episode
from ..rule_errors import explaining_compile_errors
from ..tally import Tally
from . import cohort
from .network import EVERY

Behaviour = Callable[[Tensor], Tensor]


class Paused(Exception):
    """`play` has no whole batch to give for now. What it played is kept for its next call."""


@dataclass
class Turn:
    """One thread's spell of training on one block of seeds."""

    until: int
    tally: Tally
    deadline: float
    last_episodes: Ints | None = None  # By seed of the cohort: those that the batch ended in.
    fields: dict[str, object] = field(default_factory=dict)  # The rule's `learner`.
    # In the plain loop: the episode that is under way, and how it now chooses actions.
    episode: Iterator[Step] | None = None
    act: Callable[[int], int] = int


TURN: ContextVar[Turn] = ContextVar("turn")


@contextmanager
def taking(turn: Turn) -> Iterator[None]:
    token = TURN.set(turn)
    try:
        yield
    finally:
        TURN.reset(token)


class Actor(Protocol):
    thresholds: Array  # [state, action]: the policy, as `fill_thresholds` leaves it.


def act(learner: Actor, state: int, episode: int, stream: Stream) -> int:
    return draw_by_thresholds(learner.thresholds[state], stream)


def set_thresholds(policies: Array, seeds: Ints, thresholds: Array) -> None:
    for turn in range(len(seeds)):
        for state in range(policies.shape[2]):
            fill_thresholds(policies[turn, :, state], thresholds[seeds[turn], state])


class Sampler:
    episodes_per_update = 1  # Training is measured only at multiples of this.
    steps_per_update: int  # About how many, at first.

    def __init__(self, engine: Engine[Settings], behaviour: Behaviour) -> None:
        self._engine, self._behaviour = engine, behaviour
        self._loop: CompiledLoop | None = None

    def prepare(self) -> None:
        engine, task = self._engine, self._engine.task
        if engine.uses_compiled_loop:
            shape = engine.settings.seeds, task.states, task.spaces.actions
            self._thresholds = np.empty(shape, np.uint64)
            self._set_thresholds = compiled(set_thresholds)
            fields = {"thresholds": self._thresholds, **self._fields()}
            with explaining_compile_errors():
                self._loop = CompiledLoop(engine, (act, self._recorder()), fields, 0, self._checked)

    def __getstate__(self) -> dict[str, object]:
        compiled_parts = "_loop", "_set_thresholds", "_thresholds", "_kernel"
        return {**vars(self), **dict.fromkeys(compiled_parts)}

    _checked = False  # Whether the recorder calls a user's code.

    def _fields(self) -> dict[str, object]:
        """The settings and arrays that the recorder uses."""
        raise NotImplementedError

    def _recorder(self) -> Callable[..., float]:
        raise NotImplementedError

    def _run_compiled(
        self, turn: Turn, seeds: Ints, until: int, deadline: float, quotas: Ints | None = None
    ) -> int:
        assert self._loop is not None
        turn.fields = turn.fields or {"thresholds": self._thresholds, **self._fields()}
        fields = tuple(turn.fields.values())
        return self._loop.run(fields, seeds, until, turn.tally, deadline, quotas)

    def _adopt_behaviour(self, turn: Turn, seeds: Ints) -> None:
        """Ready the loop to act as the cohort's networks now say."""
        behaviour, states = self._behaviour, self._engine.task.states
        if states:
            with torch.no_grad():
                policies = behaviour(EVERY).mT.contiguous().numpy()
        if self._loop:
            self._set_thresholds(policies, seeds, self._thresholds)
            return
        stream, members = python_stream(self._engine.arrays["stream"][seeds[0]]), cohort.current()

        def look_up(state: int) -> int:
            return choose(policies[0, :, state].tolist(), uniform(stream))

        asked = torch.empty(1, 1, 0 if states else self._engine.task.spaces.inputs)
        numbers = asked.numpy()

        def ask(observation: int | Array) -> int:
            members.wants_gradients = False  # Quicker than `no_grad`, once for every step.
            numbers[...] = observation
            chances = behaviour(asked)
            members.wants_gradients = True
            return choose(chances.tolist()[0][0], uniform(stream))

        turn.act = look_up if states else ask

    def _next_step(self, turn: Turn, seed: int) -> Step:
        """Through the plain loop."""
        if turn.episode is None:
            turn.episode = play_episode(self._engine, seed, lambda s: turn.act(s), turn.tally)
        step = next(turn.episode)
        if step.terminated or step.truncated:
            turn.episode = None
        return step
