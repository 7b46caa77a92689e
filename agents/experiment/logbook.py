"""What a run tells TensorBoard: its snapshots, as curves, pictures and histograms."""

import numpy as np

from maze_gym.drawing.picture import encode_png

from .._engine.curves import BANDED, band_tags
from .._engine.recorder import Points, Recorder
from .._engine.training import Snapshot
from .event_file import EventFile
from .pictures import Pictures, greedy_path

_PICTURES = 9  # And one of the untrained agent. TensorBoard shows ten.


class Logbook:
    def __init__(self, board: EventFile, recorder: Recorder) -> None:
        self._board, self._agent, self._pictures = board, recorder.agent, Pictures(recorder)
        last_exact_point = len(recorder.exact_rows) - 1
        self._pictured = set(np.linspace(0, last_exact_point, _PICTURES + 1).round().tolist())

    def begin(self, seeds: int) -> None:
        if seeds > 1:
            self._board.bands({tag: band_tags(tag) for tag in BANDED})

    def add(self, snapshot: Snapshot) -> None:
        self.add_points(snapshot.points)
        if snapshot.exact_point in self._pictured:
            self._add_pictures(snapshot.episode)
            for name, values in snapshot.agent.weights().items():
                self._board.histogram(snapshot.episode, f"weights/{name}", values)
        self._board.flush()

    def finish(self) -> bytes | None:
        """Returns a PNG of the final policy, where one can be drawn."""
        agent, path = self._agent, greedy_path(self._agent)
        if not agent.task.states:
            return None
        picture = self._pictures.policy(path)
        if walk := self._pictures.walk(picture, path):
            self._board.image(agent.episode, "policy/final_walk", walk, picture.size)
        return encode_png(picture, agent.task.maze)

    def _add_pictures(self, episode: int) -> None:
        if self._agent.task.states:
            picture = self._pictures.policy()
            self._board.image(episode, "policy/over_values", encode_png(picture), picture.size)

    def add_points(self, points: Points) -> None:
        rows = zip(*(values.tolist() for values in points.values.values()), strict=True)
        for episode, row in zip(points.episodes.tolist(), rows, strict=False):
            pairs = zip(points.values, row, strict=True)
            self._board.scalars(episode, {tag: value for tag, value in pairs if value == value})
