"""Every form of policy that users have, as one [state, action] array of probabilities."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.special import softmax

from ..arrays import Array, Bools, Floats, Ints, row_max
from ..errors import InputError
from ..table import TransitionTable
from .questions import Questions, as_array, is_module

_ROUNDING = 1e-4  # Allowed in a row's sum, as float32 and printed tables have it.
# Of a function that returns actions. One that strays on 1% of calls escapes 2 times in a billion.
_CALLS = 2000


def best_actions(scores: Array) -> Bools:
    """[..., action]: the highest-scoring actions, ties included."""
    return np.asarray(scores == row_max(scores)[..., None])


def evenly(actions: Bools) -> Floats:
    """The policy that picks evenly among the marked actions."""
    chances = actions.astype(float)
    return np.asarray(chances / np.einsum("...a->...", chances)[..., None])


def follow(table: TransitionTable, actions: Ints) -> list[int]:
    """The states from the first start, by each action's likeliest outcome, to an end or a loop."""
    taken = np.arange(table.states), actions
    outcome = table.probability[taken].argmax(axis=1)
    onward, ends = table.next_state[*taken, outcome].data, table.terminated[*taken, outcome].data
    path, seen = [int(table.starts[0])], set()
    while (state := path[-1]) not in seen:
        seen.add(state)
        path.append(onward[state])
        if ends[state]:
            break
    return path


def gamma_of(*learners: object) -> float | None:
    """The γ that one of our agents trained with, if there is one among them."""
    gammas = (getattr(getattr(learner, "settings", None), "gamma", None) for learner in learners)
    return next((gamma for gamma in gammas if gamma is not None), None)


def as_probabilities(policy: object, questions: Questions) -> Floats:
    """From any form that `evaluate` takes."""
    table = questions.table
    if callable(probabilities := getattr(policy, "probabilities", None)):
        policy = probabilities()[0]
    elif isinstance(policy, Mapping):
        by_state = [policy.get(state, 0) for state in questions.states.tolist()]
        policy = _rows([as_array(entry, "a policy").ravel() for entry in by_state], questions)
    elif callable(policy):
        policy = _tabulate(policy, questions)
    array = as_array(policy, "a policy")
    shape = table.states, table.actions
    if array.shape == shape[:1]:
        return _one_hot(np.where(table.terminal, 0, array), table.actions)
    if array.shape != shape:
        raise InputError(
            f"a policy must be {shape[0]} actions or {shape[0]} x {shape[1]} probabilities, "
            f"not an array of shape {array.shape}"
        )
    return checked_chances(array, table)


def checked_chances(array: Floats, table: TransitionTable) -> Floats:
    """[state, action], with rows that add up to exactly 1. Those of goals and traps are ignored."""
    array = np.where(table.terminal[:, None], 1 / table.actions, array)
    sums = array.sum(axis=1, keepdims=True)
    wrong = ~((array >= 0) & (abs(sums - 1) <= _ROUNDING)).all(axis=1)
    if wrong.any():
        state = wrong.argmax()
        raise InputError(
            f"the policy's row for state {state}, {array[state].tolist()}, is not probabilities "
            "that add up to 1; for a Q-table, call grade(env, q_values=table)"
        )
    return np.asarray(array / sums)


def _one_hot(actions: Floats, count: int) -> Floats:
    if len(wrong := actions[~np.isin(actions, range(count))]):
        raise InputError(f"the policy takes the action {wrong[0]:g}; actions are 0 to {count - 1}")
    return np.eye(count).take(actions.astype(int), axis=0)


def _tabulate(policy: Callable[..., object], questions: Questions) -> Floats:
    """Asks more than once, as a sample of a random policy would be graded as if it were all."""

    def ask() -> Floats:
        rows = _rows(questions.ask(policy, "the policy"), questions)
        return _from_logits(rows, questions.states) if is_module(policy) else rows

    rows = ask()
    may_be_a_sample = (rows == 1).any()
    for _ in range(max(_CALLS // max(len(questions.states), 1), 1) if may_be_a_sample else 1):
        same = np.isclose(rows, ask(), rtol=0, atol=1e-6, equal_nan=True).all(axis=1)
        if not same.all():
            raise InputError(
                f"the policy gave two different actions or chances for state {same.argmin()}; one "
                "sample of a random policy is not the policy, so return its probabilities or make "
                "it deterministic" + (", as eval() does for dropout" if is_module(policy) else "")
            )
    return rows


def _rows(answers: list[Floats], questions: Questions) -> Floats:
    """[state, action], from an action or a row for each state that was asked about."""
    table, sizes = questions.table, np.array([len(answer) for answer in answers])
    if (wrong := (sizes != 1) & (sizes != table.actions)).any():
        raise InputError(
            f"for state {questions.states[wrong][0]} the policy gave {sizes[wrong][0]} numbers; "
            f"it must give one action or {table.actions} probabilities"
        )
    rows, single = np.zeros((table.states, table.actions)), sizes == 1
    actions = np.array([answer[0] for answer in answers])[single]
    rows[questions.states[single]] = _one_hot(actions, table.actions)
    if not single.all():
        rows[questions.states[~single]] = [answer for answer in answers if len(answer) > 1]
    return rows


def _from_logits(rows: Floats, asked: Ints) -> Floats:
    """Rows that are already probabilities are not put through a softmax."""
    if (rows >= 0).all() and (abs(rows[asked].sum(axis=1) - 1) <= _ROUNDING).all():
        return rows
    return np.asarray(softmax(rows, axis=1))
