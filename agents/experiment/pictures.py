"""Pictures of what an agent's first seed has learned."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from maze_gym.drawing.chart import Chart, toy_text_chart
from maze_gym.drawing.legend import HeatScale
from maze_gym.drawing.painter import Painter
from maze_gym.drawing.picture import draw_policy_grid, encode_frames
from maze_gym.exact.chain import Chain
from maze_gym.exact.evaluation import state_values
from maze_gym.exact.policies import follow
from maze_gym.exact.solution import Solution

from .._engine.recorder import Recorder
from ..agent import FIRST_SEED, Agent


def greedy_path(agent: Agent) -> list[int]:
    transitions = agent.task.transitions
    return follow(transitions, agent.table.argmax(axis=1)) if transitions else []


class Pictures:
    """All of a run's pictures have one scale, so that learning shows as a change of colour."""

    def __init__(self, recorder: Recorder) -> None:
        self._agent, task = recorder.agent, recorder.agent.task
        self._painter: Painter | None = None
        if recorder.scorer:
            chart = Chart.of_maze(task.maze) if task.maze else toy_text_chart(task.env)
            self._painter = chart and Painter(chart, value_scale(recorder.scorer.solution))

    def policy(self, path: Sequence[int] = ()) -> Image.Image:
        """The policy as it acts, over its exact values."""
        agent = self._agent
        policies, transitions = agent.probabilities(FIRST_SEED), agent.task.transitions
        if self._painter is None or transitions is None:
            return draw_policy_grid(policies[0])
        values = state_values(Chain(transitions, policies), agent.settings.gamma)
        return self._painter.paint(policies[0], values, self._painter.charted(path))

    def walk(self, picture: Image.Image, path: Sequence[int]) -> bytes | None:
        """A GIF over one of these pictures, where the env has a chart."""
        if self._painter is None or not (path := self._painter.charted(path)):
            return None
        return encode_frames(picture, self._painter, path, self._agent.task.maze)


def value_scale(solution: Solution) -> HeatScale:
    """From the value of getting nowhere to the highest optimal value."""
    table, gamma = solution.table, solution.gamma
    optimal = HeatScale.spanning("", solution.values[table.reachable & ~table.terminal])
    low = 0.0
    if (step := table.reward[~table.terminated].max(initial=-np.inf)) < 0:
        # With γ near 1, wandering is so dear that all good policies would look alike beside it.
        near = optimal.low - max(optimal.high - optimal.low, abs(optimal.high))
        low = max(step / (1 - gamma), near) if gamma < 1 else near
    low, high = min(low, optimal.low), optimal.high
    if low == high:  # Nothing is worth reaching, or every optimal value is infinite.
        low, high = min(low, table.reward.min()), max(high, table.reward.max())
    return HeatScale("exact value of this policy", low, high, table.reward.min() < 0)
