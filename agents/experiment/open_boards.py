"""Keep an open TensorBoard from taking a new run for a deleted one of the same name.

It forgets a run only if the folder is missing when it looks, which it does every five seconds.
Otherwise it keeps the old run's HParams and any curve that the new one lacks, and its Python
loader never reads the new run at all.
"""

import contextlib
import logging
import time
from itertools import chain
from pathlib import Path

_SECONDS_TO_FORGET = 7.0  # Five between its looks, and two for a look itself.


def wait_until_forgotten(parent: Path) -> None:
    """Wait only if a TensorBoard here shows `parent`, and something has just left that folder."""
    parent = parent.resolve()
    # If the whole of it was deleted, that shows in the folder above.
    nearest = next(folder for folder in (parent, *parent.parents) if folder.exists())
    changed = nearest.stat().st_mtime
    remaining = min(changed + _SECONDS_TO_FORGET - time.time(), _SECONDS_TO_FORGET)
    if remaining > 0 and not _gained_a_folder(nearest, changed) and _is_shown(parent):
        logging.getLogger("maze_gym").warning(
            "Waiting a few seconds for the open TensorBoard to forget any deleted runs."
        )
        time.sleep(remaining)


def _is_shown(folder: Path) -> bool:
    import psutil
    from tensorboard import manager

    with contextlib.suppress(OSError):  # Its list is in the temporary folder, which may be barred.
        for board in manager.get_all():
            with contextlib.suppress(psutil.Error):  # One that was killed stays on the list.
                logdir = Path(psutil.Process(board.pid).cwd(), Path(board.logdir).expanduser())
                if folder.is_relative_to(logdir.resolve()):
                    return True
    return False


def _gained_a_folder(parent: Path, when: float) -> bool:
    """Whether the change at `when` was a new run, which has no older file, and not a deletion."""
    for folder in parent.glob("*/"):
        with contextlib.suppress(OSError):  # A run in progress renames its files.
            if all(path.stat().st_mtime >= when for path in chain([folder], folder.iterdir())):
                return True
    return False
