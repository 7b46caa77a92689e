"""What the drawing tools do to a world. The result may be unfinished, or have no solution."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from maze_gym import Cell, InputError, Maze
from maze_gym.arrays import Bools
from maze_gym.rules import PLAIN, Position, Rules

# The rules that are not tied to single cells, as the page lists them.
RULE_LABELS = {
    "slip": "Slip",
    "step_reward": "Step reward",
    "goal_reward": "Goal reward",
    "trap_reward": "Trap reward",
    "bump_reward": "Bump reward",
    "wind": "Wind",
}


def with_walls(
    maze: Maze, right: Collection[Position], lower: Collection[Position], standing: bool
) -> Maze:
    """Build or remove the walls at the right of some cells, and below others."""
    right_walls, lower_walls = maze.right_walls.copy(), maze.lower_walls.copy()
    right_walls[_mask(maze, right)] = lower_walls[_mask(maze, lower)] = standing
    return Maze(maze.cells, right_walls, lower_walls, maze.rules)


def with_cells(maze: Maze, places: Collection[Position], kind: Cell, alone: bool = False) -> Maze:
    """Make cells of one kind, without their own rules. With `alone`, no others keep that kind."""
    chosen = _mask(maze, places)
    cleared = chosen | (maze.cells == kind) if alone else chosen
    cells = np.where(chosen, kind, np.where(cleared, Cell.FLOOR, maze.cells))
    # A block's sides count as walls, and must go with it.
    freed = ~maze.open & (cells != Cell.BLOCK)
    right_walls = maze.right_walls & ~(freed | np.roll(freed, -1, axis=1))
    lower_walls = maze.lower_walls & ~(freed | np.roll(freed, -1, axis=0))

    def stays(source: Position, target: object) -> bool:
        lands_on_block = isinstance(target, tuple) and cells[target] == Cell.BLOCK
        return not (cleared[source] or lands_on_block)

    rules = replace(
        maze.rules,
        cell_reward={at: pay for at, pay in maze.rules.cell_reward.items() if not cleared[at]},
        jump={at: to for at, to in maze.rules.jump.items() if stays(at, to)},
        launch={at: to for at, to in maze.rules.launch.items() if stays(at, to)},
    )
    return Maze(cells, right_walls, lower_walls, rules)


def with_rewards(maze: Maze, places: Collection[Position], reward: object) -> Maze:
    """Give cells a reward of their own, or with None take it away. Blocks are passed over."""
    places = [
        (row, column) for row, column in np.argwhere(_mask(maze, places) & maze.open).tolist()
    ]
    if reward is None:
        return maze.with_rules(maze.rules.without_rewards_at(places))
    return maze.with_rules(maze.rules.overridden(cell_reward=dict.fromkeys(places, reward)))


def with_rule(maze: Maze, name: str, value: object) -> Maze:
    """None puts back the rule of a plain maze."""
    if name not in RULE_LABELS:
        raise InputError(f"there is no rule {name!r}")
    plain = replace(maze.rules, **{name: getattr(PLAIN, name)})
    rules = plain.overridden(**{name: getattr(PLAIN, name) if value is None else value})
    rules.turns()  # Refuses chances that add up to more than 1.
    return maze.with_rules(rules)


def rule_values(rules: Rules) -> Mapping[str, object]:
    """As the page shows them. Slip is the chance of going astray in any direction."""
    slip = round(1 - rules.turns().get(0, 0), 12)
    return {name: getattr(rules, name) for name in RULE_LABELS} | {"slip": slip}


def _mask(maze: Maze, places: Collection[Position]) -> Bools:
    rows, columns = maze.shape
    if outside := [(r, c) for r, c in places if not (0 <= r < rows and 0 <= c < columns)]:
        raise InputError(f"the cell {outside[0]} is outside the {rows} x {columns} world")
    mask = np.zeros(maze.shape, dtype=bool)
    mask[tuple(np.array(list(places), dtype=int).reshape(-1, 2).T)] = True
    return mask
