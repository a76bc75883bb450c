"""Many named arrays and numbers that reach compiled code as one pointer."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numba
import numpy as np
from numba import types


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
