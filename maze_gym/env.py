"""A maze as a Gymnasium env."""

from collections.abc import Iterable
from functools import cached_property
from operator import index
from typing import TYPE_CHECKING, Any, cast

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete

from .arrays import Array, Bools
from .errors import InputError
from .formats import LegendSource, MazeSource, load_maze
from .maze import Action, Places
from .observations import ObservationName, make_observer
from .read_only import FixedTask, TransitionLists
from .streams import choose
from .table import maze_table

if TYPE_CHECKING:
    from .drawing.render import Renderer

Frame = str | Array | None


class MazeEnv(FixedTask, gymnasium.Env[Any, Any]):
    """Walk from a start to a goal.

    Observation: by default the agent's "state", which numbers the open cells row by row. With
        `observation="one-hot"` it is that number as a vector, and with "position" the row and
        the column, each scaled to lie from 0 to 1.
    Actions: 0 up, 1 right, 2 down, 3 left. A move into a wall stays in place. With probability
        `slip` the move goes sideways instead, to the left or the right alike.
    Reward: `goal_reward` for the step into a goal, `trap_reward` for the step into a trap, and
        `step_reward` for any other.
    Start: one of the maze's starts, each as likely.
    End: at a goal or a trap, where `info["is_success"]` says which.

    `maze`, `start`, `goal` and `legend` are as for `load_maze`. With `action_mask=True`, every
    `info` has an `"action_mask"` of the moves that meet no wall.
    """

    metadata = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 8}  # noqa: RUF012

    def __init__(
        self,
        maze: MazeSource = "maze16",
        start: Places | None = None,
        goal: Places | None = None,
        *,
        legend: LegendSource | None = None,
        observation: ObservationName = "state",
        slip: float = 0.0,
        step_reward: float = 0.0,
        goal_reward: float = 1.0,
        trap_reward: float = 0.0,
        action_mask: bool = False,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = _checked_render_mode(render_mode)
        maze = load_maze(maze, start, goal, legend)
        self._fixed = {
            "maze": maze,
            "start": start,
            "goal": goal,
            "observation": observation,
            "slip": slip,
            "step_reward": step_reward,
            "goal_reward": goal_reward,
            "trap_reward": trap_reward,
            "action_mask": action_mask,
            "table": maze_table(maze, slip, step_reward, goal_reward, trap_reward),
            "observer": make_observer(observation, maze),
        }
        self.observation_space = self.observer.space
        self.action_space = Discrete(len(Action))
        self.s: int | None = None  # The current state, under toy_text's name.
        self._renderers: dict[str, Renderer] = {}
        self._view_table()

    def _view_table(self) -> None:
        table = self.table
        start_chances = table.start_probability.view()
        start_chances.flags.writeable = False
        self._fixed |= {"P": TransitionLists(table), "initial_state_distrib": start_chances}
        # The rest is for `step`. Plain attributes are quicker to read than fixed ones, and
        # memoryviews give Python numbers several times faster than indexing an array does.
        self._observe = None if self.observer.kind == "state" else self.observer.of_state
        self._reports_mask = self.action_mask
        self._starts = table.starts.data
        self._next_state = table.next_state.ravel().data
        self._reward = table.reward.ravel().data
        self._terminated = cast("memoryview[bool]", table.terminated.ravel().data)
        self._success = table.success.ravel().data
        self._chances = None if table.deterministic else table.probability[0, 0].tolist()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int | Array, dict[str, Any]]:
        if options:
            raise unknown_options(options)
        super().reset(seed=seed)
        starts = self._starts
        self.s = starts[int(self.np_random.integers(len(starts))) if len(starts) > 1 else 0]
        if self.render_mode == "human":
            self.render()
        observation = self._observe(self.s) if self._observe else self.s
        return observation, {"action_mask": self._info_mask()} if self._reports_mask else {}

    def step(self, action: int) -> tuple[int | Array, float, bool, bool, dict[str, Any]]:
        try:
            move = index(action)
        except TypeError:
            raise invalid_action(action) from None
        if not 0 <= move < 4:
            raise invalid_action(action)
        if self.s is None:
            raise ResetNeeded("call reset() before step()")

        outcome = self.s * 4 + move
        if self._chances:
            outcome = outcome * len(self._chances) + choose(self._chances, self.np_random.random())
        self.s = self._next_state[outcome]
        terminated = self._terminated[outcome]
        # The env cannot see its time limit, so any step may be an episode's last.
        info: dict[str, Any] = {"is_success": terminated and self._success[outcome]}
        if self._reports_mask:
            info["action_mask"] = self._info_mask()
        if self.render_mode == "human":
            self.render()
        observation = self._observe(self.s) if self._observe else self.s
        return observation, self._reward[outcome], terminated, False, info

    def action_masks(self) -> Bools:
        """Which moves from the current state meet no wall."""
        if self.s is None:
            raise ResetNeeded("call reset() before action_masks()")
        return np.array(self.open_moves[self.s])

    @cached_property
    def open_moves(self) -> Bools:
        """[state, action]: whether the move meets no wall."""
        return np.asarray(self.maze.moves() != np.arange(self.table.states)[:, None])

    def _info_mask(self) -> Array:
        return self.action_masks().view(np.int8)  # The type that `Discrete.sample` wants.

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
            self._renderers[mode] = Renderer(self.maze, _checked_render_mode(mode), pace)
        frame: Frame = self._renderers[mode].render(state)
        return frame

    def close(self) -> None:
        for renderer in self._renderers.values():
            renderer.close()

    def __getstate__(self) -> dict[str, object]:
        views = dict.fromkeys(["_next_state", "_reward", "_terminated", "_success", "_starts"])
        return {**vars(self), **views, "_renderers": {}, "_fixed": {**self._fixed, "P": None}}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._view_table()


def _checked_render_mode(mode: str | None) -> str | None:
    if mode not in (None, *MazeEnv.metadata["render_modes"]):
        raise InputError(f"render_mode must be ansi, rgb_array or human, not {mode!r}")
    return mode


def unknown_options(names: Iterable[object]) -> InputError:
    return InputError(
        f"reset has no option {', '.join(map(repr, names))}; "
        "the maze, start, goal and the rest are arguments of gymnasium.make"
    )


def invalid_action(action: object) -> InputError:
    return InputError(
        f"invalid action {action!r}: it must be the integer 0 (up), 1 (right), 2 (down) or 3 (left)"
    )
