"""Reading and writing arrays in kernels, with a few instructions where numba emits dozens.

Python lets a negative index count from the end, and the test for that is about a quarter of the
instructions in a short loop. So in a kernel only a lone constant index may be negative.
"""

from typing import Any

from llvmlite import ir as llvm
from numba.np.arrayobj import load_item, store_item

from xcsmix.core.compiler.bundle_lowering import array_at

_WORD = llvm.IntType(64)
_EXACT = ["nsw"]


def read(context: Any, builder: Any, kind: Any, array: Any, indexes: list[Any]) -> Any:
    """Return an element, or with fewer indexes than axes a view."""
    pointer, shape = _locate(context, builder, kind, array, indexes)
    if shape:
        return array_at(context, builder, kind.copy(ndim=len(shape)), pointer, shape)
    return load_item(context, builder, kind, pointer)


def write(context: Any, builder: Any, kind: Any, array: Any, indexes: list[Any], value: Any) -> Any:
    store_item(context, builder, kind, value, _locate(context, builder, kind, array, indexes)[0])


def cut(context: Any, builder: Any, kind: Any, array: Any, start: Any, stop: Any) -> Any:
    """Return `array[start:stop]`, where a bound may be negative or past the end."""
    length, *rest = extents(context, builder, kind, array)

    def clipped(bound: Any, least: Any) -> Any:
        is_negative = builder.icmp_signed("<", bound, _WORD(0))
        bound = builder.select(is_negative, builder.add(bound, length), bound)
        bound = builder.select(builder.icmp_signed("<", bound, least), least, bound)
        return builder.select(builder.icmp_signed(">", bound, length), length, bound)

    start = clipped(start, _WORD(0))
    shape = [builder.sub(clipped(stop, start), start, flags=_EXACT), *rest]
    return array_at(
        context, builder, kind, _locate(context, builder, kind, array, [start])[0], shape
    )


def extents(context: Any, builder: Any, kind: Any, array: Any) -> list[Any]:
    shape = context.data_model_manager[kind].get_field_position("shape")
    return [builder.extract_value(array, [shape, axis]) for axis in range(kind.ndim)]


def _locate(
    context: Any, builder: Any, kind: Any, array: Any, indexes: list[Any]
) -> tuple[Any, list[Any]]:
    """Return the address of the first element that the indexes lead to, and the axes left."""
    model, offset, left = context.data_model_manager[kind], indexes[0], []
    for axis in range(1, kind.ndim):
        extent = builder.extract_value(array, [model.get_field_position("shape"), axis])
        offset = builder.mul(offset, extent, flags=_EXACT)
        if axis < len(indexes):
            offset = builder.add(offset, indexes[axis], flags=_EXACT)
        else:
            left.append(extent)
    return builder.gep(model.get(builder, array, "data"), [offset], inbounds=True), left
