"""Referees: each rule learns where it is right, and the n most trusted rules are averaged.

The slides tune n on a validation set. A stream is its own: the shared memory holds the recent
squared error that each candidate for n would have made, and the best one is used.
"""

import math

import numpy as np

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Floats
from xcsmix.core.state.state import State
from xcsmix.core.xcs.mixing.mix import MatchedRules
from xcsmix.mixing._batch import forget, teach
from xcsmix.mixing._common import squared_miss, step_variance
from xcsmix.mixing._contract import Mixer
from xcsmix.mixing._expertise import NOTES, move_score, score, state_size

RATE = 2.0
TRUST_POWER = 8  # a referee's outputs differ little beside π, so this lets them count
CANDIDATES = 8  # n is one of 1, 2, 4, ..., 128
UNTRAINED_CANDIDATE = 4
LOSS_MEMORY = 2000.0  # rows
BATCH_PASSES = 5
BELIEF, RANK = NOTES  # which weighing leaves for learning


def referee(rules: MatchedRules, weights: Floats) -> None:
    """Equal weights for the n rules with the highest π·sigmoid(v₀ + v·z)⁸."""
    for i in range(len(weights)):
        belief = 1.0 / (1.0 + math.exp(min(-score(rules.state[i], rules.x), 700.0)))
        rules.state[i, BELIEF] = belief
        weights[i] = rules.precision[i] * belief**TRUST_POWER
    for i in range(len(weights)):
        rules.state[i, RANK] = _rank(weights, i)
    chosen = 1 << _best_candidate(rules.shared)
    for i in range(len(weights)):
        weights[i] = rules.state[i, RANK] < chosen


@kernel
def _rank(trust: Floats, i: int) -> int:
    """Count the rules ahead of the i-th; an earlier one wins a tie."""
    ahead, own = 0, trust[i]
    for j in range(len(trust)):
        ahead += (trust[j] > own) | ((trust[j] == own) & (j < i))
    return ahead


@kernel
def _best_candidate(losses: Floats) -> int:
    best = UNTRAINED_CANDIDATE
    for candidate in range(CANDIDATES):
        if losses[candidate] < losses[best]:
            best = candidate
    return best


def _learn(rules: MatchedRules, weights: Floats, y: Floats) -> None:
    """Step down the gradient of ½(rightness − sigmoid)².

    A rule's rightness is ½ when its squared error equals the mix's, and nears 1 or 0 as it is
    much less or much more. The usual size of an error pads both, so that luck counts little.
    """
    _score_candidates(rules, y)
    of_mix = squared_miss(rules, weights, y)
    usual = step_variance(rules, weights, 0.0)
    rate = RATE if len(weights) > 1 else 0.0  # A lone rule is the mix, and has no rival.
    for i in range(len(weights)):
        own = 0.0
        for output in range(len(y)):
            own += rules.output_weight[output] * (y[output] - rules.prediction[i, output]) ** 2
        rightness = (of_mix + usual) / (of_mix + own + 2.0 * usual)
        belief = rules.state[i, BELIEF]
        descent = (rightness - belief) * belief * (1.0 - belief)
        move_score(rules.state[i], rules.x, rate * descent, 1.0)


@kernel
def _score_candidates(rules: MatchedRules, y: Floats) -> None:
    size = len(rules.state)
    for candidate in range(CANDIDATES):
        n, loss = min(1 << candidate, size), 0.0
        for output in range(len(y)):
            total = 0.0
            for i in range(size):
                total += rules.prediction[i, output] if rules.state[i, RANK] < n else 0.0
            loss += rules.output_weight[output] * (y[output] - total / n) ** 2
        rules.shared[candidate] += (loss - rules.shared[candidate]) / LOSS_MEMORY


class Referee(Mixer):
    def memory_size(self, state: State) -> tuple[int, int]:
        return state_size(state.sizes.features), CANDIDATES

    def fit(self, state: State, X: Floats, Y: Floats) -> None:
        forget(state)
        random = np.random.default_rng(0)
        for _ in range(BATCH_PASSES):
            teach(state, X, Y, random.permutation(len(X)).tolist())


REFEREE = Referee(referee, learn=_learn, picks_rules=True)
