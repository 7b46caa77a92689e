"""Units in which values can still be told apart at the far end of a long path.

With γ = 0.95 a value underflows 14,500 steps from the goal. With a cost on each step, it is lost
beside the cost of wandering for ever after only 700. So the solver works with

    value[state] = offset + scaled[state] × exp(log_unit[state]).

On most mazes the offset and the log unit are 0, and scaled values are plain values.

At γ = 1, optimal values may be infinite. The offset is then gain / (1 − γ), with the optimum's
gain. What is left is finite for a policy that gains as much, and −∞ for one that gains less.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..arrays import Array, Floats
from ..table import TransitionTable
from .chain import Chain
from .undiscounted import Sum, limit

_LARGEST_EXPONENT = 650  # Leaves room below overflow, for products with rewards.


def wandering_value(table: TransitionTable, gamma: float) -> float:
    """The value of never finishing, where every step pays the same; else 0."""
    step = table.step_reward or 0.0
    if gamma == 1:
        return step * np.inf if step else 0.0
    return step / (1 - gamma)


@dataclass(frozen=True, eq=False)
class Scale:
    table: TransitionTable
    gamma: float
    log_unit: Floats
    offset: float = 0.0  # Either 0 or the value of wandering.
    gain: Sum | None = None  # [state]

    @classmethod
    def plain(cls, table: TransitionTable, gamma: float) -> "Scale":
        return cls(table, gamma, np.zeros(table.states))

    @cached_property
    def flow(self) -> sparse.csr_array:
        flow = self.table.flow
        if not self.log_unit.any():
            return flow
        here = np.repeat(self.log_unit, np.diff(flow.indptr[:: self.table.actions]))
        chances = flow.data * _exp(self.log_unit[flow.indices] - here)
        return sparse.csr_array((chances, flow.indices, flow.indptr), shape=flow.shape)

    @cached_property
    def rewards(self) -> Floats:
        """[state, action]."""
        return self.by_action(self.pay())

    @property
    def is_shifted(self) -> bool:
        """Whether scaled values are measured from something other than 0."""
        return bool(self.offset or self.gain)

    @cached_property
    def reward_sums(self) -> Sum:
        return Sum(self.rewards, self.by_action(abs(self.pay()))).rounded()

    def paid(self, chain: Chain) -> Sum:
        """[policy × state]"""
        return Sum(*(chain.expected(part).ravel() for part in self.reward_sums)).rounded()

    def pay(self) -> Floats:
        """[state, action, outcome]. Measured from the value of wandering, only endings pay."""
        table = self.table
        return (table.reward - self.offset) * table.terminated if self.offset else table.reward

    def by_action(self, pay: Floats) -> Floats:
        """[state, action]: the mean over outcomes, in each state's unit."""
        return np.asarray(self.table.expected(pay) * _exp(-self.log_unit)[:, None])

    def chain(self, policies: Floats) -> Chain:
        return Chain(self.table, policies, self.flow)

    def values(self, policies: Floats, horizon: int | None = None) -> Floats:
        """[policy, state], scaled."""
        return self.values_in(self.chain(policies), horizon)

    def values_in(self, chain: Chain, horizon: int | None = None) -> Floats:
        if self.gamma < 1 or horizon is not None:
            return chain.totals(chain.expected(self.rewards), self.gamma, horizon)
        shape = chain.policies.shape[:2]
        if self.gain is None:
            return chain.undiscounted.totals(self.paid(chain)).reshape(shape)
        terms = chain.undiscounted.terms(self.paid(chain))
        gain = Sum(*(part.reshape(shape) for part in next(terms)))
        return limit(gain.plus(self.gain.negated()).value, next(terms).value.reshape(shape))

    def backup(self, values: Floats) -> Floats:
        """Q(s,a) = r(s,a) + γ Σ P(s'|s,a) V(s'), for one vector of scaled values or a batch."""
        future = (self.flow @ values.T).T.reshape(*values.shape, self.table.actions)
        return np.asarray(self.rewards + self.gamma * future)

    def unscaled(self, scaled: Floats) -> Floats:
        """Plain values, from a [state] or [state, action] array."""
        return np.asarray(self.offset + (scaled.T * np.exp(self.log_unit)).T)

    @cached_property
    def start_log_unit(self) -> float:
        return float(self.log_unit[self.table.starts].max())

    @cached_property
    def start_weights(self) -> Floats:
        """[state]: weights that take scaled values to the start's value, in the start's unit."""
        return self.table.start_probability * _exp(self.log_unit - self.start_log_unit)

    def at_start(self, scaled: Floats) -> Floats:
        starts = self.table.starts
        return np.asarray((scaled[..., starts] * self.start_weights[starts]).sum(axis=-1))


def start_value(table: TransitionTable, values: Floats, policy: Array) -> float:
    """The mean of a policy's plain values over the starts. Between +∞ and −∞, its gains decide."""
    weights, at_starts = table.start_probability, values[table.starts]
    if not (np.isposinf(at_starts).any() and np.isneginf(at_starts).any()):
        return float((at_starts * weights[table.starts]).sum())
    chain = Chain(table, (policy if policy.ndim == 2 else np.eye(table.actions)[policy])[None])
    terms = chain.undiscounted.terms(Scale.plain(table, 1).paid(chain))
    return float(limit(*(next(terms).weighted(weights).value for _ in range(2))))


def _exp(exponents: Floats) -> Floats:
    return np.exp(np.minimum(exponents, _LARGEST_EXPONENT))
