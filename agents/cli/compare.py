"""Compare finished runs: one figure of learning curves, and a table."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from maze_gym import InputError

from ..experiment.files import new_folder
from ..experiment.folder import Run, find_runs
from ..experiment.held_files import newest
from .terminal import output_path, print_rows, warn_of_differences

_MAX_PAIRED = 12


def add_arguments(parser: ArgumentParser, _: list[str]) -> None:
    parser.add_argument(
        "runs", nargs="+", metavar="RUN", help="run folders, or folders that hold runs"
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
    from ..experiment.plots import plot_curves, usual_tags
    from ..experiment.statistics import LEGEND, Standing

    out = parsed.out and output_path(parsed.out, [".png", ".svg", ".pdf"])
    found = {one.folder.resolve(): one for path in parsed.runs for one in _finished_runs(path)}
    names = [folder.name for folder in found]
    labels = names if len(set(names)) == len(names) else [str(one.folder) for one in found.values()]
    runs = dict(zip(labels, found.values(), strict=True))
    standings = [Standing.of(one) for one in runs.values()]
    tags = parsed.tag or usual_tags(list(runs.values()))
    _check_tags(tags, runs)
    warn_of_differences(runs)

    print_rows(
        [
            {"": number, "run": label, **standing.texts()}
            for number, (label, standing) in enumerate(zip(runs, standings, strict=True), start=1)
        ]
    )
    print(LEGEND)
    if 1 < len(runs) <= _MAX_PAIRED:
        _print_pairs(list(runs.values()))
    out = out or new_folder(Path("runs"), "compare") / "curves.png"
    plot_curves(runs, tags, "episode" if parsed.x == "episodes" else "steps", out)
    print(f"\nSaved {newest(out)}")


def _finished_runs(path: str) -> list[Run]:
    """An unfinished run is an error only if it is all that was asked for."""
    runs = find_runs(path)
    finished = [one for one in runs if one.finished]
    if finished and len(finished) < len(runs):
        print(f"Leaving out {len(runs) - len(finished)} unfinished in {path}.", file=sys.stderr)
    return finished or runs


def _check_tags(tags: list[str], runs: dict[str, Run]) -> None:
    known = dict.fromkeys(tag for one in runs.values() for tag in one.curves if tag.count("/") == 1)
    if unknown := [tag for tag in tags if tag not in known]:
        raise InputError(f"no run has the curve {unknown[0]!r}; they have: {', '.join(known)}")


def _print_pairs(runs: list[Run]) -> None:
    from ..experiment.statistics import chance_of_lower

    measures = [
        ("regret", 1, "final regret"),
        ("steps_until_solved", 1, "steps until solved"),
    ]
    if not all("regret" in one.seeds for one in runs):
        measures = [("final_return", -1, "final return")]
    for column, sign, meaning in measures:
        print(f"\nProbability that a seed of the row beats one of the column, by {meaning}:")
        scores = dict(enumerate((sign * one.seeds[column] for one in runs), start=1))
        print_rows(
            [
                {"": row}
                | {
                    str(other): "" if other == row else f"{chance_of_lower(mine, theirs):.3f}"
                    for other, theirs in scores.items()
                }
                for row, mine in scores.items()
            ]
        )
