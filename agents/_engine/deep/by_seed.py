"""Small compiled loops over the seeds of a cohort."""

from collections.abc import Callable, Sequence

import numpy as np

from maze_gym._jit.compiling import compiled
from maze_gym._jit.views import pick
from maze_gym.arrays import Array, Ints
from maze_gym.streams import Stream, below


def shuffle(words: Array, seeds: Ints, orders: Array) -> None:
    """Fill each row with 0, 1, 2, … in a random order (Fisher and Yates)."""
    for turn, seed in enumerate(seeds):
        stream = Stream(words[seed])
        for at in range(orders.shape[1]):
            other = below(at + 1, stream)
            orders[turn, at] = orders[turn, other]
            orders[turn, other] = at


def for_each_seed(
    function: Callable[..., Array], example: Sequence[object]
) -> Callable[[tuple[object, ...], Array], None]:
    """The result calls `function` on each seed's row of the arrays among its arguments."""
    sizes = tuple((0,) * max(np.ndim(argument) - 1, 1) for argument in example)  # type: ignore[arg-type]

    def each_seed(arguments: tuple[object, ...], results: Array) -> None:
        for seed in range(len(results)):
            results[seed] = function(*pick(arguments, seed, sizes))

    variant = [(getattr(each, "dtype", type(each)), getattr(each, "ndim", 0)) for each in example]
    return compiled(each_seed, variant, check_bounds=True)
