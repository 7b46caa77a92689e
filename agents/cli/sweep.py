"""Train over a grid of settings, and rank the trials. Give a flag several values to vary it."""

import contextlib
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from maze_gym import load_maze
from maze_gym.errors import InputError, checked_integer
from maze_gym.formats import is_file

from ..experiment.env_settings import MazeSettings
from ..experiment.grid import Grid, agents_of, axes_of, check_runs_no_code, read_grid, text_of
from ..experiment.set_settings import PLACES
from .console import quoted
from .flags import add_run_flags, check_flags_apply
from .maze_argument import reading
from .terminal import print_rows, warn_of_differences

if TYPE_CHECKING:
    from ..experiment.sweep import Sweep


def add_arguments(parser: ArgumentParser, arguments: list[str]) -> None:
    parser.usage = "%(prog)s [FILE.toml] [--FLAG VALUE ...] [options]"
    parser.add_argument("file", nargs="?", metavar="FILE.toml", help="the grid; flags override it")
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="worker processes (default: one per core)"
    )
    parser.add_argument(
        "--dask", metavar="ADDRESS", help="run on the Dask cluster with this scheduler"
    )
    parser.add_argument(
        "--resume", metavar="SWEEP", default=SUPPRESS, help="finish a stopped sweep"
    )
    add_run_flags(parser, arguments, grid=True)


def run(parsed: Namespace) -> int:
    from tqdm import tqdm

    from ..experiment.files import exclusive
    from ..experiment.stopping import saying_if_stopped, stopping_workers
    from ..experiment.sweep import on_cluster

    options = vars(parsed)
    jobs, dask = options.pop("jobs"), options.pop("dask")
    if jobs is not None:
        checked_integer("jobs", jobs, 1, 1024)
    with on_cluster(dask):
        sweep = _open(parsed)
        done = sum(map(sweep.finished, sweep.trials))
        print(
            f"Sweep folder: {sweep.folder} (trials done: {done} of {len(sweep.trials)})", flush=True
        )
        bar = tqdm(
            total=len(sweep.trials),
            initial=done,
            unit=" trials",
            delay=1,
            leave=False,
            disable=None,
        )
        resume = f"maze-gym sweep --resume {quoted(sweep.folder)}"
        with exclusive(sweep.folder), saying_if_stopped(f"\nStopped. To go on: {resume}"):
            with bar, stopping_workers():
                errors = sweep.run(jobs, dask is not None, bar.update)
            _report(sweep, errors)
    return 1 if errors else 0


def _open(parsed: Namespace) -> "Sweep":
    from ..experiment.sweep import Sweep

    options = vars(parsed)
    file, resume = options.pop("file"), options.pop("resume", None)
    out, name = options.pop("out", None), options.pop("name", None)
    # A flag that is true or false may stand alone; all the starts or goals given are one value.
    grid: Grid = {
        key: [values] if key in (*PLACES, "legend") else values or [True]
        for key, values in options.items()
    }
    if resume:
        if file or out or name or grid.keys() - {"agent", "env", "network"}:
            raise InputError("--resume takes no settings: a sweep keeps its own")
        return Sweep.reopen(Path(resume), grid)
    if file is not None:
        from_file = {
            key: values for key, values in read_grid(Path(file)).items() if key not in grid
        }
        check_runs_no_code(from_file, Path(file))
        grid = from_file | grid
    check_flags_apply(grid, agents_of(grid))
    sweep = Sweep.start(grid, Path(out or "runs"), name)
    _say_how_files_were_read(grid)
    return sweep


def _say_how_files_were_read(grid: Grid) -> None:
    layout = {name: grid[name][0] for name in grid.keys() & {"start", "goal", "legend"}}
    settings = MazeSettings.of(layout, "a maze")
    for source in filter(is_file, map(str, grid.get("maze", []))):
        with contextlib.suppress(InputError):  # The trials on that maze will fail, and say why.
            maze = load_maze(source, settings.start, settings.goal, settings.legend)
            print(*reading(source, maze))


def _report(sweep: "Sweep", errors: dict[str, str]) -> None:
    from ..experiment.statistics import legend
    from ..experiment.sweep_report import RESULTS, write_report

    by_maze, plots = write_report(sweep, errors)
    if by_maze:
        print_rows(
            [
                {
                    "rank": rank,
                    **{name: text_of(trial.varied.get(name, "")) for name in axes_of(sweep.grid)},
                    **standing.texts(),
                }
                for results in by_maze.values()
                for rank, trial, _, standing in results
            ]
        )
        standings = (result.standing for results in by_maze.values() for result in results)
        print(legend(standings) + " Ranks are within a maze." * (len(by_maze) > 1))
        for results in by_maze.values():
            warn_of_differences({result.trial.label: result.run for result in results})
        print(f"Saved {RESULTS} and {', '.join(plot.name for plot in plots)} in {sweep.folder}")
        print(f"See the curves: tensorboard --logdir {quoted(sweep.folder)}")
    for trial in sweep.trials:
        if trial.name in errors:
            print(f"The trial {trial.label} failed: {errors[trial.name]}", file=sys.stderr)
