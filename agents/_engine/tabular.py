"""Run a tabular agent's `act` and `learn` for all its seeds, in one loop or the other."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

import numpy as np

from maze_gym.arrays import Array
from maze_gym.errors import InputError
from maze_gym.streams import python_stream

from ..settings import Settings
from ..step import Step
from .compiled_loop import WRONG_ACTION, WRONG_SIGNALS, CompiledLoop, learner_class
from .engine import Engine
from .parallel import abandonably, blocks, in_parallel
from .plain_loop import play_episode
from .rule_errors import explaining_compile_errors, out_of_bounds
from .tally import SIGNAL_COUNT, SIGNALS, Tally, slot_of
from .task import Task

SettingsType = TypeVar("SettingsType", bound=Settings)
Rule = tuple[Callable[..., int], Callable[..., Any]]


class TabularEngine(Engine[SettingsType]):
    """`current_rule` gives the two functions. `watch` sees each last step of the plain loop."""

    def __init__(
        self,
        task: Task,
        settings: SettingsType,
        signals: tuple[str, ...],
        current_rule: Callable[[], Rule],
        watch: Callable[[Step], None],
        check_bounds: bool,
    ) -> None:
        super().__init__(task, settings, signals)
        self._current_rule, self._watch, self._check_bounds = current_rule, watch, check_bounds
        self._memory_names: list[str] = []
        self._loop: CompiledLoop | None = None

    def remember(self, memory: Mapping[str, Array]) -> None:
        if clashes := sorted(memory.keys() & vars(self.settings).keys()):
            raise InputError(f"memory {clashes[0]!r} has the name of a setting; choose another")
        self.allocate(memory)
        self._memory_names += memory

    def reseed(self, words: Array) -> None:
        self.arrays["stream"][:, 0] = words

    def learner(self, seeds: int | slice) -> Any:
        """The settings and the arrays of one seed, or of several with a leading seed axis."""
        fields = self._fields(seeds)
        return learner_class(tuple(fields))(**fields)

    def prepare(self) -> None:
        if self.uses_compiled_loop:
            fields, signals = self._fields(slice(None)), len(self.signals)
            with explaining_compile_errors():
                self._loop = CompiledLoop(
                    self, self._current_rule(), fields, signals, self._check_bounds, inline=True
                )

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_loop": None}

    def _fields(self, seeds: int | slice) -> dict[str, object]:
        settings = {
            name: value
            for name, value in vars(self.settings).items()
            # Text slows compiled code, and no rule needs the name of the defaults.
            if isinstance(value, int | float | str | tuple | None) and name != "defaults"
        }
        return settings | {name: self.arrays[name][seeds] for name in self._memory_names}

    def _advance(self, until: int, tally: Tally, deadline: float) -> None:
        if self.uses_compiled_loop:
            self._advance_compiled(until, tally, deadline)
            return
        rule = self._current_rule()
        for seed in np.flatnonzero(self.episodes < until).tolist():
            while self.episodes[seed] < until:
                self._play(rule, seed, tally)
                if time.monotonic() > deadline:
                    return

    @np.errstate(over="ignore", invalid="ignore")  # Reported as divergence.
    def _play(self, rule: Rule, seed: int, tally: Tally) -> None:
        act, learn = rule
        learner, episode = self.learner(seed), int(self.episodes[seed])
        stream = python_stream(self.arrays["stream"][seed])
        count = max(len(self.signals), 1)
        signal_sums = np.zeros(count) if count > 1 else 0.0
        for step in play_episode(
            self, seed, lambda state: act(learner, state, episode, stream), tally
        ):
            values = learn(learner, step, stream)
            if values is None or (len(values) if isinstance(values, tuple) else 1) != count:
                raise InputError(WRONG_SIGNALS)
            signal_sums += values
        sums = tally.sums[seed, slot_of(episode, tally.window)]
        sums[SIGNAL_COUNT] += step.length
        sums[SIGNALS:] += signal_sums
        self._watch(step)

    def _advance_compiled(self, until: int, tally: Tally, deadline: float) -> None:
        if self._loop is None:
            self.prepare()
        loop, fields = self._loop, tuple(self._fields(slice(None)).values())
        assert loop is not None

        def work(block: slice) -> None:
            seeds = np.arange(block.start, block.stop)
            try:
                loop.run(fields, seeds, until, tally, deadline)
            except IndexError:
                failed = int(seeds[self.episodes[block] < until][0])
                raise out_of_bounds(self._last_call(failed, loop.last_steps[failed])) from None
            except ValueError as error:
                if str(error) in (WRONG_ACTION, WRONG_SIGNALS):
                    raise InputError(str(error)) from None
                raise

        parts = blocks(self.settings.seeds, -(-self.settings.seeds // self.threads))
        if self._check_bounds:
            abandonably(work, parts)
        else:
            in_parallel(work, parts, self.threads)

    def _last_call(self, seed: int, numbers: Array) -> Callable[[], object]:
        act, learn = self._current_rule()
        learner, stream = self.learner(seed), python_stream(self.arrays["stream"][seed])
        kinds = Step.__annotations__.values()
        step = Step(*(kind(number) for kind, number in zip(kinds, numbers, strict=True)))
        if step.action < 0:
            return partial(act, learner, step.state, step.episode, stream)
        return partial(learn, learner, step, stream)
