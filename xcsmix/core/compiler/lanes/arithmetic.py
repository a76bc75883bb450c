"""Arithmetic, comparison and choice on four numbers at once."""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from xcsmix.core.compiler.lanes.kinds import (
    HALF_WORD,
    NUMBERS,
    TRUTHS,
    VECTOR,
    WORD,
    Numbers,
    Truths,
    declare,
    numbers_in,
)
from xcsmix.core.compiler.lanes.plain import LANES, LEAST_POWER, add_up, quick_exp, quick_log, where
from xcsmix.core.compiler.native import root


def _arithmetic(function: Any, result: types.Type, emit: Callable[..., Any], count: int) -> None:
    """Teach numba a function of `count` arguments, of which some may be plain numbers."""

    def result_of(a: Any, b: Any = None) -> Any:
        return result if NUMBERS in (a, b) else None

    mixed = [(Numbers, Numbers), (Numbers, types.Number), (types.Number, Numbers)]

    @declare(function, result_of, *(mixed if count == 2 else [(Numbers,)]))
    def _(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(context.cast(builder, *pair, NUMBERS) for pair in pairs))


def _comparing(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)


def _choosing(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, b, a), b, a)


def _by_llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, vector: Any) -> Any:
        kind, full_name = ir.FunctionType(VECTOR, [VECTOR]), f"llvm.{name}.v{LANES}f64"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, full_name), [vector]
        )

    return emit


def _emit_sum(builder: Any, vector: Any) -> Any:
    return reduce(builder.fadd, numbers_in(builder, vector))


def _emit_quick_log(builder: Any, value: Any) -> Any:
    """value = 2ᵉm with m near 1, and log m = 2(s + s³/3 + s⁵/5 + ...) for s = (m − 1)/(m + 1)."""
    words, one = ir.VectorType(WORD, LANES), VECTOR([1.0] * LANES)
    bits, root_of_half, shift = (
        builder.bitcast(value, words),
        0x3FE6A09E667F3BCD,
        words([52] * LANES),
    )
    power = builder.ashr(builder.sub(bits, words([root_of_half] * LANES)), shift)
    near_one = builder.bitcast(builder.sub(bits, builder.shl(power, shift)), VECTOR)
    s = builder.fdiv(builder.fsub(near_one, one), builder.fadd(near_one, one))
    square = builder.fmul(s, s)
    series = _polynomial(builder, square, [2 / odd for odd in range(1, 16, 2)])
    power = builder.sitofp(builder.trunc(power, ir.VectorType(HALF_WORD, LANES)), VECTOR)
    return builder.fadd(builder.fmul(power, VECTOR([math.log(2)] * LANES)), builder.fmul(s, series))


def _emit_quick_exp(builder: Any, power: Any) -> Any:
    """eˣ = 2ⁿeʳ, where n is the whole number nearest to x / ln 2, and eʳ is a Taylor series."""
    words, rounder = ir.VectorType(WORD, LANES), VECTOR([1.5 * 2.0**52] * LANES)
    power = _choosing(">")(builder, power, VECTOR([LEAST_POWER] * LANES))
    rounded = builder.fadd(builder.fmul(power, VECTOR([1 / math.log(2)] * LANES)), rounder)
    whole = builder.fmul(builder.fsub(rounded, rounder), VECTOR([math.log(2)] * LANES))
    terms = [1 / math.factorial(order) for order in range(12)]
    series = builder.bitcast(_polynomial(builder, builder.fsub(power, whole), terms), words)
    exponent = builder.shl(builder.bitcast(rounded, words), words([52] * LANES))
    return builder.bitcast(builder.add(series, exponent), VECTOR)


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    """Estrin's scheme, whose steps wait for each other less than Horner's do."""
    terms = [VECTOR([coefficient] * LANES) for coefficient in coefficients]
    while len(terms) > 1:
        pairs = zip(terms[::2], terms[1::2], strict=False)
        joined = [builder.fadd(low, builder.fmul(high, x)) for low, high in pairs]
        terms, x = joined + terms[2 * len(joined) :], builder.fmul(x, x)
    return terms[0]


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _function in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _arithmetic(_function, NUMBERS, getattr(ir.IRBuilder, _instruction), 2)
for _name, _sign in {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}.items():
    _arithmetic(getattr(operator, _name), TRUTHS, _comparing(_sign), 2)
_arithmetic(min, NUMBERS, _choosing("<"), 2)
_arithmetic(max, NUMBERS, _choosing(">"), 2)
_arithmetic(operator.neg, NUMBERS, ir.IRBuilder.fneg, 1)
_arithmetic(abs, NUMBERS, _by_llvm("fabs"), 1)
_arithmetic(add_up, types.float64, _emit_sum, 1)
_arithmetic(quick_log, NUMBERS, _emit_quick_log, 1)
_arithmetic(quick_exp, NUMBERS, _emit_quick_exp, 1)
for _function, _name in {root: "sqrt", math.log: "log", math.exp: "exp"}.items():
    _arithmetic(_function, NUMBERS, _by_llvm(_name), 1)
for _function, _emit in ((operator.and_, ir.IRBuilder.and_), (operator.or_, ir.IRBuilder.or_)):
    declare(_function, lambda a, b: TRUTHS if a == b == TRUTHS else None, (Truths, Truths))(
        lambda context, builder, signature, values, emit=_emit: emit(builder, *values)
    )


@declare(
    where,
    lambda condition, a, b: NUMBERS if condition == TRUTHS else types.float64,
    (types.Any, types.Any, types.Any),
)
def _select(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pairs = zip(values[1:], signature.args[1:], strict=True)
    choices = (context.cast(builder, *pair, signature.return_type) for pair in pairs)
    return builder.select(values[0], *choices)
