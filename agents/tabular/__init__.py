"""The base of agents that keep tables: give it `memory`, `act` and `learn`.

`act` and `learn` are plain functions about one seed. Their `learner` has every setting and
every array of `memory` as an attribute.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Generic, cast

from typing_extensions import TypeVar

from maze_gym.arrays import Array
from maze_gym.errors import InputError
from maze_gym.streams import Stream

from ..agent import ALL_SEEDS, Agent
from ..quirks import active_quirks, with_quirks
from ..settings import Settings, setting
from ..step import Step
from .needs import Needs

if TYPE_CHECKING:
    from .._engine.tabular import TabularEngine
    from .._engine.task import EnvSource


@dataclass(frozen=True)
class TabularSettings(Settings):
    check_bounds: bool = setting(True, "check every index in an agent of your own")
    newlib_rand: bool = setting(False, "draw from the C library's rand(), as the slides' program")


class Learner(TabularSettings):
    """For type checkers and editors. Extend it with your settings and your arrays."""


SettingsType = TypeVar("SettingsType", bound=TabularSettings, default=TabularSettings)
LearnerType = TypeVar("LearnerType", bound=Learner, default=Learner)

Act = Callable[[LearnerType, int, int, Stream], int]  # (learner, state, episode, stream)
Learn = Callable[[LearnerType, Step, Stream], float | tuple[float, ...]]  # Returns the signals.


class TabularAgent(Agent[SettingsType], Generic[SettingsType, LearnerType]):
    Settings: type[SettingsType] = cast("type[SettingsType]", TabularSettings)
    rule: tuple[Act[LearnerType], Learn[LearnerType]]
    needs: ClassVar[type[Needs]] = Needs
    engine: TabularEngine[SettingsType]

    def __init__(self, env: EnvSource, **settings: object) -> None:
        from .._engine.tabular import TabularEngine

        super().__init__(env, **settings)
        self._check_definition()
        is_ours = type(self).__module__.startswith(__name__)
        self.engine = TabularEngine(
            self.task,
            self.settings,
            self.signals,
            self._rule_with_quirks,
            self.needs(self.name or type(self).__name__, self.task).watch,
            check_bounds=self.settings.check_bounds and not is_ours,
        )
        self.engine.remember(self.memory(self.task.spaces.inputs, self.task.spaces.actions))
        for quirk in active_quirks(self.settings):
            if quirk.first_words:
                self.engine.reseed(quirk.first_words(self.engine.seed_numbers))

    def memory(self, states: int, actions: int) -> Mapping[str, Array]:
        """The arrays that one seed starts with."""
        raise NotImplementedError

    def learners(self, seeds: slice = ALL_SEEDS) -> LearnerType:
        """A learner whose arrays have a leading seed axis."""
        return cast(LearnerType, self.engine.learner(seeds))

    @property
    def arrays(self) -> Mapping[str, Array]:
        """The same arrays by name."""
        return self.engine.arrays

    def _rule_with_quirks(self) -> tuple[Act[LearnerType], Learn[LearnerType]]:
        act, learn = self.rule
        return with_quirks(act, self.settings), with_quirks(learn, self.settings)

    def _check_definition(self) -> None:
        kind = type(self)
        if self.task.maze_set and not self.task.spaces.discrete:
            raise InputError(
                f"{kind.__name__} keeps a table, which cannot carry over from one maze to another; "
                "on a set of mazes, use the agent reinforce, actor-critic or ppo"
            )
        if not self.task.spaces.discrete:
            raise InputError(
                f"{kind.__name__} keeps a table, so it needs a Discrete observation space, or a "
                "Tuple or MultiDiscrete, not a Box; use the observation 'state', or an agent with "
                "a network"
            )
        if kind.act is not Agent.act or hasattr(kind, "learn"):
            raise InputError(
                f"{kind.__name__} defines act or learn as a method, which training would never "
                "call; write them as plain functions, and set `rule = act, learn` in the class"
            )
        if not hasattr(self, "rule"):
            raise InputError(f"{kind.__name__} needs `rule = act, learn`")
