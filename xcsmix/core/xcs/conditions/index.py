"""An index of the conditions, so that matching does not visit every rule.

Each feature's values fall into bins, and each bin has a bit for every rule whose condition
touches it. The AND of an input's bins tests 64 rules a word. That is exact for symbols and
missing values; for intervals it leaves a few candidates too many, which `matching` removes.
Among many features, those that few rules test are passed over, and left to `matching` as well.
"""

import math

import numpy as np

from xcsmix.core.compiler.jit import inlined_kernel, kernel, vector_kernel
from xcsmix.core.compiler.native import lowest_bit
from xcsmix.core.data.bits import assign, bit, without_lowest
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.conditions.box import is_open
from xcsmix.core.xcs.conditions.symbols import symbol_of
from xcsmix.core.xcs.population import ALL_SYMBOLS, OR_MISSING, Population
from xcsmix.core.xcs.rows.stream import MISSING_BIN, NUMERIC_BINS, Stream

FEWEST_TESTERS = 64


@vector_kernel
def find_candidates(p: Population, x: Floats) -> None:
    candidates, alive = p.candidates[: p.used_words], p.alive
    for word in range(len(candidates)):
        candidates[word] = alive[word]
    for j in range(len(x)):
        if len(p.testers) > 0 and p.testers[j] < FEWEST_TESTERS:
            continue
        touching = p.index[j, index_bin(p.stream, j, x[j])]
        for word in range(len(candidates)):
            candidates[word] &= touching[word]


@kernel
def index_rule(p: Population, k: int) -> None:
    for j in range(len(p.stream.span)):
        index_feature(p, k, j)
    p.is_indexed[k] = True


@inlined_kernel
def index_feature(p: Population, k: int, j: int) -> None:
    """Flip slot k's bit in each bin where the rule differs from what was last entered there."""
    touched = touched_bins(p, k, j)
    if len(p.testers) > 0:
        is_tested, was_tested = touched != ALL_SYMBOLS, p.tested[k, j >> 6] & bit(j) != 0
        if p.is_indexed[k] and not (is_tested or was_tested):
            return
        p.testers[j] += is_tested - was_tested
        assign(p.tested[k], j, is_tested)
    touched &= (bit(p.stream.symbol_count[j] or NUMERIC_BINS) - np.uint64(1)) | bit(MISSING_BIN)
    changed, p.indexed_bins[k, j] = touched ^ p.indexed_bins[k, j], touched
    while changed:
        p.index[j, lowest_bit(changed), k >> 6] ^= bit(k)
        changed = without_lowest(changed)


@inlined_kernel
def touched_bins(p: Population, k: int, j: int) -> np.uint64:
    """Return the set of feature j's bins in which rule k may match."""
    if p.stream.symbol_count[j] > 0 or is_open(p, k, j):
        return p.allowed[k, j]
    first, last = index_bin(p.stream, j, p.lower[k, j]), index_bin(p.stream, j, p.upper[k, j])
    bins = bit(last + 1) - bit(first)
    return bins | bit(MISSING_BIN) if p.allowed[k, j] == OR_MISSING else bins


@vector_kernel
def index_bin(stream: Stream, j: int, value: float) -> int:
    """A value that fills several quantiles gets a bin to itself, so a bound can shut it out."""
    found = bin_of(stream, j, value)
    is_number = stream.symbol_count[j] == 0 and 0 < found < NUMERIC_BINS
    return found - (is_number and stream.bin_edges[j, found - 1] == value)


@vector_kernel
def bin_of(stream: Stream, j: int, value: float) -> int:
    if stream.symbol_count[j] > 0 or math.isnan(value):
        return symbol_of(value)
    edges = stream.bin_edges[j]
    found, stride = 0, NUMERIC_BINS // 2
    while stride:  # a binary search without branches
        found += stride * (edges[found + stride] <= value)
        stride //= 2
    return found
