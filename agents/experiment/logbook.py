"""What a run tells TensorBoard: its snapshots, as curves, pictures and histograms."""

from pathlib import Path

import numpy as np

from maze_gym.drawing.picture import encode_png

from .._engine.curves import BANDED, band_tags
from .._engine.recorder import Points
from .._engine.training import Snapshot
from ..agent import Agent
from ..registry import AGENTS, settings_to_store, stored_name
from ..settings import kinds
from .board import Board
from .env_settings import MazeSettings
from .pictures import Pictures
from .plan import Plan

_PICTURES = 9  # And one of the untrained agent. TensorBoard shows ten.
_METRICS = "exact/solved", "exact/regret", "exact/greedy_regret", "episode/return", "episode/length"


class Logbook:
    def __init__(self, board: Board, last_exact_point: int, pictures: Pictures) -> None:
        self._board, self._pictures = board, pictures
        self._pictured = set(np.linspace(0, last_exact_point, _PICTURES + 1).round().tolist())

    def begin(self, folder: Path, plan: Plan, agent: Agent) -> None:
        settings, maze = agent.settings, plan.maze
        columns: dict[str, object] = {"agent": str, "env": str}
        for owner in [*(kind.Settings for kind in AGENTS.values()), type(settings)]:
            columns |= kinds(owner)
        columns |= dict.fromkeys(MazeSettings().dynamics(), float)
        values = {
            "agent": stored_name(type(agent)),
            "env": plan.label,
            **settings_to_store(settings),
        }
        values |= maze.dynamics() if maze else {}
        given = {name: value for name, value in values.items() if value is not None}
        self._board.hparams("/".join(folder.resolve().parts[-2:]), given, columns, _METRICS)
        if settings.seeds > 1:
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
