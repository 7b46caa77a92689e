"""A new copy of the user's folder for each run, so that no run changes it or sees another's files.

The copy has modules and text files. A saved model is left out, as a script might go on from it.
"""

# Unlike Path's methods, these raise nothing, and `abspath` follows no link.
# ruff: noqa: PTH100, PTH110, PTH112, PTH113

import os
import re
import shutil
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.machinery import all_suffixes
from itertools import islice
from os.path import abspath, exists, isdir, isfile
from pathlib import Path

MAX_ENTRIES, MAX_IN_A_FOLDER = 10_000, 1000  # Files and folders that are looked at.
MAX_TEXT_BYTES = 2**20

_MODULES = tuple(all_suffixes())
_PROJECT_MARKS = ".git", "pyproject.toml", "setup.py", "requirements.txt"
_ENVIRONMENT_MARKS = "pyvenv.cfg", "conda-meta"
_LEFT_EMPTY = re.compile(r"\.|__pycache__$|node_modules$")
_MISSING = re.compile(r"no such|not found|missing|exist", re.IGNORECASE)


class Workspace:
    """The copy is laid out as the disk is, so that a path such as `../maps` still leads there."""

    def __init__(self, command: Sequence[str] = ()) -> None:
        here = self._here = Path.cwd()
        scripts = [path for word in command if (path := _script(word))]
        above = [here, *(path for path in here.parents if path != Path.home() and path.name)]
        project = [path for path in above if _has_any(path, _PROJECT_MARKS)][:1]
        roots = self._roots = [here, *(script.parent for script in scripts), *project]
        found = islice(_nearest_first(roots), MAX_ENTRIES)
        self._entries = {*roots, *scripts, *filter(_is_wanted, found)}
        self.added: list[str] = []  # The files that were left out, until a run asked for them.

    def copy_to(self, home: Path) -> Path:
        """Returns the copy of the working folder."""
        shutil.rmtree(home, ignore_errors=True)
        for path in sorted(self._entries):
            with suppress(OSError):  # A file may have gone since.
                _copy(path, _mirrored(path, home))
        return _mirrored(self._here, home)

    def command_in(self, home: Path, words: Sequence[str]) -> list[str]:
        """The command, with the copies of its scripts. A program stays where it is installed."""
        paths = [_script(word) for word in words]
        if paths[0] is None and os.sep in words[0]:
            words = [abspath(words[0]), *words[1:]]
        pairs = zip(words, paths, strict=True)
        return [self.path_in(home, path) if path else word for word, path in pairs]

    def path_in(self, home: Path, path: Path) -> str:
        """Where a run finds a file or a folder: in the copy, if it is there."""
        path = Path(abspath(path))
        return str(_mirrored(path, home) if path in self._entries else path)

    def add_missed(self, output: Iterable[str]) -> bool:
        """Take in the files that a failed run says are missing. True if there are any."""
        complaints = " ".join(filter(_MISSING.search, output))
        quoted = re.findall(r"['\"](.+?)['\"]", complaints)
        names = {*quoted, *(word.rstrip(":.,") for word in complaints.split())}
        paths = {Path(abspath(root / name)) for root in self._roots for name in names}
        missed = [one for one in paths - self._entries if isfile(one) and not _is_installed(one)]
        self._entries.update(missed)
        self.added += sorted(path.name for path in missed)
        return bool(missed)


def _script(word: str) -> Path | None:
    """The user's own Python or shell script, if the word names one."""
    path = Path(abspath(word))
    if not isfile(path) or _is_installed(path):
        return None
    if path.suffix == ".py":
        return path.resolve()  # Python looks for modules beside the file that a link leads to.
    with suppress(OSError), path.open("rb") as file:
        if path.suffix == ".sh" or (os.sep in word and file.read(2) == b"#!"):
            return path
    return None


def _copy(path: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    if isfile(path):
        shutil.copy(path, copy)
    elif _has_any(path, _ENVIRONMENT_MARKS) and not Path.cwd().is_relative_to(path):
        copy.symlink_to(path)
    elif path.name == ".git":  # Scripts log their commit. Git only reads from an alternate.
        shutil.copytree(path, copy, ignore=shutil.ignore_patterns("objects", "lfs", "modules"))
        (copy / "objects/info").mkdir(parents=True)
        (copy / "objects/info/alternates").write_bytes(bytes(path / "objects"))
    else:
        copy.mkdir(exist_ok=True)


def _mirrored(path: Path, home: Path) -> Path:
    return home / path.relative_to(path.anchor)


def _has_any(folder: Path, names: Sequence[str]) -> bool:
    return any(exists(folder / name) for name in names)


def _is_installed(path: Path) -> bool:
    return any(_has_any(folder, _ENVIRONMENT_MARKS) for folder in path.parents)


def _nearest_first(roots: Sequence[Path]) -> Iterator[Path]:
    """What is in each root, but not inside its hidden folders and virtual environments."""
    seen = set[Path]()
    for root in roots:
        waiting = deque([root])
        while waiting:
            # A link to a folder above it would lead round and round.
            if (folder := waiting.popleft()) in seen or folder.resolve() in folder.parents:
                continue
            seen.add(folder)
            with suppress(OSError):
                for path in sorted(folder.iterdir(), key=_code_first)[:MAX_IN_A_FOLDER]:
                    yield path
                    is_closed = _LEFT_EMPTY.match(path.name) or _has_any(path, _ENVIRONMENT_MARKS)
                    if isdir(path) and not is_closed:
                        waiting.append(path)


def _code_first(path: Path) -> tuple[bool, bool, Path]:
    return not path.name.endswith(_MODULES), not isdir(path), path


def _is_wanted(path: Path) -> bool:
    if isdir(path) or (isfile(path) and path.name.endswith(_MODULES)):
        return True
    with suppress(OSError):
        if isfile(path) and path.stat().st_size <= MAX_TEXT_BYTES:
            return b"\0" not in path.read_bytes()
    return False
