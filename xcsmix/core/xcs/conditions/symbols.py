"""Conditions on symbolic features: bits and categories. Bit c of a set stands for symbol c."""

import numpy as np

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.bits import bit
from xcsmix.core.data.random import chance
from xcsmix.core.xcs.population import ALL_SYMBOLS, Population
from xcsmix.core.xcs.rows.stream import MISSING_BIN


@kernel
def symbol_of(value: float) -> int:
    """Return a category's symbol. Conditions cannot tell apart those that share the last."""
    return int(min(value, MISSING_BIN - 1)) if value >= 0.0 else MISSING_BIN


@kernel
def symbol_bit(value: float) -> np.uint64:
    return bit(symbol_of(value))


@kernel
def cover_symbol(p: Population, k: int, j: int, value: float) -> None:
    """Ask for this symbol, or with probability P# for any."""
    wildcard = chance(p.random, p.settings.wildcard_probability)
    p.allowed[k, j] = ALL_SYMBOLS if wildcard else _only(value)


@kernel
def mutate_symbol(p: Population, k: int, j: int, value: float) -> None:
    """Flip between the wildcard and this symbol, so that the rule stays in its niche."""
    p.allowed[k, j] = _only(value) if p.allowed[k, j] == ALL_SYMBOLS else ALL_SYMBOLS


@kernel
def _only(value: float) -> np.uint64:
    return ALL_SYMBOLS if symbol_of(value) == MISSING_BIN else symbol_bit(value)
