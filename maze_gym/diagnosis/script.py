"""Diagnose a command that trains."""

import os
import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..errors import InputError, checked_number
from .env import ENV_ID, FOLDER_VARIABLE, Folder
from .inquiry import Inquiry
from .probes import DEFAULT_GAMMA
from .processes import Family
from .report import Diagnosis
from .verdict import judge

_POLL_SECONDS = 0.5
_OVERRUN = 5  # A script is stopped, and judged as it stands, at this many times its steps.
_LEAST_STEP_LIMIT = 200_000
_LAST_LINES, _LAST_BYTES = 20, 4000
_HINTS = {  # By a pattern in the script's last output.
    r"(?i)\bnan\b": "Many probes last one step, so a standard deviation over one can be NaN.",
    r"'Box' object has no attribute 'n'": "For Discrete observations, give --discrete.",
}


def diagnose_command(
    command: Sequence[str],
    *,
    gamma: float | None,
    steps: int,
    discrete: bool,
    q_learning: bool,
    patience: float,
) -> Diagnosis:
    """`command` is a program and its arguments, with {env} and perhaps {gamma} and {steps}."""
    patience = checked_number("patience", patience, low=0.1)
    if gamma is None and any("{gamma}" in word for word in command):
        gamma = DEFAULT_GAMMA
    learner = partial(_train, command, gamma, patience)
    return judge(Inquiry(learner, gamma, steps, discrete, q_learning))


def _train(
    command: Sequence[str], gamma: float | None, patience: float, folder: Folder, steps: int
) -> None:
    filled = {"env": ENV_ID, "gamma": str(gamma), "steps": str(steps)}
    words = [re.sub(r"{(env|gamma|steps)}", lambda m: filled[m[1]], word) for word in command]
    variables = {**os.environ, FOLDER_VARIABLE: str(folder.path), "PYTHONUNBUFFERED": "1"}
    output = folder.path / "output"
    with output.open("wb") as file, Family() as family:
        try:
            process = subprocess.Popen(
                words, env=variables, stdin=subprocess.DEVNULL, stdout=file, stderr=file
            )
        except OSError as error:
            raise InputError(f"cannot run {words[0]}: {error.strerror}") from None
        limit = max(_OVERRUN * steps, _LEAST_STEP_LIMIT)
        trouble = _watch(process, family, folder, limit, patience)
    process.wait()

    if not trouble and not folder.log.exists():
        trouble = f"ended without making the env {ENV_ID}; it must pass {{env}} to gymnasium.make"
    elif not trouble and not folder.count_steps():
        trouble = "made the env but ended without taking a step in it"
    if trouble:
        raise InputError(f"the script {trouble}. {_last_words(output)}")


def _watch(
    process: subprocess.Popen[bytes], family: Family, folder: Folder, limit: int, patience: float
) -> str | None:
    """Wait until the script ends or has shown enough, and say what went wrong, if anything."""
    steps, stalled = 0, 0.0
    while True:
        with suppress(subprocess.TimeoutExpired):
            return _failure(process.wait(_POLL_SECONDS))
        before, steps = steps, folder.count_steps()
        elapsed = min(family.time_passed(), 2 * _POLL_SECONDS)  # We may have been suspended too.
        stalled = stalled + elapsed if steps == before else 0.0
        if steps >= limit:
            return None
        if stalled > patience:
            when = f"after step {steps:,}" if steps else "before its first step"
            return (
                f"seems to hang {when}: it took no step for {patience:g} s and was stopped; "
                "if it is only slow, raise --patience"
            )


def _failure(code: int) -> str | None:
    if code < 0:
        return f"was killed by signal {-code}"
    return f"failed with exit code {code}" if code else None


def _last_words(output: Path) -> str:
    with output.open("rb") as file:
        file.seek(max(output.stat().st_size - _LAST_BYTES, 0))
        lines = file.read().decode(errors="replace").strip().splitlines()[-_LAST_LINES:]
    if not lines:
        return "It printed nothing."
    hints = [hint for pattern, hint in _HINTS.items() if re.search(pattern, "\n".join(lines))]
    return "\n    ".join([" ".join([*hints, "Its last output was:"]), *lines])
