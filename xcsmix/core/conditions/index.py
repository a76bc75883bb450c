"""An index of the conditions, so that matching does not visit every rule.

Each feature's values fall into bins, and each bin has a bit for every rule whose condition
touches it. The AND of an input's bins tests 64 rules a word. That is exact for symbols and
missing values; for intervals it leaves a few candidates too many, which `matching` removes.
"""

import math

import numpy as np

from xcsmix.core.bits import assign, bit
from xcsmix.core.conditions.box import is_open
from xcsmix.core.conditions.symbols import symbol_of
from xcsmix.core.jit import kernel
from xcsmix.core.records import Floats
from xcsmix.core.state import MISSING_BIN, NUMERIC_BINS, State


@kernel
def find_candidates(state: State, x: Floats) -> None:
    candidates, alive = state.candidates, state.alive
    for word in range(len(candidates)):
        candidates[word] = alive[word]
    for j in range(len(x)):
        if state.symbol_count[j] > 0:
            touching = state.index[j, symbol_of(x[j])]
        else:
            touching = state.index[j, _numeric_bin(state, j, x[j])]
        for word in range(len(candidates)):
            candidates[word] &= touching[word]


@kernel
def index_rule(state: State, k: int) -> None:
    for j in range(len(state.span)):
        if state.symbol_count[j] > 0:
            touched, bins = state.allowed[k, j], state.symbol_count[j]
            takes_missing = touched & bit(MISSING_BIN) != 0
        else:
            first = _numeric_bin(state, j, state.lower[k, j])
            last = _numeric_bin(state, j, state.upper[k, j])
            touched, bins = bit(last + 1) - bit(first), NUMERIC_BINS
            takes_missing = is_open(state, k, j)
        for b in range(bins):
            assign(state.index[j, b], k, touched & bit(b) != np.uint64(0))
        assign(state.index[j, MISSING_BIN], k, takes_missing)


@kernel
def _numeric_bin(state: State, j: int, value: float) -> int:
    if math.isnan(value):
        return MISSING_BIN
    edges = state.bin_edges[j]
    passed = 0
    for edge in range(NUMERIC_BINS):
        passed += edges[edge] <= value
    return max(passed - 1, 0)
