"""Diagnose a Python function that trains."""

import inspect
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from ..errors import InputError
from .env import ENV_ID, FOLDER_VARIABLE, Folder
from .inquiry import Inquiry
from .probes import DEFAULT_GAMMA, DEFAULT_STEPS
from .report import Diagnosis
from .verdict import judge
from .workspace import Workspace

_ONE_AT_A_TIME = threading.RLock()  # A process can point its envs at only one folder.


def diagnose(
    train: Callable[..., object],
    *,
    gamma: float | None = None,
    steps: int = DEFAULT_STEPS,
    discrete: bool = False,
    q_learning: bool = False,
) -> Diagnosis:
    """Name the bug in `train(env_id, gamma, steps)` from the actions that it takes.

    `train` must train a new learner each time; it is called up to five times. It gets `gamma` and
    `steps` only if it has parameters of those names. If it has no `gamma`, state here the one that
    it uses. It may return its Q-function or critic, as a table, a function of one observation or
    a PyTorch module. `discrete` makes observations whole numbers in place of one-hot vectors, and
    `q_learning` says that the learner is meant to back up the best next action.

    During each call, the working folder is a new copy of yours, without your saved models.
    """
    wanted = _parameters_to_pass(train)
    if gamma is None and "gamma" in wanted:
        gamma = DEFAULT_GAMMA

    with _ONE_AT_A_TIME:  # Another thread's run may have changed the working folder.
        workspace = Workspace()

    def learner(folder: Folder, steps: int) -> object:
        offered = {"gamma": gamma, "steps": steps}
        while True:
            try:
                with _pointing_at(folder, workspace.copy_to(folder.copy)):
                    return train(ENV_ID, **{name: offered[name] for name in wanted})
            except Exception as error:
                if not workspace.add_missed([str(error)]):
                    raise
            folder.log.unlink(missing_ok=True)

    return judge(Inquiry(learner, gamma, steps, discrete, q_learning))


def _parameters_to_pass(train: Callable[..., object]) -> list[str]:
    try:
        signature = inspect.signature(train)
        wanted = [name for name in ("gamma", "steps") if name in signature.parameters]
        signature.bind(ENV_ID, **dict.fromkeys(wanted))
    except (TypeError, ValueError) as error:
        raise InputError(
            "train must be a function of an env's id and, if it likes, of parameters named "
            f"gamma and steps: {error}"
        ) from None
    return wanted


@contextmanager
def _pointing_at(folder: Folder, copy: Path) -> Iterator[None]:
    with _ONE_AT_A_TIME:
        os.environ[FOLDER_VARIABLE] = str(folder.path)
        # A module must not be imported from the copy, as it would outlive it.
        relative = [Path(place) for place in sys.path if not Path(place).is_absolute()]
        added = [str(place.resolve()) for place in [*relative, folder.path]]
        sys.path[:0] = added
        try:
            with chdir(copy):
                yield
        finally:
            os.environ.pop(FOLDER_VARIABLE, None)
            for place in added:
                sys.path.remove(place)
