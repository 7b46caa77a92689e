"""For each state, a list of the outcomes in a model that lead to it.

An outcome goes by its place in the model's arrays, as if they were flat. The lists are linked, so
all of them together take one number for each outcome, however many lead to the same state.
"""

import numpy as np

from maze_gym.arrays import Array, Ints

from . import Learner

NONE = -1


class Predecessors(Learner):
    first_into: Ints  # [state]: the head of its list.
    next_in_list: Ints  # By outcome.
    listed_under: Ints  # By outcome: the state whose list it is in.


def no_predecessors(states: int, outcomes: int) -> dict[str, Array]:
    """The part of an agent's `memory` that `Predecessors` describes."""
    return {
        "first_into": np.full(states, NONE),
        "next_in_list": np.full(outcomes, NONE),
        "listed_under": np.full(outcomes, NONE),
    }


def link(lists: Predecessors, outcome: int, state: int) -> None:
    """Note that `outcome` now leads to `state`. A full model may have kept another in its place."""
    if lists.listed_under[outcome] != state:
        if lists.listed_under[outcome] != NONE:
            _unlink(lists, outcome)
        lists.next_in_list[outcome], lists.first_into[state] = lists.first_into[state], outcome
        lists.listed_under[outcome] = state


def _unlink(lists: Predecessors, outcome: int) -> None:
    state = lists.listed_under[outcome]
    earlier = lists.first_into[state]
    if earlier == outcome:
        lists.first_into[state] = lists.next_in_list[outcome]
    else:
        while lists.next_in_list[earlier] != outcome:
            earlier = lists.next_in_list[earlier]
        lists.next_in_list[earlier] = lists.next_in_list[outcome]
