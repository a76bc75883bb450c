"""A newborn's frame, and its rows laid out for `replay`.

`design` has a line for each term and then each output, and a column for each row.
"""

import math

from xcsmix.core.compiler.jit import summing_kernel
from xcsmix.core.compiler.native import root
from xcsmix.core.conditions.symbols import symbol_bit
from xcsmix.core.data.random import below
from xcsmix.core.data.records import QUADRATIC, Floats
from xcsmix.core.data.state import NUMERIC_BINS, State
from xcsmix.core.models.frame import indicate, standardise, stream_inverse_scale

STREAM_VARIANCE_SHARE = 0.005
FENCE_SPANS = 3.0


@summing_kernel
def lay_out_rows(state: State, k: int, rows: int) -> None:
    """Standardise each feature on the rule's own rows, and fill `design`."""
    features, n_terms = state.centre.shape[1], state.weights.shape[2]
    slots, limit = state.replay_slots, state.settings.feature_limit
    for j in range(features):
        line, column = state.design[1 + j], state.window_x[j]
        for row in range(rows):
            line[row] = column[slots[row]]
        state.indicator[k, j] = 0
        if state.symbol_count[j] > 0:
            one = symbol_bit(line[below(state.random, rows)])
            state.indicator[k, j] = one
            for row in range(rows):
                line[row] = indicate(state, k, j, line[row])
        centre, variance = _robust_moments(state, j, line, rows)
        inverse_scale = stream_inverse_scale(state, j)
        if inverse_scale > 0.0:
            # A feature that barely varies here may still vary in the rule's later rows.
            variance += STREAM_VARIANCE_SHARE / (inverse_scale * inverse_scale)
        inverse_scale = 1.0 / root(variance) if variance > 1e-300 else 0.0
        if math.isnan(centre):
            centre, inverse_scale = 0.0, 0.0
        state.centre[k, j], state.inverse_scale[k, j] = centre, inverse_scale
        for row in range(rows):
            line[row] = standardise(line[row], centre, inverse_scale, limit)
    if state.settings.degree == QUADRATIC:
        _fill_products(state.design, features, rows)
    for output in range(state.weights.shape[1]):
        line, column = state.design[n_terms + output], state.window_y[output]
        for row in range(rows):
            line[row] = column[slots[row]]


@summing_kernel
def _fill_products(design: Floats, features: int, rows: int) -> None:
    place = 1 + features
    for j in range(features):
        for i in range(j + 1):
            product, left, right = design[place], design[1 + i], design[1 + j]
            for row in range(rows):
                product[row] = left[row] * right[row]
            place += 1


@summing_kernel
def _robust_moments(state: State, j: int, values: Floats, rows: int) -> tuple[float, float]:
    """Leave out values far past the stream's usual range, unless they are most of the rule's."""
    margin = FENCE_SPANS * state.span[j]
    low, high = state.bin_edges[j, 0] - margin, state.bin_edges[j, NUMERIC_BINS - 1] + margin
    count, mean, variance = _moments(values, rows, low, high)
    if 2 * count <= rows or margin == 0.0 or state.symbol_count[j] > 0:
        count, mean, variance = _moments(values, rows, -math.inf, math.inf)
    return mean, variance


@summing_kernel
def _moments(values: Floats, rows: int, low: float, high: float) -> tuple[float, float, float]:
    """Return the count, mean and variance of the values within limits; NaN for no mean."""
    origin = math.nan
    for row in range(rows):
        if low <= values[row] <= high:
            origin = values[row]
            break
    # Measuring from one of the values keeps a large offset from cancelling the variance.
    count, total, squares = 0.0, 0.0, 0.0
    for row in range(rows):
        offset = values[row] - origin
        present = (low <= values[row]) & (values[row] <= high)
        offset = offset if present else 0.0
        count += 1.0 if present else 0.0
        total += offset
        squares += offset * offset
    count = max(count, 1.0)
    return count, origin + total / count, max(squares / count - (total / count) ** 2, 0.0)
