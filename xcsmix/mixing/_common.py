"""Kernels that the learned mixers share."""

from xcsmix.core.jit import kernel
from xcsmix.core.mix import MatchedRules
from xcsmix.core.records import Floats
from xcsmix.mixing._averaging import precision

PRESENT_ERROR_SHARE = 0.25

_precision = kernel(precision)


@kernel
def normalise(weights: Floats) -> None:
    total = 0.0
    for weight in weights:
        total += weight
    for i in range(len(weights)):
        weights[i] /= total


@kernel
def precision_shares(rules: MatchedRules, weights: Floats) -> None:
    """Write π, the normalised weights of `precision`: where a learned mixer starts from."""
    _precision(rules, weights)
    normalise(weights)


@kernel
def mixed(rules: MatchedRules, weights: Floats, output: int) -> float:
    total = 0.0
    for i in range(len(weights)):
        total += weights[i] * rules.prediction[i, output]
    return total


@kernel
def step_variance(rules: MatchedRules, shares: Floats, squared_error: float) -> float:
    """Return the size of a squared error at this input, which frees a step of units.

    A part of the present error is added, so that an outlier cannot make a large step.
    """
    total = PRESENT_ERROR_SHARE * squared_error
    for i in range(len(shares)):
        total += shares[i] * rules.recent_variance[i]
    return total


@kernel
def output_share(rules: MatchedRules, output: int) -> float:
    return 1.0


@kernel
def squared_miss(rules: MatchedRules, weights: Floats, y: Floats) -> float:
    """Return the squared error of the mixed prediction, pooled over the outputs."""
    total = 0.0
    for output in range(len(y)):
        total += output_share(rules, output) * (y[output] - mixed(rules, weights, output)) ** 2
    return total
