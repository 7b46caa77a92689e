"""A maze as a Gymnasium env."""

from functools import cached_property
from operator import index
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete

from .arrays import Array, Bools
from .errors import InputError
from .formats import LegendSource, MazeSource, load_maze
from .maze import Action
from .observations import ObservationName, make_observer
from .streams import choose
from .table import Transitions, maze_table

if TYPE_CHECKING:
    from .drawing.render import Renderer


class MazeEnv(gymnasium.Env[Any, Any]):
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
        start: Any = None,
        goal: Any = None,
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
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f"render_mode must be ansi, rgb_array or human, not {render_mode!r}")
        self.render_mode = render_mode
        self.maze = load_maze(maze, start, goal, legend)
        self.table = maze_table(self.maze, slip, step_reward, goal_reward, trap_reward)
        self.observer = make_observer(observation, self.maze)
        self._shows_state = self.observer.kind == "state"
        self.observation_space = self.observer.space
        self.action_space = Discrete(len(Action))
        self.P = Transitions(self.table)
        self.initial_state_distrib = self.table.start_probability.copy()
        self.s: Any = None  # The current state, under toy_text's name.
        self.reports_mask = action_mask
        self._view_table()

    def _view_table(self) -> None:
        # Memoryviews give plain Python numbers, several times faster than indexing an array.
        table = self.table
        self._next_state: Any = table.next_state.ravel().data
        self._reward: Any = table.reward.ravel().data
        self._terminated: Any = table.terminated.ravel().data
        self._chances = None if table.deterministic else table.probability[0, 0].tolist()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int | Array, dict[str, Any]]:
        if options and {"start", "goal"} & options.keys():
            raise InputError("start and goal are arguments of gymnasium.make, not options of reset")
        super().reset(seed=seed)
        starts = self.table.starts
        self.s = int(starts[self.np_random.integers(len(starts)) if len(starts) > 1 else 0])
        if self.render_mode == "human":
            self.render()
        observation = self.s if self._shows_state else self.observer.of_state(self.s)
        return observation, {"action_mask": self._info_mask()} if self.reports_mask else {}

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
        info: dict[str, Any] = {"is_success": terminated and self.table.success.item(outcome)}
        if self.reports_mask:
            info["action_mask"] = self._info_mask()
        if self.render_mode == "human":
            self.render()
        observation = self.s if self._shows_state else self.observer.of_state(self.s)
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

    @cached_property
    def renderer(self) -> "Renderer":
        from .drawing.render import Renderer

        return Renderer(self.maze, self.render_mode, self.metadata["render_fps"])

    def render(self) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn("render() needs a render_mode, given to gymnasium.make")
            return None
        return self.renderer.render(self.s)

    def close(self) -> None:
        if "renderer" in vars(self):
            self.renderer.close()

    def __getstate__(self) -> dict[str, Any]:
        rebuilt = ("_next_state", "_reward", "_terminated", "renderer")
        return {name: value for name, value in vars(self).items() if name not in rebuilt}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._view_table()


def invalid_action(action: object) -> InputError:
    return InputError(
        f"invalid action {action!r}: it must be the integer 0 (up), 1 (right), 2 (down) or 3 (left)"
    )
