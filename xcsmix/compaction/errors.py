"""How much a set of leaves would lose on new rows.

A loss is a mean squared error in the sample's units, summed over the outputs. `population` is
that of the rules that are being replaced.
"""

import numpy as np

from xcsmix.compaction.sample import PROBE, Sample
from xcsmix.compaction.tree import Node
from xcsmix.core.data.records import Floats, Integers

CUT_FREEDOM = 3.0  # a chosen cut overfits like so many coefficients
CHOICE_FREEDOM = 1.5  # and a chosen term like so many
MOST_OPTIMISM = 4.0


def expected_loss(sample: Sample, leaves: list[Node], population: float) -> float:
    """Return these leaves' part of it. The parts of a partition add up."""
    judged = (sample.places == PROBE) != sample.has_enough_rows
    total = sum(
        sample.weights[leaf.rows] @ judged[leaf.rows] * leaf_loss(sample, leaf, population).sum()
        for leaf in leaves
    )
    return float(total / (sample.weights @ judged))


def leaf_loss(sample: Sample, leaf: Node, population: float) -> Floats:
    """Return it for each output. Without enough rows, go by the distance from the population."""
    rows, weights = _judges(sample, leaf)
    squares = (answers_of(sample, leaf, rows) - sample.Y[rows]) ** 2
    loss = np.average(squares, axis=0, weights=weights)
    if sample.places[rows[0]] == PROBE:
        return loss + population / len(loss)
    return loss * optimism(sample, leaf)


def answers_of(sample: Sample, leaf: Node, rows: Integers) -> Floats:
    scores = leaf.formula.scores(sample, rows)
    if not sample.one_hot:
        return scores
    scores = np.maximum(scores, 1e-12)
    return scores / scores.sum(axis=1, keepdims=True)


def optimism(sample: Sample, leaf: Node) -> float:
    """Return Akaike's ratio of the loss on new rows to that on the fitted ones."""
    weights = sample.weights[sample.real(leaf.rows)]
    rows = weights.sum() ** 2 / max(float(weights @ weights), 1e-300)
    fitted = max(int(leaf.formula.weights.any(axis=1).sum()) - sample.one_hot, 1)
    freedom = 1 + CHOICE_FREEDOM * leaf.formula.size / fitted + CUT_FREEDOM * (leaf.depth > 0)
    return float(min((rows + freedom) / max(rows - freedom, 1e-9), MOST_OPTIMISM))


def _judges(sample: Sample, leaf: Node) -> tuple[Integers, Floats]:
    real, probes = sample.real(leaf.rows), leaf.rows[sample.places[leaf.rows] == PROBE]
    rows = real if (sample.has_enough_rows and len(real)) or not len(probes) else probes
    return rows, sample.weights[rows]
