"""XCS's fitness at the point that its gradient updates converge to (§4.6)."""

import numpy as np

from xcsmix.core.compiler.jit import entry
from xcsmix.core.data.records import Floats
from xcsmix.core.state.state import State
from xcsmix.core.xcs.credit import accuracy, error_threshold
from xcsmix.core.xcs.evolution.deletion import refresh_vote
from xcsmix.core.xcs.population import Population
from xcsmix.mixing._averaging import fitness
from xcsmix.mixing._batch import match_sets
from xcsmix.mixing._contract import Mixer


class Fitness(Mixer):
    def fit(self, state: State, X: Floats, Y: Floats) -> None:
        """Set F to the rule's mean share κn / Σκn of the sets that it is in.

        κ comes from its mean absolute error. A rule that matches no row keeps its fitness.
        """
        p = state.population
        counts, errors, shares, accuracies = np.zeros((4, len(p.rules)))
        for row, members in match_sets(state, X, range(len(X))):
            counts[members] += 1
            squares = (Y[row] - p.prediction[: len(members)]) ** 2
            errors[members] += np.sqrt(squares @ state.stream.output_weight)
        _weigh_accuracies(p, errors / np.maximum(counts, 1), accuracies)
        for _, members in match_sets(state, X, range(len(X))):
            shares[members] += accuracies[members] / accuracies[members].sum()
        rules, matched = p.rules, counts > 0
        rules["fitness"][matched] = shares[matched] / counts[matched]
        p.fitness = rules["fitness"][rules["numerosity"] > 0].sum()
        _refresh_votes(p)


@entry
def _weigh_accuracies(p: Population, errors: Floats, accuracies: Floats) -> None:
    threshold = error_threshold(p)
    for k in range(len(errors)):
        accuracies[k] = accuracy(p, errors[k], threshold) * p.rules[k].numerosity


@entry
def _refresh_votes(p: Population) -> None:
    for k in range(len(p.rules)):
        refresh_vote(p, k)


FITNESS = Fitness(fitness, reads=["fitness"])
