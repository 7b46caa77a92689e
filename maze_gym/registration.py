"""The env ids, and how `Maze-v0` comes by a time limit that fits its maze.

`gymnasium.make` never tells an env what `max_episode_steps` it was given. So the id is registered
with a mark for its limit, and with a hook that runs last and replaces the mark if it finds it.
"""

from functools import cached_property

import gymnasium
from gymnasium.envs.registration import EnvSpec, WrapperSpec

from .errors import InputError

LONGEST_LIMIT = 10**7

_ONLY_FOR_VECTORS = "num_envs", "vectorization_mode", "vector_kwargs", "wrappers", "autoreset_mode"


class Fitting(int):
    """The mark: a `max_episode_steps` that nobody chose."""


class _OnlyForMake(tuple[WrapperSpec, ...]):
    """`make_vec` refuses our vector env if it counts any wrappers, though that needs none."""

    def __len__(self) -> int:
        return 0


class _Spec(EnvSpec):
    """`make_vec` gives its env a copy of the registered spec, which must tell the true limit."""

    @property
    def max_episode_steps(self) -> int | None:
        is_that_copy = "vectorization_mode" in self.kwargs
        return self._limit_of_one_env if is_that_copy else self._registered_limit

    @max_episode_steps.setter
    def max_episode_steps(self, limit: int | None) -> None:
        self._registered_limit = limit

    @cached_property
    def _limit_of_one_env(self) -> int | None:
        options = {k: v for k, v in self.kwargs.items() if k not in _ONLY_FOR_VECTORS}
        try:
            spec = gymnasium.make(self.id, **options).spec
        except InputError:  # Its maze's file has gone, so we cannot tell.
            return None
        return spec.max_episode_steps if spec else None


def register_envs() -> None:
    hook = WrapperSpec("FittingTimeLimit", "maze_gym.time_limits:fit_limit", kwargs={})
    maze = "maze_gym.env:MazeEnv", "maze_gym.vector_env:MazeVectorEnv"
    set_hook = WrapperSpec("FittingTimeLimit", "maze_gym.sets.env:fit_limit", kwargs={})
    mazes = "maze_gym.sets.env:MazeSetEnv", "maze_gym.sets.vector_env:MazeSetVectorEnv"
    mdp = "maze_gym.mdp:MdpEnv", "maze_gym.vector_env:MdpVectorEnv"
    for name, (single, vector), limit, hooks in [
        ("Maze16-v0", maze, 1000, ()),
        ("Maze-v0", maze, Fitting(LONGEST_LIMIT), _OnlyForMake([hook])),
        ("Mazes-v0", mazes, Fitting(LONGEST_LIMIT), _OnlyForMake([set_hook])),
        ("Mdp-v0", mdp, Fitting(LONGEST_LIMIT), _OnlyForMake([hook])),
    ]:
        gymnasium.registry[name] = _Spec(
            name,
            entry_point=single,
            vector_entry_point=vector,
            max_episode_steps=limit,
            additional_wrappers=hooks,
            # The env checks its own input and call order, which spares each step two wrappers.
            order_enforce=False,
            disable_env_checker=True,
        )
    gymnasium.register(
        "Probe-v0",
        entry_point="maze_gym.diagnosis.env:ProbeEnv",
        max_episode_steps=100,  # Never reached, but many scripts read it.
        nondeterministic=True,
        disable_env_checker=True,
    )
