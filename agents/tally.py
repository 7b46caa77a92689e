"""Running sums for the learning curves, in memory that does not grow with the episodes.

A tally is [seed, slot, column]. Each window of episodes adds into one slot of a ring, which the
reader empties before the ring comes round.
"""

import numpy as np

from maze_gym.arrays import Floats

SLOTS = 20

# The columns. The agent's own signals follow, each a sum of SIGNAL_COUNT terms.
RETURN, LENGTH, SUCCESS, SIGNAL_COUNT, SIGNALS = range(5)


def new_tally(seeds: int, signals: int) -> Floats:
    return np.zeros((seeds, SLOTS, SIGNALS + max(signals, 1)))


def slot_of(episode: int, window: int) -> int:
    return episode // window % SLOTS


def count_episode(sums: Floats, total_reward: float, length: int, success: bool) -> None:
    sums[RETURN] += total_reward
    sums[LENGTH] += length
    sums[SUCCESS] += success
