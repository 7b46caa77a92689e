"""What a run is started from."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple, Self

from maze_gym import InputError, Maze

from ...experiment.env_settings import MazeSettings
from ...experiment.plan import Plan
from ...experiment.set_settings import SetSettings
from ...registry import agent_class, stored_name
from ...settings import Checked, kinds
from ...slides import with_preset
from .form import settings_of
from .learning import Learning
from .leg import Leg
from .sweeping import PLANNERS, Sweeping
from .world import DRAWN, World


class Origin(NamedTuple):
    options: Mapping[str, object]  # Those of `train`.
    agent_name: str
    plan: Plan | None  # A planner has none.
    leg: Leg  # The first.
    unfitted: Checked  # The settings, before any world has filled in the open ones.

    @classmethod
    def of(cls, options: Mapping[str, object]) -> Self:
        name, plan = str(options["agent"]), None
        if name in PLANNERS:
            given = {key: value for key, value in options.items() if key != "agent"}
            of_maze = {key: given.pop(key) for key in kinds(MazeSettings) if key in given}
            world = World.of(MazeSettings.of(of_maze, "a maze"))
            leg = Leg(partial(Sweeping, PLANNERS[name]), world, given)
        else:
            plan = Plan.of(dict(options))
            if plan.maze is None or isinstance(plan.maze, SetSettings):
                raise InputError(f"the lab shows one maze, so it cannot run {plan.label}")
            if plan.settings.get("seeds", 1) != 1:
                raise InputError("the lab trains one seed; choose it with --seed")
            kind = agent_class(plan.agent)
            name, world = stored_name(kind), World.of(plan.maze)
            leg = Leg(partial(Learning, kind, plan.exact_points), world, plan.settings)
        unfitted = settings_of(plan.agent if plan else name).of(leg.settings, name)
        return cls(options, name, plan, leg, unfitted)

    def options_on(self, maze: Maze) -> dict[str, object]:
        """A preset is for its own maze, so it becomes the settings that it stands for."""
        options = with_preset(self.options)
        return {k: value for k, value in options.items() if k not in DRAWN} | {"maze": maze}
