"""Sums over short vectors."""

from xcsmix.core.compiler.jit import inlined_kernel
from xcsmix.core.data.records import Floats


@inlined_kernel
def dot(weights: Floats, terms: Floats, n_terms: int) -> float:
    total = 0.0
    for j in range(n_terms):
        total += weights[j] * terms[j]
    return total
