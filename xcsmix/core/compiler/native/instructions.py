"""The instructions themselves, for the tested numba."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numba.extending import intrinsic

from xcsmix.core.compiler.jit import inlined_overload
from xcsmix.core.compiler.native.plain import (
    bytes_between,
    count_bits,
    highest_bit,
    lowest_bit,
    prefetch,
    root,
)

_WORD = ir.IntType(64)


@inlined_overload(lowest_bit)
def _compiled_lowest_bit(word):  # type: ignore[no-untyped-def]
    return lambda word: np.int64(trailing_zeros(word))


@inlined_overload(highest_bit)
def _compiled_highest_bit(word):  # type: ignore[no-untyped-def]
    return lambda word: 63 - np.int64(leading_zeros(word))


@intrinsic
def _population_count(typing_context: Any, word: types.Type) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@inlined_overload(count_bits)
def _compiled_count_bits(word):  # type: ignore[no-untyped-def]
    return lambda word: _population_count(word)


@intrinsic
def _root_instruction(typing_context: Any, value: types.Type) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        instruction = builder.module.declare_intrinsic("llvm.sqrt", [ir.DoubleType()])
        return builder.call(instruction, arguments)

    return types.float64(types.float64), generate


@inlined_overload(root)
def _compiled_root(value):  # type: ignore[no-untyped-def]
    return (lambda value: _root_instruction(value)) if isinstance(value, types.Number) else None


@intrinsic
def _prefetch_lines(typing_context: Any, array: Any, row: types.Type) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view, flag = context.make_array(array)(context, builder, arguments[0]), ir.IntType(32)
        size = builder.extract_value(view.strides, 0)
        start = builder.bitcast(view.data, cgutils.voidptr_t)
        start = builder.gep(start, [builder.mul(arguments[1], size)])
        kind = ir.FunctionType(ir.VoidType(), [start.type, flag, flag, flag])
        instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # Past a few lines, the processor's own prefetcher follows the run.
        end = builder.select(builder.icmp_signed("<", size, _WORD(512)), size, _WORD(512))
        with cgutils.for_range_slice(builder, _WORD(0), end, _WORD(64)) as (offset, _):
            builder.call(instruction, [builder.gep(start, [offset]), flag(0), flag(3), flag(1)])
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


@inlined_overload(prefetch)
def _compiled_prefetch(array, row):  # type: ignore[no-untyped-def]
    return lambda array, row: _prefetch_lines(array, row)


@intrinsic
def _compare_bytes(typing_context: Any, codes: Any, word: Any, first: Any, last: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, data = ir.VectorType(ir.IntType(8), 64), arguments[0]

        def repeated(number: Any) -> Any:
            zeros, byte = ir.VectorType(ir.IntType(32), 64)(None), vector.element
            one = builder.insert_element(vector(None), builder.trunc(number, byte), _WORD(0))
            return builder.shuffle_vector(one, one, zeros)

        data = builder.bitcast(
            context.make_array(codes)(context, builder, data).data, vector.as_pointer()
        )
        own = builder.load(builder.gep(data, [arguments[1]]), align=1)
        first, last = map(repeated, arguments[2:])
        is_between = builder.icmp_unsigned("<=", builder.sub(own, first), builder.sub(last, first))
        return builder.bitcast(is_between, _WORD)

    return types.uint64(codes, types.int64, types.int64, types.int64), generate


@inlined_overload(bytes_between)
def _compiled_bytes_between(codes, word, first, last):  # type: ignore[no-untyped-def]
    return lambda codes, word, first, last: _compare_bytes(codes, word, first, last)
