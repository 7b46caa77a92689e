"""Running sums for the learning curves, in memory that does not grow with the episodes."""

from typing import NamedTuple

import numpy as np

from maze_gym.arrays import Floats

SLOTS = 20

# The columns. The agent's own signals follow, each a sum of SIGNAL_COUNT terms.
RETURN, DISCOUNTED_RETURN, LENGTH, SUCCESS, SIGNAL_COUNT, SIGNALS = range(6)

# The columns for an episode that is still in play. Its sums of the signals follow.
STATE, STEPS_TAKEN, TOTAL_REWARD, DISCOUNTED_REWARD, DISCOUNT, SIGNAL_SUMS = range(6)


class Tally(NamedTuple):
    """Each window of episodes adds into one slot of a ring, which its reader empties in time."""

    sums: Floats  # [seed, slot, column]
    window: int

    @classmethod
    def empty(cls, seeds: int, signals: int, window: int = 1) -> "Tally":
        return cls(np.zeros((seeds, SLOTS, SIGNALS + max(signals, 1))), window)


def slot_of(episode: int, window: int) -> int:
    return episode // window % SLOTS


def count_episode(
    sums: Floats, total_reward: float, discounted: float, length: int, success: bool
) -> None:
    sums[RETURN] += total_reward
    sums[DISCOUNTED_RETURN] += discounted
    sums[LENGTH] += length
    sums[SUCCESS] += success
