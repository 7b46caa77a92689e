"""The mazes of a list or a folder."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from ..arrays import Ints
from ..built_in import NAMED_MAZES
from ..errors import InputError
from ..formats import LegendSource, MazeSource, is_file, load_maze
from ..maze import Maze, Position
from .places import Placer
from .splits import Split, fingerprint, for_testing
from .stack import Shape, check_stack_size

# A README may well show a maze, and the reader would find it there.
_NO_MAZE = re.compile(r"\.|(readme|licen[cs]e|copying)(?![a-z])", re.IGNORECASE)
_DRAWN_PLACES = re.compile(r"( (start|goal)=\d{1,9},\d{1,9}){1,4}$")


class Entry(NamedTuple):
    name: str
    maze: Maze  # With its fixed marks only.
    free: Ints  # Where the other marks may be drawn.
    fingerprint: int = 0


class Listed:
    """Reads the mazes. A file that cannot be used goes into `left_out`, with the reason."""

    def __init__(
        self,
        sources: Sequence[MazeSource],
        split: Split,
        placer: Placer,
        legend: LegendSource | None,
    ) -> None:
        self._split = split
        self.entries: list[Entry] = []
        self.left_out: dict[str, str] = {}
        self.shape: Shape = 0, 0
        self._fingerprints: set[int] = set()
        for name, source in named_sources(sources):
            try:
                maze = load_source(source, legend).marked(**split_name(name)[1])
                # Noted even if it is then left out, since that depends on the set's options.
                self._fingerprints.add(own := 0 if split == "all" else fingerprint(maze))
                self.entries.append(Entry(name, *placer.prepared(maze), own))
            except InputError as error:
                if not isinstance(source, Path):
                    raise InputError(f"{name}: {error}") from None
                self.left_out[name] = str(error).removeprefix(f"{source}: ")
                continue
            self.shape = max(self.shape[0], maze.shape[0]), max(self.shape[1], maze.shape[1])
            check_stack_size(len(self.entries), *self.shape)
        if not self.entries:
            reasons = "".join(f"\n  {name}: {why}" for name, why in self.left_out.items())
            raise InputError(f"the set has no maze{' that can be used:' * bool(reasons)}{reasons}")

    def chosen(self, train_mazes: int | None) -> list[Entry]:
        """Those in the split."""
        split, tested = self._split, for_testing(self._fingerprints)
        entries = [
            entry
            for entry in self.entries
            if split == "all" or (entry.fingerprint in tested) == (split == "test")
        ]
        if not entries:
            raise InputError(
                f"there are so few different mazes that none is in the {split} split; "
                'give more or, in Python, split="all"'
            )
        if train_mazes is None:
            return entries
        distinct: dict[int, Entry] = {}
        for entry in entries:
            distinct.setdefault(entry.fingerprint, entry)
        if len(distinct) < train_mazes:
            raise InputError(
                f"train_mazes is {train_mazes:,}, but the train split has only {len(distinct):,}"
            )
        return list(distinct.values())[:train_mazes]


def split_name(name: str) -> tuple[str, dict[str, Position]]:
    """A maze's name is its source, and then any places that were drawn."""
    found = _DRAWN_PLACES.search(name)
    words = (word.split("=") for word in found[0].split()) if found else ()
    places = {kind: cast(Position, tuple(map(int, at.split(",")))) for kind, at in words}
    return _DRAWN_PLACES.sub("", name), places


def named_sources(sources: Sequence[MazeSource]) -> Iterator[tuple[str, MazeSource]]:
    """Each maze's name and source, which is a `Path` if and only if it is on disk."""
    for index, source in enumerate(sources):
        if not isinstance(source, str | os.PathLike) or "\n" in str(source):
            yield f"maze {index}", source
        elif not is_file(bare := split_name(source)[0] if isinstance(source, str) else source):
            yield str(source), bare
        elif (path := _existing(bare)).is_dir():
            for file in _files_in(path):
                yield file.name if len(sources) == 1 else str(file), file
        else:
            yield os.fspath(source), path


def _existing(source: str | os.PathLike[str]) -> Path:
    # Unlike Path's methods, these raise nothing for a name that no file could have.
    if os.path.lexists(path := os.path.expanduser(source)):  # noqa: PTH111
        return Path(path)
    raise InputError(
        f"no mazes {os.fspath(source)!r}: it is not a folder, a file, a built-in name "
        f"({', '.join(NAMED_MAZES)}) or a generator spec such as wilson:8x8"
    )


def _files_in(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir(), key=lambda file: file.name)
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from None


def load_source(source: MazeSource, legend: LegendSource | None) -> Maze:
    if isinstance(source, Path) and not source.is_file():  # Reading a pipe could wait for ever.
        raise InputError("it is a folder" if source.is_dir() else "it is not a plain file")
    if isinstance(source, Path) and _NO_MAZE.match(source.name):
        raise InputError("by its name, it is no maze")
    return load_maze(source, legend=legend)
