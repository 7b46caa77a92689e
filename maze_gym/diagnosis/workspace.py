"""A new copy of the user's folder for each run, so that no run changes it or sees another's files.

The copy has modules and text files. A saved model is left out, as a script might go on from it.
"""

import os
import re
import shutil
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.machinery import all_suffixes
from itertools import islice
from pathlib import Path

MAX_ENTRIES = 10_000  # Files and folders that are looked at, nearest first.
MAX_TEXT_BYTES = 2**20

_PROJECT_MARKS = ".git", "pyproject.toml", "setup.py", "requirements.txt"
_ENVIRONMENT_MARKS = "pyvenv.cfg", "conda-meta"
_UNWANTED = re.compile(r"\.|__pycache__$|node_modules$")


class Workspace:
    """The copy is laid out as the disk is, so that a path such as `../maps` still leads there."""

    def __init__(self, scripts: Sequence[str] = ()) -> None:
        self._here = Path.cwd()
        above = (path for path in self._here.parents if path != Path.home() and path.name)
        is_top = _has_any(self._here, _PROJECT_MARKS)
        project = [] if is_top else [path for path in above if _has_any(path, _PROJECT_MARKS)][:1]
        roots = [self._here, *(_absolute(script).parent for script in scripts), *project]
        self._entries = set(filter(_is_wanted, islice(_nearest_first(roots), MAX_ENTRIES)))

    def copy_to(self, home: Path) -> Path:
        """Returns the copy of the working folder."""
        shutil.rmtree(home, ignore_errors=True)
        (here := _mirrored(self._here, home)).mkdir(parents=True)
        for path in self._entries:
            with suppress(OSError):  # A file may have gone since.
                copy = _mirrored(path, home)
                (copy if path.is_dir() else copy.parent).mkdir(parents=True, exist_ok=True)
                if path.is_file():
                    shutil.copy(path, copy)
        return here

    def path_in(self, home: Path, file: str) -> str:
        """Where a run finds a program or a script: in the copy, if it is there."""
        path = _absolute(file)
        return str(_mirrored(path, home) if path in self._entries else path)

    def add_missed(self, complaint: str) -> bool:
        """Take in the files that an error's message names. True if that may help another try."""
        quoted = re.findall(r"['\"](.+?)['\"]", complaint)
        names = {*quoted, *(word.rstrip(":") for word in complaint.split())}
        paths = {_absolute(self._here / name) for name in names}
        missed = set(filter(os.path.isfile, paths - self._entries))
        self._entries |= missed
        return bool(missed)


def _mirrored(path: Path, home: Path) -> Path:
    return home / path.relative_to(path.anchor)


def _absolute(path: str | Path) -> Path:
    """Without following links, by which a virtual environment finds its Python."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _has_any(folder: Path, names: Sequence[str]) -> bool:
    return any(os.path.exists(folder / name) for name in names)  # noqa: PTH110


def _nearest_first(roots: Sequence[Path]) -> Iterator[Path]:
    """What is in each root, less hidden folders, caches and virtual environments."""
    seen = set[Path]()
    for root in roots:
        waiting = deque([root])
        while waiting:
            # A link to a folder above it would lead round and round.
            if (folder := waiting.popleft()) in seen or folder.resolve() in folder.parents:
                continue
            seen.add(folder)
            with suppress(OSError):
                for path in sorted(folder.iterdir()):
                    if not os.path.isdir(path):  # noqa: PTH112
                        yield path
                    elif not (_UNWANTED.match(path.name) or _has_any(path, _ENVIRONMENT_MARKS)):
                        waiting.append(path)
                        yield path


def _is_wanted(path: Path) -> bool:
    with suppress(OSError):
        if path.is_dir() or (path.is_file() and path.name.endswith(tuple(all_suffixes()))):
            return True
        if path.is_file() and path.stat().st_size <= MAX_TEXT_BYTES:
            return b"\0" not in path.read_bytes()
    return False
