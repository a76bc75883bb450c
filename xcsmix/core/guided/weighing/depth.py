"""How deep an input lies in a condition: 0 at its edge, 1 at its middle, and negative outside."""

import math

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.bits import bit
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.conditions.box import is_open
from xcsmix.core.xcs.conditions.shape import Shape, shape_distance
from xcsmix.core.xcs.conditions.symbols import symbol_bit
from xcsmix.core.xcs.population import OR_MISSING, Population
from xcsmix.core.xcs.rows.stream import MISSING_BIN, NUMERIC_BINS

LEAST_WIDTH = 0.15  # in spans: a thinner box is nowhere deep, since it would fade too steeply
FARTHEST = 1e6  # any further, and adding a margin to a depth would be lost in rounding
WRONG_SYMBOL = 2.0  # so that no depth makes up for one


@kernel
def depth(p: Population, k: int, x: Floats) -> float:
    """Return x's depth under rule k's nearest bound, which is at most 1."""
    if p.shape:
        return shape_depth(p.shape, k, x) - mismatch(p, k, x)
    least = 1.0
    for j in range(len(x)):
        above, below = interval_depths(p, k, j, x[j])
        least = min(least, above, below)
    return least - mismatch(p, k, x)


@kernel
def shape_depth(shape: Shape, k: int, x: Floats) -> float:
    distance = shape_distance(shape, k, x)
    return 1.0 if math.isnan(distance) else max(1.0 - math.sqrt(distance), -FARTHEST)


@kernel
def interval_depths(p: Population, k: int, j: int, value: float) -> tuple[float, float]:
    """Return the depths under the lower and the upper bound. An open side ends with the inputs."""
    stream = p.stream
    if is_open(p, k, j) or math.isnan(value):
        return math.inf, math.inf
    lower, upper = p.lower[k, j], p.upper[k, j]
    width = upper - lower
    if lower == -math.inf:
        width = upper - stream.bin_edges[j, 0]
    elif upper == math.inf:
        width = stream.bin_edges[j, NUMERIC_BINS - 1] - lower
    scale = 2.0 / max(width, LEAST_WIDTH * stream.span[j], 1e-150)
    return max((value - lower) * scale, -FARTHEST), max((upper - value) * scale, -FARTHEST)


@kernel
def mismatch(p: Population, k: int, x: Floats) -> float:
    """Return the depth that is lost to each symbol or missing value that rule k shuts out."""
    total = 0.0
    for j in range(len(x)):
        allowed = p.allowed[k, j]
        if p.stream.symbol_count[j] > 0:
            is_wrong = not allowed & symbol_bit(x[j])
        elif math.isnan(x[j]):
            is_wrong = not (is_open(p, k, j) and allowed & bit(MISSING_BIN))
            is_wrong &= allowed != OR_MISSING
        else:
            is_wrong = is_open(p, k, j) and allowed == bit(MISSING_BIN)
        total += WRONG_SYMBOL if is_wrong else 0.0
    return total
