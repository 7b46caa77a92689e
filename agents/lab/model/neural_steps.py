"""Explain a step of a neural agent. Its numbers change only where the step completes a batch."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import TYPE_CHECKING, cast

from maze_gym.arrays import Array

from ...deep import DeepAgent
from ...equations import neural  # noqa: F401  (It gives our updates their equations.)
from ...explaining import EXPLANATIONS, Descent, Equation
from ...step import Step
from .frames import Report
from .reports import report
from .world import World

if TYPE_CHECKING:
    from torch import Tensor

_COLLECTING = "It is collecting a batch. Its numbers change only at an update."
_UPDATED = "It updated its weights, which can move its numbers in every cell."


class NeuralSteps:
    def __init__(self, agent: DeepAgent, world: World) -> None:
        self._agent, self._world = agent, world

    def learned(self) -> bytes:
        return self._agent.engine.updates.tobytes()

    def explained(self, take_step: Callable[[], Step]) -> Report:
        agent, descend, before = self._agent, self._agent.descend, self._outputs()
        last: list[Descent] = []

        def watched(loss: Tensor) -> Tensor:
            variables, length = SimpleNamespace(**sys._getframe(1).f_locals), descend(loss)
            last[:] = [Descent(loss.item(), variables)]
            return length

        vars(agent)["descend"] = watched
        try:
            step = take_step()
        finally:
            del vars(agent)["descend"]
        explanation = EXPLANATIONS.get(type(agent).update, _no_equations)
        explain = cast("Callable[[Descent], Iterable[Equation]]", explanation)
        after, note = (self._outputs(), _UPDATED) if last else (before, _COLLECTING)
        return report(
            self._world, step, before, after, lambda: explain(*last) if last else (), note
        )

    def _outputs(self) -> dict[str, Array]:
        agent, critic = self._agent, self._agent.critic()
        outputs: dict[str, Array] = {"Q" if agent.table_holds == "q" else "π": agent.table}
        return outputs if critic is None else outputs | {"V": critic}


def _no_equations(_: Descent) -> Iterable[Equation]:
    return ()
