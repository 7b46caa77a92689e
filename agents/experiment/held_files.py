"""Windows will not replace a file that another program holds open, as a spreadsheet does.

The new content then waits beside it, as `curves.newer-1.csv` (or `-2`, if that is held too), and
moves in at a later write. The copy with the highest number is always the newest.
"""

import glob
import logging
import time
from pathlib import Path

_HELD = 5, 32  # Windows' error numbers for "access denied" and "sharing violation".
_PAUSES = 0, 0.02, 0.08  # In seconds. A virus scanner holds a new file for a moment.


def newest(path: Path) -> Path:
    """Where to read what was last written to `path`."""
    return _copy(path, _highest_number(path))


def put_in_place(new: Path, path: Path) -> None:
    number = _highest_number(path)
    if not _moved(new, _copy(path, number)):
        beside = new.replace(_copy(path, number + 1))
        logging.getLogger("maze_gym").warning(
            "%s is open in another program, so its new content is in %s.", path, beside.name
        )
        return
    while number and _moved(_copy(path, number), _copy(path, number - 1)):
        number -= 1


def _moved(source: Path, target: Path) -> bool:
    for pause in _PAUSES:
        time.sleep(pause)
        try:
            source.replace(target)
            return True
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _HELD or target.is_dir():
                raise
    return False


def _copy(path: Path, number: int) -> Path:
    return path.with_name(f"{path.stem}.newer-{number}{path.suffix}") if number else path


def _highest_number(path: Path) -> int:
    copies = path.parent.glob(f"{glob.escape(path.stem)}.newer-*{glob.escape(path.suffix)}")
    numbers = [copy.name.removesuffix(path.suffix).rpartition("-")[2] for copy in copies]
    return max((int(number) for number in numbers if number.isdecimal()), default=0)
