"""All that training changes, as arrays with a leading seed axis, and the way to move it on."""

import time
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from maze_gym._jit.dynamics import packed
from maze_gym.arrays import Array, Bools, Ints
from maze_gym.errors import InputError
from maze_gym.exact.tables import fitting_limit_replaced
from maze_gym.streams import seed_words

from ..settings import Settings
from .memory import check_memory
from .parallel import usable_cores
from .stepper import Stepper
from .tally import SIGNAL_SUMS, Tally
from .task import Task

SettingsType = TypeVar("SettingsType", bound=Settings, covariant=True)

_SLICE_SECONDS = 0.2  # How long `advance` works before Ctrl-C and the curves get a turn.


class DivergenceError(InputError):
    """A learner's numbers are no longer finite."""


class Engine(Generic[SettingsType]):
    episodes_per_update = 1  # Training is measured only at multiples of this.
    stepper: Stepper | None = None
    states_last = True  # Whether a state's number means the same from one update to the next.
    takes_any_size = False  # Whether the agent can act in a maze of any size.

    def __init__(self, task: Task, settings: SettingsType, signals: tuple[str, ...]) -> None:
        self.task, self.settings, self.signals = task, settings, signals
        self.constants: tuple[str, ...] = ()  # Endings of names: arrays that may be infinite.
        self.threads = usable_cores()
        self.uses_compiled_loop = settings.compiled and task.equals_its_table
        self.seed_numbers = np.arange(settings.seeds) + settings.seed
        self.arrays: dict[str, Array] = {
            "episode": np.zeros(settings.seeds, dtype=np.int64),
            "steps": np.zeros(settings.seeds, dtype=np.int64),
            "stream": seed_words(self.seed_numbers),
            "env_stream": seed_words(self.seed_numbers, purpose=1),
            "episode_in_play": np.zeros((settings.seeds, SIGNAL_SUMS + max(len(signals), 1))),
        }

    @property
    def episodes(self) -> Ints:
        """[seed]: the episodes that are finished."""
        return self.arrays["episode"]

    @property
    def steps(self) -> Ints:
        """[seed]: the env steps of those episodes."""
        return self.arrays["steps"]

    def allocate(self, first_values: Mapping[str, Array]) -> None:
        """Give every seed a copy of these arrays."""
        for name, array in first_values.items():
            if name in self.arrays or np.ndim(array) == 0:
                raise InputError(f"memory {name!r} must be an array, under a name not yet in use")
        in_use = sum(array[0].nbytes for array in self.arrays.values())
        wanted = sum(np.asarray(array).nbytes for array in first_values.values())
        check_memory(self.settings.seeds, in_use + wanted, held_per_seed=in_use)
        for name, array in first_values.items():
            self.arrays[name] = np.repeat([array], self.settings.seeds, axis=0)

    def step_by_step(self) -> Stepper:
        """From the next `prepare`, take only the steps that the stepper allows."""
        assert self.task.equals_its_table and self.settings.seeds == 1
        self.uses_compiled_loop = True  # The plain loop cannot pause within an episode.
        sizes = self.task.states, self.task.spaces.actions
        self.stepper = Stepper(self.arrays, *sizes, self.settings.compiled)
        return self.stepper

    def advance(self, until: int, tally: Tally) -> None:
        """Train every seed towards episode `until` for a moment, adding to the tally.

        Where the moment ends changes no result.
        """
        with fitting_limit_replaced(self.task.env, self.settings.max_steps):
            self._advance(until, tally, time.monotonic() + _SLICE_SECONDS)
        self._require(np.isfinite(tally.sums.sum(axis=(1, 2))))

    def world(self) -> tuple[Array, ...]:
        """The table that the compiled loop is to sample now."""
        return self._packed_table

    @cached_property
    def _packed_table(self) -> tuple[Array, ...]:
        assert self.task.transitions is not None
        return packed(self.task.transitions)

    def encode(self, observation: ArrayLike) -> int:
        """For `Agent.act`."""
        return self.task.encode(observation)

    def own_networks_outputs(self) -> dict[str, list[float]]:
        """By name, what each network that a user wrote gives for some fixed inputs."""
        return {}

    def has_reached(self, until: int) -> bool:
        return bool(self.episodes.min() >= until)

    def prepare(self) -> None:
        """Compile the agent's functions as they now are, so that a mistake in them shows."""

    def own_threads_only(self) -> AbstractContextManager[None]:
        """While our threads share out the seeds, a library's threads would only get in the way."""
        return nullcontext()

    def check_finite(self) -> None:
        for name, array in self.arrays.items():
            if array.dtype.kind == "f" and not name.endswith(self.constants):
                self._require(np.isfinite(array).reshape(len(array), -1).all(axis=1))

    def _advance(self, until: int, tally: Tally, deadline: float) -> None:
        raise NotImplementedError

    def _require(self, finite: Bools | np.bool_) -> None:
        if not finite.all():
            first = finite.argmin()
            raise DivergenceError(
                f"seed {self.seed_numbers[first]} diverged to NaN or infinity by episode "
                f"{self.episodes[first]}; lower the learning rate or the rewards"
            )
