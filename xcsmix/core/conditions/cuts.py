"""Sparse conditions cut at data: the adaptive preset's mutation.

A bound is placed between the current input and a recent one, so it needs no scale and falls
where the data are. Features that no cut has touched stay open, so rules still match when there
are many features.
"""

import math

from xcsmix.core.conditions.box import cut_interval
from xcsmix.core.conditions.symbols import cut_symbols
from xcsmix.core.jit import kernel
from xcsmix.core.random import below, chance
from xcsmix.core.records import Floats
from xcsmix.core.state import ALL_SYMBOLS, State
from xcsmix.core.window import random_row


@kernel
def cut(state: State, k: int, j: int, value: float, other: float) -> None:
    if state.symbol_count[j] > 0:
        cut_symbols(state, k, j, value, other)
    else:
        cut_interval(state, k, j, value, other)


@kernel
def cut_at_random(state: State, k: int, x: Floats) -> None:
    """Shut out a recent value of one feature that the rule now lets in."""
    for _ in range(16):
        j = below(state.random, len(x))
        other = state.window_x[j, random_row(state)]
        if other != x[j] and state.lower[k, j] <= other <= state.upper[k, j]:
            cut(state, k, j, x[j], other)
            return


@kernel
def drop_bound(state: State, k: int) -> None:
    """Remove one of the rule's bounds or symbol sets, each as likely as another."""
    seen, chosen, side = 0, -1, 0
    for j in range(len(state.span)):
        for candidate in range(2):
            if candidate == 0:
                is_bound = state.lower[k, j] > -math.inf or state.allowed[k, j] != ALL_SYMBOLS
            else:
                is_bound = state.upper[k, j] < math.inf
            if is_bound:
                seen += 1
                if chance(state.random, 1.0 / seen):
                    chosen, side = j, candidate
    if chosen >= 0 and side == 0:
        state.lower[k, chosen], state.allowed[k, chosen] = -math.inf, ALL_SYMBOLS
    elif chosen >= 0:
        state.upper[k, chosen] = math.inf
