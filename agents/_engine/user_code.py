"""Import what a user names as `file.py:Name` or `module:Name`. A stored file never names it."""

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from maze_gym.errors import InputError


def import_named(spec: str, what: str) -> object:
    place, _, name = spec.rpartition(":")
    if not place:
        raise InputError(f"give the {what} as FILE.py:CLASS, not {spec!r}")
    found = getattr(_import(place, what), name, None)
    if found is None:
        raise InputError(f"unknown {what} {spec!r}: {place} has no {name}")
    return found


def _import(place: str, what: str) -> ModuleType:
    if not place.endswith(".py"):
        try:
            return importlib.import_module(place)
        except (ModuleNotFoundError, ValueError) as error:
            raise InputError(f"cannot import the {what}'s module {place!r}: {error}") from None
    path = Path(place).resolve()
    spec = importlib.util.spec_from_file_location(f"user_{what}_{path.stem}", path)
    if not path.is_file() or spec is None:
        raise InputError(f"there is no {what} file {place}")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # From the source each time: Python's own cache misses an edit made within the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module
