"""Conditions on symbolic features: bits and categories. Bit c of a set stands for symbol c."""

import numpy as np

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.bits import bit
from xcsmix.core.data.random import chance, random_word
from xcsmix.core.data.state import ALL_SYMBOLS, MISSING_BIN, State


@kernel
def symbol_of(value: float) -> int:
    """Return a category's symbol. Conditions cannot tell apart those that share the last."""
    return int(min(value, MISSING_BIN - 1)) if value >= 0.0 else MISSING_BIN


@kernel
def symbol_bit(value: float) -> np.uint64:
    return bit(symbol_of(value))


@kernel
def cover_symbol(state: State, k: int, j: int, value: float) -> None:
    """Ask for this symbol, or with probability P# for any."""
    wildcard = chance(state.random, state.settings.wildcard_probability)
    state.allowed[k, j] = ALL_SYMBOLS if wildcard else _only(value)


@kernel
def mutate_symbol(state: State, k: int, j: int, value: float) -> None:
    """Flip between the wildcard and this symbol, so that the rule stays in its niche."""
    state.allowed[k, j] = _only(value) if state.allowed[k, j] == ALL_SYMBOLS else ALL_SYMBOLS


@kernel
def cut_symbols(state: State, k: int, j: int, value: float, other: float) -> None:
    """Keep `value`, shut out `other`, and keep a random half of the rest."""
    kept = state.symbols_seen[j] & random_word(state.random)
    state.allowed[k, j] &= (kept & ~symbol_bit(other)) | symbol_bit(value)


@kernel
def _only(value: float) -> np.uint64:
    return ALL_SYMBOLS if symbol_of(value) == MISSING_BIN else symbol_bit(value)
