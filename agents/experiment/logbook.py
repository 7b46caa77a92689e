"""What a run tells TensorBoard: its snapshots, as curves, pictures and histograms."""

import numpy as np

from maze_gym.drawing.picture import encode_png

from .._engine.curves import BANDED, band_tags
from .._engine.recorder import Points
from .._engine.training import Snapshot
from .event_file import EventFile
from .pictures import Pictures

_PICTURES = 9  # And one of the untrained agent. TensorBoard shows ten.


class Logbook:
    def __init__(self, board: EventFile, last_exact_point: int, pictures: Pictures) -> None:
        self._board, self._pictures = board, pictures
        self._pictured = set(np.linspace(0, last_exact_point, _PICTURES + 1).round().tolist())

    def begin(self, seeds: int) -> None:
        if seeds > 1:
            self._board.bands({tag: band_tags(tag) for tag in BANDED})

    def add(self, snapshot: Snapshot) -> None:
        self.add_points(snapshot.points)
        if snapshot.exact_point in self._pictured:
            agent, episode = snapshot.agent, snapshot.episode
            if agent.task.states:
                picture = self._pictures.policy()
                self._board.image(episode, "policy/over_values", encode_png(picture), picture.size)
            for name, values in agent.weights().items():
                self._board.histogram(episode, f"weights/{name}", values)
        self._board.flush()

    def add_points(self, points: Points) -> None:
        rows = zip(*(values.tolist() for values in points.values.values()), strict=True)
        for episode, row in zip(points.episodes.tolist(), rows, strict=False):
            pairs = zip(points.values, row, strict=True)
            self._board.scalars(episode, {tag: value for tag, value in pairs if value == value})
