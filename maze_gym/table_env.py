"""A Gymnasium env that does nothing but sample a transition table."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import index
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete

from .arrays import Array, Bools
from .errors import InputError
from .observations import Observer
from .read_only import FixedTask, TransitionLists
from .streams import choose
from .table import TransitionTable


class TableEnv(FixedTask, gymnasium.Env[Any, Any]):
    """The base of `MazeEnv` and `MdpEnv`. `fixed` are the attributes that cannot be changed."""

    ACTIONS_ARE = "an integer from 0 to {last}"
    _SAME_CHANCES = False  # Whether every action's outcomes are as likely as the first action's.

    def __init__(self, table: TransitionTable, observer: Observer, /, **fixed: object) -> None:
        self._fixed = {**fixed, "table": table, "observer": observer}
        self.observation_space = observer.space
        self.action_space = Discrete(table.actions)
        self.s: int | None = None  # The current state, under toy_text's name.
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
        self._actions, self._outcomes = table.probability.shape[1:]
        self._start_weights = table.start_weights.tolist()
        self._probability = cast("Sequence[float]", table.probability.ravel().data)
        self._chances = table.probability[0, 0].tolist() if self._SAME_CHANCES else None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int | Array, dict[str, Any]]:
        if options:
            raise unknown_options(options)
        super().reset(seed=seed)
        starts = self._starts
        if self._start_weights:
            self.s = starts[choose(self._start_weights, self.np_random.random())]
        else:
            self.s = starts[int(self.np_random.integers(len(starts))) if len(starts) > 1 else 0]
        if self.render_mode == "human":
            self.render()
        observation = self._observe(self.s) if self._observe else self.s
        return observation, {"action_mask": self._info_mask()} if self._reports_mask else {}

    def step(self, action: int) -> tuple[int | Array, float, bool, bool, dict[str, Any]]:
        try:
            move = index(action)
        except TypeError:
            raise self.invalid_action(action) from None
        if not 0 <= move < self._actions:
            raise self.invalid_action(action)
        if self.s is None:
            raise ResetNeeded("call reset() before step()")

        outcome = self.s * self._actions + move
        if self._outcomes > 1:
            outcome *= self._outcomes
            chances = self._chances or self._probability[outcome : outcome + self._outcomes]
            outcome += choose(chances, self.np_random.random())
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
        """[state, action]. Only a maze has walls."""
        return np.ones((self.table.states, self.table.actions), dtype=bool)

    def _info_mask(self) -> Array:
        return self.action_masks().view(np.int8)  # The type that `Discrete.sample` wants.

    def invalid_action(self, action: object) -> InputError:
        allowed = self.ACTIONS_ARE.format(last=self._actions - 1)
        return InputError(f"invalid action {action!r}: it must be {allowed}")

    def __getstate__(self) -> dict[str, object]:
        views = {name: None for name, value in vars(self).items() if isinstance(value, memoryview)}
        return {**vars(self), **views, "_fixed": {**self._fixed, "P": None}}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._view_table()


def unknown_options(names: Iterable[object]) -> InputError:
    return InputError(
        f"reset has no option {', '.join(map(repr, names))}; "
        "the maze, start, goal and the rest are arguments of gymnasium.make"
    )
