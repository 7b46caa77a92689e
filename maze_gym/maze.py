"""A maze as users hold it: a floor plan that can draw itself."""

import hashlib

from .drawing.text import draw_text
from .floor_plan import MAX_CELLS, OFFSETS, Action, Cell, FloorPlan, Places, check_size
from .rules import PLAIN, Position

__all__ = ["MAX_CELLS", "OFFSETS", "Action", "Cell", "Maze", "Places", "Position", "check_size"]


class Maze(FloorPlan):
    """An immutable grid of cells with thin walls between them. `load_maze` makes one.

    It prints as a wall drawing or, if it has rules, as a world file. It shows itself as a picture
    in a notebook. Its arrays and methods are those of `FloorPlan`.
    """

    @property
    def numbering(self) -> str:
        """A digest that two mazes share if each state's number is for the same cell in both."""
        return hashlib.sha256(self.positions.astype("<u4").tobytes()).hexdigest()[:16]

    def __str__(self) -> str:
        return draw_text(self) if self.rules == PLAIN else self.as_world_file()

    def as_world_file(self) -> str:
        return f'grid = """\n{self.with_rules(PLAIN)}\n"""\n{self.rules.as_toml()}'.rstrip()

    def _repr_png_(self) -> bytes:
        from .drawing.picture import draw_picture, encode_png  # Pillow is slow to load.

        return encode_png(draw_picture(self), self)
