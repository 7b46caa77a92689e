"""Train on a set of mazes. For each update, a seed draws a few and plays in their stack.

A stack is one maze with one table, so the samplers and the algorithms serve as they are. Only the
meaning of a state's number changes from one update to the next.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from maze_gym._jit.dynamics import packed
from maze_gym.arrays import Array
from maze_gym.errors import InputError
from maze_gym.maze import MAX_CELLS

from ..tally import (
    DISCOUNTED_REWARD,
    STEPS_TAKEN,
    TOTAL_REWARD,
    count_episode,
    slot_of,
)
from ..task import Task
from . import cohort
from .cell_module import check_size
from .engine import DeepEngine, SamplerType, SettingsType
from .sampler import TURN
from .scene import Scene, looking_at
from .step_sampler import Replay

_NUMBERS = 2**62


class Draw(NamedTuple):
    """The mazes of one update."""

    number: int
    scene: Scene
    world: tuple[Array, ...]


class StackTask(Task):
    """What the samplers know of a set: a table of at most `states` states."""

    def __init__(self, task: Task, mazes: int) -> None:
        vars(self).update(vars(task))
        assert task.set_env
        rows, columns = task.set_env.maze_set.shape
        self._room = mazes * rows * columns
        if self._room > MAX_CELLS:
            raise InputError(
                f"batch_mazes is {mazes:,}, but of mazes of {rows:,} x {columns:,} cells, at most "
                f"{MAX_CELLS // (rows * columns):,} fit in one update"
            )
        self.transitions = task.set_env.maze_set.stack([0]).table(task.set_env.rules)

    @property
    def states(self) -> int:
        return self._room

    @property
    def equals_its_table(self) -> bool:
        return True


class SetEngine(DeepEngine[SettingsType]):
    states_last = False

    def __init__(
        self,
        task: Task,
        settings: SettingsType,
        signals: tuple[str, ...],
        update: Callable[[], Mapping[str, Tensor]],
    ) -> None:
        super().__init__(StackTask(task, settings.batch_mazes), settings, signals, self._in_stack)
        self._agents_update = update
        self._draws: dict[int, Draw] = {}  # By seed, while its batch is under way.
        self.arrays["batch_number"] = np.zeros(settings.seeds, dtype=np.int64)

    def add_sampler(self, sampler: SamplerType) -> SamplerType:
        if isinstance(sampler, Replay):
            raise InputError(
                "an agent with a replay memory cannot train on a set of mazes, as the mazes of "
                "its remembered steps would be gone; use reinforce, actor-critic or ppo"
            )
        return super().add_sampler(sampler)

    def check_built(self, agent_name: str) -> None:
        super().check_built(agent_name)
        if self.takes_any_size:  # Or training would stop when it first drew the largest maze.
            assert self.task.maze_set
            check_size(*self.task.maze_set.shape, "the mazes of this set have up to")

    def world(self) -> tuple[Array, ...]:
        """Outside an update, the loop is being compiled, and any maze of the set will do."""
        return self._draw().world if TURN.get(None) else super().world()

    def blocks(self) -> list[slice]:
        """Each seed has mazes of its own."""
        return [slice(seed, seed + 1) for seed in range(self.settings.seeds)]

    def minibatches(self, steps: int, count: int) -> Iterator[tuple[Tensor, Tensor]]:
        """Whole mazes are dealt, so that a network runs on only a few for each part."""
        ((rows, shuffled),) = super().minibatches(steps, 1)
        played = self.arrays.get("batch_states")
        if played is not None and played.shape[1] == steps:
            order = shuffled.numpy()[0]
            mazes = self._draw().scene.places[played[cohort.current().seeds[0], order], 0]
            _, firsts, which = np.unique(mazes, return_index=True, return_inverse=True)
            shuffled = torch.from_numpy(order[None, firsts[which].argsort(kind="stable")])
        return ((rows, part) for part in shuffled.tensor_split(count, dim=1))

    def _draw(self) -> Draw:
        """It depends only on the seed and the batch's number, so a checkpoint need not hold it."""
        seed, env = int(cohort.current().block[0]), self.task.set_env
        number = int(self.arrays["batch_number"][seed])
        if seed not in self._draws or self._draws[seed].number != number:
            assert env
            random = np.random.default_rng([self.seed_numbers[seed], number])
            numbers = random.integers(_NUMBERS, size=self.settings.batch_mazes)
            stack = env.maze_set.stack(numbers, every_start=True)
            scene = Scene(stack, env.view, room=self.task.states)
            self._draws[seed] = Draw(number, scene, packed(stack.table(env.rules)))
        return self._draws[seed]

    def _in_stack(self) -> Mapping[str, Tensor]:
        seed = int(cohort.current().block[0])
        with looking_at(self._draw().scene):
            signals = self._agents_update()
        self._time_out(seed)
        self.arrays["batch_number"][seed] += 1
        del self._draws[seed]
        cohort.current().outputs.clear()  # A network that did not learn would keep the old mazes'.
        return signals

    def _time_out(self, seed: int) -> None:
        """End the episode in play, if there is one, since its maze is about to go."""
        in_play, tally = self.arrays["episode_in_play"][seed], TURN.get().tally
        if length := int(in_play[STEPS_TAKEN]):
            sums = tally.sums[seed, slot_of(self.episodes[seed], tally.window)]
            count_episode(sums, in_play[TOTAL_REWARD], in_play[DISCOUNTED_REWARD], length, False)
            self.episodes[seed] += 1
            self.steps[seed] += length
            in_play[:] = 0
