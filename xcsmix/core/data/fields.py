"""Declaring a bundle's arrays by annotation, as in `span: Annotated[Floats, Saved("features")]`."""

import math
from typing import Any, NamedTuple, get_args

import numpy as np

from xcsmix.core.data.records import ELEMENTS, record_type

CACHE_LINE = 64  # bytes


class Role:
    """What an array is for. It gives the names of its axes, and the value that it starts with."""

    def __init__(self, *axes: str, fill: Any = 0) -> None:
        self.axes, self.fill = axes, fill


class Saved(Role):
    """A model file holds it, so a change needs a new format version: see `storage.upgrades`."""


class Derived(Role):
    """It is worked out from the options and the saved arrays."""


class Scratch(Role):
    """Room to work in, which holds nothing from one row to the next."""


class Field(NamedTuple):
    dtype: np.dtype
    axes: tuple[str, ...]
    fill: Any

    def blank(self, shape: tuple[int, ...]) -> np.ndarray:
        size = math.prod(shape) * self.dtype.itemsize
        room = np.zeros(size + CACHE_LINE, np.uint8)
        start = -room.ctypes.data % CACHE_LINE  # so that a rule's row spans the fewest lines
        array = np.ndarray(shape, self.dtype, room, start)
        if self.fill:
            array.fill(self.fill)
        return array


def fields_of(declaration: type, role: type[Role] = Role) -> dict[str, Field]:
    """Return the declared arrays that have this role."""
    declared = {name: get_args(hint) for name, hint in declaration.__annotations__.items()}
    return {
        name: Field(_dtype_of(kind), own.axes, own.fill)
        for name, (kind, own) in declared.items()
        if isinstance(own, role)
    }


def layout_of(declaration: type) -> dict[str, tuple[np.dtype, int]]:
    return {name: (field.dtype, len(field.axes)) for name, field in fields_of(declaration).items()}


def _dtype_of(kind: Any) -> np.dtype:
    return np.dtype(ELEMENTS[kind]) if kind in ELEMENTS else record_type(kind)
