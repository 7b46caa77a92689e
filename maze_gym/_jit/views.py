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

_SHORT = 8


def short_sizes(fields: tuple[Any, ...]) -> Sizes:
    """For `pick`: the short axes of each field after its seed and state axes, and 0 for others."""
    return tuple(
        (0, *(size if size <= _SHORT else 0 for size in np.shape(field)[2:])) for field in fields
    )


@intrinsic  # type: ignore[untyped-decorator]
def pick(_: Any, fields: Any, seed: Any, sizes: Any) -> Any:
    """`field[seed]` for each array among `fields`. Other fields pass through.

    An array whose first axis has length 1 is shared by all seeds.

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
                context.nrt.incref(builder, kind, items[at])  # The caller will release text.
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
            is_shared = builder.icmp_signed("==", unpack(whole.shape)[0], number.type(1))
            offset = builder.select(is_shared, number.type(0), builder.mul(strides[0], number))
            data = cgutils.pointer_add(builder, whole.data, offset)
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


@intrinsic  # type: ignore[untyped-decorator]
def as_floats(_: Any, numbers: Any) -> Any:
    """A number, or a tuple of numbers of any types, as a tuple of floats that a loop can index."""
    is_tuple = isinstance(numbers, types.BaseTuple)
    kinds = list(numbers) if is_tuple else [numbers]
    if not all(isinstance(kind, types.Number | types.Boolean) for kind in kinds):
        return None
    floats = types.UniTuple(types.float64, len(kinds))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items = cgutils.unpack_tuple(builder, arguments[0]) if is_tuple else arguments
        cast = [
            context.cast(builder, *pair, types.float64) for pair in zip(items, kinds, strict=True)
        ]
        return context.make_tuple(builder, floats, cast)

    return floats(numbers), generate
