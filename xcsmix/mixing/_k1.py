"""Linear mixing by Sutton's K1 (§3.2), which keeps only the diagonal of the covariance.

On a fixed population it is the paper's: ψ = α, from zero. Under evolution the sum of α over a
set would jump at each birth and deletion, and the prediction with it. So there α corrects the
weights π of `precision`, ψ = π(1 + α − Σπα), which sum to one whatever the set.
"""

import math

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Floats
from xcsmix.core.state.state import State
from xcsmix.core.xcs.mixing.mix import MatchedRules
from xcsmix.mixing._common import mixed, squared_miss, start_from_precision, step_variance
from xcsmix.mixing._contract import Mixer

META_RATE = 0.004  # μ
NOISE = 1.0  # R
LOG_GAIN_LIMIT = 10.0

CORRECTION_SCALE = 2.0  # of z and the target together, which makes R count for less
CORRECTION_DECAY = 0.02  # for each row, times the rule's share
CORRECTION_LIMIT = 10.0

# A rule's state: α, β, u, and room for its regressor z.
COEFFICIENT, LOG_GAIN, TRACE, REGRESSOR = range(4)


def k1(rules: MatchedRules, weights: Floats) -> None:
    """One coefficient for each rule, learned by gain adaptation."""
    is_trained = False
    for i in range(len(weights)):
        weights[i] = rules.state[i, COEFFICIENT]
        is_trained |= weights[i] != 0.0
    if not is_trained:
        start_from_precision(rules, weights)


def _learn(rules: MatchedRules, weights: Floats, y: Floats) -> None:
    for output in range(len(y)):
        scale = math.sqrt(rules.output_weight[output])
        for i in range(len(weights)):
            rules.state[i, REGRESSOR] = scale * rules.prediction[i, output]
        _adapt(rules.state, scale * y[output])


def _weigh_corrected(rules: MatchedRules, weights: Floats) -> None:
    mean = 0.0
    for i in range(len(weights)):
        mean += rules.precision[i] * rules.state[i, COEFFICIENT]
    for i in range(len(weights)):
        weights[i] = rules.precision[i] * (1.0 + rules.state[i, COEFFICIENT] - mean)


def _learn_correction(rules: MatchedRules, weights: Floats, y: Floats) -> None:
    """Regress what π's prediction m misses on z = π(prediction − m), both free of units."""
    shares = rules.precision
    noise = step_variance(rules, shares, squared_miss(rules, weights, y))
    for output in range(len(y)):
        scale = CORRECTION_SCALE * math.sqrt(rules.output_weight[output]) / math.sqrt(noise)
        centre = mixed(rules, shares, output)
        for i in range(len(weights)):
            rules.state[i, REGRESSOR] = scale * shares[i] * (rules.prediction[i, output] - centre)
        _adapt(rules.state, scale * (y[output] - centre))
    for i in range(len(weights)):
        shrunk = (1.0 - CORRECTION_DECAY * shares[i]) * rules.state[i, COEFFICIENT]
        rules.state[i, COEFFICIENT] = min(max(shrunk, -CORRECTION_LIMIT), CORRECTION_LIMIT)


@kernel
def _adapt(state: Floats, target: float) -> None:
    """Take one step of K1, with the error e = target − α·z.

    β += μezu;  g = exp(β)·z / (R + Σexp(β)·z²);  α += ge;  u = (u + ge)·max(0, 1 − gz)
    """
    error, squares = target, 0.0
    for i in range(len(state)):
        error -= state[i, COEFFICIENT] * state[i, REGRESSOR]
        squares += state[i, REGRESSOR] ** 2
    if not math.isfinite(error * error + squares):
        return
    total = NOISE
    for i in range(len(state)):
        z = state[i, REGRESSOR]
        log_gain = state[i, LOG_GAIN] + META_RATE * error * z * state[i, TRACE]
        # The paper's μ and R are in the target's units, so a large target could overflow.
        state[i, LOG_GAIN] = min(max(log_gain, -LOG_GAIN_LIMIT), LOG_GAIN_LIMIT)
        total += math.exp(state[i, LOG_GAIN]) * z * z
    for i in range(len(state)):
        z = state[i, REGRESSOR]
        gain = math.exp(state[i, LOG_GAIN]) * z / total
        state[i, COEFFICIENT] += gain * error
        state[i, TRACE] = (state[i, TRACE] + gain * error) * max(0.0, 1.0 - gain * z)


class K1(Mixer):
    def __init__(self) -> None:
        super().__init__(k1, learn=_learn, averages=False)
        self._corrector = Mixer(_weigh_corrected, learn=_learn_correction, averages=False)

    def memory_size(self, state: State) -> tuple[int, int]:
        return 1 + REGRESSOR, 0

    def compile(self) -> None:
        super().compile()
        self._corrector.compile()

    def install(self, state: State) -> None:
        Mixer.install(self._corrector if state.population.settings.evolves else self, state)
