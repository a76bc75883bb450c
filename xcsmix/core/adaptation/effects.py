"""An additive effect for each category of a feature that has many.

A few rules cannot tell hundreds of categories apart, so each category keeps the mean of what the
rest of the prediction has missed. It is shrunk as a random effect is, by n / (n + σ²/τ²). The
variance τ² of the true effects is the mean product of a new residual and its category's mean so
far, which is zero for a column that says nothing.
"""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import State

FEW_CATEGORIES = 12  # up to so many, the rules' conditions do better alone
EFFECT_MEMORY = 500.0  # rows of a category
PRODUCT, SQUARE, REPEATS, LAST_CODE = range(4)
SUMS_MEMORY = 2000.0


@kernel
def add_effects(state: State, x: Floats) -> None:
    """Set `effect` to the sum over the features."""
    for output in range(len(state.effect)):
        state.effect[output] = 0.0
    for column in range(len(state.symbolic_features)):
        code = _code(state, column, x)
        if code >= 0:
            trust = _trust(state, column, code)
            for output in range(len(state.effect)):
                state.effect[output] += trust * state.effects[column, code, output]


@kernel
def _code(state: State, column: int, x: Floats) -> int:
    """Return the category in the `column`-th symbolic feature, or -1 if it has no effect."""
    value = x[state.symbolic_features[column]]
    has_many = state.effect_sums[column, LAST_CODE] >= FEW_CATEGORIES
    return int(value) if has_many and 0.0 <= value < state.effects.shape[1] else -1


@kernel
def _trust(state: State, column: int, code: int) -> float:
    sums = state.effect_sums[column]
    return shrinkage(state.effect_counts[column, code], sums[PRODUCT], sums[SQUARE])


@kernel
def shrinkage(count: float, between: float, total: float) -> float:
    """Return n / (n + σ²/τ²), given τ² and τ² + σ²."""
    between = min(between, total)
    if between <= 0.0 or count == 0.0:
        return 0.0
    evidence = count * between
    return evidence / max(evidence + total - between, evidence, 1e-300)  # the sum can lose it


@kernel
def learn_effects(state: State, x: Floats, y: Floats) -> None:
    weight = state.row_weight[0]
    for column in range(len(state.symbolic_features)):
        sums, code = state.effect_sums[column], _code(state, column, x)
        if x[state.symbolic_features[column]] > sums[LAST_CODE]:
            sums[LAST_CODE] = x[state.symbolic_features[column]]
        if code < 0:
            continue
        means, trust = state.effects[column, code], _trust(state, column, code)
        count = min(state.effect_counts[column, code], EFFECT_MEMORY)
        product, square = 0.0, 0.0
        for output in range(len(y)):
            residual = y[output] - state.uncalibrated[output] + trust * means[output]
            product += state.output_weight[output] * residual * means[output]
            square += state.output_weight[output] * residual * residual
            means[output] += weight / (count + weight) * (residual - means[output])
        state.effect_counts[column, code] = count + weight
        if count > 0.0:
            sums[REPEATS] = min(sums[REPEATS] + 0.5, SUMS_MEMORY)
            rate = weight / (sums[REPEATS] + weight)
            sums[PRODUCT] += rate * (product - sums[PRODUCT])
            sums[SQUARE] += rate * (square - sums[SQUARE])
