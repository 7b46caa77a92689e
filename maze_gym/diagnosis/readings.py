"""What the actions of one run say about each probe."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from .suspects import EITHER, RIGHT, WRONG

_PARTS = 8
_LEAST_LEAN = 0.06  # Of a share from a half. Untrained networks lean a little too.
_LEAST_SETBACK = 0.15


@dataclass(frozen=True, eq=False)
class Reading:
    counts: Ints  # [eighth of the run, copy, wrong or right]: how often each path was taken.

    @classmethod
    def of(cls, steps: Ints, choices: Ints, right_path: int) -> "Reading":
        """`steps` is the env's log, and `choices` the states of the probe's copies."""
        right = 2 * choices + (right_path + np.arange(len(choices))) % 2
        moves = np.stack([right ^ 1, right], axis=1)
        parts = np.array_split(steps, _PARTS)
        return cls(np.array([np.bincount(p, minlength=moves.max() + 1)[moves] for p in parts]))

    @classmethod
    def of_q_values(cls, q: Floats, choices: Ints, right_path: int) -> "Reading":
        """What a greedy learner with these [state, action] values would have shown."""
        rows, actions = np.nonzero(q[choices] == q[choices].max(axis=1, keepdims=True))
        return cls.of(np.tile(2 * choices[rows] + actions, 100 * _PARTS), choices, right_path)

    @property
    def copies(self) -> int:
        return int(self.counts.shape[1])

    @property
    def share(self) -> float:
        """Of right choices in the last quarter."""
        return float(self.shares(4)[-1].mean())

    def shares(self, parts: int) -> Floats:
        """[part of the run, copy]: the share of right choices, or a half where there were none."""
        counts = self.counts.reshape(parts, -1, self.copies, 2).sum(axis=1) + 1e-9
        return np.asarray(counts[..., 1] / counts.sum(axis=2))

    @property
    def votes(self) -> Ints:
        """[copy]: the way in which it clearly leans in the last quarter."""
        lean, visits = self.shares(4)[-1] - 0.5, self.counts[-2:].sum(axis=(0, 2))
        clear = (abs(lean) >= _LEAST_LEAN) & (abs(lean) >= 2 * _noise(visits))
        return np.asarray(np.sign(lean) * clear, dtype=np.int64)

    @property
    def leaning(self) -> int:
        """The way in which nearly all copies lean. One that is mending is not yet wrong."""
        right, wrong = (self.votes == RIGHT).mean(), (self.votes == WRONG).mean()
        if right >= 0.75 and wrong <= 0.2:
            return RIGHT
        before, after = self.shares(4)[-2:].mean(axis=1)
        mending = after - before > max(3 * _noise(self.counts[-2:].sum()), 0.03)
        return WRONG if wrong >= 0.75 and right <= 0.2 and not mending else EITHER

    @property
    def wavers(self) -> bool:
        """Whether most copies swing both ways late in the run, as a slow learner's never do."""
        changes = np.diff(self.shares(_PARTS)[2:], axis=0)
        least = np.maximum(4 * _noise(self.counts[3:].sum(axis=2)), _LEAST_SETBACK)
        return bool(((changes > least).any(axis=0) & (changes < -least).any(axis=0)).mean() >= 0.5)


def _noise(visits: Ints) -> Floats:
    """The largest standard error that a share of so many choices can have."""
    return np.asarray(0.5 / np.sqrt(np.maximum(visits, 1)))


def response(readings: list[Reading]) -> float:
    """The strongest sign that reward moves the learner to the right paths, in standard errors."""
    shares = np.concatenate([reading.shares(_PARTS) for reading in readings], axis=1)
    # The copies in a pair have swapped actions, so a liking for one action cancels.
    pairs = (shares[:, ::2] + shares[:, 1::2]) / 2
    leans, trends = pairs[_PARTS // 2 :].mean(axis=0) - 0.5, np.linspace(-1, 1, _PARTS) @ pairs
    return max(float(x.mean() / (x.std(ddof=1) + 1e-6) * len(x) ** 0.5) for x in (leans, trends))
