"""Many named arrays and numbers that reach compiled code as one pointer."""

import operator
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload,
    register_model,
    unbox,
)

_WORD = ir.IntType(64)


class Entry(NamedTuple):
    """An array's type. With no dimensions it is a record or a plain number."""

    dtype: np.dtype
    ndim: int

    @property
    def is_number(self) -> bool:
        return self.ndim == 0 and not self.dtype.names


class BundleType(types.Type):
    """How compiled code sees a `Bundle`: a pointer to a table, in which each field has a place."""

    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self.fields, self.places, self.words = fields, {}, 0
        for field, kind in fields.items():
            self.places[field] = self.words
            self.words += 1 + getattr(kind, "ndim", 0)
        super().__init__(name)


class Bundle:
    """Named arrays, numbers and other bundles, which reach compiled code as one pointer.

    A named tuple would do, but costs microseconds a call and is copied into every callee.
    The table holds each array's address and shape, so arrays are written in place and never
    rebound. It holds the numbers themselves. A link to another bundle may be None, which compiled
    code tests with `if link:`, so one compiled function serves with and without it.
    """

    _layout: ClassVar[Mapping[str, "Entry | type[Bundle]"]]
    _numba_type_: ClassVar[BundleType]
    _address: int
    arrays: dict[str, np.ndarray]  # of all but the links; a number's has no dimensions

    @classmethod
    def lay_out(cls, layout: Mapping[str, "Entry | type[Bundle]"]) -> None:
        cls._layout = layout
        cls._numba_type_ = BundleType(cls.__name__, {n: _type_of(e) for n, e in layout.items()})
        for name, entry in layout.items():
            if isinstance(entry, Entry) and entry.is_number:
                setattr(cls, name, property(lambda own, name=name: own.arrays[name][()]))  # type: ignore[misc]

    def __init__(self, values: Mapping[str, Any]) -> None:
        """Take the arrays and links as they are, and copy the numbers."""
        table, arrays = np.zeros(self._numba_type_.words + 1, np.int64), {}
        for name, entry in self._layout.items():
            place, value = self._numba_type_.places[name], values[name]
            if not isinstance(entry, Entry):
                table[place], self.__dict__[name] = value._address if value else 0, value
            elif entry.is_number:
                arrays[name] = np.ndarray((), entry.dtype, table, place * table.itemsize)
                arrays[name][...] = value
            elif value.dtype == entry.dtype and value.ndim == entry.ndim and value.flags.carray:
                table[place : place + 1 + entry.ndim] = value.ctypes.data, *value.shape
                arrays[name], view = value, value.view(entry.dtype)
                self.__dict__[name] = view if entry.ndim else view[()]
            else:
                raise ValueError(f"{name} must be a writable, contiguous array: {entry}")
        self.__dict__.update(arrays=arrays, _table=table, _address=table.ctypes.data)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.__dict__ or name not in self.arrays:
            raise AttributeError(f"{name} is no number of this bundle: write to arrays in place")
        self.arrays[name][...] = value

    def __reduce__(self) -> tuple[type, tuple[dict[str, np.ndarray]]]:
        raise TypeError("a bundle holds addresses: copy its arrays instead")


def _type_of(entry: Entry | type[Bundle]) -> types.Type:
    if not isinstance(entry, Entry):
        return entry._numba_type_
    element = numba.from_dtype(entry.dtype)
    return types.Array(element, entry.ndim, "C") if entry.ndim else element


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
    return types.boolean(bundle), lambda _, builder, __, own: cgutils.is_not_null(builder, own[0])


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
