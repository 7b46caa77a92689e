"""A set of mazes as a Gymnasium env."""

import math
from operator import index
from typing import TYPE_CHECKING, Any, cast

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from gymnasium.wrappers import TimeLimit

from ..arrays import Array, Bools
from ..env import Frame, MazeEnv, checked_render_mode
from ..errors import InputError
from ..formats import LegendSource
from ..maze import Action, Maze
from ..observations import ObservationName
from ..read_only import Fixed, FixedOptions
from ..registration import Fitting
from ..rules import BY_PLACE, NAMES, PLAIN, Rules
from ..streams import MAX_SEED, choose
from ..table_env import unknown_options
from ..views import View
from .deck import Deck
from .given import given_stack
from .maze_set import MazeSet, SetSource
from .place_view import any_view
from .places import Placing
from .splits import Split

if TYPE_CHECKING:
    from ..drawing.render import Renderer

_ONLY_COPY = np.zeros(1, np.int64)
_RULE_OPTIONS = set(NAMES) - {"gamma", *BY_PLACE}
_HINTS = {
    "maze": "its mazes are given as mazes=",
    "seed": "set_seed= picks the mazes, and reset(seed=...) their order",
    **dict.fromkeys(BY_PLACE, "that belongs to the cells of one maze, so use Maze-v0"),
}


class FixedSet(FixedOptions):
    """What the single env and the vector env of a set both say of themselves."""

    maze_set = Fixed[MazeSet]()
    view = Fixed[View]()


class MazeSetEnv(FixedSet, gymnasium.Env[Any, Any]):
    """Walk from a start to a goal, in another maze each episode.

    `mazes`, `split`, `train_mazes`, `start`, `goal` and `legend` are as for `MazeSet`, and
    `set_seed` is its `seed`. `mazes` may also be a `MazeSet`. Within an episode, everything is as
    in `MazeEnv`, but the observation is "grid" by default, and shows smaller mazes padded with
    blocks to the size of the largest. `rule_options` are that env's for slip and for rewards,
    except those that name cells.

    Every `info` has the name of the `"maze"`. `reset(options={"maze": ...})` takes such a name, a
    number in the set, or a `Maze`.
    """

    metadata = MazeEnv.metadata

    def __init__(
        self,
        mazes: MazeSet | SetSource = "wilson:8x8",
        split: Split | None = None,
        *,
        train_mazes: int | None = None,
        start: Placing | None = None,
        goal: Placing | None = None,
        set_seed: int | None = None,
        legend: LegendSource | None = None,
        observation: ObservationName = "grid",
        radius: int | None = None,
        picture_size: int | None = None,
        action_mask: bool = False,
        render_mode: str | None = None,
        **rule_options: float | None,
    ) -> None:
        self.render_mode = checked_render_mode(render_mode)
        rules = _rules_of(rule_options)
        maze_set = _set_of(
            mazes,
            split=split,
            train_mazes=train_mazes,
            start=start,
            goal=goal,
            seed=set_seed,
            legend=legend,
        )
        view = any_view(observation, maze_set.shape, radius, picture_size)
        self._fixed = {"maze_set": maze_set, "rules": rules, "view": view, **vars(rules)}
        self._fixed |= {"observation": observation, "radius": radius, "picture_size": picture_size}
        self._fixed |= {"start": start, "goal": goal, "action_mask": action_mask}
        self.observation_space, self.action_space = view.space, Discrete(len(Action))
        self._deck = Deck(maze_set, rules, view, copies=1)
        self._state: int | None = None
        self._renderers: dict[int, tuple[Maze, Renderer]] = {}  # By copy.
        self._view_table()

    def _view_table(self) -> None:
        """As in `TableEnv`, `step` reads plain attributes and memoryviews, which are quicker."""
        table = self._deck.table
        self._next_state, self._reward = table.next_state.ravel().data, table.reward.ravel().data
        self._terminated = cast("memoryview[bool]", table.terminated.ravel().data)
        self._success = table.success.ravel().data
        self._chances = list(self.rules.turns().values())
        self._see, self._columns = self.view.see_one, self.maze_set.shape[1]
        self._reports_mask = self.action_mask

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if unknown := [name for name in options or () if name != "maze"]:
            raise unknown_options(unknown)
        wanted = options["maze"] if options else None
        given = None if wanted is None else given_stack(self.maze_set, [wanted])
        super().reset(seed=seed)
        if seed is not None or self._state is None:
            first = self.np_random.integers(MAX_SEED) if seed is None else seed & MAX_SEED
            self._deck.seed(_ONLY_COPY, [int(first)])
        self._state = int(self._deck.deal(_ONLY_COPY, given)[0])
        slot, cell = divmod(self._state, self._deck.cells)
        self._first_state = self._state - cell
        self._backdrop, self._name = self._deck.backdrops[slot], self._deck.names[slot]
        info = {"maze": self._name}
        if self._reports_mask:
            info["action_mask"] = self.action_masks().view(np.int8)
        if self.render_mode == "human":
            self.render()
        return self._see(self._backdrop, *self.position), info

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        try:
            move = index(action)
        except TypeError:
            raise self.invalid_action(action) from None
        if not 0 <= move < 4:
            raise self.invalid_action(action)
        if self._state is None:
            raise ResetNeeded("call reset() before step()")

        at, chances = self._state * 4 + move, self._chances
        if len(chances) > 1:
            at = at * len(chances) + choose(chances, self.np_random.random())
        self._state, ended = self._next_state[at], self._terminated[at]
        info = {"is_success": ended and self._success[at], "maze": self._name}
        if self._reports_mask:
            info["action_mask"] = self.action_masks().view(np.int8)
        if self.render_mode == "human":
            self.render()
        row, column = divmod(self._state - self._first_state, self._columns)
        return self._see(self._backdrop, row, column), self._reward[at], ended, False, info

    @property
    def maze(self) -> Maze:
        """The maze of the present episode."""
        return self._deck.maze_at(self._present_state())

    @property
    def position(self) -> tuple[int, int]:
        """The agent's row and column."""
        return divmod(self._present_state() - self._first_state, self._columns)

    @property
    def fitting_limit(self) -> int:
        """The set's time limit, lengthened by as much as slip slows the agent down."""
        return math.ceil(self.maze_set.time_limit / max(self._chances))

    def action_masks(self) -> Bools:
        """Which moves from the agent's cell meet no wall."""
        return np.array(self._deck.open_moves[self._present_state()])

    def _present_state(self) -> int:
        if self._state is None:
            raise ResetNeeded("call reset() first: until then the env is in no maze")
        return self._state

    def invalid_action(self, action: object) -> InputError:
        return InputError(f"invalid action {action!r}: it must be {MazeEnv.ACTIONS_ARE}")

    def render(self) -> Any:  # A string, an array or None, as the mode says.
        if self.render_mode is None:
            return gymnasium.logger.warn("render() needs a render_mode, given to gymnasium.make")
        return self.frame_of(self._deck, self._present_state())

    def frame_of(self, deck: Deck, state: int, copy: int = 0) -> Frame:
        from ..drawing.render import Renderer  # Pillow is slow to load.

        # Pictures keep the padding, since the frames of a video must have one size.
        maze = deck.maze_at(state, padded=self.render_mode != "ansi")
        if copy not in self._renderers or self._renderers[copy][0] != maze:
            pace = self.metadata["render_fps"]
            self._renderers[copy] = maze, Renderer(maze, self.render_mode, pace)
        place = divmod(state % deck.cells, self._columns)
        return self._renderers[copy][1].render(maze.states.item(place))

    def close(self) -> None:
        for _, renderer in self._renderers.values():
            renderer.close()

    def __getstate__(self) -> dict[str, object]:
        views = {name: None for name, value in vars(self).items() if isinstance(value, memoryview)}
        return {**vars(self), **views, "_renderers": {}}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._view_table()


def _rules_of(options: dict[str, float | None]) -> Rules:
    if unknown := min(options.keys() - _RULE_OPTIONS, default=None):
        hint = f"; {_HINTS[unknown]}" if unknown in _HINTS else ""
        raise InputError(f"Mazes-v0 has no option {unknown!r}{hint}")
    return PLAIN.overridden(**options)


def _set_of(mazes: MazeSet | SetSource, **options: object) -> MazeSet:
    given = {name: value for name, value in options.items() if value is not None}
    if isinstance(mazes, MazeSet):
        return mazes.replaced(**given) if given else mazes
    return MazeSet(mazes, **given)  # type: ignore[arg-type]


def fit_limit(env: gymnasium.Env[Any, Any]) -> gymnasium.Env[Any, Any]:
    """The last step of `gymnasium.make`. A limit that the caller gave, or none, stays as it is."""
    if isinstance(env, TimeLimit) and isinstance(env._max_episode_steps, Fitting):
        return TimeLimit(env.env, cast(MazeSetEnv, env.unwrapped).fitting_limit)
    return env
