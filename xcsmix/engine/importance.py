"""How much the predictions depend on each feature, and on each pair: Sobol's total indices.

They are Jansen's estimates for a feature, and Liu and Owen's (2006) for a pair. Each counts only
for what it has beyond the movement that fitting noise would have bought.
"""

import math
from itertools import combinations, product

import numpy as np

from xcsmix.core.data.records import Floats, Integers
from xcsmix.core.state.state import State
from xcsmix.engine import examples
from xcsmix.engine.losses import FEWEST_ERRORS, population_losses, units_of
from xcsmix.engine.packing import live_slots
from xcsmix.engine.prediction import predict_batch

MOST_ROWS, FEWEST_ROWS = 4000, 16  # for one feature or pair
TRIALS_PER_ROW, MOST_TRIALS = 2, 6000  # in each of two rounds, which the features must share
# Rules that have fitted noise move with every feature. They then do better on the rows that they
# have learned than on new ones, and about this share of the difference shows as movement.
NOISE_SHARE = 0.75
ROUNDING = 1e-12
MOST_PAIRED = 20  # features
LEAST_PAIR = 0.01  # of the variation; piecewise models of a plain sum have about half as much


def shares_of(state: State) -> Floats:
    """Return each feature's share, or all 0 if none does more than chance."""
    moves = _Trials(state).beyond_chance(np.arange(state.sizes.features)[:, None])
    return moves / (moves.sum() or 1.0)


def pair_shares_of(state: State) -> dict[tuple[int, int], float]:
    """Return the pairs that interact, with the share of the variation that takes both."""
    trials = _Trials(state)
    moves = trials.beyond_chance(np.arange(state.sizes.features)[:, None])
    used = np.sort(np.argsort(-moves)[: min(np.count_nonzero(moves), MOST_PAIRED)])
    if len(used) < 2:
        return {}
    pairs = list(combinations(used.tolist(), 2))
    variation = trials.moves(used[None], MOST_ROWS, at_once=True)[0]
    shares = np.minimum(trials.beyond_chance(np.array(pairs)) / (variation or math.inf), 1.0)
    return {pair: own for pair, own in zip(pairs, shares.tolist(), strict=True) if own > LEAST_PAIR}


class _Trials:
    """Gives features the values of two other rows, and sees how the answers differ.

    A row's own value will not do: the rules have fitted its noise, which any change would undo.
    """

    def __init__(self, state: State) -> None:
        self.view, self.random = examples.lasting_view(state), np.random.default_rng(0)
        self.units, places = units_of(state), examples.places_in_force(state)
        if examples.knows_more_than_it_holds(state):
            self.X = examples.within_rules(state, MOST_ROWS, self.random)
        else:
            self.X = state.stream.window_x.T[self.random.permutation(places)[:MOST_ROWS]]
        rows = max(len(places), state.population.rules["experience"][live_slots(state)].max(), 1)
        losses, features = population_losses(state), state.sizes.features
        self.trials = min(TRIALS_PER_ROW * max(rows, 1000), MOST_TRIALS)
        # The luckiest of the features has a χ² of about 2 ln(features), and seldom 4 more.
        self.by_chance = (2 * math.log(features) + 4) * losses.new / rows
        self.by_chance += NOISE_SHARE * (losses.new - losses.learned) / features
        if _has_no_skill(state, losses.new):
            self.by_chance = math.inf

    def beyond_chance(self, groups: Integers) -> Floats:
        """Try every group of features on a few rows, and those that may count on many."""
        moves = self.moves(groups, self.trials // len(groups))
        if (may_count := 4 * moves > self.by_chance).any():
            moves[may_count] = self.moves(groups[may_count], self.trials // int(may_count.sum()))
        return np.maximum(moves - self.by_chance, 0)

    def moves(self, groups: Integers, rows: int, at_once: bool = False) -> Floats:
        """Return the variance that needs all of each group, or if `at_once` any of it."""
        rows, found = min(max(rows, FEWEST_ROWS), MOST_ROWS), np.zeros(len(groups))
        own, *donors = (self._drawn(rows) for _ in range(3))
        X = self.X[own]
        for place, group in enumerate(groups):
            parts = [group] if at_once else group[:, None]
            corners = np.array(list(product((0, 1), repeat=len(parts))))
            answers = np.empty((len(corners), rows, len(self.units)))
            for answer, corner in zip(answers, corners, strict=True):
                for part, side in zip(parts, corner, strict=True):
                    X[:, part] = self.X[donors[side][:, None], part]
                answer[:] = predict_batch(self.view, X, spread=False).means
            X[:, group] = self.X[own[:, None], group]
            steps = np.tensordot((-1.0) ** corners.sum(axis=1), answers, 1)
            is_real = abs(steps) > ROUNDING * abs(answers[0])
            found[place] = np.sum((steps / self.units) ** 2, where=is_real) / (rows * len(corners))
        return found

    def _drawn(self, rows: int) -> Integers:
        rounds = range(math.ceil(rows / len(self.X)))
        return np.concatenate([self.random.permutation(len(self.X)) for _ in rounds])[:rows]


def _has_no_skill(state: State, loss: float) -> bool:
    """Is a regressor no better than the mean? Its latest errors cannot tell if the rows are in
    some order, or if a few rare ones hold all that there is to know."""
    found, stream = state.findings, state.stream
    if not found or state.options["one_hot"] or found.needed_share < 1 or found.has_runs:
        return False
    is_steady = not found.is_sorted and stream.time >= max(found.moved_until, FEWEST_ERRORS)
    return bool(is_steady and loss >= np.sum(stream.target_variance / units_of(state) ** 2))
