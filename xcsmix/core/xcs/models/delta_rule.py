"""The textbook's gradient updates of a local model."""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.algebra import dot
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.settings import NORMALISED_DELTA_RULE


@kernel
def update_by_gradient(p: Population, i: int, y: Floats, rate: float) -> None:
    """w ← w + rate·eφ for the i-th rule of the set; NLMS divides the step by ‖φ‖².

    The plain rule diverges once rate·‖φ‖² passes 2, so its step stops at the one that
    removes the whole error. There is no exact SSE here: the cost sums the errors as they came.
    """
    k, terms = p.members[i], p.terms[i]
    squared_length = dot(terms, terms, len(terms))
    if p.settings.update_rule == NORMALISED_DELTA_RULE:
        rate /= squared_length
    rate = min(rate, 1.0 / squared_length)
    rule = p.rules[k]
    rule.ridge = 0.0
    for output in range(len(y)):
        weights = p.weights[k, output]
        error = y[output] - dot(weights, terms, len(terms))
        for j in range(len(terms)):
            weights[j] += rate * error * terms[j]
        p.cost[k, output] = rule.forgetting * p.cost[k, output] + error * error
