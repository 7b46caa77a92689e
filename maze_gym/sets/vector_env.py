"""Many copies of a set's env, each in a maze of its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike

from .._jit.memory import keep_freed_memory
from ..arrays import Array, Bools, Ints
from ..env import Frame
from ..errors import InputError, checked_integer
from ..maze import Maze
from ..read_only import Fixed
from ..vector_env import Arrays, Copies, StepRules, kernels
from .deck import Deck
from .env import FixedSet, MazeSetEnv
from .given import given_stack
from .stack import MazeStack


class MazeSetVectorEnv(FixedSet, Copies):
    """What `gymnasium.make_vec` gives. It acts as a `SyncVectorEnv` of `MazeSetEnv` would.

    Other keyword arguments are those of `MazeSetEnv`. `reset` takes one maze for all the copies,
    or a list with one for each.
    """

    single_env = Fixed[MazeSetEnv]()

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        env = MazeSetEnv(**options)
        count = checked_integer("num_envs", num_envs, 1)
        self._deck = Deck(env.maze_set, env.rules, env.view, count)
        super().__init__(env, count, max_episode_steps, autoreset_mode, env.step_reward)
        self._steps_until_fitted = int(self._fits_limit)
        self._says_more = True
        self._given: MazeStack | None = None  # During a `reset` that names them, each copy's maze.
        keep_freed_memory()  # Observations and new tables are large, however few the copies.
        self._compile()

    def _compile(self) -> None:
        self._observe = self._deck.see
        self._world = tuple(array[None] for array in self._deck.table)
        _, self._move = kernels(self._world, self.rules.bump_reward is not None)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        options = dict(options or {})
        wanted = options.pop("maze", None)
        self._given = None if wanted is None else self._given_mazes(wanted)
        try:
            return super().reset(seed=seed, options=options)
        finally:
            self._given = None

    def _given_mazes(self, given: object) -> MazeStack:
        given = given.tolist() if isinstance(given, np.ndarray) else given
        if not isinstance(given, list | tuple):
            return given_stack(self.maze_set, [given]).taken(np.zeros(self.num_envs, np.intp))
        if len(given) != self.num_envs:
            raise InputError(f"a list of mazes must have one for each of {self.num_envs} copies")
        return given_stack(self.maze_set, given)

    def _seed_copies(self, copies: Ints, seeds: ArrayLike) -> None:
        super()._seed_copies(copies, seeds)
        self._deck.seed(copies, seeds)

    def _restart(self, chosen: Bools) -> None:
        if (copies := np.flatnonzero(chosen)).size:
            given = self._given and self._given.taken(copies)
            self._states[copies], self._elapsed[copies] = self._deck.deal(copies, given), 0

    def _step(
        self, world: Arrays, copies: Arrays, actions: Ints, out: Arrays, rules: StepRules
    ) -> int:
        """The compiled step, after which the copies that were waiting get their next mazes."""
        ended = self._move(world, copies, actions, out, rules)
        states, *_, stepped = out
        if ended >= 0 and not stepped.all():
            self._restart(~stepped)
            states[:] = self._states
        return ended

    def _more_info(self, chosen: Bools) -> dict[str, object]:
        names = self._deck.names.take(self._states // self._deck.cells)
        names[~chosen] = None
        return {"maze": names, "_maze": chosen.copy(), **super()._more_info(chosen)}

    @property
    def mazes(self) -> list[Maze]:
        """The maze that each copy is in."""
        return [self._deck.maze_at(state) for state in self._present_states().tolist()]

    def action_masks(self) -> Bools:
        return self._deck.open_moves[self._present_states()]

    def _frame(self, copy: int) -> Frame:
        return self.single_env.frame_of(self._deck, self._present_states().item(copy), copy)

    def _present_states(self) -> Ints:
        if not self._has_reset:
            raise ResetNeeded("call reset() first: until then the copies are in no maze")
        return self._states

    def _fitting_limit(self) -> int:
        return self.single_env.fitting_limit

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_move": None, "_world": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._compile()
