"""Let one seed's training pause after any step, and keep a log of where it walks.

An engine that has a stepper takes only the steps that it is allowed. That changes no result.
"""

from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Protocol, TypeVar

import numpy as np

from maze_gym._jit.compiling import compiled
from maze_gym.arrays import Array, Floats, Ints
from maze_gym.streams import Stream, python_stream

from ..step import Step
from .tally import STATE, STEPS_TAKEN

TRAIL = 256  # How many of an episode's latest states are kept.
NO_EPISODE = 2**62

Rule = tuple[Callable[..., int], Callable[..., object]]
Field = TypeVar("Field")


class Log(Protocol):
    log_visits: Ints  # [state, action]
    log_trail: Ints  # Step t of the episode, from 1, began in the state at t modulo TRAIL.
    log_step: Floats  # The latest.


def note(log: Log, step: Step) -> None:
    log.log_visits[step.state, step.action] += 1
    log.log_trail[step.length & (TRAIL - 1)] = step.state
    last = log.log_step
    last[0], last[1], last[2], last[3] = step.state, step.action, step.reward, step.next_state
    last[4], last[5], last[6] = step.terminated, step.truncated, step.success
    last[7], last[8], last[9] = step.episode, step.length, step.total_reward


class Stepper:
    """Without `compiles`, the compiled loop's own code runs as Python, and so does the rule."""

    def __init__(
        self, arrays: Mapping[str, Array], states: int, actions: int, compiles: bool
    ) -> None:
        """`arrays` are the engine's."""
        self.steps_left = 0
        self.last_episode = NO_EPISODE  # It also pauses once this many are finished.
        self.is_done: Callable[[], bool] = bool  # It is asked before each batch of steps.
        self._log: dict[str, Array] = {
            "log_visits": np.zeros((1, states, actions), dtype=np.int64),
            "log_trail": np.full((1, TRAIL), -1),
            "log_step": np.zeros((1, len(Step._fields))),
        }
        self._episode_so_far: dict[str, Array] = {}  # A sampler's [1, step] arrays.
        self._arrays, self._compiles = arrays, compiles

    @property
    def last_step(self) -> Step:
        pairs = zip(Step.__annotations__.values(), self._log["log_step"][0], strict=True)
        return Step(*(kind(number) for kind, number in pairs))

    @property
    def length(self) -> int:
        """Of the episode in play, or 0 between episodes."""
        return int(self._arrays["episode_in_play"][0, STEPS_TAKEN])

    @property
    def visits(self) -> Ints:
        return np.asarray(self._log["log_visits"][0])

    def trail(self) -> list[int]:
        """The latest states of the episode in play or, between episodes, of the last one."""
        last, here = self.last_step, int(self._arrays["episode_in_play"][0, STATE])
        length, here = (self.length, here) if self.length else (last.length, last.next_state)
        steps = np.arange(max(length - TRAIL, 0), length) + 1
        states = self._log["log_trail"][0, steps % TRAIL]
        return [*states[states >= 0].tolist(), here] if length else []

    def state(self) -> dict[str, Array]:
        """What it holds beside the engine's arrays."""
        so_far = self._episode_so_far.items()
        return self._log | {name: array[:, : self.length] for name, array in so_far}

    def restore(self, state: Mapping[str, Array]) -> None:
        _copy_into(self._log | self._episode_so_far, state)

    def take_over(self, other: "Stepper") -> bool:
        """Go on from another engine, whose arrays may be smaller. Returns whether they fit."""
        arrays = {**other._arrays, **other.state()}
        targets = {**self._arrays, **self._log, **self._episode_so_far}
        fits = arrays.keys() == targets.keys() and all(_fits(arrays[k], targets[k]) for k in arrays)
        if fits:
            _copy_into(targets, arrays)
        return fits

    def keep(self, arrays: Mapping[str, Array]) -> dict[str, Array]:
        """The first such arrays that a sampler made, which outlast a pause in mid-episode."""
        kept = self._episode_so_far
        return {name: kept.setdefault(f"so_far/{name}", new) for name, new in arrays.items()}

    def logging(self, rule: Rule, fields: Mapping[str, object]) -> tuple[Rule, dict[str, object]]:
        act, learn = rule

        def log_and_learn(learner: Log, step: Step, stream: Stream) -> object:
            note(learner, step)
            return learn(learner, step, stream)

        self._own_fields = len(fields)
        return (act, log_and_learn), {**fields, **self._log}

    def kernel(
        self, loop: Callable[..., int], variant: object, inline: bool, check_bounds: bool
    ) -> Callable[..., int]:
        """In place of `compiled`, for the episode loop."""
        run = compiled(loop, variant, inline, check_bounds) if self._compiles else _as_python(loop)

        def limited(
            world: object,
            fields: tuple[object, ...],
            progress: object,
            tally: Floats,
            seeds: Ints,
            quotas: Ints,
            numbers: tuple[int, ...],
        ) -> int:
            fields = *fields[: self._own_fields], *self._log.values()
            numbers = min(numbers[0], self.last_episode), *numbers[1:]
            allowed = np.minimum(quotas, 0 if self.is_done() else self.steps_left)
            left = allowed.copy()
            done = run(world, fields, progress, tally, seeds, left, numbers)
            quotas -= allowed - left
            self.steps_left -= int((allowed - left).sum())
            return done

        return limited


def _fits(array: Array, target: Array) -> bool:
    return array.ndim == target.ndim and bool(np.less_equal(array.shape, target.shape).all())


def _copy_into(targets: Mapping[str, Array], arrays: Mapping[str, Array]) -> None:
    """Each into the corner of a target that may be larger."""
    for name, target in targets.items():
        target[tuple(map(slice, arrays[name].shape))] = arrays[name]


def _as_python(loop: Callable[..., int]) -> Callable[..., int]:
    """The loop, with Python stand-ins for the three things that only compiled code has."""
    scope = {**loop.__globals__, "pick": _pick, "as_floats": _as_floats, "Stream": python_stream}
    twin = FunctionType(loop.__code__, scope, closure=loop.__closure__)
    return np.errstate(over="ignore", invalid="ignore")(twin)  # Reported as divergence.


def _pick(fields: tuple[Field, ...], seed: int, _: object) -> list[Field]:
    return [field[seed] if isinstance(field, np.ndarray) else field for field in fields]


def _as_floats(numbers: tuple[float, ...] | float | None) -> tuple[float, ...]:
    return numbers if isinstance(numbers, tuple) else () if numbers is None else (numbers,)
