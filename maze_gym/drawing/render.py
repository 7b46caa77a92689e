"""The envs' render modes."""

import os
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from ..maze import Maze
from .picture import draw_agent, draw_picture
from .text import draw_text

_MAX_WINDOW = 1000  # Pixels a side.


class Renderer:
    def __init__(self, maze: Maze, mode: str | None, frames_per_second: int) -> None:
        self._maze, self._mode, self._frames_per_second = maze, mode, frames_per_second
        self._clock: Any = None

    @cached_property
    def _background(self) -> Image.Image:
        return draw_picture(self._maze).convert("RGB")

    def render(self, state: int | None) -> Any:
        if self._mode == "ansi":
            return draw_text(self._maze, agent=state) + "\n"
        frame = self._background
        if state is not None:
            frame = draw_agent(frame, self._maze, state)
        if self._mode == "rgb_array":
            return np.array(frame)
        self._show(frame)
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
