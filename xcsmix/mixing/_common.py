"""Kernels that the learned mixers share."""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.mixing.mix import MatchedRules

PRESENT_ERROR_SHARE = 0.25


@kernel
def start_from_precision(rules: MatchedRules, weights: Floats) -> None:
    for i in range(len(weights)):
        weights[i] = rules.precision[i]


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
def squared_miss(rules: MatchedRules, weights: Floats, y: Floats) -> float:
    """Return the squared error of the mixed prediction, pooled over the outputs."""
    total = 0.0
    for output in range(len(y)):
        total += rules.output_weight[output] * (y[output] - mixed(rules, weights, output)) ** 2
    return total
