"""The gate: a softmax over the matching rules, ψ ∝ π·exp(v₀ + v·z), trained on the mix's error."""

import math

from xcsmix.core.mix import MatchedRules
from xcsmix.core.records import Floats
from xcsmix.core.state import State
from xcsmix.mixing._common import mixed, output_share, precision_shares, squared_miss, step_variance
from xcsmix.mixing._contract import Mixer
from xcsmix.mixing._expertise import NOTE, SLOPE_RATE, move_score, score, state_size
from xcsmix.mixing._gate_irls import fit_gate

RATE = 10.0
DECAY = 0.05  # for each row, times the rule's weight


def gate(rules: MatchedRules, weights: Floats) -> None:
    """A softmax that is linear in the input, on top of `precision`'s weights π."""
    precision_shares(rules, weights)
    highest = -math.inf
    for i in range(len(weights)):
        weights[i] = math.log(max(weights[i], 1e-300)) + score(rules.state[i], rules.x)
        highest = max(highest, weights[i])
    for i in range(len(weights)):
        weights[i] = math.exp(weights[i] - highest)


def _learn(rules: MatchedRules, weights: Floats, y: Floats) -> None:
    """Step down the gradient of ½(y − m)², where the mix m has ∂m/∂score = ψ(prediction − m).

    As in normalised LMS, the step shrinks with the sum of those derivatives' squares, so that
    it does not overshoot the target.
    """
    descent, sensitivity = rules.state[:, NOTE], 0.0
    for i in range(len(weights)):
        descent[i] = 0.0
    for output in range(len(y)):
        mean, share = mixed(rules, weights, output), output_share(rules, output)
        for i in range(len(weights)):
            derivative = weights[i] * (rules.prediction[i, output] - mean)
            descent[i] += share * derivative * (y[output] - mean)
            sensitivity += share * derivative * derivative
    noise = step_variance(rules, weights, squared_miss(rules, weights, y))
    damping = noise / RATE + sensitivity * (1.0 + SLOPE_RATE * len(rules.x))
    for i in range(len(weights)):
        move_score(rules.state[i], rules.x, descent[i] / damping, 1.0 - DECAY * weights[i])


class Gate(Mixer):
    def _memory(self, state: State) -> tuple[int, int]:
        return state_size(state.sizes.features), 0

    def _fit(self, state: State, X: Floats, Y: Floats) -> None:
        fit_gate(state, X, Y)


GATE = Gate(gate, learn=_learn)
