"""Each rule's own frame: z = clip((x − centre) / scale), fixed at birth.

No global scaler moves under trained rules. A missing value counts as the centre. A symbolic
feature enters as the indicator of a set of symbols.
"""

import math

from xcsmix.core.compiler.jit import kernel, vector_kernel
from xcsmix.core.conditions.symbols import symbol_bit, symbol_of
from xcsmix.core.data.records import QUADRATIC, Floats
from xcsmix.core.data.state import MISSING_BIN, State

SPAN_IN_DEVIATIONS = 3.5  # about right for both uniform and normal columns


@vector_kernel
def standardise(value: float, centre: float, inverse_scale: float, limit: float) -> float:
    z = (value - centre) * inverse_scale
    z = 0.0 if math.isnan(z) else z
    z = limit if z > limit else z
    return -limit if z < -limit else z


@kernel
def indicate(state: State, k: int, j: int, value: float) -> float:
    if symbol_of(value) == MISSING_BIN:
        return math.nan
    return 1.0 if state.indicator[k, j] & symbol_bit(value) else 0.0


@vector_kernel
def linear_terms(state: State, k: int, x: Floats, terms: Floats, features: int) -> None:
    """Write φ = (1, z₀, z₁, ...), taking every feature for a number."""
    centre, inverse_scale = state.centre[k], state.inverse_scale[k]
    limit = state.settings.feature_limit
    terms[0] = 1.0
    for j in range(features):
        terms[1 + j] = standardise(x[j], centre[j], inverse_scale[j], limit)


@kernel
def compute_terms(state: State, k: int, x: Floats, terms: Floats) -> None:
    """Write φ = (1, z₀, z₁, ...), followed in a quadratic model by the products zᵢzⱼ, i ≤ j."""
    centre, inverse_scale = state.centre[k], state.inverse_scale[k]
    limit = state.settings.feature_limit
    linear_terms(state, k, x, terms, len(centre))
    if len(centre) == 0:
        return
    for j in state.symbolic_features:
        terms[1 + j] = standardise(indicate(state, k, j, x[j]), centre[j], inverse_scale[j], limit)
    if state.settings.degree == QUADRATIC:
        append_products(terms, len(centre))


@kernel
def append_products(terms: Floats, features: int) -> None:
    place = 1 + features
    for j in range(features):
        for i in range(j + 1):
            terms[place] = terms[1 + i] * terms[1 + j]
            place += 1


@kernel
def stream_inverse_scale(state: State, j: int) -> float:
    """Return 1/scale for the whole stream, or 0, which mutes a feature that has not varied."""
    if state.symbol_count[j] > 0:
        return 2.0
    return SPAN_IN_DEVIATIONS / state.span[j] if state.span[j] > 1e-150 else 0.0


@kernel
def frame_at(state: State, k: int, x: Floats) -> None:
    """Centre rule k's frame on x, with the scales of the whole stream."""
    for j in range(state.centre.shape[1]):
        state.indicator[k, j] = symbol_bit(x[j]) if state.symbol_count[j] > 0 else 0
        is_missing = math.isnan(x[j])
        state.centre[k, j] = 0.0 if is_missing else 1.0 if state.symbol_count[j] > 0 else x[j]
        state.inverse_scale[k, j] = 0.0 if is_missing else stream_inverse_scale(state, j)


@kernel
def inherit_model(state: State, k: int, parent: int, x: Floats) -> None:
    """Give rule k its parent's function, in a frame that has the stream's present scales."""
    frame_at(state, k, x)
    features, ratio = state.centre.shape[1], state.gain
    ratio[0] = 1.0
    for j in range(features):
        ratio[1 + j] = 0.0
        if state.inverse_scale[parent, j] > 0.0:
            state.centre[k, j] = state.centre[parent, j]
            state.indicator[k, j] = state.indicator[parent, j]
            if state.inverse_scale[k, j] == 0.0:
                state.inverse_scale[k, j] = state.inverse_scale[parent, j]
            ratio[1 + j] = state.inverse_scale[parent, j] / state.inverse_scale[k, j]
    if state.settings.degree == QUADRATIC:
        append_products(ratio, features)
    for output in range(state.weights.shape[1]):
        for term in range(len(ratio)):
            state.weights[k, output, term] = state.weights[parent, output, term] * ratio[term]
