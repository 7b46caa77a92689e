"""What all agents share. One agent object holds a learner for each of its seeds."""

import time
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from maze_gym.arrays import Array, Floats
from maze_gym.errors import InputError, checked_integer
from maze_gym.streams import seed_words

from .parallel import usable_cores
from .settings import Settings
from .tally import new_tally

if TYPE_CHECKING:
    from maze_gym.exact.tables import Env

    from .task import Spaces

ALL_SEEDS = slice(None)
FIRST_SEED = slice(0, 1)

_SLICE_SECONDS = 0.2  # How long `advance` works before Ctrl-C and the curves get a turn.
_COPIES_IN_MEMORY = 2  # Of an agent's arrays: its own, and those of a checkpoint being read.
_BOOKKEEPING_BYTES = 4000  # For each seed: the tally, and what is computed from it.


class DivergenceError(InputError):
    """A learner's numbers are no longer finite."""


class Agent:
    """`env` is any Gymnasium env or its id. The keywords are the fields of `Settings`."""

    name: ClassVar[str] = ""  # Ours go by these on the command line.
    Settings: ClassVar[type[Settings]] = Settings
    signals: ClassVar[tuple[str, ...]] = ()  # Curves that learning itself gives, as `agent/<name>`.
    table_holds: ClassVar[str] = "probability"
    maze16_episodes: ClassVar[int] = 1000

    def __init__(self, env: "Env | str | Spaces", **settings: Any) -> None:
        from .task import Task

        chosen = self.Settings.of(settings, type(self).__name__)
        self.task = Task(env)
        usual_gamma = 0.95 if self.task.spaces.discrete else 0.99
        self.settings: Any = replace(
            chosen,
            gamma=usual_gamma if chosen.gamma is None else chosen.gamma,
            episodes=chosen.episodes or self.task.default_episodes(self.maze16_episodes),
            max_steps=self.task.step_limit(chosen.max_steps),
        )
        self.threads = usable_cores()
        self.seed_numbers = np.arange(chosen.seeds) + chosen.seed
        # Everything that training changes, each with a leading seed axis.
        self.arrays: dict[str, Array] = {
            "episode": np.zeros(chosen.seeds, dtype=np.int64),
            "steps": np.zeros(chosen.seeds, dtype=np.int64),
            "stream": seed_words(self.seed_numbers),
            "env_stream": seed_words(self.seed_numbers, purpose=1),
        }
        self._loop: Any = None  # The compiled one, once it is needed.
        self._acting_luck = np.random.default_rng(chosen.seed)

    # What users call.

    def train(self, episodes: int | None = None) -> Self:
        """Train to `settings.episodes`, or for this many more episodes."""
        if episodes is not None:
            total = int(self.arrays["episode"].max()) + checked_integer("episodes", episodes, 1)
            self.settings = replace(self.settings, episodes=total)
        self._loop = None  # In a notebook, the rule may have been edited since.
        tally = new_tally(self.settings.seeds, len(self.signals))
        while self.episode < self.settings.episodes:
            self.advance(self.settings.episodes, tally, window=1)
        self.check_finite()
        return self

    def act(self, observation: Any, explore: bool = False) -> int:
        """The first seed's best action or, with `explore`, one drawn as in training."""
        spaces = self.task.spaces
        scores = self._scores(spaces.encode(observation), explore)
        if explore:
            return spaces.first_action + int(self._acting_luck.choice(len(scores), p=scores))
        return spaces.first_action + int(scores.argmax())

    @property
    def table(self) -> Floats:
        """[state, action]: the first seed's Q-values or action probabilities."""
        return np.array(self.tables(FIRST_SEED)[0])

    @property
    def episode(self) -> int:
        """How many episodes every seed has finished."""
        return int(self.arrays["episode"].min())

    @property
    def steps(self) -> int:
        """Env steps in finished episodes, over all seeds."""
        return int(self.arrays["steps"].sum())

    # What each kind of agent provides.

    def tables(self, seeds: slice = ALL_SEEDS) -> Floats:
        """[seed, state, action]: scores whose highest is the greedy action."""
        return self.probabilities(seeds)

    def probabilities(self, seeds: slice = ALL_SEEDS) -> Floats:
        """[seed, state, action]: the policy as it acts in training, exploration included."""
        raise NotImplementedError

    @property
    def episodes_per_update(self) -> int:
        """Training can be measured only at multiples of this."""
        return 1

    def scheduled(self, episodes: Floats) -> dict[str, Any]:
        """Curves that follow from the episode's number alone."""
        return {}

    def inspect(self) -> dict[str, Floats]:
        """Curves, by seed, that cost enough to be taken only at the exact points."""
        return {}

    def weights(self) -> dict[str, Array]:
        """The first seed's parameters, for histograms."""
        return {"table": self.table}

    def own_threads_only(self) -> AbstractContextManager[None]:
        """While our threads share out the seeds, a library's threads would only get in the way."""
        return nullcontext()

    def _scores(self, observation: Any, explore: bool) -> Floats:
        raise NotImplementedError

    def _advance(self, until: int, tally: Floats, window: int, deadline: float) -> None:
        raise NotImplementedError

    # What training runs on.

    def advance(self, until: int, tally: Floats, window: int) -> None:
        """Train every seed towards episode `until` for a moment, adding to the tally.

        Where the moment ends changes no result.
        """
        self._advance(until, tally, window, time.monotonic() + _SLICE_SECONDS)
        self._require(np.isfinite(tally.sum(axis=(1, 2))))

    def check_finite(self) -> None:
        for array in self.arrays.values():
            if array.dtype.kind == "f":
                self._require(np.isfinite(array).reshape(len(array), -1).all(axis=1))

    @cached_property
    def uses_compiled_loop(self) -> bool:
        return bool(self.settings.compiled) and self.task.is_bare_maze

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_loop": None}

    def _require(self, finite: Any) -> None:
        for index in np.flatnonzero(~finite)[:1]:
            raise DivergenceError(
                f"seed {self.seed_numbers[index]} diverged to NaN or infinity by episode "
                f"{self.arrays['episode'][index]}; lower the learning rate or the rewards"
            )

    def _check_memory(self, bytes_per_seed: int, working_bytes: int = 0) -> None:
        import psutil

        per_seed = _COPIES_IN_MEMORY * bytes_per_seed + _BOOKKEEPING_BYTES
        needed = self.settings.seeds * per_seed + working_bytes
        free = psutil.virtual_memory().available
        if needed > free:
            fitting = (free - working_bytes) // per_seed
            raise InputError(
                f"this needs about {needed / 2**30:,.1f} GiB of memory and {free / 2**30:.1f} GiB "
                + (f"is free; at most {fitting:,} seeds fit" if fitting > 0 else "is free")
            )
