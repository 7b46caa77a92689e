"""Value or policy iteration on one leg of a run. A step is a sweep."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from maze_gym import solve
from maze_gym.exact.tables import Env, usual_gamma
from maze_gym.maze import Position

from ... import planning
from ...equations.planners import Backup, best_of, mean_of
from ...explaining import Equation
from ...planning import Sweep
from ...settings import Checked, setting
from .frames import Curve, Report, Values
from .leg import NO_CURVE, REGRET, Leg, State
from .reports import report
from .values import values_of

_POINTS_TO_DOUBLE = 32  # Regret costs many sweeps, so its points grow further apart.


class Planner(NamedTuple):
    sweeps: Callable[[Env, float, Sweep], Iterator[Sweep]]
    explain: Callable[[Backup], Iterator[Equation]]


PLANNERS = {
    "value-iteration": Planner(planning.value_iteration, best_of),
    "policy-iteration": Planner(planning.policy_iteration, mean_of),
}


@dataclass(frozen=True)
class PlannerSettings(Checked):
    gamma: float = setting(None, "the discount γ (default: the world's own, or 0.95)", 0, 1)


class Sweeping:
    """A `Process`. It works one sweep ahead, to know when it has finished."""

    unit: Literal["step", "sweep"] = "sweep"
    planned = 0

    _sweep: Sweep
    _next: Sweep | None
    _regrets: list[tuple[float, float]]  # With the sweep of each.

    def __init__(self, planner: Planner, leg: Leg) -> None:
        self.leg, self._planner, self._env = leg, planner, leg.world.make()
        self.settings = PlannerSettings.of(leg.settings, "a planner")
        if self.settings.gamma is None:
            self.settings = replace(self.settings, gamma=usual_gamma(self._env))
        self._solution = solve(self._env, self.settings.gamma)
        self._start_from(planning.blank(self._solution.table))

    @property
    def position(self) -> int:
        return self._sweep.number

    @property
    def x(self) -> int:
        return self._sweep.number

    @property
    def finished(self) -> bool:
        return self._next is None

    def advance(
        self,
        steps: int,
        deadline: float,
        last_x: int | None = None,
        is_done: Callable[[], bool] = bool,
    ) -> None:
        last = self.position + steps if last_x is None else min(self.position + steps, last_x)
        while self._next and self.position < last and not is_done():
            self._sweep, self._next = self._next, next(self._sweeps, None)
            since = self.position - self.leg.first
            if self.finished or since % (1 << (since // _POINTS_TO_DOUBLE).bit_length()) == 0:
                self._score()
            if time.monotonic() > deadline:
                return

    def explained_step(self) -> Report:
        before = self._sweep.values
        self.advance(1, 0)
        sweep, table = self._sweep, self._solution.table
        state = int(np.where(table.terminal, -1, abs(sweep.values - before)).argmax())
        backup = Backup(table, self.settings.gamma, before, sweep, state)
        note = "A sweep does this in every cell. Here is the one that changed most."
        changes = {"V": before}, {"V": sweep.values}
        return report(self.leg.world, None, *changes, lambda: self._planner.explain(backup), note)

    def learned(self) -> bytes:
        return str(self.position).encode()

    def state(self) -> State:
        sweep = self._sweep
        state = {"number": np.array(sweep.number), "values": sweep.values, "policy": sweep.policy}
        state |= {"next_policy": self._next.policy} if self._next else {}
        return state | {"regrets": np.array(self._regrets)}

    def restore(self, state: State) -> None:
        self._sweep = Sweep(int(state["number"]), state["values"], state["policy"], 0.0)
        self._regrets, self._next = [(x, y) for x, y in state["regrets"].tolist()], None
        if "next_policy" in state:
            self._resume(self._sweep._replace(policy=state["next_policy"]))

    def carried_to(self, leg: Leg) -> "Sweeping":
        onward = Sweeping(self._planner, leg)
        start, known = onward._sweep, len(self._sweep.values)
        start.values[:known], start.policy[:known] = self._sweep.values, self._sweep.policy
        onward._start_from(start._replace(number=self.position))
        return onward

    def trail(self) -> list[Position]:
        return []

    def values(self) -> Values:
        _, values, policy, _ = self._sweep
        q = planning.q_values(self._solution.table, values, self.settings.gamma)
        learned, visits = ("The planner's V", values, q), np.zeros_like(q)
        return values_of(self.leg.world, self._solution, policy, policy, visits, learned)

    def tags(self) -> list[str]:
        return [REGRET]

    def curve(self, tag: str) -> Curve:
        return Curve(*np.array(self._regrets).T) if tag == REGRET else NO_CURVE

    def _start_from(self, sweep: Sweep) -> None:
        self._sweep, self._regrets = sweep, []
        self._score()
        self._resume(sweep)

    def _resume(self, start: Sweep) -> None:
        self._sweeps = self._planner.sweeps(self._env, self.settings.gamma, start)
        self._next = next(self._sweeps)

    def _score(self) -> None:
        scaled = self._solution.scale.values(self._sweep.policy[None])
        self._regrets.append((self.position, self._solution.regrets(scaled)[0][0]))
