"""Train an agent, with curves for TensorBoard."""

import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from maze_gym import InputError
from maze_gym.wording import counted

from ..experiment.stopping import saying_if_stopped
from ..presets import PRINTED_EPISODES
from ..registry import stored_name
from .console import quoted
from .flags import add_run_flags, check_flags_apply, flag
from .maze_argument import reading
from .terminal import print_rows

if TYPE_CHECKING:
    from ..experiment.run import Training


def add_arguments(parser: ArgumentParser, arguments: list[str]) -> None:
    parser.usage = "%(prog)s [--agent AGENT] [options]"
    add_run_flags(parser, arguments)
    parser.add_argument(
        "--preset", choices=["slides"], default=SUPPRESS,
        help="replay the slides' q or softmax-pg, and print their tables (default: none)",
    )  # fmt: skip
    parser.add_argument("--resume", metavar="RUN", default=SUPPRESS, help="finish a stopped run")


def run(parsed: Namespace) -> None:
    from tqdm import tqdm

    from ..experiment.advice import foreseen, hopeless
    from .report import print_report

    training = _open(parsed)
    agent, settings = training.agent, training.agent.settings
    source = training.plan.maze and "resume" not in parsed and training.plan.maze.maze
    print(
        *reading(source, agent.task.maze),
        f"Training {stored_name(type(agent))} on {training.plan.label}: "
        f"{counted(settings.episodes, 'episode')} of at most "
        f"{counted(settings.max_steps, 'step')}, "
        f"γ = {settings.gamma}, {counted(settings.seeds, 'seed')}.",
        *foreseen(agent),
        *hopeless(agent),
        f"Run folder: {training.folder}",
        sep="\n",
        flush=True,
    )
    unprinted = set(PRINTED_EPISODES if "preset" in parsed else ())
    # In a log file each refresh stays, so they are kept rare there.
    pause = 0.2 if sys.stderr.isatty() else 5
    bar = tqdm(
        total=settings.episodes,
        unit=" episodes",
        delay=1,
        mininterval=pause,
        miniters=0,
        leave=False,
    )

    def watch(_: "Training") -> None:
        bar.update(int(agent.arrays["episode"].mean()) - bar.n)
        if agent.episode in unprinted:
            unprinted.remove(agent.episode)
            _print_slides_table(training)

    resume = f"maze-gym train --resume {quoted(training.folder)}"
    with saying_if_stopped(f"\nStopped. To go on from the last checkpoint: {resume}"), bar:
        finished = training.run(watch)
    print_report(finished)
    print(f"See the curves: tensorboard --logdir {quoted(training.folder.parent)}")


def _open(parsed: Namespace) -> "Training":
    from ..experiment.folder import find_run
    from ..experiment.plan import Plan
    from ..experiment.run import Training

    options = dict(vars(parsed))
    if "resume" in options:
        if given := [name for name in options if name not in ("resume", "agent", "env")]:
            raise InputError(
                f"{flag(given[0])} cannot be given with --resume: a run keeps its settings"
            )
        return Training.reopen(
            find_run(options["resume"]), options.get("agent"), options.get("env")
        )
    check_flags_apply(options, [options.get("agent", "q")])
    out, name = Path(options.pop("out", "runs")), options.pop("name", None)
    return Training.start(Plan.of(options), out, name)


def _print_slides_table(training: "Training") -> None:
    """As the slides print it: cells from 1, and without the exit."""
    agent = training.agent
    form = ".2f" if agent.table_holds == "q" else ".0%"
    print(f"\nAfter episode {agent.episode}:")
    print_rows(
        [
            {
                "cell": cell,
                **{arrow: f"{value:{form}}" for arrow, value in zip("↑→↓←", row, strict=True)},
            }
            for cell, row in enumerate(agent.table[:-1], start=1)
        ],
        align="right",
    )
    print()
