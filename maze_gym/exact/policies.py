"""Every form of policy that users have, as one [state, action] array of probabilities."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Array, Bools, Floats, Ints, row_max
from ..errors import InputError
from ..table import TransitionTable

_ROUNDING = 1e-4  # Allowed in a row's sum, as float32 and printed tables have it.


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


def as_probabilities(policy: Any, table: TransitionTable) -> Floats:
    """From probabilities, an action for each state, one of our agents, or a function."""
    if callable(getattr(policy, "probabilities", None)):
        policy = policy.probabilities()[0]
    elif callable(getattr(policy, "parameters", None)):
        raise InputError(
            "give a network's probabilities for every state, such as "
            f"network(torch.eye({table.states})).softmax(1), or a function that calls it"
        )
    elif isinstance(policy, Mapping):
        policy = _tabulate(defaultdict(int, policy).__getitem__, table)
    elif callable(policy):
        policy = _tabulate(policy, table)
    array = as_array(policy, "a policy")
    shape = table.states, table.actions
    if array.shape == shape[:1]:
        return _one_hot(np.where(table.terminal, 0, array), table.actions)
    if array.shape != shape:
        raise InputError(
            f"a policy must be {shape[0]} actions or {shape[0]} x {shape[1]} probabilities, "
            f"not an array of shape {array.shape}"
        )
    array = np.where(table.terminal[:, None], 1 / table.actions, array)
    sums = array.sum(axis=1, keepdims=True)
    wrong = ~((array >= 0) & (abs(sums - 1) <= _ROUNDING)).all(axis=1)
    for state in np.flatnonzero(wrong)[:1]:
        raise InputError(
            f"the policy's row for state {state}, {array[state].tolist()}, is not probabilities "
            "that add up to 1; for a Q-table, call grade(env, q_values=table)"
        )
    return np.asarray(array / sums)


def from_mapping(q_values: Any, table: TransitionTable) -> Any:
    """A dict by state, or by (state, action), as an array. Anything else passes through."""
    if not isinstance(q_values, Mapping):
        return q_values
    array = np.zeros((table.states, table.actions))
    for key, values in q_values.items():
        try:
            array[key] = (
                [values.get(a, 0) for a in range(table.actions)]
                if isinstance(values, Mapping)
                else values
            )
        except (IndexError, TypeError, ValueError):
            raise InputError(
                f"the Q-table's entry {key!r} fits no state or (state, action)"
            ) from None
    return array


def as_array(value: Any, what: str) -> Floats:
    if hasattr(value, "detach"):  # A PyTorch tensor.
        value = value.detach().cpu().numpy()
    try:
        return np.asarray(value, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{what} must be made of numbers, not {type(value).__name__}") from None


def _one_hot(actions: Floats, count: int) -> Floats:
    for action in actions[~np.isin(actions, range(count))][:1]:
        raise InputError(f"the policy takes the action {action:g}; actions are 0 to {count - 1}")
    return np.eye(count).take(actions.astype(int), axis=0)


def _tabulate(function: Any, table: TransitionTable) -> Floats:
    def ask(state: int) -> Floats:
        answer = function(state)
        if isinstance(answer, tuple) and len(answer) == 2 and answer[1] is None:
            answer = answer[0]  # Stable-Baselines3 returns (action, None).
        answer = as_array(answer, "a policy's answer").ravel()
        if len(answer) not in (1, table.actions):
            raise InputError(
                f"for state {state} the policy gave {len(answer)} numbers; "
                f"it must give one action or {table.actions} probabilities"
            )
        return answer

    rows = np.zeros((table.states, table.actions))
    chosen = {}
    for state in np.flatnonzero(~table.terminal).tolist():
        answer = ask(state)
        if len(answer) == table.actions > 1:
            rows[state] = answer
        elif np.array_equal(answer, ask(state), equal_nan=True):
            chosen[state] = answer[0]
        else:
            raise InputError(
                f"the policy gave two different actions for state {state}; one sample of a random "
                "policy is not the policy, so return its probabilities or make it deterministic"
            )
    rows[list(chosen)] = _one_hot(np.array(list(chosen.values())), table.actions)
    return rows
