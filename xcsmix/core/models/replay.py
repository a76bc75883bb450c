"""A newborn learns the window's matching rows at once, so it arrives with a fit and a variance.

The result is what RLS would reach row by row, but it comes from the normal equations, whose
sums vectorise.
"""

from xcsmix.core.compiler.jit import kernel, summing_kernel
from xcsmix.core.compiler.native import root
from xcsmix.core.data.state import State
from xcsmix.core.models.design import lay_out_rows
from xcsmix.core.models.left_out import DISCOUNT, LEVEL_GAIN, ROOT_WEIGHT, measure_fit
from xcsmix.core.models.rls import estimate_variance


@kernel
def replay(state: State, k: int, rows: int) -> None:
    """Fit rule k to the first `rows` entries of `replay_slots`, which run from new to old."""
    lay_out_rows(state, k, rows)
    _remove_level(state, k, rows)
    _sum_products(state, rows)
    _factorise(state, k)
    _solve(state, k)
    measure_fit(state, k, rows)
    estimate_variance(state, k, state.weights.shape[2])


@summing_kernel
def _remove_level(state: State, k: int, rows: int) -> None:
    """Take the intercept out: subtract from each line its running level, and weight the rows.

    The level is the RLS fit of an intercept alone, so it honours forgetting and weights. What
    remains is an ordinary regression for the slopes.
    """
    rule, design, levels, slots = state.rules[k], state.design, state.levels, state.replay_slots
    root_weight, gain = state.replay_work[ROOT_WEIGHT], state.replay_work[LEVEL_GAIN]
    forgetting, lines, total = rule.forgetting, len(levels), 0.0
    for row in range(rows - 1, -1, -1):
        weight = root_weight[row] = state.window_weight[slots[row]]
        total = forgetting * total + weight
        gain[row] = weight / total
    state.factor[k, 0] = 1.0 / total
    discount, count, squared_count = 1.0, 0.0, 0.0
    for row in range(rows):
        weight = state.replay_work[DISCOUNT, row] = discount * root_weight[row]
        root_weight[row] = weight * max(1.0 - gain[row], 0.0)
        count += weight
        squared_count += weight * weight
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
