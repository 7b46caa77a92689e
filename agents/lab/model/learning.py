"""An agent on one leg of a run. It trains as `train` does, by the generator of snapshots."""

import time
from collections.abc import Callable
from typing import Literal

import numpy as np

from maze_gym import InputError
from maze_gym.maze import Position

from ..._engine.recorder import Recorder
from ..._engine.storage import arrays_of, restore
from ..._engine.training import recorded
from ...agent import FIRST_SEED, Agent
from ...deep import DeepAgent
from ...experiment.files import FORMAT_VERSION
from ...settings import Settings
from ...step import Step
from ...tabular import TabularAgent
from .frames import Curve, Report, Values
from .leg import LENGTH, NO_CURVE, Leg, State
from .neural_steps import NeuralSteps
from .opening import Opening
from .tabular_steps import TabularSteps
from .values import of_q, values_of

MAX_AGENT_BYTES = 56 * 2**20

_CALL_SECONDS = 0.005  # About how long one snapshot should take.
_FIRST_CALL_STEPS = 16


class Learning:
    """A `Process`."""

    unit: Literal["step", "sweep"] = "step"

    def __init__(self, kind: type[Agent], exact_points: int | None, leg: Leg) -> None:
        self.leg = leg
        self.agent = agent = kind(leg.world.make(), **leg.settings)
        if (
            size := sum(array.nbytes for array in arrays_of(agent, None).values())
        ) > MAX_AGENT_BYTES:
            raise InputError(
                f"this agent would take {size >> 20:,} MiB, and the lab's limit is "
                f"{MAX_AGENT_BYTES >> 20} MiB; choose smaller sizes or a smaller world"
            )
        self._stepper = agent.engine.step_by_step()
        self.recorder = Recorder(agent, exact_points)
        self._steps_per_call, self._quickest_call = _FIRST_CALL_STEPS, np.inf
        self._steps: TabularSteps | NeuralSteps
        if isinstance(agent, DeepAgent):
            self._steps = NeuralSteps(agent, leg.world)
        else:
            assert isinstance(agent, TabularAgent)
            self._steps = TabularSteps(agent, leg.world)
        if leg.first:
            self.recorder.begin_at(leg.first)
        self._opening = Opening(self.recorder, leg.first)

    @property
    def settings(self) -> Settings:
        return self.agent.settings

    @property
    def position(self) -> int:
        return self.agent.steps + self._stepper.length

    @property
    def x(self) -> int:
        return self.agent.episode

    @property
    def planned(self) -> int:
        return self.settings.episodes

    @property
    def finished(self) -> bool:
        return self.x >= self.planned

    def advance(
        self,
        steps: int,
        deadline: float,
        last_x: int | None = None,
        is_done: Callable[[], bool] = bool,
    ) -> None:
        stepper, last = self._stepper, self.position + steps
        last_x = self.planned if last_x is None else min(last_x, self.planned)
        stepper.is_done = is_done
        self.score()
        while self.position < last and self.x < last_x and not is_done():
            stepper.steps_left = allowed = min(last - self.position, self._steps_per_call)
            stepper.last_episode, began = min(last_x, self._opening.due), time.monotonic()
            next(recorded(self.recorder))
            self._adjust_pace(allowed - stepper.steps_left, time.monotonic() - began)
            if not np.isfinite(self.agent.table).all():
                self.agent.engine.check_finite()
            self.score()
            if time.monotonic() > deadline:
                return

    def score(self) -> None:
        """At once where it is due, so that a position has one state however it was reached."""
        if not self.recorder.finished and self.recorder.score_is_due:
            next(recorded(self.recorder))
        self._opening.add_if_due()

    def explained_step(self) -> Report:
        def take_step() -> Step:
            self.advance(1, 0)
            return self._stepper.last_step

        return self._steps.explained(take_step)

    def learned(self) -> bytes:
        return self._steps.learned()

    def state(self) -> State:
        arrays = arrays_of(self.agent, self.recorder) | self._stepper.state()
        arrays["opening"] = self._opening.points
        return {name: array.copy() for name, array in arrays.items()}

    def restore(self, state: State) -> None:
        restore(state, FORMAT_VERSION, self.agent, self.recorder)
        self.recorder.curves = {tag: one.copy() for tag, one in self.recorder.curves.items()}
        self._stepper.restore(state)
        self._opening.points = state["opening"]

    def carried_to(self, leg: Leg) -> "Learning | None":
        onward = leg.begin()
        assert isinstance(onward, Learning)
        if not onward._stepper.take_over(self._stepper):
            return None
        onward.score()
        return onward

    def trail(self) -> list[Position]:
        world, starts = self.leg.world, self.leg.world.maze.starts
        return list(map(world.cell, self._stepper.trail())) or (starts if len(starts) == 1 else [])

    @property
    def is_in_an_episode(self) -> bool:
        return self._stepper.length > 0

    @property
    def is_stranded(self) -> bool:
        """Whether the walker is in mid-episode on what has become a block, a goal or a trap."""
        return self.is_in_an_episode and not self.leg.world.is_floor(self._stepper.trail()[-1])

    def values(self) -> Values:
        agent, scorer, critic = self.agent, self.recorder.scorer, self.agent.critic()
        assert scorer is not None
        table, visits = agent.table, self._stepper.visits
        policy = agent.probabilities(FIRST_SEED)[0]
        by_critic = None if critic is None else ("The critic's V", critic, None)
        learned = of_q(table) if agent.table_holds == "q" else by_critic
        return values_of(self.leg.world, scorer.solution, policy, table, visits, learned)

    def tags(self) -> list[str]:
        return [tag for tag in {*self.recorder.curves, LENGTH} if "/" in tag]

    def curve(self, tag: str) -> Curve:
        recorder, first = self.recorder, self.leg.first
        if tag not in recorder.curves:
            return self._opening.before(tag, NO_CURVE)
        edges, y = recorder.episodes, recorder.curves[tag].copy()
        row = recorder.exact_rows[0]
        if tag.startswith("episode/") and row + 1 < len(edges):  # This leg has part of a window.
            y[row + 1] *= (edges[row + 1] - edges[row]) / (edges[row + 1] - first)
        known = ~np.isnan(y)
        return self._opening.before(tag, Curve(np.maximum(edges, first)[known] * 1.0, y[known]))

    def _adjust_pace(self, steps: int, seconds: float) -> None:
        """With a large network, even a snapshot of one step takes longer than we would like."""
        self._quickest_call = min(self._quickest_call, seconds)
        wanted = max(_CALL_SECONDS, 3 * self._quickest_call)
        if steps == self._steps_per_call or seconds > 2 * wanted:
            fitting = steps * wanted / max(seconds, 1e-6)
            self._steps_per_call = int(min(fitting, 4 * steps)) + _FIRST_CALL_STEPS
