"""Recursive least squares in Bierman's UD form, with the exact sum of squared errors.

The covariance is held as P = UDU', with U unit upper triangular and D diagonal, which stays
positive definite where the plain update does not. `factor` packs it column by column: the j
entries of U above the diagonal, then dⱼ.
"""

import math

from xcsmix.core.compiler.jit import inlined_kernel, kernel
from xcsmix.core.compiler.lanes import in_fours, side_by_side, where
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.population import Population

FLAT_PRIOR = 2.0**100  # the prior variance of an intercept: the first row decides it


@kernel
def reset_covariance(p: Population, k: int) -> None:
    """Start rule k afresh, with its present weights as the mean of the prior."""
    rule, factor = p.rules[k], p.factor[k]
    n_terms = p.weights.shape[2]
    for entry in range(len(factor)):
        factor[entry] = 0.0
    for j in range(n_terms):
        factor[j * (j + 3) // 2] = rule.slope_prior if j else FLAT_PRIOR
    for output in range(p.weights.shape[1]):
        p.cost[k, output] = 0.0
        for j in range(n_terms):
            p.prior_weights[k, output, j] = p.weights[k, output, j]
    rule.count = rule.squared_count = 0.0
    rule.ridge = 1.0 / rule.slope_prior


@inlined_kernel
def project(factor: Floats, terms: Floats, n_terms: int) -> float:
    """Turn φ into f = U'φ, which the update needs too. Return the leverage h = φ'Pφ = f'Df."""
    for j in range(n_terms - 1, 0, -1):
        along, column = terms[j], j * (j + 1) >> 1
        for i in range(j):
            along += factor[column + i] * terms[i]
        terms[j] = along
    leverage = 0.0
    for j in range(n_terms):
        leverage += factor[j * (j + 3) >> 1] * terms[j] * terms[j]
    return leverage


@inlined_kernel
def update_covariance(
    factor: Floats,
    gain: Floats,
    forgetting: float,
    row_weight: float,
    slope_prior: float,
    n_terms: int,
) -> float:
    """P ← (P − Pφφ'P / (λ/m + h)) / λ. Turn `gain` from f into the old Pφ; return 1 / (λ/m + h).

    No slope's dⱼ may pass its prior. Otherwise forgetting would blow up the covariance along
    any direction that the inputs have stopped moving in.
    """
    growth = 1.0 / forgetting
    total, inverse_total, column = forgetting / row_weight, growth * row_weight, 0
    for j in range(n_terms):
        along, diagonal = gain[j], factor[column + j]
        scaled, pull = diagonal * along, -along * inverse_total
        for i in range(j):
            above = factor[column + i]
            factor[column + i] = above + gain[i] * pull
            gain[i] += above * scaled
        gain[j] = scaled
        before = total
        total += scaled * along
        inverse_total = 1.0 / total
        diagonal = diagonal * before * inverse_total * growth
        factor[column + j] = min(diagonal, slope_prior) if j > 0 else diagonal
        column += j + 1
    return inverse_total


@kernel
def update_least_squares(p: Population, y: Floats) -> None:
    """Teach each rule of the set the row that it has just predicted.

    With the row's weight m and the error e from before the update, w ← w + Pφe / (λ/m + h), and
    the cost that w minimises becomes J ← λJ + λe² / (λ/m + h).
    """
    n_terms, weight, steps = p.weights.shape[2], p.stream.row_weight, p.member_work
    for i in in_fours(p.n_members):
        k, gain = p.members[i], side_by_side(p.projection, i)
        forgetting, prior = p.rules[k].forgetting, p.rules[k].slope_prior
        steps[i] = update_covariance(p.factor[k], gain, forgetting, weight, prior, n_terms)
    for output in range(len(y)):
        for i in in_fours(p.n_members):
            k, gain = p.members[i], side_by_side(p.projection, i)
            weights, error = p.weights[k, output], y[output] - p.score[i, output]
            move = steps[i] * error
            for j in range(n_terms):
                weights[j] += gain[j] * move
            p.cost[k, output] = p.rules[k].forgetting * (p.cost[k, output] + move * error)


@inlined_kernel
def squared_error_sum(p: Population, k: int, output: int, n_terms: int) -> float:
    """Return SSE = J − λᵗδ‖w − w₀‖²: the cost less the prior's part in it."""
    weights, prior = p.weights[k, output], p.prior_weights[k, output]
    moved = 0.0
    for j in range(1, n_terms):
        move = weights[j] - prior[j]
        moved += move * move
    return max(p.cost[k, output] - p.rules[k].ridge * moved, 0.0)


@inlined_kernel
def estimate_variance(p: Population, k: int, n_terms: int) -> None:
    """Set s² = SSE / (n − L), or -1 while n ≤ L.

    With forgetting, the fit uses up tr(PQ) of the discounted count c, where Q sums λ²ⁱφφ'.
    For steady inputs that is L·Σλ²ⁱ/c, which needs no second matrix.
    """
    rule = p.rules[k]
    freedom = rule.count * rule.count - n_terms * rule.squared_count
    share = rule.count / where(freedom > 0.0, freedom, math.inf)
    pooled = 0.0
    for output in range(p.weights.shape[1]):
        p.variance[k, output] = variance = squared_error_sum(p, k, output, n_terms) * share
        pooled += p.stream.output_weight[output] * variance
    rule.variance = where(freedom > 0.0, pooled, -1.0)
