"""The weights of the default mixer: inverse variance, repaired for an evolving population.

    weight = numerosity · v⁻ᵃ · (1 + h)⁻ᵇ · g⁻ᶜ · n⁻ᵈ · r⁻ᵉ

The recent variance v starts from a prior, so that a young rule cannot claim to be exact. The
leverage h discounts a rule far from its data. The generality g and the count of rows n set
specific rules against general ones. The regret r is the rule's recent loss over the whole
system's on the same rows. Beyond the range of all inputs so far, a further factor favours the
rules whose rows span the most, since only their slopes can be trusted far.

The powers start at (p, p, 1, 0, 0). A noisy stream is best served by general rules and a clean
one by specific rules, so the powers then follow the gradient of the mixed prediction's error.
"""

import math

from xcsmix.core.compiler.jit import inlined_kernel, kernel
from xcsmix.core.compiler.lanes import in_fours, quick_log
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import State
from xcsmix.core.population.credit import generality, recent_variance, regret
from xcsmix.core.stream.movement import follows_change

VARIANCE, LEVERAGE, GENERALITY, COUNT, REGRET = range(5)
LARGEST_SHIFT = 8.0
STALE_DISCOUNT = 8.0  # in logs, for a rule whose rows are all from before a change
WIDE_ENOUGH = 9.0  # a rule is not held back if the inputs' range is at most so many deviations
SAFE_REACH = 0.5  # in a rule's own deviations
TUNED_REACH = 0.015  # of the range, beyond which the tuned shifts are half gone
MISFIT_POWER = 3.0  # then added to the variance's: a rule that fits badly has no straight trend
SQUARES_PRIOR = 0.05  # keeps the first, tiny gradients from making whole steps
SQUARES_DECAY = 0.9999  # keeps a long stream from freezing the powers


@kernel
def weigh_by_precision(state: State, x: Floats) -> None:
    """Set `precision` to the members' normalised weights."""
    settings, weights = state.settings, state.precision[: state.work.n_members]
    _score_members(state)
    if settings.overreach_power > 0.0 and not state.totals.is_legacy and _is_beyond_range(state, x):
        _favour_wide_rules(state, x)
    is_after_change = state.totals.last_alarm > 0 and follows_change(state, x)
    largest = -math.inf
    for i in range(len(weights)):
        k = state.members[i]
        if is_after_change and state.rules[k].last_row <= state.totals.changed_at:
            weights[i] -= STALE_DISCOUNT
        largest = max(largest, weights[i])
    total = 0.0
    for i in range(len(weights)):
        weights[i] = state.rules[state.members[i]].numerosity * math.exp(weights[i] - largest)
        total += weights[i]
    for i in range(len(weights)):
        weights[i] /= total


@kernel
def _score_members(state: State) -> None:
    """Set `precision` to the logarithm of each weight, and `log_evidence` to those of its parts."""
    settings = state.settings
    for i in in_fours(state.work.n_members):
        k, logs = state.members[i], state.log_evidence[i]
        logs[VARIANCE] = _log(state, recent_variance(state, k))
        logs[LEVERAGE] = _log(state, 1.0 + state.leverage[i])
        logs[GENERALITY] = _log(state, generality(state, k)) if settings.favours_specific else 0.0
        score = -settings.precision_power * (logs[VARIANCE] + logs[LEVERAGE]) - logs[GENERALITY]
        if settings.learns_from_mix:
            logs[COUNT] = _log(state, 1.0 + state.rules[k].count)
            logs[REGRET] = _log(state, regret(state, k))
            for kind in range(REGRET + 1):
                score -= state.power_shift[kind] * logs[kind]
        state.precision[i] = score


@inlined_kernel
def _log(state: State, value: float) -> float:
    """A model of format 1 answers as it did to the last digit."""
    return math.log(value) if state.totals.is_legacy else quick_log(value)


@kernel
def _is_beyond_range(state: State, x: Floats) -> bool:
    is_beyond = False
    for j in range(len(x)):
        is_beyond |= (x[j] < state.lowest[j]) | (x[j] > state.highest[j])
    return is_beyond


@kernel
def _favour_wide_rules(state: State, x: Floats) -> None:
    scores, faded = state.precision[: state.work.n_members], _fading(state, x)
    for i in range(len(scores)):
        overreach = _overreach(state, state.members[i], x)
        scores[i] -= state.settings.overreach_power * math.log(1.0 + overreach)
        scores[i] -= faded * MISFIT_POWER * state.log_evidence[i, VARIANCE]
        for kind in range(REGRET + 1 if state.settings.learns_from_mix else 0):
            scores[i] += faded * state.power_shift[kind] * state.log_evidence[i, kind]


@kernel
def _fading(state: State, x: Floats) -> float:
    """Along a trend the powers were tuned on the next row. Return how much of that is gone at x."""
    has_trend, distance = False, 0.0
    for k in state.members[: state.work.n_members]:
        has_trend |= state.rules[k].is_trend
    for j in range(len(x) if has_trend else 0):
        gap = max(state.lowest[j] - x[j], x[j] - state.highest[j])
        extent = state.highest[j] - state.lowest[j]
        if gap > 0.0 and extent > 0.0 and state.symbol_count[j] == 0:
            distance += min(gap / extent / TUNED_REACH, 1e100) ** 2
    return distance / (1.0 + distance)


@kernel
def _overreach(state: State, k: int, x: Floats) -> float:
    """Return x's squared distance from all earlier inputs, in units of rule k's reach."""
    total = 0.0
    for i, j in enumerate(state.source[k]):
        if j < 0:
            continue
        gap = max(state.lowest[j] - x[j], x[j] - state.highest[j])
        extent = max(state.highest[j] - state.lowest[j], 1e-300)
        narrowness = state.inverse_scale[k, i] - WIDE_ENOUGH / extent
        if 0.0 < gap < math.inf and narrowness > 0.0 and state.symbol_count[j] == 0:
            total += (gap * narrowness) ** 2
    return min(total / SAFE_REACH**2, 1e300)


@kernel
def tune_powers(state: State, y: Floats) -> None:
    """Take an AdaGrad step down the squared error of the prediction that `precision` gives.

    For a power θ of the statistic s, ∂mixed/∂θ = −Σψ·(prediction − mixed)·log s.
    """
    size, pull = state.work.n_members, state.member_work
    for i in range(size):
        pull[i] = 0.0
    for output in range(len(y)):
        mixed = 0.0
        for i in range(size):
            mixed += state.precision[i] * state.prediction[i, output]
        error = (y[output] - mixed) * state.output_weight[output] / state.totals.target_variance
        error *= state.row_weight[0]
        for i in range(size):
            pull[i] += error * state.precision[i] * (state.prediction[i, output] - mixed)
    for kind in range(REGRET + 1):
        gradient = 0.0
        for i in range(size):
            gradient += pull[i] * (state.log_evidence[i, kind] - state.log_evidence[0, kind])
        if not abs(gradient) < 1e100:
            continue
        state.power_squares[kind] = SQUARES_DECAY * state.power_squares[kind] + gradient * gradient
        step = gradient / math.sqrt(state.power_squares[kind] + SQUARES_PRIOR)
        shift = state.power_shift[kind] - state.settings.power_rate * step
        state.power_shift[kind] = min(max(shift, -LARGEST_SHIFT), LARGEST_SHIFT)
