"""A queue of state-action pairs, the most urgent first. It holds each pair at most once.

It is a binary heap: the pair at place i is at least as urgent as those at 2i and 2i + 1. So adding
or taking a pair costs the logarithm of the queue's length. Place 0 is not used.
"""

import numpy as np

from maze_gym.arrays import Array, Floats, Ints

from . import Learner

NOT_QUEUED = 0


class Queue(Learner):
    queued: Ints  # By place: state × actions + action.
    priority: Floats  # By place.
    place_in_queue: Ints  # By state × actions + action.
    queue_length: Ints  # An array of one.


def empty_queue(pairs: int) -> dict[str, Array]:
    """The part of an agent's `memory` that `Queue` describes."""
    return {
        "queued": np.zeros(pairs + 1, dtype=np.uint32),
        "priority": np.zeros(pairs + 1),
        "place_in_queue": np.full(pairs, NOT_QUEUED),
        "queue_length": np.array([0]),
    }


def push(queue: Queue, pair: int, priority: float) -> None:
    """A pair that is queued already keeps the higher of its two priorities."""
    place: int = queue.place_in_queue[pair]
    if place == NOT_QUEUED:
        queue.queue_length[0] += 1
        place = queue.queue_length[0]
    elif queue.priority[place] >= priority:
        return
    while place > 1 and queue.priority[place // 2] < priority:
        _put(queue, place, queue.queued[place // 2], queue.priority[place // 2])
        place //= 2
    _put(queue, place, pair, priority)


def pop(queue: Queue) -> int:
    """Take the most urgent pair. The last one sinks from the top to fill the gap."""
    first, length = queue.queued[1], queue.queue_length[0]
    last, priority, place = queue.queued[length], queue.priority[length], 1
    while 2 * place < length:
        child = 2 * place + (queue.priority[2 * place + 1] > queue.priority[2 * place])
        if queue.priority[child] <= priority:
            break
        _put(queue, place, queue.queued[child], queue.priority[child])
        place = child
    _put(queue, place, last, priority)
    queue.place_in_queue[first], queue.queue_length[0] = NOT_QUEUED, length - 1
    return int(first)


def _put(queue: Queue, place: int, pair: int, priority: float) -> None:
    queue.queued[place], queue.priority[place], queue.place_in_queue[pair] = pair, priority, place
