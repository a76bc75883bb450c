"""How much the predictions depend on each feature: Sobol's total index, by Jansen's estimate."""

import numpy as np

from xcsmix.core.data.records import Floats
from xcsmix.core.state.state import State
from xcsmix.engine import examples
from xcsmix.engine.losses import population_losses, units_of

MOST_ROWS, FEWEST_ROWS = 4000, 200
# Rules that have fitted noise move with every feature. They then do better on the rows that they
# have learned than on new ones, and about this share of the difference shows as movement.
NOISE_SHARE = 0.75
ROUNDING = 1e-12
PREDICTIONS = 30_000  # in all, which wide inputs must share


def shares_of(state: State) -> Floats:
    """Give each feature in turn the values of two other rows, and see how the answers differ.

    A row's own value will not do: the rules have fitted its noise, which any change would undo.
    The shares are all 0 if none moves them.
    """
    random, features = np.random.default_rng(0), state.sizes.features
    count = min(max(PREDICTIONS // features, FEWEST_ROWS), MOST_ROWS)
    if examples.knows_more_than_it_holds(state):
        X = examples.within_rules(state, count, random)
    else:
        places = random.permutation(examples.places_in_force(state))
        X = state.stream.window_x[:, np.resize(places, count)].T.copy()
    donors = random.permutation(count), random.permutation(count)
    moves, units = np.zeros(features), units_of(state)
    for j in range(features):
        answers, others = (_answers_with(state, X, j, X[rows, j]) for rows in donors)
        steps = others - answers
        moves[j] = np.sum((steps / units) ** 2, where=abs(steps) > ROUNDING * abs(answers)) / count
    losses = population_losses(state)
    beyond_noise = np.maximum(moves - NOISE_SHARE * (losses.new - losses.learned) / features, 0)
    moves = beyond_noise if beyond_noise.any() else moves
    return moves / (moves.sum() or 1.0)


def _answers_with(state: State, X: Floats, j: int, values: Floats) -> Floats:
    changed = X.copy()
    changed[:, j] = values
    return examples.lasting_answers(state, changed)
