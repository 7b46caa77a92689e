"""The `maze-gym` command. Commands import their heavy libraries only when they run."""

import gc
import logging
import os
import re
import signal
import sys
from argparse import SUPPRESS, Action, ArgumentError, ArgumentParser, Namespace
from collections.abc import Sequence
from typing import NoReturn

from maze_gym import InputError

from ..experiment.stopping import start_watchdog
from . import compare, diagnose, lab, play, show, solve, sweep, test, train
from .console import spell_out_missing_characters

_COMMANDS = {
    "train": train,
    "lab": lab,
    "test": test,
    "show": show,
    "play": play,
    "solve": solve,
    "sweep": sweep,
    "compare": compare,
    "diagnose": diagnose,
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


class _Version(Action):
    """argparse's own would have every command look the version up."""

    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import distributions

        installed = next(iter(distributions(name="maze-gym")), None)
        print("maze-gym", installed.version if installed else "(a checkout that is not installed)")
        parser.exit()


class _Once(logging.Filter):
    """Each loop that is compiled gives the same notice, as does each reading of a folder."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        is_new = record.getMessage() not in self._said
        self._said.add(record.getMessage())
        return is_new


class _Terminated(KeyboardInterrupt):
    pass


def program() -> NoReturn:
    """`main` as a process of its own."""
    # torch and numba make millions of objects that live to the end. Left to itself, the garbage
    # collector would spend a third of a short run looking them over, at import and at exit.
    gc.set_threshold(500_000)
    start_watchdog()
    try:
        sys.exit(main())
    finally:  # `--help` leaves by an exception of its own.
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    spell_out_missing_characters()
    notices, handler = logging.getLogger("maze_gym"), logging.StreamHandler()
    notices.setLevel(logging.INFO)
    handler.addFilter(_Once())
    notices.addHandler(handler)
    before = signal.signal(signal.SIGTERM, _terminate)
    try:
        parsed = _parse(arguments or ["--help"])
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


def _parse(arguments: list[str]) -> Namespace:
    # argparse takes -1e-3 and -1=wall for flags, unless a space hides the minus sign from it.
    hidden = {f" {word}": word for word in arguments if re.match(r"-(\.?\d|=)", word)}

    def restored(value: object) -> object:
        if isinstance(value, list):
            return list(map(restored, value))
        return hidden.get(value, value) if isinstance(value, str) else value

    words = [f" {word}" if f" {word}" in hidden else word for word in arguments]
    parsed, extra = _parser(words).parse_known_args(words)
    if extra:
        unknown = " ".join(map(str.strip, extra))
        raise InputError(f"unrecognized arguments: {unknown}; see maze-gym {parsed.command} --help")
    return Namespace(**{name: restored(value) for name, value in vars(parsed).items()})


def _parser(arguments: list[str]) -> ArgumentParser:
    parser = _Parser(
        prog="maze-gym", description="Reinforcement learning on mazes, with exact answers."
    )
    parser.add_argument(
        "--version", action=_Version, nargs=0, default=SUPPRESS, help="show the version and exit"
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        if name in arguments[:1]:
            try:
                module.add_arguments(command, arguments)
            except ArgumentError as clash:
                raise InputError(f"a setting of your agent needs another name: {clash}") from None
    return parser


def _terminate(*_: object) -> NoReturn:
    raise _Terminated


def _fail(message: str, code: int) -> int:
    print(f"maze-gym: error: {message}", file=sys.stderr)
    return code
