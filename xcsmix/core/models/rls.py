"""Recursive least squares in Bierman's UD form, with the exact sum of squared errors.

The covariance is held as P = UDU', with U unit upper triangular and D diagonal, which stays
positive definite where the plain update does not. `factor` packs it column by column: the j
entries of U above the diagonal, then dⱼ.
"""

from xcsmix.core.compiler.jit import kernel, vector_kernel
from xcsmix.core.compiler.native import private_floats
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import FLAT_PRIOR, State


@kernel
def reset_covariance(state: State, k: int) -> None:
    """Start rule k afresh, with its present weights as the mean of the prior."""
    rule, factor = state.rules[k], state.factor[k]
    n_terms = state.weights.shape[2]
    for entry in range(len(factor)):
        factor[entry] = 0.0
    for j in range(n_terms):
        factor[j * (j + 3) // 2] = rule.slope_prior if j else FLAT_PRIOR
    for output in range(state.weights.shape[1]):
        state.cost[k, output] = 0.0
        for j in range(n_terms):
            state.prior_weights[k, output, j] = state.weights[k, output, j]
    rule.count = rule.squared_count = 0.0
    rule.ridge = 1.0 / rule.slope_prior


@vector_kernel
def project(factor: Floats, terms: Floats, projection: Floats, n_terms: int) -> float:
    """Write f = U'φ, which the update needs too, and return the leverage h = φ'Pφ = f'Df."""
    leverage, column = 0.0, 0
    for j in range(n_terms):
        along = terms[j]
        for i in range(j):
            along += factor[column + i] * terms[i]
        projection[j] = along
        leverage += factor[column + j] * along * along
        column += j + 1
    return leverage


@vector_kernel
def update_covariance(
    factor: Floats,
    projection: Floats,
    gain: Floats,
    forgetting: float,
    row_weight: float,
    slope_prior: float,
    n_terms: int,
) -> float:
    """P ← (P − Pφφ'P / (λ/m + h)) / λ. Write the old Pφ to `gain`, and return 1 / (λ/m + h).

    No slope's dⱼ may pass its prior. Otherwise forgetting would blow up the covariance along
    any direction that the inputs have stopped moving in.
    """
    growth = 1.0 / forgetting
    total, inverse_total, column = forgetting / row_weight, growth * row_weight, 0
    for j in range(n_terms):
        scaled = factor[column + j] * projection[j]
        pull = -projection[j] * inverse_total
        for i in range(j):
            above = factor[column + i]
            factor[column + i] = above + gain[i] * pull
            gain[i] += above * scaled
        gain[j] = scaled
        before = total
        total += scaled * projection[j]
        inverse_total = 1.0 / total
        diagonal = factor[column + j] * before * inverse_total * growth
        factor[column + j] = slope_prior if j > 0 and diagonal > slope_prior else diagonal
        column += j + 1
    return inverse_total


@vector_kernel
def update_least_squares(state: State, i: int, y: Floats, n_terms: int) -> None:
    """Teach the i-th rule of the set the row that it has just predicted.

    With the row's weight m and the error e from before the update, w ← w + Pφe / (λ/m + h), and
    the cost that w minimises becomes J ← λJ + λe² / (λ/m + h).
    """
    k = state.members[i]
    rule, gain, terms = state.rules[k], private_floats(state.gain, n_terms), state.terms[i]
    factor, projection, weight = state.factor[k], state.projection[i], state.row_weight[0]
    step = update_covariance(
        factor, projection, gain, rule.forgetting, weight, rule.slope_prior, n_terms
    )
    for output in range(len(y)):
        weights = state.weights[k, output]
        predicted = state.prediction[i, output]
        if state.settings.one_hot:  # the scores have since been made into probabilities
            predicted = dot(weights, terms, n_terms)
        error = y[output] - predicted
        for j in range(n_terms):
            weights[j] += gain[j] * (step * error)
        state.cost[k, output] = rule.forgetting * (state.cost[k, output] + error * step * error)


@vector_kernel
def dot(weights: Floats, terms: Floats, n_terms: int) -> float:
    total = 0.0
    for j in range(n_terms):
        total += weights[j] * terms[j]
    return total


@vector_kernel
def squared_error_sum(state: State, k: int, output: int, n_terms: int) -> float:
    """Return SSE = J − λᵗδ‖w − w₀‖²: the cost less the prior's part in it."""
    weights, prior = state.weights[k, output], state.prior_weights[k, output]
    moved = 0.0
    for j in range(1, n_terms):
        moved += (weights[j] - prior[j]) * (weights[j] - prior[j])
    return max(state.cost[k, output] - state.rules[k].ridge * moved, 0.0)


@vector_kernel
def estimate_variance(state: State, k: int, n_terms: int) -> None:
    """Set s² = SSE / (n − L), or -1 while n ≤ L.

    With forgetting, the fit uses up tr(PQ) of the discounted count c, where Q sums λ²ⁱφφ'.
    For steady inputs that is L·Σλ²ⁱ/c, which needs no second matrix.
    """
    rule = state.rules[k]
    freedom = rule.count * rule.count - n_terms * rule.squared_count
    if freedom <= 0.0:
        rule.variance = -1.0
        return
    share = rule.count / freedom
    pooled = 0.0
    for output in range(state.weights.shape[1]):
        state.variance[k, output] = squared_error_sum(state, k, output, n_terms) * share
        pooled += state.output_weight[output] * state.variance[k, output]
    rule.variance = pooled
