"""Each bug as the table that it makes a learner believe in. Solving that gives its actions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..exact.optimum import solve_table
from ..table import TransitionTable
from .layout import ANYWHERE, Layout

_HORIZON = 8  # Longer than any probe.
_EXPLORING = 0.1


@dataclass(frozen=True, eq=False)
class Belief:
    """The probes as a learner's updates see them. The arrays are [state, action]."""

    layout: Layout
    gamma: float
    next_state: Ints
    reward: Floats
    stops: Bools  # Whether nothing after the step counts.
    bootstraps: bool  # Whether it judges the next state by its looks, or by what then happens.

    @classmethod
    def of(cls, layout: Layout, gamma: float, bugs: Iterable["Bug"], bootstraps: bool) -> "Belief":
        stops = layout.terminated if bootstraps else _ends(layout)
        belief = cls(layout, gamma, layout.next_state, layout.reward, stops, bootstraps)
        for bug in bugs:
            belief = bug.distort(belief)
        return belief

    def q_values(self) -> Floats:
        onward = _lookalike(self.layout)[self.next_state] if self.bootstraps else self.next_state
        stops = self.stops[..., None]
        table = TransitionTable(
            probability=np.ones(stops.shape),
            next_state=onward[..., None].astype(np.uint32),
            reward=self.reward[..., None],
            terminated=stops,
            success=stops,
            start_probability=self.layout.start_probability,
        )
        return solve_table(table, self.gamma, _HORIZON).q_values

    def values(self) -> Floats:
        return np.asarray(self.q_values().max(axis=1))


def _ends(layout: Layout) -> Bools:
    return layout.terminated | layout.truncated


def _lookalike(layout: Layout) -> Ints:
    """[state]: the first state that has the same observation."""
    return np.unique(layout.observation, return_index=True)[1][layout.observation]


def _restart(layout: Layout) -> Ints:
    """Where the next episode starts. One that may start anywhere favours no action."""
    return np.where(layout.restart == ANYWHERE, layout.anchors[1], layout.restart)


def _stop_at_time_outs(belief: Belief) -> Belief:
    return replace(belief, stops=belief.stops | belief.layout.truncated)


def _pass_terminals(belief: Belief) -> Belief:
    return replace(belief, stops=belief.stops & ~belief.layout.terminated)


def _go_on_from_reset(belief: Belief) -> Belief:
    layout = belief.layout
    return replace(belief, next_state=np.where(_ends(layout), _restart(layout), belief.next_state))


def _learn_reset_step(belief: Belief) -> Belief:
    """A last observation also seems to lead, for no reward, to the start that follows it."""
    layout, values = belief.layout, belief.values()
    visits = np.broadcast_to(layout.start_probability[:, None] / 2, layout.reward.shape)
    forced = layout.restart != ANYWHERE
    last, weights, size = layout.next_state[forced], visits[forced], len(values)
    fake = np.bincount(last, weights, size)
    real = layout.start_probability + np.bincount(layout.restart[forced], weights, size)
    gain = np.bincount(last, weights * belief.gamma * values[layout.restart[forced]], size)
    shift = np.divide(gain - fake * values, fake + real, out=np.zeros(size), where=fake > 0)
    return replace(belief, reward=belief.reward + shift[:, None])


def _leak(belief: Belief, after: Callable[[Layout], Bools], baseline: float) -> Belief:
    """The next episode's return is added, less the share of its value that a critic has learned."""
    layout, values = belief.layout, belief.values()
    leaked = values - baseline * values[_lookalike(layout)]
    extra = np.where(after(layout), belief.gamma * leaked[_restart(layout)], 0)
    return replace(belief, reward=belief.reward + extra)


def _take_next_reward(belief: Belief) -> Belief:
    layout = belief.layout
    return replace(belief, reward=np.where(_ends(layout), 0, belief.reward[layout.next_state, 0]))


def _stop_a_step_early(belief: Belief) -> Belief:
    """Late rewards and early done flags both lose an episode's last reward."""
    layout = belief.layout
    return replace(belief, stops=_ends(layout) | _ends(layout)[layout.next_state, 0])


def _stop_after_first_step(belief: Belief) -> Belief:
    """A late done flag lands on the first step of the next episode."""
    return replace(belief, stops=belief.stops | (belief.layout.start_probability > 0)[:, None])


def _subtract_next_value(belief: Belief) -> Belief:
    """The baseline is the value of the state after the action, not of the one before."""
    baseline = np.where(belief.stops, 0, belief.values()[belief.next_state])
    return _stop_everywhere(replace(belief, reward=belief.q_values() - baseline))


def _stop_everywhere(belief: Belief) -> Belief:
    return replace(belief, stops=np.ones_like(belief.stops))


def _raise_gamma(belief: Belief, power: int) -> Belief:
    return replace(belief, gamma=belief.gamma**power)


def _average_over_exploring(belief: Belief) -> Belief:
    q = belief.q_values()
    loss = _EXPLORING * (q.max(axis=1) - q.mean(axis=1))[belief.next_state]
    return replace(belief, reward=belief.reward - np.where(belief.stops, 0, belief.gamma * loss))


class Bug(NamedTuple):
    """One of the forms that a fault takes."""

    fault: str
    distort: Callable[[Belief], Belief]
    needs_bootstrapping: bool = False
    resembles_slowness: bool = False  # Whether a right learner can act so before it converges.
    scrambles: bool = False  # Whether its effect beyond the basic probes depends on details.


_ENDINGS: list[Callable[[Layout], Bools]] = [_ends, lambda x: x.truncated, lambda x: x.terminated]

# In the order in which they are applied when a learner has several.
BUGS = (
    Bug("wrong-discount", partial(_raise_gamma, power=0)),
    Bug("wrong-discount", partial(_raise_gamma, power=2), resembles_slowness=True),
    Bug("bootstraps-past-terminal", _pass_terminals, needs_bootstrapping=True),
    Bug("bootstraps-from-reset", _go_on_from_reset, needs_bootstrapping=True),
    Bug("timeout-as-terminal", _stop_at_time_outs, needs_bootstrapping=True),
    Bug("no-bootstrap", _stop_everywhere, resembles_slowness=True),
    Bug("learns-reset-step", _learn_reset_step, needs_bootstrapping=True),
    Bug("mean-for-max", _average_over_exploring, needs_bootstrapping=True),
    *(
        Bug("leaks-across-episodes", partial(_leak, after=after, baseline=baseline))
        for baseline in (0, 0.7, 1)
        for after in _ENDINGS
    ),
    Bug("misaligned-steps", _take_next_reward, scrambles=True),
    Bug("misaligned-steps", _stop_a_step_early, scrambles=True),
    Bug("misaligned-steps", _stop_after_first_step, scrambles=True),
    Bug("misaligned-steps", _subtract_next_value, scrambles=True),
)
