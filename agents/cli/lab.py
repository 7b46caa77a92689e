"""Watch and steer learning in the browser."""

import threading
from argparse import SUPPRESS, ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from maze_gym import InputError
from maze_gym.errors import checked_integer

from ..experiment.set_settings import OF_SETS
from .flags import add_run_flags, check_flags_apply, flag

if TYPE_CHECKING:
    from ..lab.desk import Opening

PORT = 8716
_SPARE_PORTS = 20
_ONE_MAZE = "the lab shows one maze; choose it with --maze"
# Flags of `train` that have no meaning here. They are parsed, so as to say why.
_REFUSED = {
    **dict.fromkeys(["env", *OF_SETS, "batch_mazes"], _ONE_MAZE),
    "seeds": "the lab trains one seed; choose it with --seed",
    "name": "the lab names each run that it saves; choose their place with --out",
    "resume": "to open a run, give maze-gym lab RUN",
}


def add_arguments(parser: ArgumentParser, arguments: list[str]) -> None:
    parser.usage = "%(prog)s [RUN] [--agent AGENT] [options]"
    parser.epilog = "--agent also takes value-iteration and policy-iteration."
    parser.add_argument("run", nargs="?", metavar="RUN", help="a run's folder, to open it")
    parser.add_argument(
        "--port", type=int, metavar="N",
        help=f"the port to listen on, or 0 for any (default: {PORT}, or the next that is free)",
    )  # fmt: skip
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument(
        "--preset", choices=["slides"], default=SUPPRESS,
        help="replay the slides' q or softmax-pg (default: none)",
    )  # fmt: skip
    parser.add_argument("--resume", default=SUPPRESS)
    add_run_flags(parser, arguments)
    for action in parser._actions:  # argparse has no public way to hide a flag once it is added.
        if action.dest in _REFUSED:
            action.help = SUPPRESS


def run(parsed: Namespace) -> None:
    options = vars(parsed)
    port, no_browser = options.pop("port"), options.pop("no_browser")
    if port is None:
        ports = range(PORT, PORT + _SPARE_PORTS)
    else:
        ports = range(checked_integer("--port", port, 0, 65535), port + 1)
    if refused := [name for name in options if name in _REFUSED]:
        raise InputError(f"{flag(refused[0])} does not apply here: {_REFUSED[refused[0]]}")

    import webbrowser

    from ..lab.server import listen, serve

    opening = _opening(options.pop("run"), options)
    with listen(ports) as listener:
        opening.start()  # So that a mistake in the flags is reported here, and not on the page.
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"

        def announce() -> None:
            print(f"The lab is at {address}\nPress Ctrl-C to stop it.", flush=True)
            if not no_browser:  # Some browsers do not return until they are closed.
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

        serve(opening, listener, announce)


def _opening(folder: str | None, options: dict[str, str]) -> "Opening":
    from ..experiment.folder import find_run
    from ..lab.desk import Opening
    from ..lab.model.run import LabRun
    from ..lab.model.sweeping import PLANNERS

    out = Path(options.pop("out", "runs"))
    if folder is None:
        if (agent := options.get("agent", "q")) not in PLANNERS:
            check_flags_apply(options, [agent])
        return Opening(partial(LabRun, options), Path(options.get("maze", "maze16")).name, out)
    if given := [name for name in options if name not in ("agent", "network")]:
        raise InputError(f"{flag(given[0])} cannot be given with RUN: a run keeps its settings")
    stored = find_run(folder)
    return Opening(partial(LabRun.open, stored.folder, **options), stored.settings["label"], out)
