"""Score a finished run on other mazes, beside the network that it began with."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL.Image import Image
from tqdm import tqdm

from maze_gym import InputError, Maze
from maze_gym.formats import LegendSource, is_file
from maze_gym.generators import is_spec, read_spec
from maze_gym.rules import NAMES, PLAIN
from maze_gym.sets.listed import load_source, named_sources
from maze_gym.sets.maze_set import MazeSet
from maze_gym.sets.places import Placing
from maze_gym.sets.stack import MazeStack, Shape
from maze_gym.views import View, make_view

from .._engine import exam
from .._engine.deep.cell_module import check_size
from ..registry import AgentSpec
from ..settings import Code
from .checkpoint import load
from .folder import Run
from .set_pictures import policy_picture

_VIEWS = "grid", "local", "pixels"
_ALONE = "maze 0"  # What a set calls its only maze.

_ByShape = dict[Shape, list[tuple[str, Maze]]]  # Named mazes, by the shape that they are seen in.


class Tested(NamedTuple):
    """The mazes of one source. The marks are of the trained agent, then of the untrained."""

    source: str
    name: Callable[[int], str]  # Of a maze's place in the marks.
    maze: Callable[[int], Maze]
    marks: exam.Marks
    different: int  # How many of the mazes differ in walls or traps.

    @property
    def size(self) -> int:
        return int(self.marks.shortest.shape[2])

    def worst(self, count: int) -> list[int]:
        """The places of the first seed's mazes that are not walked by a shortest path."""
        shortest, regret = self.marks.shortest[0, 0], self.marks.regret[0, 0]
        order = np.lexsort((-regret, shortest))
        return [int(at) for at in order[shortest[order] < 1][:count]]


class RunTest:
    """The mazes get the run's own slip, rewards and γ, but not its time limit."""

    def __init__(self, run: Run, agent: AgentSpec | None, network: Code | None) -> None:
        if not run.finished:
            raise InputError(f"the run {run.folder} has not finished; go on with train --resume")
        self._options = run.settings["maze"]
        if self._options is None:
            raise InputError(
                f"this run is on {run.settings['label']}, and only a run made with --mazes or "
                "--maze can be tested; in Python, call maze_gym.evaluate(env, agent)"
            )
        self.observation: str = self._options.get("observation", "state")
        if self.observation not in _VIEWS:
            raise InputError(
                f"this run's observation, {self.observation}, means nothing in another maze; "
                "train with --mazes, or with --observation grid, local or pixels"
            )
        self._rules = PLAIN.overridden(**{k: v for k, v in self._options.items() if k in NAMES})
        self._own_shape = run.maze.shape if run.maze else run.settings.get("mazes_shape")
        self.trained = trained = load(run.folder, agent=agent, network=network)
        self._agents = trained, type(trained)(trained.task.spaces, **vars(trained.settings))
        self.left_out: dict[str, str] = {}

    def score(
        self,
        sources: Sequence[str],
        count: int,
        start: Placing | None,
        goal: Placing | None,
        legend: LegendSource | None,
    ) -> list[Tested]:
        """`count` unseen mazes of each generator, and then all the single mazes together."""
        generators = [one for one in sources if is_spec(one) and read_spec(one)[1] is None]
        singles = [one for one in sources if one not in generators]
        # All are read first, so that a mistake in the last does not wait for the others' scores.
        sets = {one: MazeSet(one, "test", start=start, goal=goal) for one in generators}
        shapes = {one: self._sight(mazes.shape)[0] for one, mazes in sets.items()}
        by_shape = self._read(singles, start, goal, legend)
        if not sets and not by_shape:
            reasons = "".join(f"\n  {name}: {why}" for name, why in self.left_out.items())
            raise InputError(f"{' '.join(sources)} has no maze to test this run on{reasons}")
        found = [pair for alike in by_shape.values() for pair in alike]
        total, tested = count * len(sets) + len(found), []
        # It shows only on a terminal.
        with tqdm(total=total, unit=" mazes", delay=1, leave=False, disable=None) as bar:
            for source, mazes in sets.items():
                scores = self._scores(exam.stacks(mazes, count, shapes[source]), bar.update)
                tested.append(Tested(source, mazes.name, mazes.__getitem__, *scores))
            if found:
                name, maze = (lambda at: found[at][0]), (lambda at: found[at][1])
                scores = self._scores(_stacked(by_shape), bar.update)
                tested.append(Tested(" ".join(singles), name, maze, *scores))
        return tested

    def trained_on(self, sources: Sequence[str]) -> list[str]:
        """The folders and files among these that hold some of the run's own, or lie within them."""
        own = [Path(one) for one in self._options.get("mazes", ()) if is_file(one)]
        paths = {one: Path(one).expanduser().resolve() for one in sources if is_file(one)}
        return [
            source
            for source, path in paths.items()
            if any(one in (path, path.parent) or one.parent == path for one in own)
        ]

    def picture(self, maze: Maze) -> Image:
        shape, view = self._sight(maze.shape)
        return policy_picture(self.trained, MazeStack.of([maze], [""], shape), view, self._rules)

    def _read(
        self,
        sources: Sequence[str],
        start: Placing | None,
        goal: Placing | None,
        legend: LegendSource | None,
    ) -> _ByShape:
        """Each is a set of its own, as one set would pad them all to the largest."""
        by_shape: _ByShape = defaultdict(list)
        for number, (name, source) in enumerate(named_sources(sources)):
            try:
                maze = load_source(source, legend)
                shape, _ = self._sight(maze.shape)
                placed = MazeSet(maze, "all", start=start, goal=goal).stack([number])
            except InputError as error:
                reason = str(error).removeprefix(f"{source}: ").removeprefix(f"{_ALONE}: ")
                self.left_out[name] = reason
            else:
                by_shape[shape].append((name + placed.names[0].removeprefix(_ALONE), placed[0]))
        return by_shape

    def _scores(
        self, stacks: Iterable[MazeStack], count_done: Callable[[int], object]
    ) -> tuple[exam.Marks, int]:
        parts, seen = [], set[int]()
        for stack in stacks:
            parts.append(exam.marks(self._agents, stack, self._sight(stack.shape)[1], self._rules))
            seen.update(stack.layouts())
            count_done(len(stack))
        return exam.joined(parts), len(seen)

    def _sight(self, own: Shape) -> tuple[Shape, View]:
        """The shape that mazes of this one are padded to, and the view of that."""
        name, shape = self.observation, own
        if self.trained.engine.takes_any_size:
            check_size(*own)
        elif name == "grid":
            _, rows, columns = self.trained.task.spaces.shape
            if own[0] > rows or own[1] > columns:
                raise InputError(
                    f"this network takes mazes of up to {rows} x {columns} cells, not "
                    f"{own[0]} x {own[1]}; conv, recurrent and planner take any size"
                )
            shape = rows, columns
        elif name == "pixels" and self._own_shape:  # Cells keep their size if the maze fits.
            shape = max(own[0], self._own_shape[0]), max(own[1], self._own_shape[1])
        sizes = self._options.get("radius"), self._options.get("picture_size")
        return shape, make_view(name, shape, *sizes)


def _stacked(by_shape: _ByShape) -> Iterator[MazeStack]:
    for shape, alike in by_shape.items():
        for at in range(0, len(alike), size := exam.at_once(shape)):
            names, mazes = zip(*alike[at : at + size], strict=True)
            yield MazeStack.of(mazes, names, shape)
