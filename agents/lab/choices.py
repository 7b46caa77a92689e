"""What a page may choose of an agent, and how that joins what only the command line may."""

from collections.abc import Mapping
from typing import NamedTuple

from maze_gym import InputError

from ..registry import agent_class
from ..settings import Checked, Settings, kinds
from ..slides import with_preset
from .model.form import NAMES, checked_options, form, settings_of
from .model.run import LabRun
from .model.world import DRAWN

_SIGHT = "observation", "radius", "picture_size"
_OF_WORLD = "maze", *DRAWN


class Choice(NamedTuple):
    agent: str
    settings: Mapping[str, object]  # Those that the user has set, of those that a page may.


class Menu:
    """The agents of one lab: ours, and the one that the command line named."""

    def __init__(self, first: LabRun) -> None:
        options = with_preset(first.options)
        self._first_name = first.agent_name
        self._first = {name: value for name, value in options.items() if name not in _OF_WORLD}
        is_own = first.agent_name not in NAMES
        self._own = {first.agent_name: agent_class(options["agent"])} if is_own else {}
        self.names = [*self._own, *NAMES]

    def is_neural(self, agent: str) -> bool:
        return "network" in kinds(self._owner(agent))

    def choice_of(self, run: LabRun) -> Choice:
        open_to_page, options = self._open_to_page(run.agent_name), with_preset(run.options)
        given = {name: options[name] for name in open_to_page if options.get(name) is not None}
        return Choice(run.agent_name, given)

    def left_out(self, run: LabRun) -> list[str]:
        """The settings that the command line changed, and that no page or link can."""
        known = {"agent", "exact_points", *_OF_WORLD, *self._open_to_page(run.agent_name)}
        defaults = self._owner(run.agent_name)
        return [
            name
            for name, value in with_preset(run.options).items()
            if name not in known and value != getattr(defaults, name, None)
        ]

    def switched(self, choice: Choice, agent: str) -> Choice:
        """Another agent keeps the settings that all agents have."""
        kept = kinds(Settings).keys() & kinds(self._owner(agent)).keys()
        return Choice(agent, {k: value for k, value in choice.settings.items() if k in kept})

    def start(self, choice: Choice, world: Mapping[str, object]) -> LabRun:
        """What the command line gave its agent still holds, even past the page's limits."""
        open_to_page = self._open_to_page(choice.agent)
        trusted = self._first if choice.agent == self._first_name else {}
        fixed = {name: value for name, value in trusted.items() if name not in open_to_page}
        same = {name: trusted[name] for name in open_to_page if name in trusted}
        same = {name: value for name, value in same.items() if choice.settings.get(name) == value}
        new = {name: value for name, value in choice.settings.items() if name not in same}
        sight = {name: new.pop(name) for name in _SIGHT if name in new and name in open_to_page}
        checked = checked_options(choice.agent, new, self._own)
        return LabRun({**checked, **sight, **same, **fixed, **world})

    def _owner(self, agent: str) -> type[Checked]:
        if agent not in self.names:
            raise InputError(f"this lab has no agent {agent!r:.60}")
        return settings_of(self._own.get(agent, agent))

    def _open_to_page(self, agent: str) -> list[str]:
        names = [field.name for field in form(self._owner(agent)(), ())]
        return [*names, *_SIGHT] if self.is_neural(agent) else names


def world_options(run: LabRun) -> dict[str, object]:
    """The options that give another run the same world."""
    return {name: value for name, value in with_preset(run.options).items() if name in _OF_WORLD}
