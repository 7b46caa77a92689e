"""Score a finished run on other mazes, beside the network that it began with."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL.Image import Image

from maze_gym import InputError, Maze
from maze_gym.formats import LegendSource
from maze_gym.generators import is_spec, read_spec
from maze_gym.rules import NAMES, PLAIN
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


class Tested(NamedTuple):
    """The mazes of one source. The marks are of the trained agent, then of the untrained."""

    source: str
    mazes: MazeSet
    numbers: list[int]
    marks: exam.Marks

    def name(self, at: int) -> str:
        return self.mazes.name(self.numbers[at])

    def worst(self, count: int) -> list[int]:
        """Places in `numbers`: the first seed's mazes that are not walked by a shortest path."""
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
        sets = {one: MazeSet(one, "test", start=start, goal=goal) for one in generators}
        if singles := [one for one in sources if one not in generators]:
            found = MazeSet(singles, "all", start=start, goal=goal, legend=legend, quiet=True)
            sets[" ".join(singles)] = found
            self.left_out |= found.left_out
        tested = []
        for source, mazes in sets.items():
            numbers, parts = [], []
            for chosen, stack, view in self._parts(mazes, mazes.size or count):
                numbers += chosen
                parts.append(exam.marks(self._agents, stack, view, self._rules))
            tested += [Tested(source, mazes, numbers, exam.joined(parts))] if parts else []
        if not tested:
            reasons = "".join(f"\n  {name}: {why}" for name, why in self.left_out.items())
            raise InputError(f"there is no maze that this run can be tested on:{reasons}")
        return tested

    def picture(self, maze: Maze) -> Image:
        shape, view = self._sight(maze.shape)
        return policy_picture(self.trained, MazeStack.of([maze], [""], shape), view, self._rules)

    def _parts(self, mazes: MazeSet, count: int) -> Iterator[tuple[list[int], MazeStack, View]]:
        """Each maze is seen at its own size, whatever else is in its folder."""
        if mazes.size is None:
            shape, view = self._sight(mazes.shape)
            first = 0
            for stack in exam.stacks(mazes, count):
                if shape != stack.shape:
                    stack = MazeStack.of(
                        [stack[at] for at in range(len(stack))], stack.names, shape
                    )
                yield list(range(first, first + len(stack))), stack, view
                first += len(stack)
            return
        by_shape: dict[Shape, list[tuple[int, Maze]]] = defaultdict(list)
        for number, maze in enumerate(mazes):
            by_shape[maze.shape].append((number, maze))
        for own, alike in by_shape.items():
            try:
                shape, view = self._sight(own)
            except InputError as reason:
                self.left_out |= {mazes.name(number): str(reason) for number, _ in alike}
                continue
            for at in range(0, len(alike), size := exam.at_once(shape)):
                numbers, chosen = zip(*alike[at : at + size], strict=True)
                yield list(numbers), MazeStack.of(chosen, [""] * len(chosen), shape), view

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
        sizes = self._options.get("radius"), self._options.get("picture_size")
        return shape, make_view(name, shape, *sizes)
