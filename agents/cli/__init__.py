"""The `maze-gym` command. Commands import their heavy libraries only when they run."""

import gc
import io
import logging
import os
import re
import signal
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from typing import NoReturn

from maze_gym import InputError

from ..experiment.stopping import start_watchdog
from . import compare, play, show, solve, sweep, train

_COMMANDS = {
    "train": train,
    "show": show,
    "play": play,
    "solve": solve,
    "sweep": sweep,
    "compare": compare,
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


class _Terminated(KeyboardInterrupt):
    pass


def program() -> NoReturn:
    """`main` as a process of its own."""
    # torch and numba make millions of objects that live to the end. Left to itself, the garbage
    # collector would spend a third of a short run looking them over, at import and at exit.
    gc.set_threshold(500_000)
    start_watchdog()
    code = main()
    gc.freeze()
    sys.exit(code)


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every terminal has arrows and Greek.
    notices, handler = logging.getLogger("maze_gym"), logging.StreamHandler()
    notices.setLevel(logging.INFO)
    notices.addHandler(handler)
    before = signal.signal(signal.SIGTERM, _terminate)
    try:
        parsed, extra = _parser(arguments).parse_known_args(arguments or ["--help"])
        if extra:
            raise InputError(
                f"unrecognized arguments: {' '.join(extra)}; see maze-gym {parsed.command} --help"
            )
        return int(_COMMANDS[vars(parsed).pop("command")].run(parsed) or 0)
    except KeyboardInterrupt as stop:
        return 128 + (signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT)
    except BrokenPipeError:  # As under `| head`. Python would try to flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except InputError as error:
        return _fail(str(error), 2)
    except OSError as error:
        return _fail(
            ": ".join(str(part) for part in (error.filename, error.strerror or error) if part), 1
        )
    except MemoryError:
        return _fail("out of memory; use fewer seeds or a smaller maze", 1)
    finally:
        signal.signal(signal.SIGTERM, before)
        notices.removeHandler(handler)


def _parser(arguments: list[str]) -> ArgumentParser:
    parser = _Parser(
        prog="maze-gym", description="Reinforcement learning on mazes, with exact answers."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        command._negative_number_matcher = re.compile(r"-\.?\d")  # So that -1e-3 is a value.
        if name in arguments[:1]:
            module.add_arguments(command, arguments)
    return parser


def _terminate(*_: object) -> NoReturn:
    raise _Terminated


def _fail(message: str, code: int) -> int:
    print(f"maze-gym: error: {message}", file=sys.stderr)
    return code
