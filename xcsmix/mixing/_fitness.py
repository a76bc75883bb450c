"""XCS's fitness at the point that its gradient updates converge to (§4.6)."""

import numpy as np

from xcsmix.core.compiler.jit import entry
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import State
from xcsmix.core.population.credit import accuracy, error_threshold
from xcsmix.core.population.deletion import refresh_vote
from xcsmix.mixing._averaging import fitness
from xcsmix.mixing._batch import match_sets
from xcsmix.mixing._contract import Mixer


class Fitness(Mixer):
    def fit(self, state: State, X: Floats, Y: Floats) -> None:
        """Set F to the rule's mean share κn / Σκn of the sets that it is in.

        κ comes from its mean absolute error. A rule that matches no row keeps its fitness.
        """
        counts, errors, shares, accuracies = np.zeros((4, len(state.population.rules)))
        for row, members in match_sets(state, X, range(len(X))):
            counts[members] += 1
            squares = (Y[row] - state.population.prediction[: len(members)]) ** 2
            errors[members] += np.sqrt(squares @ state.stream.output_weight)
        _weigh_accuracies(state, errors / np.maximum(counts, 1), accuracies)
        for _, members in match_sets(state, X, range(len(X))):
            shares[members] += accuracies[members] / accuracies[members].sum()
        rules, matched = state.population.rules, counts > 0
        rules["fitness"][matched] = shares[matched] / counts[matched]
        state.population.fitness = rules["fitness"][rules["numerosity"] > 0].sum()
        _refresh_votes(state)


@entry
def _weigh_accuracies(state: State, errors: Floats, accuracies: Floats) -> None:
    threshold = error_threshold(state)
    for k in range(len(errors)):
        accuracies[k] = accuracy(state, errors[k], threshold) * state.population.rules[k].numerosity


@entry
def _refresh_votes(state: State) -> None:
    for k in range(len(state.population.rules)):
        refresh_vote(state, k)


FITNESS = Fitness(fitness, needs_leverage=False, needs_precision=False)
