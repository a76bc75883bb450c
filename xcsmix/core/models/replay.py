"""A newborn learns the window's matching rows at once, so it arrives with a fit and a variance.

The result is what RLS would reach row by row, but it comes from the normal equations, whose
sums vectorise. `design` has a line for each term and then each output, and a column a row.
"""

import math

from xcsmix.core.conditions.symbols import symbol_bit
from xcsmix.core.jit import kernel, summing_kernel
from xcsmix.core.models.frame import indicate, standardise, stream_inverse_scale
from xcsmix.core.models.rls import estimate_variance
from xcsmix.core.native import root
from xcsmix.core.random import below
from xcsmix.core.recollection import time_of
from xcsmix.core.records import QUADRATIC, Floats
from xcsmix.core.state import NUMERIC_BINS, State

STREAM_VARIANCE_SHARE = 0.005
FENCE_SPANS = 3.0

# The lines of `State.replay_work`.
ROOT_WEIGHT, LEVEL_GAIN, LEVERAGE, RESIDUAL, SQUARED_ERROR, DISCOUNT = range(6)


@kernel
def replay(state: State, k: int, rows: int) -> None:
    """Fit rule k to the first `rows` entries of `replay_slots`, which run from new to old."""
    _choose_frame(state, k, rows)
    _remove_level(state, k, rows)
    _sum_products(state, rows)
    _factorise(state, k)
    _solve(state, k)
    _measure(state, k, rows)
    estimate_variance(state, k, state.weights.shape[2])


@summing_kernel
def _choose_frame(state: State, k: int, rows: int) -> None:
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
        place = 1 + features
        for j in range(features):
            for i in range(j + 1):
                product, left, right = state.design[place], state.design[1 + i], state.design[1 + j]
                for row in range(rows):
                    product[row] = left[row] * right[row]
                place += 1
    for output in range(state.weights.shape[1]):
        line, column = state.design[n_terms + output], state.window_y[output]
        for row in range(rows):
            line[row] = column[slots[row]]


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


@summing_kernel
def _remove_level(state: State, k: int, rows: int) -> None:
    """Take the intercept out: subtract from each line its running level, and weight the rows.

    The level is the RLS fit of an intercept alone, so it honours forgetting and drift. What
    remains is an ordinary regression for the slopes.
    """
    rule, design, levels, slots = state.rules[k], state.design, state.levels, state.replay_slots
    root_weight, gain = state.replay_work[ROOT_WEIGHT], state.replay_work[LEVEL_GAIN]
    forgetting, lines = rule.forgetting, len(levels)
    if rule.drift == 0.0 and forgetting == 1.0:
        for row in range(rows):  # what the loop below comes to, without its chain of divisions
            gain[row] = 1.0 / (rows - row)
    else:
        gain[rows - 1] = 1.0
        for row in range(rows - 2, -1, -1):
            elapsed = slots[row] - slots[row + 1]
            elapsed += state.window_x.shape[1] if elapsed < 0 else 0
            uncertainty = gain[row + 1] + rule.drift * elapsed
            gain[row] = uncertainty / (forgetting + uncertainty)
    state.factor[k, 0] = gain[0]
    discount, count, squared_count = 1.0, 0.0, 0.0
    for row in range(rows):
        root_weight[row] = discount * (1.0 - gain[row])
        state.replay_work[DISCOUNT, row] = discount
        count += discount
        squared_count += discount * discount
        discount *= forgetting
    for row in range(rows):
        root_weight[row] = root(root_weight[row])
    rule.count, rule.squared_count = count, squared_count
    for line in range(1, lines):
        levels[line] = design[line, rows - 1]
    for row in range(rows - 1, -1, -1):
        row_gain, row_weight = gain[row], root_weight[row]
        for line in range(1, lines):
            surprise = design[line, row] - levels[line]
            levels[line] += row_gain * surprise
            design[line, row] = row_weight * surprise


@summing_kernel
def _sum_products(state: State, rows: int) -> None:
    n_terms = state.weights.shape[2]
    for line in range(1, len(state.levels)):
        left = state.design[line]
        for other in range(1, min(line + 1, n_terms)):
            right = state.design[other]
            total = 0.0
            for row in range(rows):
                total += left[row] * right[row]
            state.gram[line, other] = total


@summing_kernel
def _factorise(state: State, k: int) -> None:
    """Write P = (G + δI)⁻¹ as UDU', by Gram-Schmidt on the terms with G as the inner product."""
    factor, gram, overlap = state.factor[k], state.gram, state.gain
    ridge = state.rules[k].ridge = 1.0 / state.rules[k].slope_prior
    for j in range(1, state.weights.shape[2]):
        column = j * (j + 1) // 2
        remaining = gram[j, j] + ridge
        for i in range(1, j):
            earlier = i * (i + 1) // 2
            along = gram[j, i]
            for t in range(1, i):
                along += factor[earlier + t] * gram[j, t]
            overlap[i] = along * factor[earlier + i]
            remaining -= along * overlap[i]
            factor[column + i] = -overlap[i]
            for t in range(1, i):
                factor[column + t] -= overlap[i] * factor[earlier + t]
        factor[column + j] = 1.0 / max(remaining, ridge)
        # The first row of U puts the levels back.
        level = state.levels[j]
        for t in range(1, j):
            level += factor[column + t] * state.levels[t]
        factor[column] = -level


@summing_kernel
def _solve(state: State, k: int) -> None:
    """w = UDU'Φ'y for the slopes; the intercept follows from the levels."""
    factor, n_terms = state.factor[k], state.weights.shape[2]
    for output in range(state.weights.shape[1]):
        weights, moments = state.weights[k, output], state.gram[n_terms + output]
        weights[0] = state.levels[n_terms + output]
        for j in range(1, n_terms):
            state.prior_weights[k, output, j] = 0.0
        for j in range(1, n_terms):
            column = j * (j + 1) // 2
            along = moments[j]
            for t in range(1, j):
                along += factor[column + t] * moments[t]
            weights[j] = along * factor[column + j]
            for t in range(j):
                weights[t] += factor[column + t] * weights[j]


@summing_kernel
def _measure(state: State, k: int, rows: int) -> None:
    """Set the cost, and the error statistics from leave-one-out residuals e / (1 − h)."""
    rule, design, factor = state.rules[k], state.design, state.factor[k]
    n_terms = state.weights.shape[2]
    leverage, residual = state.replay_work[LEVERAGE], state.replay_work[RESIDUAL]
    squared_error, root_weight = state.replay_work[SQUARED_ERROR], state.replay_work[ROOT_WEIGHT]
    for row in range(rows):
        leverage[row] = squared_error[row] = 0.0
    for j in range(1, n_terms):
        column, line = j * (j + 1) // 2, design[j]
        for row in range(rows):
            residual[row] = line[row]
        for t in range(1, j):
            entry, line = factor[column + t], design[t]
            for row in range(rows):
                residual[row] += entry * line[row]
        diagonal = factor[column + j]
        for row in range(rows):
            leverage[row] += diagonal * residual[row] * residual[row]
    for output in range(state.weights.shape[1]):
        weights, line = state.weights[k, output], design[n_terms + output]
        for row in range(rows):
            residual[row] = line[row]
        cost = 0.0
        for j in range(1, n_terms):
            weight, line = weights[j], design[j]
            cost += rule.ridge * weight * weight
            for row in range(rows):
                residual[row] -= weight * line[row]
        for row in range(rows):
            cost += residual[row] * residual[row]
        state.cost[k, output] = cost
        if state.settings.one_hot:
            column = state.window_y[output]
            for row in range(rows):
                y = column[state.replay_slots[row]]
                scale = root_weight[row] * (1.0 - leverage[row])
                if y > 0.5:
                    residual[row] = min(max(residual[row], 0.0), scale)
                else:
                    residual[row] = max(min(residual[row], 0.0), -scale)
        share = state.output_weight[output]
        for row in range(rows):
            squared_error[row] += share * residual[row] * residual[row]
    _summarise_errors(state, k, rows)


@summing_kernel
def _summarise_errors(state: State, k: int, rows: int) -> None:
    """Start the rule's error and recent variance. The oldest row only set the level."""
    rule, work = state.rules[k], state.replay_work
    squares, errors, count = 0.0, 0.0, 0.0
    for row in range(rows - 1):
        inflation = 1.0 / max(1.0 - work[LEVERAGE, row], 1e-3)
        squared, discount = work[SQUARED_ERROR, row], work[DISCOUNT, row]
        squares += squared * inflation
        errors += root(squared * discount / max(1.0 - work[LEVEL_GAIN, row], 1e-9)) * inflation
        count += discount
    rule.recent_squares, rule.recent_count = squares, count
    # One imagined miss of the target's own size keeps a lucky small rule from looking exact.
    rule.error = (errors + root(state.totals.target_variance)) / (count + 1.0)
    rule.experience = rows
    rule.last_row = time_of(state, state.replay_slots[0])
