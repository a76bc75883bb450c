"""The seam for conditions of other shapes, such as `xcsmix.plugins.ellipsoids`.

A shape lies inside its rule's box, which it keeps tight, so the index serves every shape. Its
functions are called by address, so the core is compiled once for all of them. They see the shape's
own arrays and a `Box`, and nothing else of the model.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, ClassVar, NamedTuple

from numba import types

from xcsmix.core.compiler.addresses import address_of, ask_address
from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.fields import Derived
from xcsmix.core.data.parts import Part
from xcsmix.core.data.records import Floats, Integers, Words


class Box(NamedTuple):
    """One rule's bounds, to be written, and what a shape may need to choose them."""

    lower: Floats
    upper: Floats
    span: Floats
    symbol_count: Integers  # a symbolic feature is not the shape's concern
    cover_radius: float
    random: Words


class Operations(NamedTuple):
    """A shape's `entry` functions. Each takes the shape first, and rules by their slots."""

    cover: Callable[[Any, int, Floats, Box], None]  # make a new one that holds x
    mutate: Callable[[Any, int, Floats, Box], None]
    copy: Callable[[Any, int, int], None]  # to the first slot from the second
    distance: Callable[[Any, int, Floats], float]  # squared: 0 at the middle, 1 at the edge
    # Move those of the listed rules that hold x to the front, and return their number.
    match: Callable[[Any, Integers, Floats], float]
    contains: Callable[[Any, int, int], float]  # 1 if the first surely contains the second


class Shape(Part, name="shape"):
    """A subclass declares its arrays as any part does, and gives its `operations`."""

    operations: ClassVar[Operations]

    cover: Annotated[int, Derived()]
    mutate: Annotated[int, Derived()]
    copy: Annotated[int, Derived()]
    distance: Annotated[int, Derived()]
    match: Annotated[int, Derived()]
    contains: Annotated[int, Derived()]

    def __init__(self, values: Mapping[str, Any]) -> None:
        super().__init__({**values, **self.addresses()})

    @classmethod
    @cache
    def addresses(cls) -> dict[str, int]:
        """Compile the operations."""
        own, slot, floats = cls._numba_type_, types.int64, types.float64[::1]
        fields = [floats, floats, floats, types.int64[::1], types.float64, types.uint64[::1]]
        box, given = types.NamedTuple(fields, Box), cls.operations
        return {
            "cover": address_of(given.cover, (own, slot, floats, box)),
            "mutate": address_of(given.mutate, (own, slot, floats, box)),
            "copy": address_of(given.copy, (own, slot, slot)),
            "distance": address_of(given.distance, (own, slot, floats), answers=True),
            "match": address_of(given.match, (own, types.int64[::1], floats), answers=True),
            "contains": address_of(given.contains, (own, slot, slot), answers=True),
        }


@kernel
def shape_distance(shape: Shape, k: int, x: Floats) -> float:
    return ask_address(shape.distance, (shape, k, x))
