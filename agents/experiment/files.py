"""Writing that loses nothing: new folders, atomic files and a lock for each run."""

import json
import math
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from maze_gym.errors import InputError

from .held_files import newest, put_in_place
from .open_boards import wait_until_forgotten

FORMAT_VERSION = 2

_NAME_LENGTH, _NAME_BYTES = 120, 240  # File systems allow 255 bytes, and a number may follow.
_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9¹²³])(\.|$)", re.IGNORECASE)


def new_folder(parent: Path, name: str) -> Path:
    return first_free(parent / safe_name(name))


def first_free(wanted: Path) -> Path:
    """Make a folder that did not exist, even if another process wants the same one at once."""
    wait_until_forgotten(wanted.parent)
    wanted.parent.mkdir(parents=True, exist_ok=True)
    for folder in numbered(wanted):
        try:
            folder.mkdir()
            break
        except FileExistsError:
            continue
    return folder


def numbered(folder: Path) -> Iterator[Path]:
    """The folder, and then the ones that stand in for it when it is taken."""
    yield folder
    for number in count(2):
        yield folder.with_name(f"{folder.name}-{number}")


def safe_name(text: str) -> str:
    """Text as one harmless part of a path. Every script keeps its characters."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    name = re.sub(r"[^\w.=,+\-\x80-\U0010ffff]+", "_", printable).strip("._-")[:_NAME_LENGTH]
    # Windows drops a dot from the end of a name, and takes some names for devices.
    name = name.encode()[:_NAME_BYTES].decode(errors="ignore").rstrip(".") or "run"
    return f"run-{name}" if sys.platform == "win32" and _DEVICE.match(name) else name


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole and on the disk."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        put_in_place(partial, path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write(path: Path, data: str | bytes) -> None:
    with replacing(path) as file:
        file.write(data.encode() if isinstance(data, str) else data)


def write_json(path: Path, content: Mapping[str, object]) -> None:
    """JSON has no infinity, so that is written as null."""
    finite = {
        k: None if isinstance(v, float) and not math.isfinite(v) else v for k, v in content.items()
    }
    write(path, json.dumps({"format_version": FORMAT_VERSION, **finite}, indent=2) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    with reading(path):
        return versioned(json.loads(newest(path).read_bytes()), path)


def versioned(content: dict[str, Any], path: Path) -> dict[str, Any]:
    if content["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {content['format_version']}, which is newer than this "
            f"maze-gym can read ({FORMAT_VERSION}); upgrade maze-gym"
        )
    return content


@contextmanager
def reading(path: Path, advice: str = "") -> Iterator[None]:
    """Turn what a damaged file makes its reader raise into a message that names the file."""
    from zipfile import BadZipFile

    try:
        yield
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path} does not exist") from None
    except (BadZipFile, EOFError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is cut off or damaged ({error}){advice}") from None


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """The operating system frees this lock when its process dies, however it dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / ".lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another process is already running {folder}") from None
    try:
        yield
    finally:
        lock.release()
