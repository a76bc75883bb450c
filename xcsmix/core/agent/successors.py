"""A rule's own picture of where its steps lead: a quadratic in the next observation.

It stands in for a model of the environment. A step's reward plus this smooth value says what the
action did, without the luck of the steps that followed and without the seams between rules. Where
the dynamics are linear, that sum is a quadratic in observation and action, like the rule's model.
"""

from xcsmix.core.agent.transitions import Transitions
from xcsmix.core.compiler.jit import kernel, summing_kernel
from xcsmix.core.data.algebra import add_multiple
from xcsmix.core.data.records import Floats
from xcsmix.core.guided.replay.part import ROOT_WEIGHT, Replay
from xcsmix.core.xcs.models.frame import indicate, standardise
from xcsmix.core.xcs.population import Population

LEAST_WEIGHT = 1e-9  # of the level, for a rule whose steps all end their episodes


@kernel
def smooth_returns(
    p: Population, transitions: Transitions, replay: Replay, k: int, smoothed: Floats
) -> None:
    """Write each listed step's reward plus the fitted rest of its return. Leave the `outlook`."""
    rows, design, outlook = len(smoothed), transitions.successors, transitions.outlook
    _lay_out_successors(p, transitions, replay, k, rows)
    _fit_outlook(transitions, rows, p.rules[k].ridge)
    for row in range(rows):
        smoothed[row] = 0.0
    for term in range(len(outlook)):
        add_multiple(smoothed, design[term], outlook[term])
    for row in range(rows):
        smoothed[row] /= replay.work[ROOT_WEIGHT, row]
        smoothed[row] += transitions.reward[replay.places[row]]


@summing_kernel
def _lay_out_successors(
    p: Population, transitions: Transitions, replay: Replay, k: int, rows: int
) -> None:
    """Write a weighted line for each term of the next observation, and one for the future."""
    design, observed = transitions.successors, len(transitions.query) - len(transitions.inputs)
    weights, future, limit = design[0], design[len(design) - 1], p.settings.feature_limit
    for row in range(rows):
        place = replay.places[row]
        weights[row] = 0.0 if transitions.terminated[place] else replay.work[ROOT_WEIGHT, row]
        future[row] = weights[row] * (p.stream.window_y[0, place] - transitions.reward[place])
        for j in range(observed):
            value = transitions.next_x[place, j]
            if p.stream.symbol_count[j] > 0:
                value = indicate(p.indicator[k, j], value)
            design[1 + j, row] = standardise(value, p.centre[k, j], p.inverse_scale[k, j], limit)
    term = 1 + observed
    for j in range(observed):
        for i in range(j + 1):
            product, left, right = design[term], design[1 + i], design[1 + j]
            for row in range(rows):
                product[row] = weights[row] * left[row] * right[row]
            term += 1
    for j in range(observed):
        line = design[1 + j]
        for row in range(rows):
            line[row] *= weights[row]


@summing_kernel
def _fit_outlook(transitions: Transitions, rows: int, ridge: float) -> None:
    """Ridge regression, by elimination in the upper triangle of the normal equations."""
    design, gram, outlook = transitions.successors, transitions.successor_gram, transitions.outlook
    n_terms = len(outlook)
    for i in range(n_terms):
        for j in range(i, n_terms + 1):
            left, right, total = design[i], design[j], 0.0
            for row in range(rows):
                total += left[row] * right[row]
            gram[i, j] = total
    for i in range(n_terms):
        gram[i, i] = max(gram[i, i], 0.0) + (ridge if i else LEAST_WEIGHT)
        for later in range(i + 1, n_terms):
            add_multiple(gram[later, later:], gram[i, later:], -gram[i, later] / gram[i, i])
    for i in range(n_terms - 1, -1, -1):
        rest = gram[i, n_terms]
        for later in range(i + 1, n_terms):
            rest -= gram[i, later] * outlook[later]
        outlook[i] = rest / gram[i, i]
