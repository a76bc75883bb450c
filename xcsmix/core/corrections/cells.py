"""Means in cells, which are shrunk as random effects are. Several corrections use them.

A cell's mean of n rows counts for n / (n + σ²/τ²). The variance τ² of the true means is the mean
product of a new residual and its cell's mean so far, which is zero for cells that say nothing.
"""

import numpy as np

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.parts import Arrays
from xcsmix.core.data.records import Floats

PRODUCT, SQUARE, ROWS = range(3)  # of the `sums` that a group of cells shares
CELL_MEMORY, SUMS_MEMORY = 500.0, 5000.0  # rows


@kernel
def shrinkage(count: float, between: float, total: float) -> float:
    """Return n / (n + σ²/τ²), given τ² and τ² + σ²."""
    between = min(between, total)
    if between <= 0.0 or count == 0.0:
        return 0.0
    evidence = count * between
    return evidence / max(evidence + total - between, evidence, 1e-300)  # the sum can lose it


@kernel
def add_cell(total: Floats, means: Floats, trust: float) -> None:
    for output in range(len(total)):
        total[output] += trust * means[output]


@kernel
def learn_cell(
    shares: Floats, means: Floats, misses: Floats, trust: float, rate: float, term: float
) -> tuple[float, float]:
    """Move the means towards what all the rest has missed. They are slopes on `term`, often 1.

    Return a sample of τ² and of τ² + σ², pooled over the outputs by their `shares`.
    """
    product, square = 0.0, 0.0
    for output in range(len(means)):
        guess = term * means[output]
        residual = misses[output] + trust * guess
        product += shares[output] * residual * guess
        square += shares[output] * residual * residual
        means[output] += rate * term * (residual - guess)
    return product, square


@kernel
def follow_variances(sums: Floats, product: float, square: float, weight: float) -> None:
    """Add those samples to their means, in which later rows count for more."""
    sums[ROWS] = min(sums[ROWS] + 0.5, SUMS_MEMORY)
    rate = weight / (sums[ROWS] + weight)
    sums[PRODUCT] += rate * (product - sums[PRODUCT])
    sums[SQUARE] += rate * (square - sums[SQUARE])


def pooled_means(stacked: Arrays) -> Floats:
    """Join several models' `means`, each by its `counts`."""
    shares = stacked["counts"] / np.maximum(stacked["counts"].sum(axis=0), 1e-300)
    return (shares[..., None] * stacked["means"]).sum(axis=0)
