"""The mazes and worlds that have names."""

from pathlib import Path

_WORLD_FILES = sorted(Path(__file__).with_name("worlds").glob("*.toml"))

NAMED_MAZES = {
    # Tomoshi Otsuki, "Reinforcement learning in a maze" (slides, 2017). The exit is a 17th cell.
    "maze16": """
+---+---+---+---+---+
| S             |###|
+   +---+---+   +---+
|           |   |###|
+   +   +   +   +---+
|   |   |   |   |###|
+---+   +   +---+---+
|       |         G |
+---+---+---+---+---+
""",
    # Sutton and Barto, "Reinforcement Learning: An Introduction", example 8.1.
    "dyna": """
.......#G
..#....#.
S.#....#.
..#......
.....#...
.........
""",
    # The rooms of Sutton, Precup and Singh (1999), crossed from corner to corner.
    "four-rooms": """
#############
#S....#.....#
#.....#.....#
#...........#
#.....#.....#
#.....#.....#
##.####.....#
#.....###.###
#.....#.....#
#.....#.....#
#...........#
#.....#....G#
#############
""",
    **{path.stem: path.read_text("utf-8") for path in _WORLD_FILES},
}
