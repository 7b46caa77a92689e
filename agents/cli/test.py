"""Score a finished run exactly on other mazes, beside its untrained network."""

import json
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from maze_gym.errors import checked_integer
from maze_gym.wording import counted

from .._engine.curves import TEST_MAZES
from ..experiment.folder import find_run
from ..experiment.set_settings import MAX_TEST_MAZES, placing
from .flags import add_maze_flags, place_parsing
from .terminal import output_path, print_rows, without_repeats

if TYPE_CHECKING:
    from ..experiment.run_test import RunTest, Tested

_WORST, _MOST_PICTURES = 4, 9


def add_arguments(parser: ArgumentParser, _: list[str]) -> None:
    parser.usage = "%(prog)s RUN --mazes SPEC_OR_FOLDER ... [options]"
    parser.add_argument("run", metavar="RUN", help="the folder of a finished run")
    parser.add_argument(
        "--mazes", required=True, nargs="+", action="extend", metavar="SPEC_OR_FOLDER",
        help="generator specs such as wilson:16x16, of which only test mazes are used; or folders "
        "and files, all of which are",
    )  # fmt: skip
    parser.add_argument(
        "--test-mazes", "--count", dest="count", type=int, default=TEST_MAZES, metavar="N",
        help=f"how many mazes of each generator (default: {TEST_MAZES})",
    )  # fmt: skip
    for name in ("start", "goal"):
        parser.add_argument(
            f"--{name}", **place_parsing(),
            help="drawn, fixed or ROW,COLUMN (default: drawn for generators, as marked for files)",
        )  # fmt: skip
    parser.add_argument("--json", action="store_true", help="print the results as one JSON object")
    parser.add_argument(
        "--out", metavar="FILE.png", help="save a picture of the policy on the worst mazes"
    )
    for name in ("agent", "network"):
        parser.add_argument(
            f"--{name}", metavar="FILE.py:CLASS", help=f"the run's {name}, if it is your own"
        )
    add_maze_flags(parser, ["legend"])


def run(parsed: Namespace) -> None:
    from ..experiment.advice import about_view
    from ..experiment.run_test import RunTest

    count = checked_integer("--test-mazes", parsed.count, 1, MAX_TEST_MAZES)
    out = parsed.out and output_path(parsed.out, [".png"], source=parsed.mazes[0])
    places = placing(parsed.start), placing(parsed.goal)
    # With --json, even what a user's own network prints is kept out of the answer.
    with redirect_stdout(sys.stderr if parsed.json else sys.stdout):
        test = RunTest(find_run(parsed.run), parsed.agent, parsed.network)
        tested = test.score(parsed.mazes, count, *places, getattr(parsed, "legend", None))
        for name, reason in test.left_out.items():
            print(f"Left out {name}: {reason}")
        trained_on = test.trained_on(parsed.mazes)
        if trained_on:
            print(f"Not all unseen: the run took its own mazes from {', '.join(trained_on)}.")
        if not parsed.json:
            _print_table(tested, test.trained.settings.seeds)
            sys.stdout.writelines(f"{line}\n" for line in about_view(test.observation))
        if out:
            _save_picture(out, test, tested)
    if parsed.json:
        by_source = {one.source: _results([one]) for one in tested}
        about = {"by_source": by_source, "left_out": test.left_out, "trained_on": trained_on}
        print(json.dumps(_results(tested) | about, indent=2))


def _results(tested: "list[Tested]") -> dict[str, object]:
    from .._engine.exam import joined

    marks = joined([one.marks for one in tested])
    results: dict[str, object] = {"mazes": marks.shortest.shape[2]}
    for agent, prefix in enumerate(("", "untrained_")):
        for name, values in marks._asdict().items():
            mean = float(values[agent].mean())
            results[prefix + name] = mean if abs(mean) < float("inf") else None
    return results | {
        "shortest_by_seed": marks.shortest[0].mean(axis=1).tolist(),
        "worst": [one.name(at) for one in tested for at in one.worst(_WORST)],
    }


def _print_table(tested: "list[Tested]", seeds: int) -> None:
    rows = []
    for one in tested:
        shortest, regret = (values.mean(axis=(1, 2)) for values in one.marks)
        rows.append(
            {
                "mazes": one.source if len(one.source) <= 40 else f"…{one.source[-39:]}",
                "count": f"{one.size:,}{without_repeats(one.size, one.different)}",
                "shortest": f"{shortest[0]:.1%}",
                "untrained": f"{shortest[1]:.1%}",
                "regret": f"{regret[0]:.3g}",
                "untrained regret": f"{regret[1]:.3g}",
            }
        )
    print_rows(rows)
    print(
        "Shortest is the share of mazes that the greedy policy walks by a shortest path, and "
        "regret is that of the policy as it acts."
        + f" Both are means over {counted(seeds, 'seed')}."
        * (seeds > 1)
    )
    worst = [(one, at) for one in tested for at in one.worst(_WORST)]
    if worst:
        print("The first seed's worst mazes:" if seeds > 1 else "The worst mazes:")
    for one, at in worst:
        print(f"  {one.name(at)} (regret {one.marks.regret[0, 0, at]:.3g})")


def _save_picture(out: Path, test: "RunTest", tested: "list[Tested]") -> None:
    from maze_gym.drawing.picture import encode_png
    from maze_gym.drawing.sheet import draw_sheet

    from ..experiment.files import write

    # Where it walks them all, the first few are shown.
    chosen = [(one, at) for one in tested for at in one.worst(_WORST)] or [
        (one, at) for one in tested for at in range(min(one.size, _WORST))
    ]
    chosen = chosen[:_MOST_PICTURES]
    pictures = [test.picture(one.maze(at)) for one, at in chosen]
    write(out, encode_png(draw_sheet(pictures, [[one.name(at)] for one, at in chosen])))
    print(f"Saved {out}")
