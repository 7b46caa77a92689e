"""What a learner is told after each action."""

from typing import NamedTuple


class Step(NamedTuple):
    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool  # The episode is over, and nothing more could have been earned.
    truncated: bool  # The episode ran out of time; `next_state` still has a value.
    success: bool  # It ended at a goal.
    episode: int  # Counted from 0.
    length: int  # Steps so far in this episode, with this one.
    total_reward: float  # Undiscounted, so far in this episode.
