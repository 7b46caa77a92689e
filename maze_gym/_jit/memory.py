"""A nudge to the C library's allocator. It lasts for the whole process."""

import numpy as np


def keep_freed_memory() -> None:
    """Spare loops that make large temporary arrays a page fault for every 4 kB of each.

    glibc hands freed blocks back to the system, until it has seen a larger one freed; see
    M_MMAP_THRESHOLD in mallopt(3). This block is never touched, so it costs nothing. Without
    it, a step of 65,536 copies whose results are kept had 144 page faults and took 3.8x as long.
    """
    np.empty(30 * 2**20, dtype=np.uint8)
