"""The base of agents that keep tables: give it `memory`, `act` and `learn`.

`act` and `learn` are plain functions about one seed. Their `learner` has every setting and
every array of `memory` as an attribute.
"""

import time
from collections import namedtuple
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from maze_gym.arrays import Array, Floats
from maze_gym.errors import InputError
from maze_gym.streams import Stream, python_stream

from .agent import FIRST_SEED, Agent
from .parallel import blocks, in_parallel
from .settings import Settings, setting
from .step import Step
from .tally import SIGNAL_COUNT, SIGNALS, count_episode, slot_of

if TYPE_CHECKING:
    from maze_gym.exact.tables import Env

    from .task import Spaces

Learner = Any
Act = Callable[[Learner, int, int, Stream], int]
Learn = Callable[[Learner, Step, Stream], float]

_CALL_SECONDS = 0.02  # A compiled call cannot be interrupted, so it gets about this much work.


@dataclass(frozen=True)
class TabularSettings(Settings):
    newlib_rand: bool = setting(False, "draw from the C library's rand(), as the slides' program")


class TabularAgent(Agent):
    Settings: ClassVar[type[Settings]] = TabularSettings
    rule: ClassVar[tuple[Act, Learn]]  # `learn` returns the value of the agent's signal, if any.

    def __init__(self, env: "Env | str | Spaces", **settings: Any) -> None:
        super().__init__(env, **settings)
        spaces, seeds = self.task.spaces, self.settings.seeds
        if not spaces.discrete:
            raise InputError(
                f"{type(self).__name__} keeps a table, so it needs a Discrete observation space, "
                "not a Box; reinforce takes both"
            )
        if not hasattr(self, "rule"):
            raise InputError(f"{type(self).__name__} needs `rule = act, learn`")
        memory = self.memory(spaces.inputs, spaces.actions)
        for name, array in memory.items():
            if name in self.arrays or hasattr(self.settings, name) or np.ndim(array) == 0:
                raise InputError(f"memory {name!r} must be an array, under a name not yet in use")
        self._check_memory(sum(array.nbytes for array in memory.values()))
        self._memory_names = list(memory)
        self.arrays |= {name: np.repeat([array], seeds, axis=0) for name, array in memory.items()}
        self.arrays["episode_in_play"] = np.zeros((seeds, 4))  # For `table_loop`.
        if self.settings.newlib_rand:
            self.arrays["stream"][:, 0] = self.seed_numbers + 1  # Unseeded, rand() starts at 1.
        self._steps_per_call = 1000

    def memory(self, states: int, actions: int) -> dict[str, Array]:
        """The arrays that one seed starts with."""
        raise NotImplementedError

    def _scores(self, observation: Any, explore: bool) -> Floats:
        return np.asarray(
            (self.probabilities if explore else self.tables)(FIRST_SEED)[0, observation]
        )

    def _advance(self, until: int, tally: Floats, window: int, deadline: float) -> None:
        if self.uses_compiled_loop:
            self._advance_compiled(until, tally, window, deadline)
            return
        for seed in np.flatnonzero(self.arrays["episode"] < until):
            while (episode := int(self.arrays["episode"][seed])) < until:
                self._play(seed, episode, tally[seed, slot_of(episode, window)])
                if time.monotonic() > deadline:
                    return

    def _play(self, seed: Any, episode: int, sums: Floats) -> None:
        """One episode through the plain Gymnasium loop."""
        act, learn = self.rule
        learner = self._learners(seed)
        stream = python_stream(self.arrays["stream"][seed], self.settings.newlib_rand)
        luck = python_stream(self.arrays["env_stream"][seed])
        signal = 0.0
        with np.errstate(over="ignore", invalid="ignore"):  # Reported as divergence.
            for step in self.task.play(
                lambda state: act(learner, state, episode, stream), episode, learner.max_steps, luck
            ):
                signal += learn(learner, step, stream)
            count_episode(sums, step.total_reward, step.length, step.success)
            sums[SIGNAL_COUNT] += step.length
            sums[SIGNALS] += signal
        self.arrays["episode"][seed] += 1
        self.arrays["steps"][seed] += step.length
        self.arrays["episode_in_play"][seed] = 0

    def _advance_compiled(self, until: int, tally: Floats, window: int, deadline: float) -> None:
        from .table_loop import PROGRESS, compile_loop, explaining_failure

        learners = self._learners(slice(None))
        assert self.task.transitions is not None
        self._loop = self._loop or compile_loop(*self.rule, learners, self.task.transitions)
        progress = tuple(self.arrays[name] for name in PROGRESS)
        run = partial(self._loop, tuple(learners), progress, tally, window, until)

        def work(block: slice) -> None:
            seed, began = block.start, time.monotonic()
            while seed < block.stop and began < deadline:
                budget = self._steps_per_call
                seed = run(seed, block.stop, budget)
                now = time.monotonic()
                if seed < block.stop:  # The whole budget was spent, so it tells the speed.
                    fitting = budget * _CALL_SECONDS / max(now - began, 1e-6)
                    self._steps_per_call = int(min(fitting, 4 * budget)) + 1
                began = now

        with explaining_failure():
            run(0, 0, 1)  # Compiles, if need be, before the threads start.
        seeds = self.settings.seeds
        in_parallel(work, blocks(seeds, -(-seeds // self.threads)), self.threads)

    def _learners(self, seeds: Any) -> Learner:
        numbers = {
            name: value
            for name, value in asdict(self.settings).items()
            if isinstance(value, int | float | None)
        }
        members = numbers | {name: self.arrays[name][seeds] for name in self._memory_names}
        return _learner_class(tuple(members))(**members)


@cache
def _learner_class(names: tuple[str, ...]) -> Any:
    return namedtuple("Learner", names)
