"""Mixers that average the matching rules. Sections are Drugowitsch and Barry's."""

import math

from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.mixing.mix import MatchedRules
from xcsmix.mixing._contract import Mixer


def precision(rules: MatchedRules, weights: Floats) -> None:
    """Inverse variance, repaired for an evolving population: see `core.xcs.mixing.precision`."""
    for i in range(len(weights)):
        weights[i] = rules.precision[i]


def inverse_variance(rules: MatchedRules, weights: Floats) -> None:
    """1/s² (§4.3)."""
    for i in range(len(weights)):
        weights[i] = 1.0 / rules.variance[i]


def confidence(rules: MatchedRules, weights: Floats) -> None:
    """1/√(s²h), the inverse standard deviation of the rule's prediction (§4.4)."""
    for i in range(len(weights)):
        weights[i] = 1.0 / (math.sqrt(rules.variance[i]) * math.sqrt(rules.leverage[i]))


def max_confidence(rules: MatchedRules, weights: Floats) -> None:
    """All the weight on the rule with the least s²h (§4.5)."""
    best = 0
    for i in range(len(weights)):
        weights[i] = 0.0
        if rules.variance[i] * rules.leverage[i] < rules.variance[best] * rules.leverage[best]:
            best = i
    weights[best] = 1.0


def fitness(rules: MatchedRules, weights: Floats) -> None:
    """XCS's own choice (§4.6). The floor serves a set whose fitnesses have all decayed to 0."""
    for i in range(len(weights)):
        weights[i] = max(rules.fitness[i], 1e-300)


def uniform(rules: MatchedRules, weights: Floats) -> None:
    """The plain mean: a baseline."""
    for i in range(len(weights)):
        weights[i] = 1.0


MIXERS = [
    Mixer(precision, reads=["precision"]),
    Mixer(inverse_variance, reads=["variance"]),
    Mixer(confidence, reads=["variance", "leverage"]),
    Mixer(max_confidence, picks_rules=True, reads=["variance", "leverage"]),
    Mixer(uniform, reads=[]),
]
