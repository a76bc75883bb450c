"""A newborn learns the window's matching rows at once, so it arrives with a fit and a variance.

The result is what RLS would reach row by row, but it comes from the normal equations, whose
sums vectorise.
"""

from xcsmix.core.compiler.jit import kernel, summing_kernel
from xcsmix.core.compiler.native import root
from xcsmix.core.guided.replay.design import centre_line, lay_out_rows
from xcsmix.core.guided.replay.hinge import STRETCHES, excuse_overshoot
from xcsmix.core.guided.replay.left_out import measure_fit
from xcsmix.core.guided.replay.part import ROOT_WEIGHT, Replay
from xcsmix.core.xcs.models.rls import estimate_variance
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.window import ROUNDING


@kernel
def fit_by_replay(p: Population, replay: Replay, k: int, rows: int) -> None:
    """Fit rule k to the first `rows` entries of `places`, which run from new to old."""
    n_terms = p.weights.shape[2]
    lay_out_rows(p, replay, k, rows)
    _weigh_rows(p, replay, k, rows)
    for line in range(1, n_terms):
        centre_line(p, replay, k, line, rows)
        _sum_products(replay, line, line + 1, rows)
    _factorise(p, replay, k)
    first, first_share = 0, 0.0
    for output in range(p.weights.shape[1]):
        centre_line(p, replay, k, n_terms + output, rows)
        share = replay.levels[n_terms + output]
        is_hinged = replay.hinge_loss and 0.0 < share < 1.0
        if is_hinged and first_share > 0.0 and abs(first_share + share - 1.0) < ROUNDING:
            _mirror(p, replay, k, output, first, rows)
            continue
        _solve(p, replay, k, output, rows)
        if is_hinged:
            first, first_share = output, share
            for stretch in STRETCHES:
                excuse_overshoot(p, replay, k, output, rows, stretch)
                _solve(p, replay, k, output, rows)
    measure_fit(p, replay, k, rows)
    estimate_variance(p, k, n_terms)


@summing_kernel
def _mirror(p: Population, replay: Replay, k: int, output: int, other: int, rows: int) -> None:
    """Where the rows have two classes, the score of one is 1 less that of the other."""
    n_terms = p.weights.shape[2]
    for j in range(n_terms):
        p.weights[k, output, j], p.prior_weights[k, output, j] = -p.weights[k, other, j], 0.0
    p.weights[k, output, 0] += 1.0
    replay.levels[n_terms + output] = 1.0 - replay.levels[n_terms + other]
    for row in range(rows):
        replay.design[n_terms + output, row] = -replay.design[n_terms + other, row]


@summing_kernel
def _weigh_rows(p: Population, replay: Replay, k: int, rows: int) -> None:
    """Discount each row's weight by its age, as forgetting would have."""
    rule, slots = p.rules[k], replay.places
    root_weight = replay.work[ROOT_WEIGHT]
    discount, count, squared_count = 1.0, 0.0, 0.0
    for row in range(rows):
        root_weight[row] = discount * p.stream.window_weight[slots[row]]
        discount *= rule.forgetting
    for row in range(rows):
        count += root_weight[row]
        squared_count += root_weight[row] * root_weight[row]
        root_weight[row] = root(root_weight[row])
    rule.count, rule.squared_count, p.factor[k, 0] = count, squared_count, 1.0 / count


@summing_kernel
def _sum_products(replay: Replay, line: int, terms: int, rows: int) -> None:
    left = replay.design[line]
    for other in range(1, terms):
        right, total = replay.design[other], 0.0
        for row in range(rows):
            total += left[row] * right[row]
        replay.gram[line, other] = total


@summing_kernel
def _factorise(p: Population, replay: Replay, k: int) -> None:
    """Write P = (G + δI)⁻¹ as UDU', by Gram-Schmidt on the terms with G as the inner product."""
    factor, gram, overlap = p.factor[k], replay.gram, p.term_work
    ridge = p.rules[k].ridge = 1.0 / p.rules[k].slope_prior
    for j in range(1, p.weights.shape[2]):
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
        level = replay.levels[j]
        for t in range(1, j):
            level += factor[column + t] * replay.levels[t]
        factor[column] = -level


@summing_kernel
def _solve(p: Population, replay: Replay, k: int, output: int, rows: int) -> None:
    """w = UDU'Φ'y for the slopes; the intercept follows from the levels."""
    factor, n_terms = p.factor[k], p.weights.shape[2]
    weights, moments = p.weights[k, output], replay.gram[n_terms + output]
    weights[0] = replay.levels[n_terms + output]
    for j in range(1, n_terms):
        weights[j] = p.prior_weights[k, output, j] = 0.0
    if p.settings.one_hot and weights[0] == 0.0:  # among many classes, most are absent
        return
    _sum_products(replay, n_terms + output, n_terms, rows)
    for j in range(1, n_terms):
        column = j * (j + 1) // 2
        along = moments[j]
        for t in range(1, j):
            along += factor[column + t] * moments[t]
        weights[j] = along * factor[column + j]
        for t in range(j):
            weights[t] += factor[column + t] * weights[j]
