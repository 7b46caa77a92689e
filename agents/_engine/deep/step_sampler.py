"""Play a set number of steps for each update, into a ring that holds the latest."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from maze_gym._jit.compiling import compiled
from maze_gym.arrays import Array, Ints
from maze_gym.errors import InputError
from maze_gym.streams import Stream, below, python_stream

from ...deep.steps import Steps, Stretches
from ...settings import Settings
from ...step import Step
from ..engine import Engine
from . import cohort
from .sampler import TURN, Behaviour, Paused, Sampler, Turn


class Ring(NamedTuple):
    """One seed's. The columns are those of `Steps`."""

    written: Array  # An array of one: how many steps, in all.
    states: Array
    actions: Array
    rewards: Array
    next_states: Array
    terminated: Array
    truncated: Array


def record(ring: Ring, step: Step, stream: Stream) -> float:
    at = ring.written[0] % len(ring.actions)
    ring.states[at], ring.next_states[at] = step.state, step.next_state
    ring.actions[at], ring.rewards[at] = step.action, step.reward
    ring.terminated[at], ring.truncated[at] = step.terminated, step.truncated
    ring.written[0] += 1
    return 0.0


def draw_stretches(
    rings: tuple[Array, ...],
    seeds: Ints,
    longest: int,
    gamma: float,
    places: Array,
    numbers: Array,
) -> None:
    """The last two are [2, seed, draw]. `places` gets each stretch's first and last place, in all
    the seeds' rings laid end to end, and `numbers` its rewards and its discount."""
    words, written, rewards, terminated, truncated = rings
    capacity = rewards.shape[1]
    for turn in range(len(seeds)):
        seed = seeds[turn]
        stream, held = Stream(words[seed]), min(written[seed, 0], capacity)
        newest = (written[seed, 0] - 1) % capacity
        for draw in range(places.shape[2]):
            first = last = below(held, stream)
            total, discount = rewards[seed, first], gamma
            for _ in range(longest - 1):
                if last == newest or terminated[seed, last] or truncated[seed, last]:
                    break
                last = (last + 1) % capacity
                total, discount = total + discount * rewards[seed, last], discount * gamma
            places[0, turn, draw] = seed * capacity + first
            places[1, turn, draw] = seed * capacity + last
            numbers[0, turn, draw], numbers[1, turn, draw] = total, discount


class _RingSampler(Sampler):
    def __init__(
        self, engine: Engine[Settings], behaviour: Behaviour, steps: int, capacity: int
    ) -> None:
        super().__init__(engine, behaviour)
        self.steps_per_update, self._capacity = steps, capacity
        task = engine.task
        if not task.has_env:
            return
        states = np.zeros(capacity, np.min_scalar_type(task.states))
        if not task.states:
            states = np.zeros((capacity, task.spaces.inputs), np.float32)
        actions = np.zeros(capacity, np.min_scalar_type(task.spaces.actions))
        flags = np.zeros(capacity, bool)
        rewards = np.zeros(capacity, np.float32)
        ring = Ring(np.array([0]), states, actions, rewards, states, flags, flags)
        engine.allocate({f"batch_{name}": array for name, array in ring._asdict().items()})

    def _fields(self) -> dict[str, object]:
        return {name: self._engine.arrays[f"batch_{name}"] for name in Ring._fields}

    def _recorder(self) -> Callable[..., float]:
        return record

    def _fill(self) -> None:
        """Play up to the next whole batch, and narrow the cohort to the seeds that got there."""
        engine, turn, seeds = self._engine, TURN.get(), cohort.current()
        playing = seeds.block[engine.episodes[seeds.block] < turn.until]
        if not len(playing):
            raise Paused
        seeds.select(playing)
        self._adopt_behaviour(turn, playing)
        written = engine.arrays["batch_written"][:, 0]
        quotas = self.steps_per_update - written[seeds.index] % self.steps_per_update
        if self._loop:
            self._run_compiled(turn, playing, turn.until, math.inf, quotas)
        else:
            self._fill_plain(turn, int(playing[0]), quotas)
        if quotas.any():
            if quotas.all():
                raise Paused
            seeds.select(playing[quotas == 0])
        last = seeds.seeds, (written[seeds.index] - 1) % self._capacity
        ended = engine.arrays["batch_terminated"][last] | engine.arrays["batch_truncated"][last]
        turn.last_episodes = engine.episodes[seeds.index] - ended

    @np.errstate(over="ignore")  # Reported as divergence.
    def _fill_plain(self, turn: Turn, seed: int, quotas: Ints) -> None:
        """The seeds share the env, so it pauses only between episodes."""
        engine = self._engine
        ring = Ring(*(engine.arrays[f"batch_{name}"][seed] for name in Ring._fields))
        stream = python_stream(engine.arrays["stream"][seed])
        if not turn.episode and ring.written[0]:  # Ctrl-C may have cut the last episode short.
            last = (ring.written[0] - 1) % self._capacity
            ring.truncated[last] |= not ring.terminated[last]
        for left in reversed(range(quotas[0])):
            record(ring, self._next_step(turn, seed), stream)
            quotas[0] = left
            if not turn.episode and (
                engine.episodes[seed] >= turn.until or time.monotonic() > turn.deadline
            ):
                return

    def _look_up(self, name: str, places: Ints) -> Tensor:
        ring = self._engine.arrays[f"batch_{name}"]
        column = ring.reshape(-1, *ring.shape[2:]).take(places, axis=0)
        return torch.from_numpy(column.astype(np.int64) if column.dtype.kind == "u" else column)


class StepSampler(_RingSampler):
    def __init__(self, engine: Engine[Settings], behaviour: Behaviour, steps: int) -> None:
        super().__init__(engine, behaviour, steps, capacity=steps)

    def play(self) -> Steps:
        """The next steps, in order."""
        self._fill()
        places = cohort.current().seeds[:, None] * self._capacity + np.arange(self._capacity)
        return Steps(*(self._look_up(name, places) for name in Ring._fields[1:]))


class Replay(_RingSampler):
    def __init__(
        self, engine: Engine[Settings], behaviour: Behaviour, steps: int, capacity: int
    ) -> None:
        if capacity < steps:
            raise InputError(f"the replay must hold at least the {steps:,} steps of one update")
        super().__init__(engine, behaviour, steps, capacity)

    def prepare(self) -> None:
        super().prepare()
        self._kernel = compiled(draw_stretches)

    def play(self) -> None:
        """Play the next steps, and remember them in place of the oldest."""
        self._fill()

    def sample(self, count: int, n_steps: int = 1) -> Stretches:
        """Remembered steps, each drawn evenly from them all, and the stretch that it begins.

        A stretch has `n_steps` steps, or fewer where the episode or the memory ends.
        """
        engine, seeds = self._engine, cohort.current().seeds
        names = "stream", "batch_written", "batch_rewards", "batch_terminated", "batch_truncated"
        rings = tuple(engine.arrays[name] for name in names)
        places = np.empty((2, len(seeds), count), np.int64)
        numbers = np.empty(places.shape, np.float32)
        self._kernel(rings, seeds, n_steps, engine.settings.gamma, places, numbers)
        firsts, lasts = places
        return Stretches(
            self._look_up("states", firsts),
            self._look_up("actions", firsts),
            torch.from_numpy(numbers[0]),
            self._look_up("next_states", lasts),
            self._look_up("terminated", lasts),
            torch.from_numpy(numbers[1]),
        )
