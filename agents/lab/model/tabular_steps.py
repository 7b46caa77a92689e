"""Explain a tabular agent's step, by running its rule again in Python on a copy of its arrays."""

import sys
from collections.abc import Callable, Iterable, Mapping
from types import FrameType, SimpleNamespace
from typing import cast

import numpy as np

from maze_gym.arrays import Array
from maze_gym.errors import InputError
from maze_gym.streams import python_stream

from ...equations import tabular  # noqa: F401  (It gives our rules their equations.)
from ...explaining import EXPLANATIONS, MOST_CALLS, Call, Equation, Moment
from ...quirks import with_quirks
from ...step import Step
from ...tabular import TabularAgent
from .frames import Report
from .reports import report
from .world import World


class TabularSteps:
    def __init__(self, agent: TabularAgent, world: World) -> None:
        self._agent, self._world = agent, world

    def learned(self) -> bytes:
        return self._agent.table.tobytes()

    def explained(self, take_step: Callable[[], Step]) -> Report:
        agent = self._agent
        before, word = _copy(agent.engine.learner(0)._asdict()), agent.arrays["stream"][0].copy()
        step = take_step()
        after = _copy(agent.engine.learner(0)._asdict())
        explanation = EXPLANATIONS.get(agent.rule[1])

        def equations() -> Iterable[Equation]:
            if explanation is None:
                return ()
            explain = cast("Callable[[Moment], Iterable[Equation]]", explanation)
            return explain(_Replay(agent, step, before, after, word))

        return report(self._world, step, _arrays(before), _arrays(after), equations)


class _Replay:
    """A `Moment`. `word` is the agent's stream as it was before it chose its action."""

    def __init__(
        self,
        agent: TabularAgent,
        step: Step,
        before: SimpleNamespace,
        after: SimpleNamespace,
        word: Array,
    ) -> None:
        self.step, self.before, self.after = step, before, after
        self._agent, self._word = agent, word
        self.variables = SimpleNamespace()
        self.calls(agent.rule[1])

    def calls(self, function: Callable[..., object]) -> list[Call]:
        agent, step, learner = self._agent, self.step, _copy(vars(self.before))
        rule: Iterable[Callable[..., object]] = *agent.rule, function
        act, learn, watched = (with_quirks(one, agent.settings) for one in rule)
        codes = function.__code__, watched.__code__
        callers: list[SimpleNamespace] = []
        learners: list[SimpleNamespace] = []
        results: list[float] = []

        def watch(frame: FrameType, event: str, result: float) -> None:
            if event == "return" and frame.f_code is learn.__code__:
                self.variables = SimpleNamespace(**frame.f_locals)
            if frame.f_code in codes and len(results) <= MOST_CALLS:
                if event == "call" and frame.f_back:
                    callers.append(SimpleNamespace(**frame.f_back.f_locals))
                    learners.append(_copy(vars(learner)))
                elif event == "return":
                    results.append(result)

        stream, profiler = python_stream(self._word.copy()), sys.getprofile()
        action = act(learner, step.state, step.episode, stream)
        sys.setprofile(watch)
        try:
            learn(learner, step, stream)
        finally:
            sys.setprofile(profiler)
        if action != step.action or not _alike(learner, self.after):
            raise InputError("run again, the rule did something else; draw only from `stream`")
        ends = [*learners[1:], self.after]
        return list(map(Call, callers, results, learners, ends))[:MOST_CALLS]


def _copy(fields: Mapping[str, object]) -> SimpleNamespace:
    return SimpleNamespace(
        **{name: one.copy() if isinstance(one, np.ndarray) else one for name, one in fields.items()}
    )


def _arrays(learner: SimpleNamespace) -> dict[str, Array]:
    return {name: one for name, one in vars(learner).items() if isinstance(one, np.ndarray)}


def _alike(learner: SimpleNamespace, other: SimpleNamespace) -> bool:
    """Compiled code may add in another order."""
    pairs = zip(_arrays(learner).values(), _arrays(other).values(), strict=True)
    return all(np.array_equal(*pair) or np.allclose(*pair, equal_nan=True) for pair in pairs)
