"""One seed's slice of a tuple of arrays, at no cost in compiled code.

Ordinary slices in numba count references and forget their sizes. These borrow the memory, and
their short axes are constants, so that a loop over four actions is unrolled.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

Sizes = tuple[tuple[int, ...], ...]

_SHORT = 4


def short_sizes(fields: tuple[Any, ...]) -> Sizes:
    """For `pick`: the short axes of each field after its seed and state axes, and 0 for others."""
    return tuple(
        (0, *(size if size <= _SHORT else 0 for size in np.shape(field)[2:])) for field in fields
    )


@intrinsic  # type: ignore[untyped-decorator]
def pick(_: Any, fields: Any, seed: Any, sizes: Any) -> Any:
    """`field[seed]` for each array among `fields`. Other fields pass through.

    The arrays must be C-contiguous and outlive the result. `sizes` is a constant that
    `short_sizes` made.
    """
    if any(getattr(kind, "layout", "C") != "C" for kind in fields):
        raise TypeError(
            "the arrays must be C-contiguous; assign into them with array[...] = values"
        )
    kinds = [kind.copy(ndim=kind.ndim - 1) if hasattr(kind, "ndim") else kind for kind in fields]
    picked = types.Tuple(kinds)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def unpack(value: Any) -> list[Any]:
            return list(cgutils.unpack_tuple(builder, value))

        items, number, all_sizes = unpack(arguments[0]), arguments[1], unpack(arguments[2])
        for at, kind in enumerate(fields):
            if not hasattr(kind, "ndim"):
                continue
            whole = context.make_array(kind)(context, builder, items[at])
            shape = [
                builder.select(cgutils.is_not_null(builder, constant), constant, size)
                for constant, size in zip(
                    unpack(all_sizes[at]), unpack(whole.shape)[1:], strict=True
                )
            ]
            strides = [number.type(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
            for size in reversed(shape):
                strides.insert(0, builder.mul(strides[0], size))
            data = cgutils.pointer_add(builder, whole.data, builder.mul(strides[0], number))
            part = context.make_array(kinds[at])(context, builder)
            context.populate_array(
                part,
                data=data,
                shape=shape,
                strides=strides[1:],
                itemsize=strides[-1],
                meminfo=None,
            )
            items[at] = part._getvalue()
        return context.make_tuple(builder, picked, items)

    return picked(fields, types.intp, sizes), generate
