"""What every agent is to its user. One agent object holds a learner for each of its seeds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Generic, Self

import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import TypeVar

from maze_gym.arrays import Array, Floats
from maze_gym.errors import InputError, checked_integer

from . import settings as common
from ._engine.tally import Tally
from .defaults import Fit, settled

if TYPE_CHECKING:  # These load SciPy, which `--help` must not wait for.
    from maze_gym.sets.stack import MazeStack
    from maze_gym.views import View

    from ._engine.engine import Engine
    from ._engine.task import EnvSource

SettingsType = TypeVar(
    "SettingsType", bound=common.Settings, default=common.Settings, covariant=True
)

ALL_SEEDS = slice(None)
FIRST_SEED = slice(0, 1)


@dataclass(frozen=True)
class Advice:
    """What `train` needs to know of an agent, to explain a run that failed."""

    remedy: str = "more --episodes"
    # The smallest share of a reward that discounting may leave, for the agent still to learn
    # from it: where ordinary steps are free, and where they cost. 0 if its rule has no γ.
    faintest_reward: tuple[float, float] = 0.0, 0.0
    discounts_whole_walks: bool = False  # Whether rewards reach a state only along sampled paths.


class Agent(Generic[SettingsType]):
    """`env` is any Gymnasium env or its id. The keywords are the fields of `Settings`."""

    Settings: type[SettingsType]
    name: ClassVar[str] = ""  # Ours go by these on the command line.
    signals: tuple[str, ...] = ()  # Curves that learning itself gives, as `agent/<name>`.
    table_holds: ClassVar[str] = "probability"
    maze16_episodes: ClassVar[int] = 1000
    advice: Advice = Advice()
    fits: ClassVar[tuple[Fit, ...]] = ()  # Rules that derive settings from the task, in order.
    set_fits: ClassVar[tuple[Fit, ...]] = ()  # Those for a set of mazes.

    engine: Engine[SettingsType]  # Each kind of agent makes its own.

    def __init__(self, env: EnvSource, **settings: object) -> None:
        from ._engine.task import Task

        chosen = self.Settings.of(settings, type(self).__name__)
        self.task = Task(env, chosen.max_steps)
        fits = self._fits_for_sets() if self.task.maze_set else self.fits
        self.settings = settled(chosen, settings, self.task, self.maze16_episodes, fits)
        self._planned_episodes = chosen.episodes or 0
        self._exploring = np.random.default_rng(chosen.seed)

    def train(self, episodes: int | None = None) -> Self:
        """Train to the end of `settings.episodes`, or for this many more episodes.

        Schedules such as ε's run to the `episodes` that the agent was given, or to the new total
        if that is larger or none was given.
        """
        until = self.settings.episodes
        if episodes is not None:
            until = int(self.engine.episodes.max()) + checked_integer("episodes", episodes, 1)
            total = max(until, self._planned_episodes)
            self.settings = self.engine.settings = replace(self.settings, episodes=total)
        self.engine.prepare()
        tally = Tally.empty(self.settings.seeds, len(self.signals))
        while not self.engine.has_reached(until):
            self.engine.advance(until, tally)
        self.engine.check_finite()
        return self

    def act(self, observation: ArrayLike, explore: bool = False) -> int:
        """The first seed's best action or, with `explore`, one drawn as in training."""
        scores = self._scores(self.engine.encode(observation), explore)
        action = self._exploring.choice(len(scores), p=scores) if explore else scores.argmax()
        return self.task.spaces.first_action + int(action)

    @property
    def episode(self) -> int:
        """How many episodes every seed has finished."""
        return int(self.engine.episodes.min())

    @property
    def steps(self) -> int:
        """Env steps in finished episodes, over all seeds."""
        return int(self.engine.steps.sum())

    @property
    def table(self) -> Floats:
        """[state, action]: the first seed's Q-values or action probabilities."""
        return np.array(self.tables(FIRST_SEED)[0])

    def tables(self, seeds: slice = ALL_SEEDS) -> Floats:
        """[seed, state, action]: scores whose highest is the greedy action."""
        return self.probabilities(seeds)

    def probabilities(self, seeds: slice = ALL_SEEDS) -> Floats:
        """[seed, state, action]: the policy as it acts in training, exploration included."""
        raise NotImplementedError

    def critic(self) -> Floats | None:
        """[state]: the first seed's learned V on the rewards' own scale, if it has a critic."""
        return None

    def probabilities_in(self, stack: MazeStack, view: View, index: int = 0) -> Floats:
        """[state, action]: a seed's policy as it acts, in any mazes that it can see."""
        raise InputError(f"{type(self).__name__} keeps a table, which serves only its own maze")

    def scheduled(self, episodes: Floats) -> Mapping[str, Floats | float]:
        """Curves that follow from the episode's number alone."""
        return {}

    def inspect(self) -> Mapping[str, Floats]:
        """Curves, by seed, that cost enough to be taken only at the exact points."""
        return {}

    def weights(self) -> Mapping[str, Array]:
        """The first seed's parameters, for histograms."""
        return {"table": self.table}

    def _fits_for_sets(self) -> tuple[Fit, ...]:
        return self.set_fits

    def _scores(self, state: int, explore: bool) -> Floats:
        return np.asarray((self.probabilities if explore else self.tables)(FIRST_SEED)[0, state])
