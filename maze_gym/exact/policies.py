"""Every form of policy that users have, as one [state, action] array of probabilities."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from ..arrays import Array, Bools, Floats, Ints, row_max
from ..errors import InputError
from ..observations import InView
from ..table import TransitionTable
from ..views import Grid
from ..wording import OTHER_CELLS
from .predictors import Predictor, as_predictor
from .questions import HOW_TO_PLAY, Questions, as_array, is_module

if TYPE_CHECKING:
    from torch import nn

_ROUNDING = 1e-4  # Allowed in a row's sum, as float32 and printed tables have it.
# Of a function that returns actions. One that strays on 1% of calls escapes 2 times in a billion.
_CALLS = 2000
_STUCK_STATES, _STUCK_CALLS = 4, 8


def best_actions(scores: Array) -> Bools:
    """[..., action]: the highest-scoring actions, ties included."""
    return np.asarray(scores == row_max(scores)[..., None])


def evenly(actions: Bools) -> Floats:
    """The policy that picks evenly among the marked actions."""
    chances = actions.astype(float)
    return np.asarray(chances / np.einsum("...a->...", chances)[..., None])


def follow(table: TransitionTable, actions: Ints, start: int = 0) -> list[int]:
    """The states from the nth start, by each action's likeliest outcome, to an end or a loop."""
    taken = np.arange(table.states), actions
    outcome = table.probability[taken].argmax(axis=1)
    onward, ends = table.next_state[*taken, outcome].data, table.terminated[*taken, outcome].data
    path, seen = [int(table.starts[start])], set()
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
    if callable(getattr(policy, "probabilities", None)):
        policy = _of_agent(policy, questions)
    elif isinstance(policy, Mapping):
        by_state = [policy.get(state, 0) for state in questions.states.tolist()]
        answers = [as_array(entry, "a policy").ravel() for entry in by_state]
        policy = _rows(answers, questions.states, table)
    elif sees_every_cell(policy):
        policy = _from_logits(questions.ask_every_cell(policy), questions.states)
    elif callable(respondent := as_predictor(policy) or policy):
        policy = _tabulate(respondent, questions)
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


def _of_agent(agent: Any, questions: Questions) -> object:
    """Its table is for the maze that it trained on. A network that sees the maze serves in any."""
    shown, shape = questions.observer, agent.task.spaces.shape if hasattr(agent, "task") else ()
    if isinstance(shown, InView) and len(shape) == len(shown.space.shape or ()):
        return agent.probabilities_in(questions.stack, shown.view)
    if len(shape) == 3 and agent.task.maze is None and shown.kind == "state":
        return agent.probabilities_in(questions.stack, Grid(questions.stack.shape))
    cells = getattr(getattr(agent, "task", None), "cells", None)
    if cells and questions.maze and cells != questions.maze.numbering:
        raise InputError(f"this agent {OTHER_CELLS}")
    return agent.probabilities()[0]


def checked_chances(array: Floats, table: TransitionTable) -> Floats:
    """[state, action], with rows that add up to exactly 1. Those of goals and traps are ignored."""
    array = np.where(table.terminal[:, None], 1 / table.actions, array)
    if (wrong := ~_are_chances(array)).any():
        state = wrong.argmax()
        raise InputError(
            f"the policy's row for state {state}, {array[state].tolist()}, is not probabilities "
            "that add up to 1; for a Q-table, call grade(env, q_values=table)"
        )
    return np.asarray(array / array.sum(axis=1, keepdims=True))


def _one_hot(actions: Floats, count: int) -> Floats:
    if len(wrong := actions[~np.isin(actions, range(count))]):
        raise InputError(f"the policy takes the action {wrong[0]:g}; actions are 0 to {count - 1}")
    return np.eye(count).take(actions.astype(int), axis=0)


def sees_every_cell(policy: object) -> "TypeGuard[nn.Module]":
    return is_module(policy) and getattr(policy, "every_cell", False) is True


def chances_of(answers: Floats, actions: int, source: object = None) -> Floats:
    """[answer, action], from rows that each hold an action, chances, or a module's logits."""
    if answers.shape[1] == 1:
        return _one_hot(answers[:, 0], actions)
    rows = _from_logits(answers, np.arange(len(answers))) if is_module(source) else answers
    if rows.shape[1] != actions or not _are_chances(rows).all():
        raise InputError(
            f"the policy must give one action or {actions} probabilities, not {answers[0].tolist()}"
        )
    return rows


def _tabulate(policy: Callable[..., object], questions: Questions) -> Floats:
    """Asks again in another order, since a sample of a random policy would be graded as if it were
    all, and a policy with memory as if it had none."""
    states, table = questions.states, questions.table

    def ask(again: Ints | None = None) -> Floats:
        asked = states if again is None else again
        rows = _rows(questions.ask(policy, "the policy", again), asked, table)
        return _from_logits(rows, asked) if is_module(policy) else rows

    if callable(reset := getattr(policy, "reset", None)):
        reset()
    rows, random = ask(), np.random.default_rng(0)
    is_batched = is_module(policy) or isinstance(policy, Predictor)
    sample = questions.batches(states)[0] if is_batched else states
    rounding = _ROUNDING if is_batched else 1e-6  # A row's place in a batch can change it.
    may_be_a_sample = (rows == 1).any()
    rounds = max(_CALLS // max(len(sample), 1), 1) if may_be_a_sample else 1
    checks = [random.permutation(sample) for _ in range(rounds)]
    if not is_batched:  # It may act otherwise once it sees that it is stuck.
        checks += list(checks[0][:_STUCK_STATES].repeat(_STUCK_CALLS)[:, None])
    elif is_module(policy) and policy.training and len(sample) >= 4:
        checks.append(sample[: len(sample) // 2])  # Batch normalisation would answer otherwise.
    for again in checks:
        close = np.isclose(rows[again], ask(again)[again], rtol=0, atol=rounding, equal_nan=True)
        if not (same := close.all(axis=1)).all():
            raise InputError(
                f"the policy gave two different actions or chances for state {again[~same].min()}; "
                "one sample of a random policy is not the policy, so return its probabilities, "
                "give episodes= for rollouts, or make it deterministic"
                f"{', as eval() does for dropout and batch normalisation' * is_module(policy)}. "
                + HOW_TO_PLAY
            )
    return rows


def _rows(answers: list[Floats], asked: Ints, table: TransitionTable) -> Floats:
    """[state, action], from an action or a row for each state that was asked about."""
    sizes = np.fromiter(map(len, answers), int)
    if (wrong := (sizes != 1) & (sizes != table.actions)).any():
        raise InputError(
            f"for state {asked[wrong][0]} the policy gave {sizes[wrong][0]} numbers; "
            f"it must give one action or {table.actions} probabilities"
        )
    rows, single = np.zeros((table.states, table.actions)), sizes == 1
    numbers = np.concatenate([np.empty(0), *answers])
    rows[asked[single]] = _one_hot(numbers[single.repeat(sizes)], table.actions)
    rows[asked[~single]] = numbers[~single.repeat(sizes)].reshape(-1, table.actions)
    return rows


def _are_chances(rows: Floats) -> Bools:
    return np.asarray((rows >= 0).all(axis=1) & (abs(rows.sum(axis=1) - 1) <= _ROUNDING))


def _from_logits(rows: Floats, asked: Ints) -> Floats:
    """Rows that are already probabilities are not put through a softmax."""
    if _are_chances(rows[asked]).all():
        return rows
    from scipy.special import softmax  # Slow to load, and training never needs it.

    return np.asarray(softmax(rows, axis=1))
