"""Measure an agent on a set of mazes: on those that it trains on, and on others."""

import numpy as np

from maze_gym.arrays import Floats
from maze_gym.sets.maze_set import MazeSet

from ..agent import Agent
from . import exam
from .curves import FOLLOWED, Curves
from .recorder import Recorder

SCORES = tuple(f"{split}_{name}" for name in exam.Marks._fields for split in ("train", "test"))
UNTRAINED = "untrained_test_shortest", "untrained_test_regret"
TEST_MAZES = 1000

_FEWEST_POINTS, _MOST_POINTS = 5, 40
_EPISODES_TO_A_POINT = 25_000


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
        # A few training mazes are scored many times over if that gives them other places.
        self.counts = {k: min(one.size or test_mazes, test_mazes) for k, one in self.sets.items()}
        if training.draws_places:
            self.counts["train"] = max(self.counts.values())
        points = agent.settings.episodes // _EPISODES_TO_A_POINT
        super().__init__(agent, exact_points or int(np.clip(points, _FEWEST_POINTS, _MOST_POINTS)))
        self.arrays["untrained"] = np.full((len(UNTRAINED), agent.settings.seeds), np.nan)

    @property
    def is_exact(self) -> bool:
        return True

    def digests(self) -> dict[str, str]:
        """By split. Each changes if a file of the split does, or the rules."""
        counts = self.counts | {"train": self.sets["train"].size or self.counts["train"]}
        return {k: exam.digest(one, counts[k], self.env.rules) for k, one in self.sets.items()}

    def by_seed(self) -> Curves:
        return super().by_seed() | dict(zip(UNTRAINED, self.arrays["untrained"], strict=True))

    def _exact_scores(self) -> Floats:
        is_end = self.exact_points_done in (0, len(self.exact_rows) - 1)
        scores: dict[str, Floats] = {}
        for split, count in self.counts.items():
            marks = self._marks(self.sets[split], count if is_end else min(count, FOLLOWED))
            scores |= {f"{split}_{k}": mark[0].mean(axis=1) for k, mark in marks._asdict().items()}
        if self.exact_points_done == 0:
            self.arrays["untrained"][...] = [
                scores[k.removeprefix("untrained_")] for k in UNTRAINED
            ]
        return np.array([scores[name] for name in SCORES])

    def _marks(self, mazes: MazeSet, count: int) -> exam.Marks:
        world = self.env.view, self.env.rules
        parts = exam.stacks(mazes, count)
        return exam.joined([exam.marks([self.agent], stack, *world) for stack in parts])


def recorder_for(agent: Agent, exact_points: int | None = None) -> Recorder:
    return (SetRecorder if agent.task.set_env else Recorder)(agent, exact_points)
