"""Close points for the first episodes of a leg.

In a long run, each point of the recorder's curves stands for a window of many episodes. Someone
who goes an episode at a time, or has just moved a wall, wants to see each one.
"""

import numpy as np

from maze_gym.arrays import Floats

from ..._engine.recorder import Recorder
from ..._engine.stepper import NO_EPISODE
from ...agent import FIRST_SEED
from .frames import Curve
from .leg import LENGTH, REGRET

_CLOSENESS = 16  # The gap to the next point is the episodes so far over this, or 1.


class Opening:
    """It covers the episodes from `first` until its points are as far apart as the windows."""

    def __init__(self, recorder: Recorder, first: int) -> None:
        self._recorder, self._first, edges = recorder, first, recorder.episodes
        row = min(int(np.searchsorted(edges, first)) + _CLOSENESS, len(edges) - 1)
        self._last = int(edges[row]) if edges[1] > 1 else -1
        self.points: Floats = np.empty((0, 3))  # The episode, the steps so far, and the regret.

    @property
    def due(self) -> int:
        """The episode of the next point."""
        if not len(self.points):
            return self._first if self._last >= 0 else NO_EPISODE
        latest = int(self.points[-1, 0])
        gap = max((latest - self._first) // _CLOSENESS, 1)
        return min(latest + gap, self._last) if latest < self._last else NO_EPISODE

    def add_if_due(self) -> None:
        agent, scorer = self._recorder.agent, self._recorder.scorer
        if scorer and agent.episode >= self.due:
            solution = scorer.solution
            regrets, _ = solution.regrets(solution.scale.values(agent.probabilities(FIRST_SEED)))
            self.points = np.vstack([self.points, [agent.episode, agent.steps, regrets[0]]])

    def before(self, tag: str, recorded: Curve) -> Curve:
        """The recorder's curve, with these points in place of its first."""
        if tag not in (REGRET, LENGTH):
            return recorded
        episodes, steps, regrets = self.points.T
        lengths = episodes[1:], np.diff(steps) / np.diff(episodes)
        (x, y), later = (episodes, regrets) if tag == REGRET else lengths, recorded.x > self._last
        return Curve(np.append(x, recorded.x[later]), np.append(y, recorded.y[later]))
