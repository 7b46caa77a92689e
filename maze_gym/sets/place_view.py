"""The observations that show only where the agent is, for the mazes of a set."""

import numpy as np

from ..arrays import Array, Bools, Ints
from ..maze import Maze
from ..observations import MazeInView, ObservationName, Observer, make_observer
from ..views import View
from .stack import Shape


class PlaceView(View):
    """What an observer shows of an empty room, so that a cell looks the same in every maze."""

    def __init__(self, of_room: Observer, columns: int) -> None:
        self.space = of_room.space  # type: ignore[assignment]
        self._of_room, self._columns = of_room, columns

    def backdrops(self, cells: Array, right_walls: Bools, lower_walls: Bools) -> Array:
        return np.zeros((len(cells), 0), np.uint8)

    def see(self, backdrops: Array, mazes: Ints, rows: Ints, columns: Ints) -> Array:
        return self._of_room(rows * self._columns + columns)

    def see_one(self, backdrop: Array, row: int, column: int) -> Array:
        cell = row * self._columns + column
        if self._of_room.kind == "state":
            return cell  # type: ignore[return-value]
        return self._of_room.of_state(cell)


def any_view(
    name: ObservationName, shape: Shape, radius: int | None, picture_size: int | None
) -> View:
    """Any observation that an env takes, for mazes of `shape`."""
    observer = make_observer(name, Maze(np.zeros(shape)), radius, picture_size)
    return observer.view if isinstance(observer, MazeInView) else PlaceView(observer, shape[1])
