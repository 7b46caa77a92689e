"""Bring what an earlier format stored up to the present one. docs/runs.md lists the formats."""

from collections.abc import Mapping

import numpy as np

from maze_gym.arrays import Array

from .tally import DISCOUNT, DISCOUNTED_RETURN, DISCOUNTED_REWARD, SIGNAL_SUMS


def upgraded_settings(
    settings: Mapping[str, object], version: int, on_maze: bool
) -> dict[str, object]:
    """Format 1 had only the plain algorithms, and a compiled loop only for mazes."""
    if version == 1:
        return {**settings, "defaults": "sources", "compiled": settings["compiled"] and on_maze}
    return dict(settings)


def upgraded_arrays(
    stored: Mapping[str, Array], version: int, fresh: Mapping[str, Array]
) -> dict[str, Array]:
    """Both go by a checkpoint's names. `fresh` are the arrays that `stored` is to be read into."""
    arrays = dict(stored)
    if version == 1:
        _from_format_1(arrays, fresh)
    return arrays


def _from_format_1(arrays: dict[str, Array], fresh: Mapping[str, Array]) -> None:
    in_play = np.zeros((len(arrays["agent/episode"]), fresh["agent/episode_in_play"].shape[1]))
    if (old := arrays.get("agent/episode_in_play")) is not None:
        in_play[:, :DISCOUNTED_REWARD], in_play[:, SIGNAL_SUMS] = old[:, :3], old[:, 3]
        in_play[:, DISCOUNT] = old[:, 1] > 0
    arrays["agent/episode_in_play"] = in_play
    arrays["agent/batch_began"] = arrays["agent/episode"]  # No batch was ever left half played.
    if "agent/usual" in fresh and "agent/theta" in arrays:  # softmax-pg had no baseline.
        arrays.setdefault("agent/usual", fresh["agent/usual"])
    if "agent/times_seen" in fresh and "agent/times_seen" not in arrays:
        _count_last_outcomes(arrays, fresh)
    if "recorder/tally" in arrays:
        arrays["recorder/tally"] = np.insert(arrays["recorder/tally"], DISCOUNTED_RETURN, 0, axis=2)
        arrays["recorder/exact_points_done"] = arrays["recorder/marks_done"]


def _count_last_outcomes(arrays: dict[str, Array], fresh: Mapping[str, Array]) -> None:
    """Dyna-Q's model kept one outcome of each pair, which now counts as seen once."""
    pairs = fresh["agent/times_tried"].shape
    names = "agent/reward", "agent/next_state", "agent/terminated"
    if any(np.shape(arrays.get(name, ())) != pairs for name in names):
        return  # It will be reported as not fitting.
    tried = (arrays["agent/next_state"] >= 0).astype(np.int64)
    arrays["agent/times_tried"] = arrays["agent/times_seen"] = tried
    for name in (*names, "agent/times_seen"):
        by_outcome = fresh[name].copy()
        by_outcome[..., 0] = arrays[name]
        arrays[name] = by_outcome
