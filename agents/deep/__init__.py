"""The base of agents that train networks: give it `build` and `update`.

Every tensor has a leading seed axis, because all the seeds learn at once, each with its own
weights. The algorithms' files do not import torch, so that `--help` need not load it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, TypeAlias, cast

from typing_extensions import TypeVar

from maze_gym.arrays import Array, Floats

from ..agent import ALL_SEEDS, FIRST_SEED, Agent
from ..defaults import Fit
from . import set_fitting
from .settings import DeepSettings

if TYPE_CHECKING:
    from torch import Tensor, nn

    from maze_gym.sets.stack import MazeStack
    from maze_gym.views import View

    from .._engine.deep.engine import DeepEngine
    from .._engine.deep.episode_sampler import EpisodeSampler, FillReturns
    from .._engine.deep.state_statistics import ReturnStatistics, VisitCounts
    from .._engine.deep.step_sampler import Replay, StepSampler
    from .._engine.task import EnvSource
    from .networks import PolicyNetwork, QNetwork, ValueNetwork

__all__ = ["DeepAgent", "DeepSettings", "Signals"]

Signals: TypeAlias = "Mapping[str, Tensor]"  # A number for each seed, by the names in `signals`.


SettingsType = TypeVar("SettingsType", bound=DeepSettings, default=DeepSettings)


class DeepAgent(Agent[SettingsType]):
    Settings: type[SettingsType] = cast("type[SettingsType]", DeepSettings)
    engine: DeepEngine[SettingsType]
    policy: PolicyNetwork  # Unless the agent has a `behaviour` of its own.

    def __init__(self, env: EnvSource, **settings: object) -> None:
        from .._engine.deep.engine import DeepEngine
        from .._engine.deep.set_engine import SetEngine

        super().__init__(env, **settings)
        kind = SetEngine if self.task.equals_its_stacks and self.settings.compiled else DeepEngine
        self.engine = kind(self.task, self.settings, self.signals, self.update)
        self.build()
        self.engine.check_built(type(self).__name__)

    # What an algorithm writes.

    def build(self) -> None:
        """Make the networks and one sampler. Only they are saved, so keep nothing else."""
        raise NotImplementedError

    def update(self) -> Signals:
        """Play, then learn from what was played. Training may pause in `play`, so it goes first."""
        raise NotImplementedError

    def behaviour(self, observations: Tensor) -> Tensor:
        """[seed, step, action]: the chance of each action in training."""
        return self.policy(observations).probabilities

    def preferences(self, observations: Tensor) -> Tensor:
        """[seed, step, action]: scores whose highest is the greedy action."""
        return self.behaviour(observations)

    # For `build`.

    def policy_network(self, name: str) -> PolicyNetwork:
        from .networks import PolicyNetwork

        return PolicyNetwork(self.engine.add_network(name, self.task.spaces.actions))

    def q_network(self, name: str) -> QNetwork:
        from .networks import QNetwork

        return QNetwork(self.engine.add_network(name, self.task.spaces.actions))

    def value_network(self, name: str) -> ValueNetwork:
        from .networks import ValueNetwork

        return ValueNetwork(self.engine.add_network(name, 1))

    def episode_sampler(
        self,
        episodes: int,
        fill_returns: FillReturns,
        step_discount: float = 1.0,
        squares: bool = False,
    ) -> EpisodeSampler:
        """Plays whole episodes. Step t of each counts as `step_discount` to the power t.

        With `squares`, the steps have what `return_statistics` needs.
        """
        from .._engine.deep.episode_sampler import EpisodeSampler

        return self.engine.add_sampler(
            EpisodeSampler(
                self.engine, self.behaviour, episodes, fill_returns, step_discount, squares
            )
        )

    def return_statistics(self) -> ReturnStatistics:
        """A running mean and deviation of the returns from each state."""
        from .._engine.deep.state_statistics import ReturnStatistics

        return ReturnStatistics(self.engine)

    def visit_counts(self) -> VisitCounts:
        """A running count of the visits to each state."""
        from .._engine.deep.state_statistics import VisitCounts

        return VisitCounts(self.engine)

    def step_sampler(self, steps: int) -> StepSampler:
        """Plays this many steps, going on from one episode into the next."""
        from .._engine.deep.step_sampler import StepSampler

        return self.engine.add_sampler(StepSampler(self.engine, self.behaviour, steps))

    def replay_memory(self, steps: int, capacity: int) -> Replay:
        """Plays as `step_sampler` does, and remembers the last `capacity` steps."""
        from .._engine.deep.step_sampler import Replay

        return self.engine.add_sampler(Replay(self.engine, self.behaviour, steps, capacity))

    # For `update`.

    def descend(self, loss: Tensor) -> Tensor:
        """One step down each seed's loss. Returns the length of the first network's gradient."""
        return self.engine.descend(loss)

    @property
    def progress(self) -> Tensor:
        """[seed]: the share of the episodes that were over when this batch began."""
        return self.engine.progress()

    @property
    def descents(self) -> Tensor:
        """[seed]: how often `descend` has been called."""
        return self.engine.descents()

    def each_seed(self, function: Callable[..., Array], *arguments: Tensor | float) -> Tensor:
        """Compile a function of one seed's steps, and call it for each. It has no gradient."""
        return self.engine.each_seed(function, arguments)

    def minibatches(self, steps: int, count: int) -> Iterator[tuple[Tensor, Tensor]]:
        """Deal the steps at random into `count` parts. Each indexes a [seed, step] tensor."""
        return self.engine.minibatches(steps, count)

    def gradient_noise(self) -> Mapping[str, Floats]:
        """For `inspect`: an update's cosine with the exact policy gradient, and its variance."""
        from .._engine.deep.gradient_noise import gradient_noise

        unclipped = {"optimizer": "adam", "max_gradient_norm": None}
        twin = type(self)(self.task.env, **vars(self.settings) | unclipped)
        return gradient_noise(self.engine, self.behaviour, twin.engine)

    # For users.

    def module(self, index: int = 0, network: str | None = None) -> nn.Module:
        """A copy of a seed's network as an ordinary module: by default, the first one built."""
        return self.engine.module(index, network)

    def probabilities(self, seeds: slice = ALL_SEEDS) -> Floats:
        return self.engine.in_every_state(self.behaviour, seeds, are_chances=True)

    def probabilities_in(self, stack: MazeStack, view: View, index: int = 0) -> Floats:
        return self.engine.in_stack(self.behaviour, stack, view, index)

    def tables(self, seeds: slice = ALL_SEEDS) -> Floats:
        are_chances = self.table_holds == "probability"
        return self.engine.in_every_state(self.preferences, seeds, are_chances)

    def values_by(self, network: ValueNetwork) -> Floats:
        """[state]: the first seed's outputs, for `critic`."""
        return self.engine.in_every_state(network, FIRST_SEED, are_chances=False).ravel()

    def weights(self) -> Mapping[str, Array]:
        return self.engine.first_seeds_weights()

    def _fits_for_sets(self) -> tuple[Fit, ...]:
        return *set_fitting.NETWORK, *self.set_fits

    def _scores(self, state: int, explore: bool) -> Floats:
        return self.engine.in_state(self.behaviour if explore else self.preferences, state, explore)
