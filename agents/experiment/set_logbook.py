"""What a run on a set of mazes tells TensorBoard, beside what every run does.

A chart has one line for each folder. So the scores on the training and on the test mazes go under
one tag, in two folders inside the run's.
"""

from pathlib import Path

import numpy as np
from PIL.Image import Image

from maze_gym.drawing.picture import encode_png
from maze_gym.drawing.sheet import draw_sheet

from .._engine.curves import Curves
from .._engine.set_recorder import SetRecorder
from .._engine.training import Snapshot
from .event_file import EventFile, last_steps
from .folder import SPLITS
from .logbook import Logbook
from .set_pictures import policy_picture
from .tags import GENERALISATION

_PICTURED_MAZES = 4


class SetLogbook(Logbook):
    def __init__(self, board: EventFile, recorder: SetRecorder, folder: Path) -> None:
        super().__init__(board, recorder)
        self._recorder, self._folder = recorder, folder

    def add(self, snapshot: Snapshot) -> None:
        super().add(snapshot)
        if snapshot.exact_point is not None:
            log_splits(self._folder, snapshot.curves)

    def finish(self) -> bytes:
        log_splits(self._folder, self._recorder.curves)
        return encode_png(draw_sheet(self._policies()))

    def _add_pictures(self, episode: int) -> None:
        for number, picture in enumerate(self._policies(), start=1):
            tag = f"policy/test_maze_{number}"
            self._board.image(episode, tag, encode_png(picture), picture.size)

    def _policies(self) -> list[Image]:
        recorder, env = self._recorder, self._recorder.env
        parts = recorder.stacks("test", min(recorder.counts["test"], _PICTURED_MAZES))
        stacks = (part.taken(np.array([at])) for part in parts for at in range(len(part)))
        return [policy_picture(self._agent, stack, env.view, env.rules) for stack in stacks]


def log_splits(folder: Path, curves: Curves) -> None:
    """Add the points that the folders lack. A resumed run gives the same ones, so none must go."""
    for split in SPLITS:
        (place := folder / split).mkdir(exist_ok=True)
        lines = {tag: curves[f"exact/{split}_{name}"] for name, tag in GENERALISATION.items()}
        is_new = curves["episode"] > max(last_steps(place).values(), default=-1)
        with EventFile(place) as file:
            for row in np.flatnonzero(is_new & ~np.isnan(curves["exact/test_shortest"])):
                file.scalars(int(curves["episode"][row]), {t: v[row] for t, v in lines.items()})
