"""From a flat set of options to an agent that is ready to train, and back from a run folder."""

import os
import platform
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maze_gym import InputError
from maze_gym.errors import checked_integer

from .._engine.migrations import upgraded_settings
from ..agent import Agent
from ..registry import (
    AgentSpec,
    agent_class,
    settings_class,
    settings_to_store,
    stored_class,
    stored_name,
    stored_settings,
)
from ..settings import Code, kinds
from ..slides import with_preset
from .env_settings import OBJECT, MazeSettings, imports_code, is_maze, is_ours, label_of, make_other
from .set_settings import OF_SETS, PLACINGS, SetSettings, placing

_LIBRARIES = "maze-gym", "gymnasium", "numba", "numpy", "scipy", "tensorboard", "torch"


@dataclass(frozen=True)
class Plan:
    """Checked options. Making one writes nothing and loads no maze."""

    agent: AgentSpec
    settings: dict[str, Any]
    env: Any  # An id or an env object; None for a maze.
    maze: MazeSettings | None
    exact_points: int | None
    label: str  # Of the maze or the env, for people.

    @classmethod
    def of(cls, options: dict[str, Any]) -> "Plan":
        options = with_preset(options)
        agent, env = options.pop("agent"), options.pop("env", None)
        exact_points, label = options.pop("exact_points", None), options.pop("label", None)
        if exact_points is not None:
            exact_points = checked_integer("exact_points", exact_points, 1, 999)
        of_maze = {name: options.pop(name) for name in kinds(SetSettings) if name in options}
        settings_class(agent).of(options, f"the agent {getattr(agent, '__name__', agent)}")
        misplaced = of_maze.keys() & {"maze", "mazes"} if is_ours(env) else of_maze.keys()
        if misplaced and (not is_ours(env) or "Maze16" in str(env)):
            raise InputError(f"the setting {min(misplaced)} does not apply to the env {env}")
        if not is_ours(env):
            return cls(
                agent,
                options,
                env,
                None,
                exact_points,
                label_of(env),
            )
        if of_maze.keys() & OF_SETS:
            mazes = SetSettings.given(of_maze)
            return cls(agent, options, None, mazes, exact_points, mazes.label)
        words = {name: placing(of_maze.get(name)) for name in ("start", "goal")}
        if of_sets := [k for k, how in words.items() if isinstance(how, str) and how in PLACINGS]:
            raise InputError(f"a {words[of_sets[0]]} {of_sets[0]} needs mazes, not one maze")
        maze = MazeSettings(**of_maze)
        named = Path(maze.maze).name if isinstance(maze.maze, str | os.PathLike) else "maze"
        return cls(agent, options, None, maze, exact_points, label or named)

    @classmethod
    def stored(
        cls,
        stored: dict[str, Any],
        maze: Path,
        agent: AgentSpec | None,
        env: Any,
        network: Code | None = None,
    ) -> "Plan":
        """The last three are the caller's, for runs whose own would have to be imported."""
        on_maze = stored["maze"] is not None or is_maze(env or stored["label"])
        settings = upgraded_settings(stored["settings"], stored["format_version"], on_maze)
        options = {**stored_settings(settings, network), "exact_points": stored["exact_points"]}
        options["agent"] = stored_class(stored["agent"], agent)
        if stored["maze"] is not None:
            if not is_ours(env):
                raise InputError("this run is on a maze of its own, so it takes no env")
            copy = {} if "mazes" in stored["maze"] else {"maze": maze}
            return cls.of({**options, **stored["maze"], **copy, "label": stored["label"]})
        wanted = stored["label"]
        if env is None and (wanted.startswith(OBJECT) or imports_code(wanted)):
            raise InputError(
                f"this run is on {wanted}, and loading never runs code; "
                "name the env again, as --env ID or env="
            )
        if env is not None and label_of(env) != wanted:
            raise InputError(f"this run is on {wanted}, not {label_of(env)}")
        return cls.of({**options, "env": env or wanted})

    def build(self) -> Agent:
        kind = agent_class(self.agent)
        env = (
            self.maze.make() if self.maze else make_other(self.env, self.settings.get("max_steps"))
        )
        return kind(env, **self.settings)

    def describe(self, agent: Agent, exact_points: int) -> dict[str, Any]:
        """The content of `settings.json`."""
        from importlib.metadata import distributions

        installed = {name: next(iter(distributions(name=name)), None) for name in _LIBRARIES}
        return {
            "agent": stored_name(type(agent)),
            "label": self.label,
            "maze": self.maze and self.maze.env_options(),
            "settings": settings_to_store(agent.settings),
            "exact_points": exact_points,
            "versions": {
                "python": platform.python_version(),
                **{name: found and found.version for name, found in installed.items()},
            },
        }
