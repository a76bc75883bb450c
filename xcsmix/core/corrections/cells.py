"""Means in cells, which are shrunk as random effects are. Several corrections use them.

A cell's mean of n rows counts for n / (n + σ²/τ²). The variance τ² of the true means is the mean
product of a new residual and its cell's mean so far, which is zero for cells that say nothing.
"""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Floats

CELL_MEMORY = 500.0  # rows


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
    shares: Floats, means: Floats, misses: Floats, trust: float, rate: float
) -> tuple[float, float]:
    """Move the means towards what all the rest has missed.

    Return a sample of τ² and of τ² + σ², pooled over the outputs by their `shares`.
    """
    product, square = 0.0, 0.0
    for output in range(len(means)):
        residual = misses[output] + trust * means[output]
        product += shares[output] * residual * means[output]
        square += shares[output] * residual * residual
        means[output] += rate * (residual - means[output])
    return product, square
