"""A maze as a Gymnasium env."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from .arrays import Array, Bools
from .errors import InputError
from .formats import LegendSource, MazeSource, load_maze
from .maze import Places
from .maze_table import maze_table
from .observations import ObservationName, make_observer
from .rules import ByCell
from .table_env import TableEnv

if TYPE_CHECKING:
    from .drawing.render import Renderer

Frame = str | Array | None


class MazeEnv(TableEnv):
    """Walk from a start to a goal.

    Observation: by default the agent's "state", which numbers the open cells row by row. With
        `observation="one-hot"` it is that number as a vector, and with "position" the row and
        the column, each scaled to lie from 0 to 1. Three more show the maze itself: "grid" has
        planes for walls, goals, traps and the agent; "local" has the walls, goals and traps within
        `radius` cells of the agent; "pixels" is an RGB picture, `picture_size` pixels a side.
    Actions: 0 up, 1 right, 2 down, 3 left. A move into a wall stays in place. With probability
        `slip` the move goes sideways instead, to the left or the right alike.
    Reward: `goal_reward` for the step into a goal, `trap_reward` for the step into a trap, and
        `step_reward` for any other.
    Start: one of the maze's starts, each as likely.
    End: at a goal or a trap, where `info["is_success"]` says which.

    `maze`, `start`, `goal` and `legend` are as for `load_maze`. With `action_mask=True`, every
    `info` has an `"action_mask"` of the moves that meet no wall.

    An option left at None is as the maze's world file has it, or else as in `Rules`. The options
    that are not named above are those of worlds, which docs/worlds.md describes.
    """

    ACTIONS_ARE = "the integer 0 (up), 1 (right), 2 (down) or 3 (left)"
    _SAME_CHANCES = True

    metadata = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 8}  # noqa: RUF012

    def __init__(
        self,
        maze: MazeSource = "maze16",
        start: Places | None = None,
        goal: Places | None = None,
        *,
        legend: LegendSource | None = None,
        observation: ObservationName = "state",
        radius: int | None = None,
        picture_size: int | None = None,
        slip: float | None = None,
        slip_left: float | None = None,
        slip_right: float | None = None,
        slip_back: float | None = None,
        step_reward: float | None = None,
        goal_reward: float | None = None,
        trap_reward: float | None = None,
        bump_reward: float | None = None,
        cell_reward: ByCell | None = None,
        jump: ByCell | None = None,
        launch: ByCell | None = None,
        wind: Sequence[int] | None = None,
        action_mask: bool = False,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = checked_render_mode(render_mode)
        maze = load_maze(maze, start, goal, legend)
        rules = maze.rules.overridden(wind=wind, cell_reward=cell_reward, jump=jump, launch=launch)
        maze = maze.with_rules(rules)  # What belongs to places is drawn and saved with the maze.
        rules = rules.overridden(
            slip=slip,
            slip_left=slip_left,
            slip_right=slip_right,
            slip_back=slip_back,
            step_reward=step_reward,
            goal_reward=goal_reward,
            trap_reward=trap_reward,
            bump_reward=bump_reward,
        )
        self._renderers: dict[str, Renderer] = {}
        super().__init__(
            maze_table(maze, rules),
            make_observer(observation, maze, radius, picture_size),
            maze=maze,
            rules=rules,
            start=start,
            goal=goal,
            observation=observation,
            radius=radius,
            picture_size=picture_size,
            action_mask=action_mask,
            **vars(rules),
        )

    @cached_property
    def open_moves(self) -> Bools:
        """[state, action]: whether the move meets no wall."""
        return np.asarray(self.maze.moves() != np.arange(self.table.states)[:, None])

    def render(self) -> Any:  # A string, an array or None, as the mode says.
        return self.frame_of(self.s, self.render_mode)

    def frame_of(self, state: int | None, mode: str | None) -> Frame:
        """What `render` would give with the agent at `state`."""
        if mode is None:
            gymnasium.logger.warn("render() needs a render_mode, given to gymnasium.make")
            return None
        if mode not in self._renderers:
            from .drawing.render import Renderer

            pace = self.metadata["render_fps"]
            self._renderers[mode] = Renderer(self.maze, checked_render_mode(mode), pace)
        frame: Frame = self._renderers[mode].render(state)
        return frame

    def close(self) -> None:
        for renderer in self._renderers.values():
            renderer.close()

    def __getstate__(self) -> dict[str, object]:
        return {**super().__getstate__(), "_renderers": {}}


def checked_render_mode(mode: str | None) -> str | None:
    if mode not in (None, *MazeEnv.metadata["render_modes"]):
        raise InputError(f"render_mode must be ansi, rgb_array or human, not {mode!r}")
    return mode
