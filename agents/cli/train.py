"""Train an agent, with curves for TensorBoard."""

import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Collection
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from maze_gym import InputError
from maze_gym.wording import counted

from ..agent import Agent
from ..experiment.grid import text_of
from ..experiment.stopping import saying_if_stopped
from ..registry import stored_name
from ..settings import Settings
from ..slides import PRINTED_EPISODES
from .console import quoted
from .flags import add_run_flags, check_flags_apply, flag
from .maze_argument import reading
from .terminal import print_rows

if TYPE_CHECKING:
    from .._engine.training import Snapshot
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
        *reading(source, agent.task.maze, agent.task.transitions),
        f"Training {stored_name(type(agent))} on {training.plan.label}: "
        f"{counted(settings.episodes, 'episode')} of at most "
        f"{counted(settings.max_steps, 'step')}, "
        f"γ = {settings.gamma}, {counted(settings.seeds, 'seed')}.",
        _defaults_in_force(agent, training.plan.settings),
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

    def watch(snapshot: "Snapshot") -> None:
        if "resume" in parsed and not bar.initial:  # Earlier episodes say nothing of the speed.
            bar.initial = bar.n = bar.last_print_n = int(snapshot.mean_episode)
        bar.update(int(snapshot.mean_episode) - bar.n)
        if snapshot.episode in unprinted:
            unprinted.remove(snapshot.episode)
            _print_slides_table(snapshot.agent)

    resume = f"maze-gym train --resume {quoted(training.folder)}"
    with saying_if_stopped(f"\nStopped. To go on from the last checkpoint: {resume}"), bar:
        finished = training.run(watch)
    print_report(finished)
    if agent.task.maze_set and agent.engine.takes_any_size and training.plan.maze:
        print(f"Try other mazes: maze-gym test {quoted(training.folder)} --mazes wilson:16x16")
    print(f"See the curves: tensorboard --logdir {quoted(training.folder.parent)}")


def _defaults_in_force(agent: Agent, given: Collection[str]) -> str:
    """It lists what was chosen for the user, and not what the user gave."""
    known = {*given, *(item.name for item in fields(Settings))}
    changed = [
        f"{flag(item.name)} {text_of(value)}".removesuffix(" True")
        for item in fields(agent.settings)
        if item.name not in known and (value := getattr(agent.settings, item.name)) != item.default
    ]
    listed = f" ({' '.join(changed)})" if changed else ""
    if agent.settings.defaults == "sources":  # No source has a network for sets.
        return f"Defaults: sources, the plain algorithm{listed if agent.task.maze_set else ''}."
    return f"Defaults: fitted to this task{listed}. --defaults sources gives the plain algorithm."


def _open(parsed: Namespace) -> "Training":
    from ..experiment.folder import find_run
    from ..experiment.plan import Plan
    from ..experiment.run import Training

    options = dict(vars(parsed))
    if "resume" in options:
        folder = options.pop("resume")
        if given := [name for name in options if name not in ("agent", "env", "network")]:
            raise InputError(
                f"{flag(given[0])} cannot be given with --resume: a run keeps its settings"
            )
        return Training.reopen(find_run(folder), **options)
    check_flags_apply(options, [options.get("agent", "q")])
    out, name = Path(options.pop("out", "runs")), options.pop("name", None)
    return Training.start(Plan.of(options), out, name)


def _print_slides_table(agent: Agent) -> None:
    """As the slides print it: cells from 1, and without the exit."""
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
