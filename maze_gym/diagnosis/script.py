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
from .workspace import Workspace

_POLL_SECONDS = 0.5
_OVERRUN = 5  # A script is stopped, and judged as it stands, at this many times its steps.
_LEAST_STEP_LIMIT = 200_000
_LAST_LINES, _LAST_BYTES = 20, 4000
_HINTS = {  # By a pattern in the script's last output.
    r"(?i)\bnan\b": "Many probes last one step, so a standard deviation over one can be NaN.",
    r"'Box' object has no attribute 'n'": "For Discrete observations, give --discrete.",
    r"No such file|NotFoundError": "It runs in a copy of its folder; see docs/diagnose.md.",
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
    workspace = Workspace(command)
    learner = partial(_train, command, workspace, gamma, patience)
    return judge(Inquiry(learner, gamma, steps, discrete, q_learning))


def _train(
    command: Sequence[str],
    workspace: Workspace,
    gamma: float | None,
    patience: float,
    folder: Folder,
    steps: int,
) -> None:
    filled = {"env": ENV_ID, "gamma": str(gamma), "steps": str(steps)}
    words = [re.sub(r"{(env|gamma|steps)}", lambda m: filled[m[1]], word) for word in command]
    while trouble := _run(words, workspace, folder, steps, patience):
        lines = _last_lines(folder)
        if not (trouble.startswith("failed") and workspace.add_missed(lines)):
            given = f" It asked for, and was given, {', '.join(workspace.added)}."
            raise InputError(
                f"the script {trouble}.{given * bool(workspace.added)} {_last_words(lines)}"
            )
        folder.log.unlink(missing_ok=True)


def _run(
    words: list[str], workspace: Workspace, folder: Folder, steps: int, patience: float
) -> str | None:
    """Says what went wrong, if anything."""
    place, words = workspace.copy_to(folder.copy), workspace.command_in(folder.copy, words)
    variables = {**os.environ, FOLDER_VARIABLE: str(folder.path), "PWD": str(place)}
    variables["PYTHONUNBUFFERED"] = "1"
    if imports := variables.get("PYTHONPATH"):
        moved = (workspace.path_in(folder.copy, Path(one)) for one in imports.split(os.pathsep))
        variables["PYTHONPATH"] = os.pathsep.join(moved)
    with (folder.path / "output").open("wb") as file, Family() as family:
        try:
            process = subprocess.Popen(
                words, cwd=place, env=variables, stdin=subprocess.DEVNULL, stdout=file, stderr=file
            )
        except OSError as error:
            program = words[0].removeprefix(str(folder.copy))
            raise InputError(f"cannot run {program}: {error.strerror}") from None
        limit = max(_OVERRUN * steps, _LEAST_STEP_LIMIT)
        trouble = _watch(process, family, folder, limit, patience)
    process.wait()

    if not trouble and not folder.log.exists():
        return f"ended without making the env {ENV_ID}; it must pass {{env}} to gymnasium.make"
    if not trouble and not folder.count_steps():
        return "made the env but took no step in it; if it goes on from a saved run, move that away"
    return trouble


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


def _last_lines(folder: Folder) -> list[str]:
    """With the user's own paths, in place of those of the copy."""
    with (output := folder.path / "output").open("rb") as file:
        file.seek(max(output.stat().st_size - _LAST_BYTES, 0))
        text = file.read().decode(errors="replace").replace(str(folder.copy), "")
    return text.strip().splitlines()[-_LAST_LINES:]


def _last_words(lines: list[str]) -> str:
    if not lines:
        return "It printed nothing."
    hints = [hint for pattern, hint in _HINTS.items() if re.search(pattern, "\n".join(lines))]
    return "\n    ".join([" ".join([*hints, "Its last output was:"]), *lines])
