"""Learning curves: for each tag, a mean over seeds and a band, at no more than 1,000 points."""

import numpy as np

from maze_gym.arrays import Array, Floats

BAND = 10, 90  # Percentiles over seeds.
BANDED = (
    "episode/return",
    "episode/length",
    "exact/regret",
    "exact/relative_regret",
    "exact/greedy_regret",
)
TEST_MAZES = 1000  # How many unseen mazes a run on a set is scored on, unless it is told.
FOLLOWED = 50  # How many mazes of a split are scored, before a run's last point.

# Columns by name: "episode", "steps" (a seed's mean so far), then the tags. NaN is a gap.
Curves = dict[str, Array]


def band_tags(tag: str) -> list[str]:
    return [f"percentiles/{tag}/{percentile}" for percentile in BAND]


def over_seeds(tag: str, values: Floats) -> Curves:
    """The mean of [seed, …] values and, where there are seeds to spread, the band."""
    columns = {tag: values.mean(axis=0)}
    if tag in BANDED and len(values) > 1:
        ranks = np.round(np.divide(BAND, 100) * (len(values) - 1)).astype(int)
        columns |= dict(zip(band_tags(tag), np.sort(values.T)[..., ranks].T, strict=True))
    return columns
