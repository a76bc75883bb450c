"""Teaches numba to take a `Bundle`, and to read and write its fields."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload,
    register_model,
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


@intrinsic
def _is_present(typing_context: Any, bundle: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.icmp_unsigned("!=", values[0].type(None), values[0])

    return types.boolean(bundle), generate


@overload(bool, jit_options={"forceinline": True})
def _compiled_bool(bundle):  # type: ignore[no-untyped-def]
    return (lambda bundle: _is_present(bundle)) if isinstance(bundle, BundleType) else None


@overload(operator.not_, jit_options={"forceinline": True})
def _compiled_not(bundle):  # type: ignore[no-untyped-def]
    return (lambda bundle: not _is_present(bundle)) if isinstance(bundle, BundleType) else None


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
    array = context.make_array(field)(context, builder)
    shape = [load(1 + axis) for axis in range(field.ndim)]
    strides = [_WORD(context.get_abi_sizeof(context.get_data_type(field.dtype)))]
    for extent in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], extent))
    data = builder.inttoptr(load(0), array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()
