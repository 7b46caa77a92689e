"""The envs' render modes."""

import os
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from ..arrays import Array
from ..floor_plan import FloorPlan
from .chart import Chart
from .painter import Painter
from .palette import COLOURS
from .text import draw_text

if TYPE_CHECKING:
    from pygame.time import Clock

_MAX_WINDOW = 1000  # Pixels a side.
_LARGEST_PITCH = 72  # Frames are drawn at every step, so they stay small.


class Renderer:
    def __init__(self, maze: FloorPlan, mode: str | None, frames_per_second: int) -> None:
        self._maze, self._mode, self._frames_per_second = maze, mode, frames_per_second
        self._clock: Clock | None = None

    @cached_property
    def _painter(self) -> Painter:
        return Painter(Chart.of_maze(self._maze), largest_pitch=_LARGEST_PITCH)

    @cached_property
    def _background(self) -> tuple[Array, Array]:
        """As palette numbers, and as RGB."""
        picture = self._painter.paint()
        return np.asarray(picture), np.asarray(picture.convert("RGB"))

    def render(self, state: int | None) -> str | Array | None:
        if self._mode == "ansi":
            return draw_text(self._maze, agent=state) + "\n"
        pixels, frame = self._background[0], self._background[1].copy()
        if state is not None:
            box, agent = self._painter.agent_on(pixels, state)
            frame[box] = COLOURS.take(agent, axis=0)
        if self._mode == "rgb_array":
            return frame
        self._show(Image.fromarray(frame))
        return None

    def _show(self, frame: Image.Image) -> None:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        import pygame

        frame.thumbnail((_MAX_WINDOW, _MAX_WINDOW))
        window = pygame.display.get_surface()
        if window is None or window.get_size() != frame.size:
            pygame.display.init()
            pygame.display.set_caption("maze-gym")
            window = pygame.display.set_mode(frame.size)
        self._clock = self._clock or pygame.time.Clock()
        window.blit(pygame.image.frombytes(frame.tobytes(), frame.size, "RGB"), (0, 0))
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(self._frames_per_second)

    def close(self) -> None:
        if self._clock is not None:
            import pygame

            pygame.display.quit()
            self._clock = None
