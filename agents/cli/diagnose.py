"""Name the bug in your own training script, from the actions that it takes."""

import json
from argparse import REMAINDER, ArgumentParser, Namespace
from dataclasses import asdict

from maze_gym import InputError
from maze_gym.diagnosis.probes import DEFAULT_GAMMA, DEFAULT_STEPS

_EXAMPLE = "maze-gym diagnose -- python ppo.py --env-id {env} --gamma {gamma} --steps {steps}"
_EXIT_CODES = {"clean": 0, "fault": 1, "inconclusive": 3}


def add_arguments(parser: ArgumentParser, _: list[str]) -> None:
    parser.usage = "%(prog)s [options] -- COMMAND ..."
    parser.epilog = (
        f"For example: {_EXAMPLE}. The exit code is 0 for clean, 1 for a fault, 2 for an error "
        "and 3 for inconclusive."
    )
    parser.add_argument(
        "script",
        nargs=REMAINDER,
        metavar="COMMAND",
        help="what trains, with {env} for the env's id; {gamma} and {steps} are optional",
    )
    parser.add_argument(
        "--gamma",
        type=float,
        metavar="X",
        help=f"the discount that the script uses, or gets as {{gamma}} (default: {DEFAULT_GAMMA} "
        "for {gamma}, and otherwise unknown)",
    )
    parser.add_argument(
        "--steps",
        type=int,
        default=DEFAULT_STEPS,
        metavar="N",
        help=f"{{steps}} in the first run; later runs are longer (default: {DEFAULT_STEPS})",
    )
    parser.add_argument(
        "--discrete", action="store_true", help="show Discrete observations, not a flat Box"
    )
    parser.add_argument(
        "--q-learning", action="store_true", help="also check that it backs up the best action"
    )
    parser.add_argument(
        "--patience",
        type=float,
        default=60,
        metavar="SECONDS",
        help="stop a script that takes no step for this long (default: 60)",
    )
    parser.add_argument("--json", action="store_true", help="print the diagnosis as JSON")


def run(parsed: Namespace) -> int:
    command = parsed.script[1:] if parsed.script[:1] == ["--"] else parsed.script
    if not any("{env}" in word for word in command):
        raise InputError(f"give a command with {{env}} where the env's id goes, as in: {_EXAMPLE}")

    from maze_gym.diagnosis.script import diagnose_command

    diagnosis = diagnose_command(
        command,
        gamma=parsed.gamma,
        steps=parsed.steps,
        discrete=parsed.discrete,
        q_learning=parsed.q_learning,
        patience=parsed.patience,
    )
    answer = {**asdict(diagnosis), "faults": diagnosis.faults}
    print(json.dumps(answer) if parsed.json else diagnosis)
    return _EXIT_CODES[diagnosis.verdict]
