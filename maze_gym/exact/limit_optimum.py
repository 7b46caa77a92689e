"""The optimum at γ = 1, where loops may pay or cost: Veinott's policy iteration.

It improves a policy as a γ just below 1 would. Gain comes first, then bias, and then the term after
that. The last is needed because an endless loop can be worth more than an exit, although each of
its steps ties with that exit. See `undiscounted.py` for the terms.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from ..arrays import Bools, Floats, Ints, row_max
from ..table import TransitionTable
from .scale import Scale
from .solution import TIE, Solution
from .undiscounted import ROUNDING, Sum, limit

_OF_A_REWARD = 1e-7  # An advantage under this share of a step's reward is not worth an iteration.


def solve_in_the_limit(table: TransitionTable, policy: Ints) -> Solution:
    """`policy` is the one to begin with."""
    scale, states = Scale.plain(table, 1.0), np.arange(table.states)
    tried = set[int]()  # Rounding could otherwise swap equal policies for ever.
    while True:
        tried.add(hash(policy.tobytes()))
        gain, bias = islice(_terms_by_action(scale, policy), 2)
        keeps_gain = _leading(gain)
        choices = _leading(bias, among=keeps_gain)
        if _is_as_good(scale, policy, keeps_gain, bias):
            improved = _into_better_loop(scale, policy, choices, gain, bias)
        else:
            improved = _kept_or_first(policy, choices)
        if hash(improved.tobytes()) in tried:
            break
        policy = improved

    if gain.value.any():
        scale = replace(scale, gain=Sum(*(part[states, policy] for part in gain)))
    scaled_q = np.where(keeps_gain, bias.value, -np.inf)
    optimal = _leading(bias, keeps_gain, TIE)
    return Solution(scale, scaled_q, optimal, policy, limits=limit(gain.value, bias.value))


def _is_as_good(scale: Scale, policy: Ints, keeps_gain: Bools, bias: Sum) -> bool:
    """As the greedy policy. A long episode adds up advantages that are tiny beside its value."""
    with np.errstate(invalid="ignore", divide="ignore"):
        share = np.fmin(_OF_A_REWARD * scale.reward_sums.size / bias.size, TIE).clip(ROUNDING)
    return bool(_leading(bias, keeps_gain, share)[np.arange(len(policy)), policy].all())


def _into_better_loop(scale: Scale, policy: Ints, ties: Bools, gain: Sum, bias: Sum) -> Ints:
    """A policy of tied actions that has more bias, or else the same policy."""
    taken = np.arange(len(policy)), policy
    # Such a loop pays the gain on average. Its mean bias is 0, so it helps only where that is less.
    pays_enough = scale.reward_sums.plus(gain.negated()).value >= 0
    may_loop = ties & pays_enough & ~scale.table.terminated.any(axis=2)
    if not (may_loop.any() and (bias.value[taken] < 0).any()):
        return policy
    to_beat, trial, tried = bias.value[taken] + TIE * bias.size[taken], policy, set[int]()
    while (key := hash(trial.tobytes())) not in tried:
        tried.add(key)
        _, own, third = islice(_terms_by_action(scale, trial), 3)
        if (own.value[taken[0], trial] > to_beat).any():
            return trial
        trial = _kept_or_first(trial, _leading(third, among=ties))
    return policy


def _kept_or_first(policy: Ints, choices: Bools) -> Ints:
    return np.where(choices[np.arange(len(policy)), policy], policy, choices.argmax(axis=1))


def _terms_by_action(scale: Scale, policy: Ints) -> Iterator[Sum]:
    """[state, action]: the terms of Q(s,a), if the policy takes over after that action."""
    table, rewards = scale.table, scale.reward_sums
    chain = scale.chain(np.eye(table.actions)[policy][None])
    ahead = (
        Sum(*(part.reshape(table.states, -1) for part in term.weighted(table.flow)))
        for term in chain.undiscounted.terms(scale.paid(chain))
    )
    yield (gain := next(ahead))
    yield rewards.plus(next(ahead)).plus(gain.negated())
    yield from ahead


def _leading(term: Sum, among: Bools | bool = True, share: Floats | float = ROUNDING) -> Bools:
    """[state, action]: those of the marked actions that only rounding sets apart from the best."""
    slack = share * np.where(np.isfinite(term.size), term.size, 0.0)
    least = row_max(np.where(among, term.value - slack, -np.inf))
    return np.asarray(among & (term.value + slack >= least[:, None]))
