"""The tabular agents' equations. Most rules call `step_size` just before they change an entry."""

from collections.abc import Iterator

import numpy as np

from ..explaining import Call, Equation, Moment, Term, explains
from ..tabular import (
    double_q,
    dyna_q,
    monte_carlo,
    n_step_sarsa,
    prioritized_sweeping,
    q_learning,
    sarsa,
    sarsa_lambda,
    softmax_pg,
)
from ..tabular.temporal_difference import step_size
from .terms import discount, expectation, numbered

_LONGEST_RETURN = 8  # The most rewards that are written out.
_NEXT_Q = "Q(s',a')", "the value of the next action"


@explains(q_learning.learn)
@explains(dyna_q.learn)
def q_updates(moment: Moment) -> Iterator[Equation]:
    step, calls = moment.step, moment.calls(step_size)
    if not calls:  # With `exit_adds_reward`.
        pair = step.state, step.action
        terms = [_old(moment.before.q[pair]), _reward(step.reward)]
        yield Equation("Q(s,a) ← Q(s,a) + r", terms, moment.after.q[pair], *pair)
    for number, call in enumerate(calls):
        own = call.caller
        future = _future(
            "max Q(s',·)", "the best value in the next cell", own.future, own.terminated
        )
        terms = [_reward(own.reward), discount(call.before.gamma), future]
        title = f"Imagined step {number}" if number else "The real step" if calls[1:] else ""
        yield _towards("r + γ × max Q(s',·)", terms, call, (own.state, own.action), title)


@explains(sarsa.learn)
def sarsa_update(moment: Moment) -> Iterator[Equation]:
    step, (call,) = moment.step, moment.calls(step_size)
    yield _towards("r + γ × Q(s',a')", _one_step_ahead(moment), call, (step.state, step.action))


@explains(sarsa_lambda.learn)
def traced_updates(moment: Moment) -> Iterator[Equation]:
    step, after, (call,) = moment.step, moment.after, moment.calls(step_size)
    before, error = call.before, moment.variables.td_error
    terms = [*_one_step_ahead(moment), _old(before.q[step.state, step.action])]
    yield Equation("δ = r + γ × Q(s',a') − Q(s,a)", terms, error, step.state, step.action)
    pairs = [
        (state, action) for state, action in before.visited[: before.visited_count[0]].tolist()
    ]
    for pair in sorted(pairs, key=lambda pair: -before.trace[pair]):
        terms = [
            _old(before.q[pair]),
            _rate(after.rate[pair]),
            Term("δ", error, "this step's error"),
            Term("z(s,a)", before.trace[pair], "the trace: this pair's share of the credit"),
        ]
        yield Equation("Q(s,a) ← Q(s,a) + α × δ × z(s,a)", terms, after.q[pair], *pair)


@explains(n_step_sarsa.learn)
def n_step_updates(moment: Moment) -> Iterator[Equation]:
    for call in moment.calls(step_size):
        own, learner = call.caller, call.before
        if (count := own.now - own.t + 1) <= _LONGEST_RETURN:
            rewards = learner.rewards.take(range(own.t, own.now + 1), mode="wrap")
            terms = [
                Term(numbered("r", k), reward, f"reward {k} from there")
                for k, reward in enumerate(rewards, start=1)
            ]
            terms.append(_future(*_NEXT_Q, own.future, moment.step.terminated))
            weights = ["", "γ × ", *(f"γ^{k} × " for k in range(2, count + 1))]
            total = " + ".join(w + term.symbol for w, term in zip(weights, terms, strict=True))
            yield Equation(f"G = {total}", [*terms, discount(learner.gamma)], own.target, *own.pair)
        yield _towards("G", [Term("G", own.target, f"the {count}-step return")], call, own.pair)


@explains(monte_carlo.MonteCarlo.rule[1])
def return_updates(moment: Moment) -> Iterator[Equation]:
    for call in moment.calls(step_size):
        following = Term("G", call.caller.following, "the return after this pair's first visit")
        yield _towards("G", [following], call, call.caller.pair)


@explains(double_q.learn)
def double_update(moment: Moment) -> Iterator[Equation]:
    step, own, (call,) = moment.step, moment.variables, moment.calls(step_size)
    pair = step.state, step.action
    before, after = (one.both[step.state, :, step.action] for one in (moment.before, moment.after))
    judged = "Q₂(s',a*)", "the other table's value of the action that Q₁ likes best"
    terms = [
        Term("Q₁(s,a)", before[own.one], f"the value in table {own.one}, which the coin chose"),
        _rate(call.result),
        _reward(step.reward),
        discount(moment.before.gamma),
        _future(*judged, own.future, step.terminated),
    ]
    symbols = "Q₁(s,a) ← Q₁(s,a) + α × (r + γ × Q₂(s',a*) − Q₁(s,a))"
    yield Equation(symbols, terms, after[own.one], *pair)
    terms = [
        Term("Q₁(s,a)", after[own.one], "the new value"),
        Term("Q₂(s,a)", after[1 - own.one], "the other table's"),
    ]
    yield Equation("Q(s,a) ← (Q₁(s,a) + Q₂(s,a)) / 2", terms, moment.after.q[pair], *pair)


@explains(prioritized_sweeping.learn)
def queued_updates(moment: Moment) -> Iterator[Equation]:
    for number, call in enumerate(moment.calls(step_size), start=1):
        model, pair = call.before, (call.caller.state, call.caller.action)
        chances = model.times_seen[pair] / model.times_tried[pair]
        futures = np.where(model.terminated[pair], 0, model.q[model.next_state[pair]].max(axis=1))
        outcomes = np.column_stack([chances, model.reward[pair], futures])[chances > 0]
        target, terms = expectation(outcomes.tolist(), "max Q({},·)", model.gamma)
        yield _towards(target, terms, call, pair, f"Update {number} from the queue")


@explains(softmax_pg.learn)
def softmax_updates(moment: Moment) -> Iterator[Equation]:
    step, calls = moment.step, moment.calls(softmax_pg.update)
    if calls:
        terms = [
            Term("R", step.total_reward, "the episode's total reward"),
            Term("T", step.length, "its steps"),
            Term("b", moment.before.usual[0], "the baseline"),
        ]
        yield Equation("w = R / T − b", terms, moment.variables.weight)
    for call in calls:
        before, state = call.before, call.caller.state
        old, new, p = before.theta[state], call.after.theta[state], before.p[state].copy()
        for action in range(len(p)):
            if before.update_in_place and action:
                softmax_pg.softmax(np.append(new[:action], old[action:]), before.beta, p)
            terms = [
                Term("θ(s,a)", old[action], "the preference so far"),
                _rate(before.alpha),
                Term("w", call.caller.weight, "the episode's weight"),
                Term("N(s,a)", before.counts[state, action], "how often it took this action here"),
                Term("p(s,a)", p[action], "the action's chance"),
                Term("N(s)", before.visits[state], "how often it was here"),
            ]
            symbols = "θ(s,a) ← θ(s,a) + α × w × (N(s,a) − p(s,a) × N(s))"
            yield Equation(symbols, terms, new[action], state, action)


def _towards(
    target: str, terms: list[Term], call: Call, pair: tuple[int, int], title: str = ""
) -> Equation:
    terms = [_old(call.before.q[pair]), _rate(call.result), *terms]
    symbols = f"Q(s,a) ← Q(s,a) + α × ({target} − Q(s,a))"
    return Equation(symbols, terms, call.after.q[pair], *pair, title)


def _one_step_ahead(moment: Moment) -> list[Term]:
    future = _future(*_NEXT_Q, moment.variables.future, moment.step.terminated)
    return [_reward(moment.step.reward), discount(moment.before.gamma), future]


def _old(value: float) -> Term:
    return Term("Q(s,a)", value, "the value so far")


def _rate(alpha: float) -> Term:
    return Term("α", alpha, "the step size")


def _reward(reward: float) -> Term:
    return Term("r", reward, "the reward")


def _future(symbol: str, meaning: str, value: float, terminated: bool) -> Term:
    return Term(symbol, value, "0, as the episode ended" if terminated else meaning)
