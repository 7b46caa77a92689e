"""Compare finished runs: learning curves and a ranked table for each maze."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from maze_gym import InputError

from ..experiment.files import new_folder
from ..experiment.folder import MAZE, SETTINGS, Run, find_runs, labelled
from ..experiment.held_files import newest
from .terminal import output_path, print_rows, warn_of_differences

if TYPE_CHECKING:
    from ..experiment.comparison import AnyRun, Ranked

_MAX_PAIRED = 12
# A column of each seed's results, the sign that makes lower better, and its name in print.
_EXACT_MEASURES = [("regret", 1, "final regret"), ("steps_until_solved", 1, "steps until solved")]
_SET_MEASURES = [("test_regret", 1, "final regret on the test mazes")]
_OTHER_MEASURES = [("final_return", -1, "final return")]


def add_arguments(parser: ArgumentParser, _: list[str]) -> None:
    parser.add_argument(
        "runs",
        nargs="+",
        metavar="RUN",
        help="run folders, folders of TensorBoard event files, or folders that hold either",
    )
    parser.add_argument(
        "--x",
        choices=["episodes", "steps"],
        default="episodes",
        help="the x axis (default: episodes)",
    )
    parser.add_argument(
        "--tag", action="append",
        help="a curve to draw; repeat for more (default: regret, share solved and length)",
    )  # fmt: skip
    parser.add_argument(
        "--out",
        metavar="FILE",
        help="a .png, .svg or .pdf file (default: in a new folder under runs)",
    )


def run(parsed: Namespace) -> None:
    from ..experiment.comparison import by_maze, ranked
    from ..experiment.plots import plot_curves, usual_tags
    from ..experiment.statistics import legend

    out = parsed.out and output_path(parsed.out, [".png", ".svg", ".pdf"])
    runs = labelled(_runs_at(map(Path, parsed.runs)))
    mazes, x = by_maze(runs), "episode" if parsed.x == "episodes" else "steps"
    ranks = {title: ranked(group) for title, group in mazes.items()}
    _check_tags(parsed.tag or [], runs)
    for group in mazes.values():
        for label, one in group.items():
            _check_drawable(label, one, () if parsed.tag else usual_tags(group.values()), x)

    for title, group in mazes.items():
        _print_ranks(title, group, ranks[title])
    print(legend(one.standing for group in ranks.values() for one in group))
    out = out or new_folder(Path("runs"), "compare") / "curves.png"
    files = plot_curves(mazes, parsed.tag or (), x, out)
    print(f"Saved {', '.join(str(newest(file)) for file in files)}")


def _runs_at(paths: Iterable[Path]) -> "list[AnyRun]":
    from ..experiment.outside_run import Scalars, find_logs, outside_runs

    ours: list[Run] = []
    logs: dict[Path, Scalars] = {}
    for path in paths:
        logs |= (found := find_logs(path))
        if (path / SETTINGS).exists() or any(path.glob(f"*/{SETTINGS}")):
            ours += _finished_runs(path, has_others=bool(found))
        elif not found:
            problem = f"it has no {SETTINGS}, and no event file with curves"
            raise InputError(
                f"{path} is not a run folder: {problem if path.exists() else 'it does not exist'}"
            )
    return [*ours, *outside_runs(logs)]


def _finished_runs(path: Path, has_others: bool) -> list[Run]:
    """An unfinished run is an error only if it is all that was asked for."""
    runs = find_runs(path)
    finished = [one for one in runs if one.finished]
    if not finished and not has_others:
        return runs
    if len(finished) < len(runs):
        print(f"Leaving out {len(runs) - len(finished)} unfinished in {path}.", file=sys.stderr)
    return finished


def _tags_of(one: "AnyRun") -> list[str]:
    tags = (tag for tag in one.curves if tag not in ("episode", "steps"))
    return [tag for tag in tags if not tag.startswith(("percentiles/", "Overview/"))]


def _check_tags(tags: list[str], runs: "Mapping[str, AnyRun]") -> None:
    known = dict.fromkeys(tag for one in runs.values() for tag in _tags_of(one))
    if unknown := [tag for tag in tags if tag not in known]:
        raise InputError(f"no run has the curve {unknown[0]!r}; they have: {', '.join(known)}")


def _check_drawable(label: str, one: "AnyRun", usual: Sequence[str], x: str) -> None:
    if usual and not one.curves.keys() & usual:
        raise InputError(
            f"{label} has none of the curves {', '.join(usual)}; log those, or choose with --tag "
            f"from: {', '.join(_tags_of(one))}"
        )
    if x not in one.curves:
        raise InputError(f"{label} has no curve episode/length to count its steps from")


def _print_ranks(title: str, runs: "Mapping[str, AnyRun]", ranks: "list[Ranked]") -> None:
    print(f"On {title}:")
    print_rows([{"rank": rank, "run": label, **one.texts()} for rank, label, one in ranks])
    ours = {label: one for label, one in runs.items() if isinstance(one, Run)}
    if ours:
        warn_of_differences(ours)
    if unplaced := [label for label, one in runs.items() if label not in ours and not one.maze]:
        print(
            f"{', '.join(unplaced)}: no maze is recorded. To record it: "
            f"maze-gym show MAZE --out FOLDER/{MAZE}"
        )
    if 1 < len(runs) <= _MAX_PAIRED:
        _print_pairs([runs[one.label] for one in ranks])
    print()


def _print_pairs(runs: "list[AnyRun]") -> None:
    from ..experiment.statistics import chance_of_lower

    known = ({name for name, row in one.seeds.items() if not np.isnan(row).any()} for one in runs)
    shared = set.intersection(*known)
    kinds = _EXACT_MEASURES, _SET_MEASURES
    for column, sign, meaning in next(
        (one for one in kinds if one[0][0] in shared), _OTHER_MEASURES
    ):
        if column not in shared:
            continue
        print(f"\nProbability that a seed of the row beats one of the column, by {meaning}:")
        scores = dict(enumerate((sign * one.seeds[column] for one in runs), start=1))
        print_rows(
            [
                {"rank": row}
                | {
                    str(other): "" if other == row else f"{chance_of_lower(mine, theirs):.3f}"
                    for other, theirs in scores.items()
                }
                for row, mine in scores.items()
            ]
        )
