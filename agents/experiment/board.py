"""Log the curves of your own learner so that they overlay our agents' in TensorBoard."""

import logging
import os
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Self

from .event_file import EventFile, event_path, last_steps
from .files import first_free, numbered
from .open_boards import wait_until_forgotten


class Board:
    """Writes curves to `folder`, where TensorBoard sees each point at once.

    A later `Board` on the same folder goes on with its curves if it starts beyond their last step.
    Otherwise it is another run, and gets a folder with a number. `self.folder` is the one in use.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        if not self.folder.exists():
            wait_until_forgotten(self.folder.parent)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._file: EventFile | None = None

    def scalars(self, step: int, values: Mapping[str, float]) -> None:
        """Add a point to each curve. To match our agents, `step` counts episodes."""
        if not values:
            return
        if self._file is None:
            self.folder = self._folder_for(step, values)
            self._file = EventFile(self.folder)
        self._file.scalars(step, values)
        self.flush()

    def flush(self) -> None:
        if self._file:
            self._file.flush()

    def close(self) -> None:
        if self._file:
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _folder_for(self, step: int, values: Mapping[str, float]) -> Path:
        asked = self.folder if self.folder.name not in ("", "..") else self.folder.resolve()
        latest = [asked, *takewhile(event_path, numbered(asked))][-1]
        reached = last_steps(latest)
        if all(step > reached[tag] for tag in values if tag in reached):
            return latest
        free = first_free(asked)
        logging.getLogger("maze_gym").warning(
            "%s already has these curves, so the new ones go in %s.", latest, free
        )
        return free
