"""Each seed's own curves, in a size that has a limit however long the run and many the seeds."""

from collections.abc import Mapping, Sequence

import numpy as np

from maze_gym.arrays import Array, Floats, Ints
from maze_gym.exact.scoring import Scores

from .curves import Curves
from .tally import LENGTH, SUCCESS

GROUP = "seed_curves"  # Of their arrays in a checkpoint.

# In the order of the tally's columns.
_EPISODE_TAGS = "episode/return", "episode/discounted_return", "episode/length", "episode/success"


def points_for(seeds: int) -> int:
    """Of each curve. A point takes 72 bytes a seed; docs/experiments.md states the totals."""
    return max(50_000 // seeds, min(50, 500_000 // seeds), 1)


class SeedCurves:
    """Where the run has more points than are kept, windows merge and exact points are skipped."""

    def __init__(
        self,
        episodes: Ints,
        exact_rows: Sequence[int],
        seed_numbers: Ints,
        has_goal: bool,
        score_names: Sequence[str] = Scores._fields,
    ) -> None:
        """`episodes` and `exact_rows` are the recorder's, or no rows if there are no scores."""
        seeds, rows = len(seed_numbers), len(episodes) - 1
        points = points_for(seeds)
        self._merged = -(-rows // points)
        edges = np.append(episodes[: -1 : self._merged], episodes[-1])
        kept = np.linspace(0, len(exact_rows) - 1, min(len(exact_rows), points + 1)).round()
        self._exact_point = {exact_rows[int(at)]: point for point, at in enumerate(kept)}
        self.arrays: dict[str, Array] = {
            "seeds": seed_numbers,
            "edges": edges,  # Of the windows.
            "sums": np.zeros((len(edges) - 1, seeds, SUCCESS + has_goal)),
            "counted": np.array(0),  # Episodes.
            "exact_episodes": episodes[list(self._exact_point)],
            "exact_columns": np.array(["steps", *(f"exact/{name}" for name in score_names)]),
            "exact": np.zeros((len(kept), 1 + len(score_names), seeds)),
            "scored": np.array(0),  # Exact points.
        }

    def count(self, rows: Ints, sums: Floats, episode: int) -> None:
        """`sums` is the tally's [seed, row, column] for these rows, which end at `episode`."""
        kept = self.arrays["sums"]
        # One row at a time, so that where training paused does not change the rounding.
        for at, row in enumerate(rows.tolist()):
            kept[(row - 1) // self._merged] += sums[:, at, : kept.shape[2]]
        self.arrays["counted"][...] = episode

    def score(self, row: int, steps: Ints, scores: Floats) -> None:
        if (point := self._exact_point.get(row)) is not None:
            self.arrays["exact"][point] = steps, *scores
            self.arrays["scored"][...] = point + 1


def as_columns(arrays: Mapping[str, Array]) -> Curves:
    """From a `SeedCurves`' arrays: a row for each seed and point so far. NaN is a gap."""
    seeds, edges = arrays["seeds"], arrays["edges"][arrays["edges"] <= arrays["counted"]]
    exact_episodes = arrays["exact_episodes"][: arrays["scored"]]
    episodes, sums = np.union1d(edges, exact_episodes), arrays["sums"][: len(edges) - 1].T
    by_seed: dict[str, Floats] = {}

    def put(name: str, at: Ints, values: Floats) -> None:
        column = by_seed.setdefault(name, np.full((len(seeds), len(episodes)), np.nan))
        column[:, np.searchsorted(episodes, at)] = values

    put("steps", edges, np.pad(sums[LENGTH].cumsum(axis=1), ((0, 0), (1, 0))))
    for tag, totals in zip(_EPISODE_TAGS, sums, strict=False):
        put(tag, edges[1:], totals / np.diff(edges))
    if len(arrays["exact"]):
        scores = arrays["exact"][: len(exact_episodes)].transpose(1, 2, 0)
        for name, values in zip(arrays["exact_columns"].tolist(), scores, strict=True):
            put(name, exact_episodes, values)
    columns = {"seed": seeds.repeat(len(episodes)), "episode": np.tile(episodes, len(seeds))}
    columns |= {name: values.ravel() for name, values in by_seed.items()}
    return columns | {"steps": columns["steps"].astype(np.int64)}
