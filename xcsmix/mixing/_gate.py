"""The gate: a softmax over the matching rules, ψ ∝ π·exp(v₀ + v·z), trained on the mix's error."""

import math

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Floats
from xcsmix.core.state.state import State
from xcsmix.core.xcs.mixing.mix import MatchedRules
from xcsmix.mixing._common import mixed, squared_miss, step_variance
from xcsmix.mixing._contract import Mixer
from xcsmix.mixing._expertise import NOTES, SLOPE_RATE, move_score, score, state_size
from xcsmix.mixing._gate_irls import fit_gate

MAX_RATE = 3.0
FORGETTING = 0.98  # of a rule's information, for each of its rows
SCORE_KEPT = 0.998  # likewise, so that a weight drifts back to π
DERIVATIVE_LIMIT = 100.0  # in local deviations
DESCENT, INFORMATION = NOTES


def gate(rules: MatchedRules, weights: Floats) -> None:
    """A softmax that is linear in the input, on top of `precision`'s weights π."""
    highest = -math.inf
    for i in range(len(weights)):
        weights[i] = math.log(max(rules.precision[i], 1e-300)) + score(rules.state[i], rules.x)
        highest = max(highest, weights[i])
    for i in range(len(weights)):
        weights[i] = math.exp(weights[i] - highest)


def _learn(rules: MatchedRules, weights: Floats, y: Floats) -> None:
    """Step down the gradient of ½(y − m)², where the mix m has ∂m/∂score = ψ(prediction − m).

    The rates are those of a Kalman filter with a diagonal covariance: a rule that has lately
    had much say moves little, and the whole step does not overshoot the target.
    """
    descent, information = rules.state[:, DESCENT], rules.state[:, INFORMATION]
    noise = step_variance(rules, weights, squared_miss(rules, weights, y))
    for i in range(len(weights)):
        descent[i] = 0.0
        information[i] *= FORGETTING
    damping, reach = 1.0, 1.0 + SLOPE_RATE * len(rules.x)
    for output in range(len(y)):
        mean = mixed(rules, weights, output)
        scale = math.sqrt(rules.output_weight[output]) / math.sqrt(noise)
        for i in range(len(weights)):
            derivative = _limited(scale * weights[i] * (rules.prediction[i, output] - mean))
            descent[i] += derivative * scale * (y[output] - mean)
            information[i] += derivative * derivative
            damping += derivative * derivative * reach * _rate(information[i])
    for i in range(len(weights)):
        step = _rate(information[i]) * descent[i] / damping
        move_score(rules.state[i], rules.x, step, SCORE_KEPT)


@kernel
def _rate(information: float) -> float:
    return 1.0 / (1.0 / MAX_RATE + information)


@kernel
def _limited(derivative: float) -> float:
    """Keep one wild prediction from filling a rule's information for ever."""
    return min(max(derivative, -DERIVATIVE_LIMIT), DERIVATIVE_LIMIT)


class Gate(Mixer):
    def memory_size(self, state: State) -> tuple[int, int]:
        return state_size(state.sizes.features), 0

    def fit(self, state: State, X: Floats, Y: Floats) -> None:
        fit_gate(state, X, Y)


GATE = Gate(gate, learn=_learn)
