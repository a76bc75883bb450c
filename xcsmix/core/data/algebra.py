"""Sums over vectors, and recursive least squares with a full covariance P.

A row φ whose noise has the variance r moves the weights by ge/s, where e is its error, g = Pφ and
s = r + φ'g. The covariance then loses gg'/s.
"""

from xcsmix.core.compiler.jit import inlined_kernel, kernel, vector_kernel
from xcsmix.core.data.records import Floats


@inlined_kernel
def dot(weights: Floats, terms: Floats, n_terms: int) -> float:
    total = 0.0
    for j in range(n_terms):
        total += weights[j] * terms[j]
    return total


@vector_kernel
def add_multiple(total: Floats, other: Floats, multiple: float) -> None:
    for i in range(len(total)):
        total[i] += multiple * other[i]


@kernel
def find_gain(covariance: Floats, terms: Floats, gain: Floats) -> float:
    """Write g, and return φ'g. P is symmetric, so g is a sum of its lines, which vectorises."""
    for i in range(len(gain)):
        gain[i] = 0.0
    for i in range(len(gain)):
        add_multiple(gain, covariance[i], terms[i])
    return dot(gain, terms, len(gain))


@kernel
def shrink_covariance(covariance: Floats, gain: Floats, step: float) -> None:
    """`step` is 1/s."""
    for i in range(len(gain)):
        _shrink_line(covariance[i], gain, gain[i], step)


@vector_kernel
def _shrink_line(line: Floats, gain: Floats, own_gain: float, step: float) -> None:
    for i in range(len(gain)):
        line[i] -= step * (own_gain * gain[i])  # in this order, P stays symmetric to the last bit
