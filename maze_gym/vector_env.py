"""Many copies of a maze or of an MDP, stepped by one compiled loop."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Protocol, cast

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from ._jit.compiling import compiled
from ._jit.dynamics import Dynamics, draw_outcome, draw_start, packed
from ._jit.memory import keep_freed_memory
from ._jit.views import pick, short_sizes
from .arrays import Array, Bools, Ints
from .env import Frame, MazeEnv
from .errors import InputError, checked_integer
from .mdp import MdpEnv
from .read_only import Fixed, FixedOptions, FixedTask
from .registration import Fitting
from .streams import MAX_SEED, Stream, seed_words
from .table_env import TableEnv, unknown_options
from .time_limits import SHORTEST_LIMIT, fitting_limit

Arrays = tuple[Array, ...]
StepRules = tuple[int, bool, float]  # The time limit, whether resets are manual, a step's reward.

_ENDED = -1  # In place of a copy's step count, while it waits for a reset.
_NO_LIMIT = 2**31 - 1  # Step counts stop just short of this.
_BAD_ACTION, _RESET_NEEDED = -1, -2
_NO_SIZES = ((0,),)
_INT64 = np.dtype(np.int64)
_MANY_COPIES = 4096  # From here up, a step's results are large enough for malloc to hand back.


class SingleEnv(Protocol):
    """What the copies are copies of."""

    _fixed: dict[str, object]
    render_mode: str | None
    observation_space: gymnasium.Space[Any]
    action_space: gymnasium.Space[Any]

    def invalid_action(self, action: object) -> InputError: ...
    def close(self) -> None: ...


class Copies(FixedOptions, VectorEnv[Array, Array, Array]):
    """The base of our vector envs: seeding, time limits and the autoreset modes.

    A subclass says which table the copies are in, and how their episodes start.
    """

    metadata = {**MazeEnv.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    num_envs = Fixed[int]()
    max_episode_steps = Fixed[int | None]()
    autoreset_mode = Fixed[AutoresetMode]()

    _world: Arrays
    _step: Callable[..., int]
    _observe: Callable[[Ints], Array]
    _shows_states = False  # Whether the observations are the states themselves.

    def __init__(
        self,
        single_env: SingleEnv,
        num_envs: int,
        max_episode_steps: int | None,
        autoreset_mode: AutoresetMode | str,
        step_reward: float,
    ) -> None:
        num_envs = checked_integer("num_envs", num_envs, 1)
        self._fits_limit = max_episode_steps is None or isinstance(max_episode_steps, Fitting)
        # A fitting limit takes time to derive, so that waits until an episode could reach it.
        self._steps_until_fitted = SHORTEST_LIMIT if self._fits_limit else 0
        step_limit = _NO_LIMIT
        if not self._fits_limit and max_episode_steps != -1:
            step_limit = checked_integer("max_episode_steps", max_episode_steps, 1, _NO_LIMIT - 1)
        self._single_env = single_env
        self._fixed = single_env._fixed | {
            "num_envs": num_envs,
            "max_episode_steps": max_episode_steps,
            "autoreset_mode": AutoresetMode(autoreset_mode),
            "single_env": single_env,
        }
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self._says_more = self.action_mask  # Whether `_more_info` has anything.
        self.render_mode = single_env.render_mode
        self.single_observation_space = single_env.observation_space
        self.single_action_space = single_env.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

        self._same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        manual = self.autoreset_mode is AutoresetMode.DISABLED
        self._rules = step_limit, manual, step_reward
        self._states = np.zeros(self.num_envs, dtype=np.uint32)
        self._elapsed = np.full(self.num_envs, _ENDED, dtype=np.int32)
        self._words = seed_words(np.random.default_rng().integers(MAX_SEED, size=self.num_envs))
        self._has_reset = False
        if num_envs >= _MANY_COPIES:
            keep_freed_memory()

    @abstractmethod
    def _restart(self, chosen: Bools) -> None:
        """Begin an episode in each chosen copy."""

    @abstractmethod
    def _fitting_limit(self) -> int: ...

    @abstractmethod
    def action_masks(self) -> Bools:
        """[copy, action]: which moves meet no wall."""

    @abstractmethod
    def _frame(self, copy: int) -> Frame: ...

    @property
    def time_limit(self) -> int | None:
        if self._fits_limit:
            return self._fitting_limit()
        return None if self.max_episode_steps == -1 else self.max_episode_steps

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        if unknown := [name for name in options or () if name != "reset_mask"]:
            raise unknown_options(unknown)
        chosen = np.ones(self.num_envs, dtype=bool)
        if options:
            chosen = np.array(options["reset_mask"])
            if chosen.dtype != bool or chosen.shape != (self.num_envs,):
                raise InputError(f"reset_mask must be an array of {self.num_envs} booleans")
        if not self._has_reset and not chosen.all():
            raise ResetNeeded("reset every copy once before using reset_mask")
        if seed is not None:
            self._seed(seed, chosen)
        self._has_reset = True
        self._restart(chosen)
        if self.render_mode == "human":
            self.render()
        return self._observe(self._states), self._more_info(chosen)

    def _seed(self, seed: int | Sequence[int | None], chosen: Bools) -> None:
        if not isinstance(seed, Sequence) and np.ndim(seed) == 0:
            first = checked_integer("seed", seed, 0, MAX_SEED)
            super().reset(seed=first)
            copies = np.flatnonzero(chosen)
            self._seed_copies(copies, copies.astype(np.uint64) + first)
            return
        given = np.array(seed, dtype=object)
        if given.shape != (self.num_envs,):
            raise InputError(f"a list of seeds must have one for each of {self.num_envs} copies")
        copies = np.flatnonzero(chosen & [one is not None for one in given])
        seeds = [checked_integer("seed", given[copy], 0, MAX_SEED) for copy in copies]
        self._seed_copies(copies, seeds)

    def _seed_copies(self, copies: Ints, seeds: ArrayLike) -> None:
        self._words[copies] = seed_words(seeds)

    def step(self, actions: ArrayLike) -> tuple[Array, Array, Bools, Bools, dict[str, Any]]:
        count = len(self._states)
        actions = np.ascontiguousarray(actions)
        if actions.shape != (count,):
            raise InputError(f"expected {count} actions, not an array of shape {actions.shape}")
        if actions.dtype is not _INT64:
            if actions.dtype.kind not in "iu":
                raise self._single_env.invalid_action(actions.tolist()[0])
            actions = actions.astype(np.int64)
        if not self._has_reset:
            raise ResetNeeded("call reset() before step()")
        if self._steps_until_fitted:
            self._steps_until_fitted -= 1
            if not self._steps_until_fitted:
                self._rules = self._fitting_limit(), *self._rules[1:]

        observations, rewards = np.empty(count, _INT64), np.empty(count)
        terminated, truncated = np.zeros(count, bool), np.empty(count, bool)
        success, stepped = np.zeros(count, bool), np.empty(count, bool)
        ended = self._step(
            self._world,
            (self._states, self._elapsed, self._words),
            actions,
            (observations, rewards, terminated, truncated, success, stepped),
            self._rules,
        )
        if ended == _BAD_ACTION:
            wrong = (actions < 0) | (actions >= cast(Discrete, self.single_action_space).n)
            raise self._single_env.invalid_action(int(actions[wrong][0]))
        if ended == _RESET_NEEDED:
            raise ResetNeeded("autoreset is disabled: reset the copies that ended with reset_mask")

        info: dict[str, Any] = {"is_success": success, "_is_success": stepped}
        if ended and self._same_step:
            info = self._restart_at_once(terminated | truncated, success)
            observations = self._observe(self._states)
        elif not self._shows_states:
            observations = self._observe(observations)
        if self._says_more:
            info |= self._more_info(np.ones(count, dtype=bool))
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminated, truncated, info

    def _restart_at_once(self, ended: Bools, success: Bools) -> dict[str, Any]:
        final_observations = np.full(self.num_envs, None, dtype=object)
        last = self._observe(self._states[ended])
        final_observations[ended] = last if last.ndim == 1 else np.fromiter(last, object)
        final_info = {"is_success": success, "_is_success": ended.copy(), **self._more_info(ended)}
        self._restart(ended)
        info = {"final_obs": final_observations, "final_info": final_info}
        info |= {"_final_obs": ended.copy(), "_final_info": ended.copy()}
        if not ended.all():
            info |= {"is_success": np.zeros_like(ended), "_is_success": ~ended}
        return info

    def _more_info(self, chosen: Bools) -> dict[str, object]:
        if not self.action_mask:
            return {}
        masks = self.action_masks() & chosen[:, None]
        return {"action_mask": masks.view(np.int8), "_action_mask": chosen.copy()}

    def render(self) -> Any:  # Gymnasium's type for this leaves out text frames.
        """A frame for each copy. The `human` window shows the first copy."""
        if self.render_mode is None:
            return gymnasium.logger.warn("render() needs a render_mode, given to make_vec")
        return tuple(map(self._frame, range(1 if self.render_mode == "human" else self.num_envs)))

    def close_extras(self, **_: object) -> None:
        self._single_env.close()


class MazeVectorEnv(FixedTask, Copies):
    """What `gymnasium.make_vec` gives. It acts as a `SyncVectorEnv` of `MazeEnv` would.

    Other keyword arguments are those of `MazeEnv`. Every array returned is new.
    """

    single_env = Fixed[TableEnv]()
    _single_kind: Callable[..., TableEnv] = MazeEnv

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: object,
    ) -> None:
        env = self._single_kind(**options)
        step_reward = env.table.step_reward or 0.0
        super().__init__(env, num_envs, max_episode_steps, autoreset_mode, step_reward)
        self._observe, self._shows_states = self.observer, self.observer.kind == "state"
        self._world = packed(self.table)
        self._compile()

    def _compile(self) -> None:
        self._draw_starts, self._step = kernels(self._world, self.table.step_reward is None)

    def _restart(self, chosen: Bools) -> None:
        self._draw_starts(self._world, self._states, self._elapsed, self._words, chosen)

    def _fitting_limit(self) -> int:
        return fitting_limit(self.table)

    def action_masks(self) -> Bools:
        return self.single_env.open_moves[self._states]

    def _frame(self, copy: int) -> Frame:
        return cast(MazeEnv, self.single_env).frame_of(self._states.item(copy), self.render_mode)

    def __getstate__(self) -> dict[str, object]:
        fixed = {**self._fixed, "P": None}
        return {**vars(self), "_draw_starts": None, "_step": None, "_fixed": fixed}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._fixed |= self.single_env._fixed
        self._compile()


class MdpVectorEnv(MazeVectorEnv):
    """The same for `MdpEnv`."""

    metadata = {"render_modes": [], "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    _single_kind = MdpEnv


def _stream_of(words: Array, copy: int) -> Stream:
    return Stream(pick((words,), copy, _NO_SIZES)[0])


def kernels(world: Arrays, rewards_vary: bool) -> tuple[Callable[..., None], Callable[..., int]]:
    """Compiled loops that restart and step copies, for tables shaped like the packed `world`."""
    sizes, choices = short_sizes(world), world[0].shape[2]

    def restart(arrays: Arrays, states: Array, elapsed: Array, words: Array, chosen: Bools) -> None:
        world = Dynamics(*pick(arrays, 0, sizes))
        for copy in range(len(states)):
            if chosen[copy]:
                stream = _stream_of(words, copy)
                states[copy], elapsed[copy] = draw_start(world, stream), 0

    def step(arrays: Arrays, copies: Arrays, actions: Array, out: Arrays, rules: StepRules) -> int:
        """Returns how many episodes ended, or an error code before anything has changed."""
        world = Dynamics(*pick(arrays, 0, sizes))
        states, elapsed, words = copies
        limit, manual, step_reward = rules
        observations, rewards, terminated, truncated, success, stepped = out
        signs = 0
        for copy in range(len(actions)):
            signs |= actions[copy] | (choices - 1 - actions[copy])
        if signs < 0:
            return _BAD_ACTION
        if manual and elapsed.min() == _ENDED:
            return _RESET_NEEDED

        # Copies that wait for a reset move too, as that is quicker than asking each one.
        for copy in range(len(states)):
            stream = _stream_of(words, copy)
            at = draw_outcome(world, states[copy], actions[copy], stream)
            states[copy] = world.next_state[at]
            if rewards_vary:
                rewards[copy] = world.reward[at]
            if world.terminated[at] and elapsed[copy] != _ENDED:
                rewards[copy], success[copy] = world.reward[at], world.success[at]
                terminated[copy] = True

        # This looks nothing up, so in a loop of its own it runs on whole vectors at once.
        ended, first_start = 0, np.uint32(world.starts[0])
        for copy in range(len(states)):
            steps = min(elapsed[copy] + 1, _NO_LIMIT - 1)
            paid = rewards[copy] if rewards_vary else step_reward
            state, reward = (states[copy], paid) if steps else (first_start, 0.0)
            over = terminated[copy] | (steps >= limit)
            observations[copy] = states[copy] = state
            rewards[copy] = rewards[copy] if terminated[copy] else reward
            truncated[copy], stepped[copy] = steps >= limit, steps > 0
            elapsed[copy] = _ENDED if over else steps
            ended += over

        if len(world.starts) > 1:
            for copy in range(len(states)):
                if not stepped[copy]:
                    stream = _stream_of(words, copy)
                    observations[copy] = states[copy] = draw_start(world, stream)
        return ended

    return compiled(restart), compiled(step, inline=True)
