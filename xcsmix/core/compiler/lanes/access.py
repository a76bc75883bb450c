"""The loop over four places at once, and reading and writing a lane at a time."""

import operator
from collections.abc import Iterable, Iterator
from typing import Any

from numba import types
from numba.core import cgutils, typing
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
)

from xcsmix.core.compiler import indexing
from xcsmix.core.compiler.jit import inlined_overload
from xcsmix.core.compiler.lanes.kinds import (
    FOURS,
    INDEXES,
    INTERLEAVED,
    NUMBERS,
    PLACES,
    VECTOR,
    WORD,
    Each,
    Fours,
    Interleaved,
    Numbers,
    Places,
    declare,
    numbers_in,
    vector_of,
)
from xcsmix.core.compiler.lanes.plain import LANES, in_fours, once, side_by_side


@declare(in_fours, lambda count: FOURS, (types.Integer,))
def _start_loop(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return cgutils.alloca_once_value(builder, cgutils.pack_array(builder, [WORD(0), values[0]]))


@lower_builtin("iternext", Fours)
@iternext_impl(RefType.UNTRACKED)
def _next_four(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    first, count = cgutils.unpack_tuple(builder, builder.load(values[0]))
    result.set_valid(builder.icmp_signed("<", first, count))
    last, places = builder.sub(count, WORD(1)), [first]
    for lane in range(1, LANES):
        place = builder.add(first, WORD(lane))
        places.append(builder.select(builder.icmp_signed("<", place, count), place, last))
    result.yield_(cgutils.pack_array(builder, places))
    builder.store(builder.add(first, WORD(LANES)), cgutils.gep(builder, values[0], 0, 0))


_LANES = INDEXES, PLACES


def _element_type(array: Any) -> Any:
    array = array.dtype if isinstance(array, Each) else array
    return array.dtype if array.ndim == 1 else array.copy(ndim=array.ndim - 1)


def _item_type(array: Any, index: Any) -> Any:
    if array == INTERLEAVED:
        return NUMBERS
    if not (isinstance(array, Each) or (isinstance(array, types.Array) and index in _LANES)):
        return None
    element = _element_type(array)
    return NUMBERS if element == types.float64 else Each(element)


_INDEXING = (Each, types.Any), (types.Array, Each)


def _is_pair_with_lanes(index: Any) -> bool:
    return isinstance(index, types.Tuple) and len(index) == 2 and not {*index}.isdisjoint(_LANES)


def _may_be_column(array: Any, index: Any) -> bool:
    """In a table of one column, four places lie in a row as they do in a list."""
    return index[0] == PLACES and array.ndim == 2 and array.dtype == types.float64


@inlined_overload(operator.getitem)
def _read_by_pair(array, index):  # type: ignore[no-untyped-def]
    def read(array, index):  # type: ignore[no-untyped-def]
        return array[index[0]][index[1]]

    def read_column(array, index):  # type: ignore[no-untyped-def]
        return array[0][index[0]] if array.shape[1] == 1 else array[index[0]][index[1]]

    if _is_pair_with_lanes(index):
        return read_column if _may_be_column(array, index) else read
    return None


@inlined_overload(operator.setitem)
def _write_by_pair(array, index, value):  # type: ignore[no-untyped-def]
    def write(array, index, value):  # type: ignore[no-untyped-def]
        array[index[0]][index[1]] = value

    def write_column(array, index, value):  # type: ignore[no-untyped-def]
        if array.shape[1] == 1:
            array[0][index[0]] = value
        else:
            array[index[0]][index[1]] = value

    if _is_pair_with_lanes(index):
        return write_column if _may_be_column(array, index) else write
    return None


def _vector_at(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """Return the address of four numbers that lie in a row, or None if they may not."""
    if kinds[1] != PLACES or _element_type(kinds[0]) != types.float64 or kinds[0].layout != "C":
        return None
    start = context.make_array(kinds[0])(context, builder, values[0]).data
    start = builder.gep(start, [builder.extract_value(values[1], 0)])
    return builder.bitcast(start, VECTOR.as_pointer())


def _places(
    context: Any, builder: Any, kinds: Any, values: Any
) -> Iterator[tuple[Any, Any, list[Any]]]:
    """Yield each lane's type of array, array and index, as `indexing` takes them."""

    def in_lane(kind: Any, value: Any, lane: int) -> tuple[Any, Any]:
        is_each = isinstance(kind, Each)
        return (kind.dtype, builder.extract_value(value, lane)) if is_each else (kind, value)

    for lane in range(LANES):
        (kind, array), (own, index) = (in_lane(kinds[at], values[at], lane) for at in range(2))
        yield kind, array, [context.cast(builder, index, own, types.intp)]


@declare(operator.getitem, _item_type, *_INDEXING)
def _read(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if vector := _vector_at(context, builder, signature.args, values):
        return builder.load(vector, align=8)
    element = _element_type(signature.args[0])
    places = _places(context, builder, signature.args, values)
    items = [indexing.read(context, builder, *place) for place in places]
    return (vector_of if element == types.float64 else cgutils.pack_array)(builder, items)


@declare(
    operator.setitem,
    lambda array, index, value: types.none if _item_type(array, index) == NUMBERS else None,
    *((*pattern, types.Any) for pattern in _INDEXING),
)
def _write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    numbers = context.cast(builder, values[2], signature.args[2], NUMBERS)
    if vector := _vector_at(context, builder, signature.args, values):
        builder.store(numbers, vector, align=8)
    else:
        places = _places(context, builder, signature.args, values)
        for (kind, array, index), number in _last_first(places, numbers_in(builder, numbers)):
            indexing.write(context, builder, kind, array, index, number)
    return context.get_dummy_value()


def _last_first(places: Iterable[Any], numbers: list[Any]) -> Iterator[tuple[Any, Any]]:
    """A lane past the end of the loop may hold anything, and the true one must overwrite it."""
    return reversed(list(zip(places, numbers, strict=True)))


@declare(once, lambda i, value: NUMBERS, (Places, Numbers))
def _clear_repeats(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    first, last = (builder.extract_value(values[0], lane) for lane in (0, LANES - 1))
    furthest = context.cast(builder, builder.sub(last, first), types.int64, NUMBERS)
    is_true = builder.fcmp_ordered("<=", VECTOR(list(map(float, range(LANES)))), furthest)
    return builder.select(is_true, values[1], VECTOR(None))


@declare(side_by_side, lambda scratch, i: INTERLEAVED, (types.Array, Each))
def _interleave(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    scratch = context.make_array(signature.args[0])(context, builder, values[0])
    start = builder.mul(
        builder.extract_value(values[1], 0), builder.extract_value(scratch.shape, 1)
    )
    return builder.bitcast(builder.gep(scratch.data, [start]), VECTOR.as_pointer())


@lower_builtin(operator.getitem, Interleaved, types.Integer)
def _read_vector(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(builder.gep(values[0], [values[1]]), align=8)


@lower_builtin(operator.setitem, Interleaved, types.Integer, types.Any)
def _write_vector(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = context.cast(builder, values[2], signature.args[2], NUMBERS)
    builder.store(vector, builder.gep(values[0], [values[1]]), align=8)
    return context.get_dummy_value()


@infer_getattr
class _Fields(AttributeTemplate):
    """A record's whole numbers are read as floats, too."""

    key = Each

    def generic_resolve(self, records: Each, name: str) -> Any:  # type: ignore[override]
        return NUMBERS if name in getattr(records.dtype, "fields", ()) else None


@lower_getattr_generic(Each)
def _read_field(context: Any, builder: Any, kind: Each, records: Any, name: str) -> Any:
    read, field = context.get_getattr(kind.dtype, name), kind.dtype.typeof(name)
    values = [
        read(context, builder, kind.dtype, record, name)
        for record in cgutils.unpack_tuple(builder, records)
    ]
    return vector_of(builder, [context.cast(builder, v, field, types.float64) for v in values])


@lower_setattr_generic(Each)
def _write_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    record = signature.args[0].dtype
    write = context.get_setattr(name, typing.signature(types.none, record, types.float64))
    numbers = numbers_in(builder, values[1])
    for pair in _last_first(cgutils.unpack_tuple(builder, values[0]), numbers):
        write(builder, pair)
