"""What `evaluate` and `grade` return for a set of mazes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import Array, Floats
from ..errors import InputError, checked_integer
from ..maze import Maze
from ..wording import FULL_SIGHT, NO_VERDICT, counted, percent

if TYPE_CHECKING:
    from PIL import Image

WORST_KEPT = 16

_WORST_LISTED, _WORST_DRAWN = 5, 4
_PICTURE_SIDE = 400  # Pixels, for a maze small enough that its arrows show in so few.


class Case(NamedTuple):
    """What a policy did in one maze."""

    number: int  # In the set, and so its row of `by_maze`.
    name: str
    maze: Maze
    policy: Floats | None  # [state, action]. None for rollouts.
    path: list[int]  # The greedy policy's states, or those of the worst episode.


@dataclass(frozen=True, eq=False, repr=False)
class SetEvaluation:
    """Prints as a report, and shows the worst mazes in a notebook. Numbers are means over mazes."""

    by_maze: dict[str, Array]  # Columns for `pandas.DataFrame`.
    worst: list[Case]  # By relative regret, the worst first.
    split: str  # Of the set that was scored.
    different: int  # How many of the mazes differ in walls or traps.
    gamma: float
    time_limit: int | None
    is_local: bool  # Whether the policy sees only a part of the maze.
    episodes: int | None  # Played in each maze. None if the scores are exact.
    intervals: dict[str, tuple[float, float]]  # Of 95%, for the means of rollouts.

    @property
    def exact(self) -> bool:
        return self.episodes is None

    @property
    def value(self) -> float:
        return self._mean("value")

    @property
    def regret(self) -> float:
        return self._mean("regret")

    @property
    def relative_regret(self) -> float:
        return self._mean("relative_regret")

    @property
    def success(self) -> float:
        """The chance of reaching a goal within the time limit."""
        return self._mean("success")

    @property
    def shortest(self) -> float:
        """The share that the greedy policy walks by a shortest path; for rollouts, of episodes."""
        return self._mean("shortest")

    def picture(self, count: int = _WORST_DRAWN) -> "Image.Image":
        """The worst mazes, with the policy's arrows and its path."""
        from ..drawing.chart import Chart
        from ..drawing.painter import Painter
        from ..drawing.sheet import draw_sheet

        if not self.worst:
            raise InputError("this env has no maze to draw")
        cases, pictures = self.worst[: checked_integer("count", count, 1, WORST_KEPT)], []
        for case in cases:
            pitch = max(_PICTURE_SIDE // max(case.maze.shape), 16)
            painter = Painter(Chart.of_maze(case.maze), largest_pitch=pitch)
            pictures.append(painter.paint(case.policy, path=case.path))
        return draw_sheet(pictures, [(case.name, self._scores(case)) for case in cases])

    def _mean(self, name: str) -> float:
        return float(self.by_maze[name].mean())

    def _scores(self, case: Case) -> str:
        regret, success = (self.by_maze[name][case.number] for name in ("regret", "success"))
        return f"regret {regret:.3g}, success {percent(success)}" + " (rollouts)" * (not self.exact)

    def _interval(self, name: str, form: str) -> str:
        ends = self.intervals.get(name)
        return f" ({ends[0]:{form}} to {ends[1]:{form}})" if ends else ""

    def _lines(self) -> list[str]:
        count = len(self.by_maze["maze"])
        split = "" if self.split == "all" else f" of the {self.split} split"
        mazes = f"{counted(count, 'maze')}{split}, with γ = {self.gamma:g}"
        first, walker = f"Exact scores on {mazes}.", "The greedy policy walks"
        if self.episodes:
            first, walker = f"Estimates from rollouts, not exact scores, on {mazes}.", "It walks"
            first += f" Each had {counted(self.episodes, 'episode')}; ranges are 95% intervals."
        if self.different < count:
            first += f" Without repeats of walls and traps, they are {self.different:,}."
        limit = f" within {counted(self.time_limit, 'step')}" if self.time_limit else ""
        lines = [
            first,
            f"The mean regret is {self.regret:.4g}{self._interval('regret', '.4g')}, "
            f"from a mean optimum of {self._mean('optimum'):.4g}.",
            f"It reaches a goal{limit} in {percent(self.success)} of episodes"
            f"{self._interval('success', '.1%')}.",
            f"{walker} a shortest path in {percent(self.shortest)} of "
            f"{'mazes' if self.exact else 'episodes'}{self._interval('shortest', '.1%')}.",
        ]
        lines += [FULL_SIGHT] * self.is_local
        losing = [case for case in self.worst if self.by_maze["relative_regret"][case.number]]
        if losing and count > 1:
            lines.append("The worst mazes, by the share of the optimum that is lost:")
            lines += [f"  {case.name}: {self._scores(case)}" for case in losing[:_WORST_LISTED]]
        return lines

    def __str__(self) -> str:
        return "\n".join(self._lines())

    __repr__ = __str__

    def _repr_png_(self) -> bytes | None:
        from ..drawing.picture import encode_png

        return encode_png(self.picture()) if self.worst else None


@dataclass(frozen=True, eq=False, repr=False)
class SetGrade(SetEvaluation):
    """The same with a verdict, by maze and in all. It is true if it `passed`."""

    tolerance: float

    @property
    def passed(self) -> bool | None:
        """None if there is no verdict, as some maze's optimum is infinite."""
        is_judged = np.isfinite(self.by_maze["optimum"]).all()
        return bool(self.by_maze["passed"].all()) if is_judged else None

    def _lines(self) -> list[str]:
        if self.passed is None:
            return [f"{NO_VERDICT} Give a lower gamma.", *super()._lines()]
        passed = self.by_maze["passed"]
        judged = "the policy is optimal" if self.exact else "the episodes played were optimal"
        allowed = f"{self.tolerance:.1%}" if self.tolerance else "none"
        verdict = (
            f"{'Passed' if self.passed else 'Failed'}: {judged} in {np.count_nonzero(passed):,} of "
            f"{counted(len(passed), 'maze')} (regret allowed: {allowed})."
        )
        return [verdict, *super()._lines()]

    def __bool__(self) -> bool:
        return bool(self.passed)
