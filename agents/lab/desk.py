"""All that one tab has: its runs, its world and the way back through its edits."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from maze_gym import InputError, Maze

from .choices import Choice, Menu, world_options
from .links import read_link, write_link
from .model.run import LabRun
from .model.together import Together
from .worlds import named_world

MAX_UNDO = 100


class Opening(NamedTuple):
    """What the command line asked for. Nothing else names code or paths."""

    start: Callable[[], LabRun]
    world_name: str
    out: Path  # Where runs are saved.


class _Earlier(NamedTuple):
    maze: Maze
    name: str
    as_named: Maze  # As it was before it was edited.


class Desk:
    def __init__(self, opening: Opening) -> None:
        first = opening.start()
        self.out = opening.out
        self.menu = Menu(first)
        self.together = Together([first])
        self._name, self._as_named = opening.world_name, first.maze
        self._earlier: deque[_Earlier] = deque(maxlen=MAX_UNDO)

    @property
    def runs(self) -> list[LabRun]:
        return self.together.runs

    @property
    def maze(self) -> Maze:
        return self.runs[0].maze

    @property
    def world_name(self) -> str:
        return self._name if self.maze == self._as_named else f"{self._name} (edited)"

    @property
    def choices(self) -> list[Choice]:
        return list(map(self.menu.choice_of, self.runs))

    @property
    def link(self) -> str:
        return write_link(self._name, self.maze, self.choices)

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier)

    # Other agents or settings. The runs start again, so that they stay in step.

    def choose_agent(self, side: int, agent: str) -> None:
        self._choose(side, self.menu.switched(self.choices[side], agent))

    def set(self, side: int, name: str, value: object) -> None:
        agent, settings = self.choices[side]
        changed = {**settings, name: value}
        if name == "observation":  # These are each for one observation.
            changed |= {"radius": None, "picture_size": None}
        self._choose(side, Choice(agent, {k: v for k, v in changed.items() if v is not None}))

    def compare(self, on: bool) -> None:
        """The second agent begins as a copy of the first, for the user to vary."""
        if on:
            self._start(self.choices[:1] * 2, world_options(self.runs[0]))
        else:
            self.together = Together(self.runs[:1])

    # Other worlds.

    def pick(self, world: str | Maze, name: str, choices: Sequence[Choice] | None = None) -> None:
        """A new world, on which the runs start again. Text is the name of one."""
        earlier = self._now()
        if isinstance(world, str):
            named_world(world)  # Refuses a path.
        self._start(self.choices if choices is None else choices, {"maze": world})
        self._name, self._as_named = name, self.maze
        self._earlier.append(earlier)

    def edit(self, maze: Maze) -> None:
        """The agents keep what they have learned."""
        if maze != self.maze:
            earlier = self._now()
            self.together.change_world(maze)
            self._earlier.append(earlier)

    def undo(self) -> None:
        if self._earlier:
            maze, name, as_named = self._earlier[-1]
            if as_named is self._as_named:
                self.together.change_world(maze)
            else:
                self._start(self.choices, {"maze": maze})
            self._name, self._as_named = name, as_named
            self._earlier.pop()

    def follow(self, link: str) -> None:
        if not link or link == self.link:
            return
        world, choices = read_link(link)
        name = world if isinstance(world, str) else "from a link"
        if missing := [agent for agent, _ in choices if agent not in self.menu.names]:
            self.pick(world, name)
            raise InputError(
                f"the link is for the agent {missing[0]!r:.60}, which this lab does not have, so "
                "only its world was restored. To add an agent, start the lab with "
                "--agent FILE.py:CLASS"
            )
        self.pick(world, name, choices)

    def _now(self) -> _Earlier:
        return _Earlier(self.maze, self._name, self._as_named)

    def _choose(self, side: int, choice: Choice) -> None:
        choices = self.choices
        choices[side] = choice
        self._start(choices, world_options(self.runs[0]))

    def _start(self, choices: Sequence[Choice], world: Mapping[str, object]) -> None:
        """If any is refused, the runs stay as they were."""
        self.together = Together([self.menu.start(choice, world) for choice in choices])
