"""Teaches numba to take a `Bundle`, and to read and write its fields."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
    unbox,
)

from xcsmix.core.compiler.bundle import BundleType

_WORD = ir.IntType(64)


@register_model(BundleType)
class _BundleModel(models.PrimitiveModel):
    def __init__(self, manager: Any, bundle: BundleType) -> None:
        super().__init__(manager, bundle, _WORD.as_pointer())


@unbox(BundleType)
def _unbox_bundle(bundle: BundleType, instance: Any, context: Any) -> NativeValue:
    address = context.pyapi.object_getattr_string(instance, "_address")
    pointer = context.pyapi.long_as_voidptr(address)
    context.pyapi.decref(address)
    return NativeValue(context.builder.bitcast(pointer, _WORD.as_pointer()))


def _teach_test(function: Any, comparison: str) -> None:
    """`if link:` and `if not link:` compare its address with zero."""
    type_callable(function)(
        lambda _: lambda bundle: types.boolean if isinstance(bundle, BundleType) else None
    )
    lower_builtin(function, BundleType)(
        lambda _, builder, __, own: builder.icmp_unsigned(comparison, own[0].type(None), own[0])
    )


_teach_test(bool, "!=")
_teach_test(operator.not_, "==")


@infer_getattr
class _BundleFields(AttributeTemplate):
    key = BundleType

    def generic_resolve(self, bundle: BundleType, name: str) -> Any:  # type: ignore[override]
        return bundle.fields.get(name)


def _cell(context: Any, builder: Any, bundle: BundleType, table: Any, name: str) -> Any:
    word = builder.gep(table, [_WORD(bundle.places[name])])
    return builder.bitcast(word, context.get_data_type(bundle.fields[name]).as_pointer())


@lower_setattr_generic(BundleType)
def _store_number(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    (bundle, given), field = signature.args, signature.args[0].fields[name]
    if not isinstance(field, types.Number | types.Boolean):
        raise TypeError(f"compiled code holds the address of {name}: write to it in place")
    value = context.cast(builder, values[1], given, field)
    context.pack_value(builder, field, value, _cell(context, builder, bundle, values[0], name))


@lower_getattr_generic(BundleType)
def _load_field(context: Any, builder: Any, bundle: BundleType, table: Any, name: str) -> Any:
    field = bundle.fields[name]
    if isinstance(field, types.Number | types.Boolean):
        return context.unpack_value(builder, field, _cell(context, builder, bundle, table, name))

    def load(offset: int) -> Any:
        word = builder.load(builder.gep(table, [_WORD(bundle.places[name] + offset)]))
        # These words never change, so LLVM may lift their loads out of loops.
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        return word

    if not isinstance(field, types.Array):
        return builder.inttoptr(load(0), context.get_value_type(field))
    data = builder.inttoptr(load(0), context.get_data_type(field.dtype).as_pointer())
    return array_at(context, builder, field, data, [load(1 + axis) for axis in range(field.ndim)])


def array_at(context: Any, builder: Any, kind: Any, pointer: Any, shape: list[Any]) -> Any:
    """Return a contiguous array that owns nothing."""
    model = context.data_model_manager[kind]
    size, count = _WORD(_size_of(kind.dtype)), None
    array = model.get_value_type()(None)
    for axis, extent in reversed(list(enumerate(shape))):
        stride = size if count is None else builder.mul(size, count, flags=["nsw"])
        array = builder.insert_value(array, stride, [model.get_field_position("strides"), axis])
        array = builder.insert_value(array, extent, [model.get_field_position("shape"), axis])
        count = extent if count is None else builder.mul(count, extent, flags=["nsw"])
    for name, value in (("data", pointer), ("itemsize", size), ("nitems", count)):
        array = model.set(builder, array, value, name)
    return array


def _size_of(element: Any) -> int:
    is_record = isinstance(element, types.Record)
    return element.size if is_record else getattr(element, "bitwidth", 8) // 8
