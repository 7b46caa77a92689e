"""Refuse at the start what would run out of memory later."""

from contextlib import suppress
from pathlib import Path

from maze_gym.errors import InputError

_COPIES = 2  # Of an agent's arrays: its own, and those of a checkpoint being read.
_BOOKKEEPING_BYTES = 4000  # For each seed: the tally, and what is computed from it.

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
# For versions 2 and 1 of Linux's control groups: the folder, the limit, and the memory in use
# that cannot be given back, as memory.stat names it.
_GROUP_FILES = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def check_memory(
    seeds: int, bytes_per_seed: int, held_per_seed: int = 0, working_bytes: int = 0, hint: str = ""
) -> None:
    """`held_per_seed` of `bytes_per_seed` are allocated already."""
    per_seed = _COPIES * bytes_per_seed + _BOOKKEEPING_BYTES
    needed, free = seeds * per_seed + working_bytes, free_memory() + seeds * held_per_seed
    if needed > free:
        fitting = (free - working_bytes) // per_seed
        raise InputError(
            f"this needs about {needed / 2**30:,.1f} GiB of memory and {free / 2**30:.1f} GiB "
            + (f"is free; at most {fitting:,} seeds fit" if fitting > 0 else f"is free{hint}")
        )


def free_memory() -> int:
    import psutil

    return min([psutil.virtual_memory().available, *_room_in_groups()])


def _room_in_groups() -> list[int]:
    """psutil sees the whole machine, but a container or a cluster job has a limit of its own."""
    rooms = []
    for line in _OWN_GROUPS.read_text("utf-8").splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller in _GROUP_FILES:
            limit, used = _GROUP_FILES[controller]
            own = Path(path.lstrip("/"))
            for folder in (_GROUPS / controller / group for group in (own, *own.parents)):
                with suppress(OSError, ValueError):  # No such group in view, or the limit "max".
                    words = (folder / "memory.stat").read_text("ascii").split()
                    in_use = int(words[words.index(used) + 1])
                    rooms.append(int((folder / limit).read_text("ascii")) - in_use)
    return rooms
