"""What the actions of one run say about each probe."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from .suspects import EITHER, RIGHT, WRONG

_LEAST_LEAN = 0.06  # Of a share from a half. Untrained networks lean a little too.
_SIGMAS = 2.0
_TREND_SIGMAS = 3.0


@dataclass(frozen=True, eq=False)
class Reading:
    counts: Ints  # [quarter of the run, copy, wrong or right]: how often each path was taken.

    @classmethod
    def of(cls, steps: Ints, choices: Ints, right_path: int) -> "Reading":
        """`steps` is the env's log, and `choices` the states of the probe's copies."""
        right = 2 * choices + (right_path + np.arange(len(choices))) % 2
        moves = np.stack([right ^ 1, right], axis=1)
        quarters = np.array_split(steps, 4)
        return cls(np.array([np.bincount(q, minlength=moves.max() + 1)[moves] for q in quarters]))

    @classmethod
    def of_q_values(cls, q: Floats, choices: Ints, right_path: int) -> "Reading":
        """What a greedy learner with these [state, action] values would have shown."""
        rows, actions = np.nonzero(q[choices] == q[choices].max(axis=1, keepdims=True))
        return cls.of(np.tile(2 * choices[rows] + actions, 400), choices, right_path)

    @property
    def copies(self) -> int:
        return int(self.counts.shape[1])

    @property
    def share(self) -> float:
        """Of right choices in the last quarter."""
        return float(self._shares()[-1].mean())

    @property
    def votes(self) -> Ints:
        """[copy]: the way in which it clearly leans in the last quarter."""
        lean, visits = self._shares()[-1] - 0.5, self.counts[-1].sum(axis=1)
        clear = (abs(lean) >= _LEAST_LEAN) & (2 * abs(lean) * np.sqrt(visits) >= _SIGMAS)
        return np.asarray(np.sign(lean) * clear, dtype=np.int64)

    @property
    def leaning(self) -> int:
        """The way in which nearly all copies lean. One that is mending is not yet wrong."""
        right, wrong = (self.votes == RIGHT).mean(), (self.votes == WRONG).mean()
        if right >= 0.75 and wrong <= 0.2:
            return RIGHT
        before, after = self._shares()[-2:].mean(axis=1)
        noise = np.sqrt(0.5 / max(self.counts[-1].sum(), 1))
        mending = after - before > max(2 * noise, 0.03)
        return WRONG if wrong >= 0.75 and right <= 0.2 and not mending else EITHER

    def _shares(self) -> Floats:
        """[quarter, copy]: the share of right choices, which is a half where there were none."""
        return np.asarray((self.counts[..., 1] + 1e-9) / (self.counts.sum(axis=2) + 2e-9))

    def pair_leans(self) -> Floats:
        """[measure, pair]: the late lean to the right path, and its growth over the run.

        The copies in a pair have swapped actions, so a liking for one action cancels.
        """
        shares = self._shares().reshape(4, -1, 2).mean(axis=2)
        return np.array([shares[2:].mean(axis=0) - 0.5, shares[3] - shares[0]])


def responds_to_reward(readings: list[Reading]) -> bool:
    """Whether there is any sign, however faint, that reward moves the learner."""
    each = [reading.pair_leans() for reading in readings]
    return any(
        abs(leans.mean()) * np.sqrt(len(leans)) > _TREND_SIGMAS * leans.std(ddof=1) + 1e-6
        for leans in np.concatenate(each, axis=1)
    ) or any(reading.leaning != EITHER for reading in readings)
