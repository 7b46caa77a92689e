"""Measure an agent on a set of mazes: on those that it trains on, and on others."""

from collections.abc import Iterator

import numpy as np

from maze_gym.arrays import Floats
from maze_gym.errors import InputError
from maze_gym.sets.maze_set import MazeSet
from maze_gym.sets.stack import MazeStack

from ..agent import Agent
from . import exam
from .curves import FOLLOWED, TEST_MAZES, Curves
from .recorder import Recorder

SCORES = tuple(f"{split}_{name}" for name in exam.Marks._fields for split in ("train", "test"))
UNTRAINED = tuple(f"untrained_test_{name}" for name in exam.Marks._fields)

_FEWEST_POINTS, _MOST_POINTS = 16, 40
_UPDATES_TO_A_POINT, _EPISODES_TO_A_POINT = 50, 6000  # Whichever are more.


class SetRecorder(Recorder):
    """`test` has the test mazes, if they are other than the test split of the agent's set."""

    score_names = SCORES

    def __init__(
        self,
        agent: Agent,
        exact_points: int | None = None,
        test: MazeSet | None = None,
        test_mazes: int = TEST_MAZES,
    ) -> None:
        assert agent.task.set_env
        self.env, training = agent.task.set_env, agent.task.set_env.maze_set
        test = test or training.replaced(split="test")
        self.sets = {"train": training, "test": test}
        # With other starts and goals, other files may be usable, and so other sizes.
        self._shape = max(training.shape[0], test.shape[0]), max(training.shape[1], test.shape[1])
        if self._shape != training.shape and not agent.engine.takes_any_size:
            raise InputError(
                "with the test's start and goal, files of up to {} x {} cells are usable, but this "
                "network takes only the {} x {} of training; move those files, or place starts "
                "and goals alike".format(*test.shape, *training.shape)
            )
        # A few training mazes are scored many times over if that gives them other places.
        self.counts = {k: min(one.size or test_mazes, test_mazes) for k, one in self.sets.items()}
        if training.draws_places:
            self.counts["train"] = max(self.counts.values())
        apart = max(_UPDATES_TO_A_POINT * agent.engine.episodes_per_update, _EPISODES_TO_A_POINT)
        points = agent.settings.episodes // apart
        super().__init__(agent, exact_points or int(np.clip(points, _FEWEST_POINTS, _MOST_POINTS)))
        self.arrays["untrained"] = np.full((len(UNTRAINED), agent.settings.seeds), np.nan)

    @property
    def is_exact(self) -> bool:
        return True

    def digests(self) -> dict[str, str]:
        """By split. Each changes if a file of the split does."""
        counts = self.counts | {"train": self.sets["train"].size or self.counts["train"]}
        return {k: exam.digest(one, counts[k]) for k, one in self.sets.items()}

    def stacks(self, split: str, count: int) -> Iterator[MazeStack]:
        """The split's first mazes, padded as they are in training."""
        return exam.stacks(self.sets[split], count, self._shape)

    def different(self, split: str) -> int:
        """How many of the split's scored mazes differ in walls or traps."""
        stacks = self.stacks(split, self.counts[split])
        return len({layout for stack in stacks for layout in stack.layouts()})

    def by_seed(self) -> Curves:
        return super().by_seed() | dict(zip(UNTRAINED, self.arrays["untrained"], strict=True))

    def _exact_scores(self) -> Floats:
        if self.exact_points_done == 0:
            self.arrays["untrained"][...] = self._means("test", self.counts["test"])
        is_last = self.exact_points_done == len(self.exact_rows) - 1
        counts = {k: count if is_last else min(count, FOLLOWED) for k, count in self.counts.items()}
        by_split = [self._means(split, count) for split, count in counts.items()]
        return np.stack(by_split, axis=1).reshape(len(SCORES), -1)

    def _means(self, split: str, count: int) -> Floats:
        """[mark, seed]: over the split's first mazes."""
        stacks, env = self.stacks(split, count), self.env
        parts = [exam.marks([self.agent], stack, env.view, env.rules) for stack in stacks]
        return np.array([mark[0].mean(axis=1) for mark in exam.joined(parts)])


def recorder_for(agent: Agent, exact_points: int | None = None) -> Recorder:
    """An agent that trains on any split but "train" has no unseen mazes to be tested on."""
    env = agent.task.set_env
    return (SetRecorder if env and env.maze_set.split == "train" else Recorder)(agent, exact_points)
