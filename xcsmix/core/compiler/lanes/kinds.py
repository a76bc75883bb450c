"""How compiled code holds four of something."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import (
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

from xcsmix.core.compiler.lanes.plain import LANES

WORD, HALF_WORD = ir.IntType(64), ir.IntType(32)
VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class Numbers(types.Type):
    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        return self if isinstance(other, types.Number) else None


class Truths(types.Type):
    pass


class Interleaved(types.Type):
    pass


class Fours(types.SimpleIteratorType):
    pass


class Each(types.Type):
    """Four indexes, records or rows."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"{type(self).__name__}({dtype})")

    def __len__(self) -> int:
        return LANES


class Places(Each):
    """Four indexes in a row, but that the last of a loop may be repeated."""


NUMBERS, TRUTHS, INTERLEAVED = Numbers("Numbers"), Truths("Truths"), Interleaved("Rows")
INDEXES, PLACES = Each(types.int64), Places(types.int64)
FOURS = Fours("Fours", PLACES)

register_model(Each)(models.UniTupleModel)
register_model(Places)(models.UniTupleModel)
for _kind, _held in (
    (Numbers, VECTOR),
    (Truths, ir.VectorType(ir.IntType(1), LANES)),
    (Interleaved, VECTOR.as_pointer()),
    (Fours, ir.ArrayType(WORD, 2).as_pointer()),  # the next place, and the count
):
    register_model(_kind)(
        type("Model", (models.PrimitiveModel,), {"__init__": lambda self, manager, kind, held=_held:
            models.PrimitiveModel.__init__(self, manager, kind, held)})
    )  # fmt: skip


def vector_of(builder: Any, numbers: list[Any]) -> Any:
    vector = VECTOR(ir.Undefined)
    for lane, number in enumerate(numbers):
        vector = builder.insert_element(vector, number, HALF_WORD(lane))
    return vector


def numbers_in(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_element(vector, HALF_WORD(lane)) for lane in range(LANES)]


@lower_cast(types.Number, Numbers)
def _repeat(context: Any, builder: Any, kind: types.Type, _: types.Type, number: Any) -> Any:
    return vector_of(builder, [context.cast(builder, number, kind, types.float64)] * LANES)


def declare(function: Any, result_of: Callable[..., Any], *patterns: tuple) -> Callable[..., Any]:
    """Teach numba a function: its type, and the code that the decorated function emits."""
    type_callable(function)(lambda _: result_of)

    def register(emit: Callable[..., Any]) -> Callable[..., Any]:
        for pattern in patterns:
            lower_builtin(function, *pattern)(emit)
        return emit

    return register
