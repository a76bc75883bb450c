"""One smooth model of all the inputs, which a smooth population's answer is blended with.

Between the stretches of a path there are no rows for a local model, and only one of high order
bridges the gaps. This is recursive least squares on Rahimi and Recht's (2007) random cosines. Its
share of the answer is the slope of the rules' misses on its difference from them, so it falls to
nothing on a target with corners or fine detail. The rules never see it.
"""

import math

from xcsmix.core.compiler.jit import kernel, summing_kernel
from xcsmix.core.data.random import uniform
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import NUMERIC_BINS, State
from xcsmix.core.models.frame import SPAN_IN_DEVIATIONS
from xcsmix.core.models.rls import dot
from xcsmix.core.stream.movement import follows_path
from xcsmix.core.stream.search import recall
from xcsmix.core.stream.survey import EARLY_ROWS
from xcsmix.core.stream.window import rows_held

ORIGIN, AGREEMENT, SIZE, SHARE, NOISE = range(5)  # of `wave_sums`
TERMS, GAIN = range(2)  # of `wave_work`
SHORTEST, LONGEST = 1.0, 2.0  # bandwidths, in the usual distance of an input from the centre
PRIOR = 5e4  # the variance of the sum of the waves, in units of the noise's
STALE_RATIO = 1.4  # between a feature's span and the one that the waves were drawn for
CATCH_UP = 4  # stored rows that are learned with each new one, after a fresh start
SHARE_DECAY, LEAST_SHARE = 0.9995, 0.5
LARGEST_MISS = 5.0  # deviations. Nothing is forgotten, so a wild target must be pulled in
NOISE_RATE, MOST_NOISE = 0.01, 9.0
FENCE = 3.0  # spans from the median, beyond which an input is not learned
REACH = 0.25  # spans beyond the inputs' range, at which the share is halved


@kernel
def add_waves(state: State, x: Floats, prediction: Floats) -> None:
    """Set `wave_answer`, and move the prediction towards it."""
    if len(state.wave_phases) == 0 or not _lay_out(state, x):
        return
    closeness = 1.0 / (1.0 + _distance_outside(state, x) / REACH**2)
    for output in range(len(prediction)):
        answer = state.wave_answer[output] = _answer(state, output)
        if state.wave_sums[output, SHARE] > 0.0:
            share = closeness * state.wave_sums[output, SHARE]
            prediction[output] += share * (answer - state.mixed[output])


@kernel
def _lay_out(state: State, x: Floats) -> bool:
    """Write each wave's value. Return whether x has all the features that they read."""
    terms, point = state.wave_work[TERMS], state.feature_work
    for j in range(len(x)):
        point[j] = x[j] if state.wave_spans[j] > 0.0 else 0.0
        if math.isnan(point[j]):
            return False
    for wave in range(len(terms)):
        angle = state.wave_phases[wave] + dot(state.wave_directions[wave], point, len(x))
        terms[wave] = math.cos(min(max(angle, -1e15), 1e15))
    return True


@kernel
def _answer(state: State, output: int) -> float:
    terms = state.wave_work[TERMS]
    return state.wave_sums[output, ORIGIN] + dot(state.wave_weights[output], terms, len(terms))


@kernel
def _distance_outside(state: State, x: Floats) -> float:
    total = 0.0
    for j in range(len(x)):
        gap = max(state.lowest[j] - x[j], x[j] - state.highest[j])
        if gap > 0.0 and state.wave_spans[j] > 0.0:
            total += min(gap / state.wave_spans[j], 1e100) ** 2
    return total


@kernel
def learn_waves(state: State, x: Floats, y: Floats) -> None:
    """Learn the row that `add_waves` has just been given."""
    totals = state.totals
    if len(state.wave_phases) == 0 or totals.time <= EARLY_ROWS:
        return
    if _is_stale(state):
        _start_afresh(state)
    if _is_tame(state, x) and _lay_out(state, x):
        if totals.wave_backlog == 0:
            _learn_share(state, y)
        _update(state, y, state.row_weight[0])
    for _ in range(min(CATCH_UP, totals.wave_backlog)):
        totals.wave_backlog -= 1
        _learn_stored(state, totals.wave_backlog)


@kernel
def _is_stale(state: State) -> bool:
    """Look for a feature whose scale has changed, and for waves that lose and cannot recover.

    Those have missed a change, or have no covariance: they are new, or came with `from_rules`.
    """
    is_stale = False
    for j in range(len(state.span)):
        own, span = state.wave_spans[j], _span(state, j)
        is_stale |= max(own, span) > STALE_RATIO * min(own, span)
    is_frozen = state.wave_covariance[0, 0] == 0.0
    has_missed_change = state.totals.last_alarm > state.totals.waves_since
    for sums in state.wave_sums:
        is_stale |= is_frozen and sums[SHARE] < LEAST_SHARE
        is_stale |= has_missed_change and sums[AGREEMENT] < LEAST_SHARE * sums[SIZE]
    return is_stale


@kernel
def _is_tame(state: State, x: Floats) -> bool:
    is_tame = True
    for j, span in enumerate(state.wave_spans):
        is_tame &= span == 0.0 or abs(x[j] - state.bin_edges[j, NUMERIC_BINS // 2]) < FENCE * span
    return is_tame


@kernel
def _span(state: State, j: int) -> float:
    return state.span[j] if state.symbol_count[j] == 0 and state.span[j] > 1e-150 else 0.0


@kernel
def _start_afresh(state: State) -> None:
    """Draw new waves. They have no share until they have caught up with the window."""
    waves, numbers = len(state.wave_phases), 0
    for j in range(len(state.span)):
        state.wave_spans[j] = _span(state, j)
        numbers += state.wave_spans[j] > 0.0
    for wave in range(waves):
        bandwidth = SHORTEST * (LONGEST / SHORTEST) ** (wave / waves)
        for j, span in enumerate(state.wave_spans):
            length = bandwidth * math.sqrt(numbers) * span / SPAN_IN_DEVIATIONS
            state.wave_directions[wave, j] = _normal(state) / length if span > 0.0 else 0.0
        state.wave_phases[wave] = 2.0 * math.pi * uniform(state.random)
        for other in range(waves):
            state.wave_covariance[wave, other] = PRIOR / waves if other == wave else 0.0
        for output in range(len(state.wave_weights)):
            state.wave_weights[output, wave] = 0.0
    for output, sums in enumerate(state.wave_sums):
        sums[ORIGIN] = state.target_mean[output]
        sums[AGREEMENT] = sums[SIZE] = sums[SHARE] = 0.0
        sums[NOISE] = state.totals.typical_loss / state.output_weight[output]
    state.totals.waves_since, state.totals.wave_backlog = state.totals.time, rows_held(state)


@kernel
def _normal(state: State) -> float:
    """Box and Muller's (1958) transform."""
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(state.random)))
    return radius * math.cos(2.0 * math.pi * uniform(state.random))


@kernel
def _learn_share(state: State, y: Floats) -> None:
    """On a path the next row flatters the rules, so the waves get the root of their share."""
    for output, sums in enumerate(state.wave_sums):
        weight = state.row_weight[0] * state.output_weight[output] / state.totals.target_variance
        difference = state.wave_answer[output] - state.mixed[output]
        miss = y[output] - state.mixed[output]
        sums[AGREEMENT] = SHARE_DECAY * sums[AGREEMENT] + weight * difference * miss
        sums[SIZE] = SHARE_DECAY * sums[SIZE] + weight * difference * difference
        share = min(max(sums[AGREEMENT] / (sums[SIZE] + 1e-300), 0.0), 1.0)
        sums[SHARE] = math.sqrt(share) if follows_path(state) else share


@kernel
def _learn_stored(state: State, place: int) -> None:
    """Pass over a row that came after the fresh start, or that a change has put in doubt."""
    totals, y = state.totals, state.output_work
    first = totals.changed_at if totals.next_review > 0 else 0
    is_due = first <= state.window_time[place] < totals.waves_since
    x, weight = recall(state, place, state.recalled_x), state.window_weight[place]
    if is_due and weight > 0.0 and _is_tame(state, x) and _lay_out(state, x):
        for output in range(len(y)):
            y[output] = state.window_y[output, place]
        _update(state, y, weight)


@summing_kernel
def _update(state: State, y: Floats, weight: float) -> None:
    """w ← w + ge/s and P ← P − gg'/s, where g = Pφ and s = 1/m + φ'g."""
    terms, gain, variance = state.wave_work[TERMS], state.wave_work[GAIN], 1.0 / weight
    for wave in range(len(terms)):
        line, total = state.wave_covariance[wave], 0.0
        for other in range(len(terms)):
            total += line[other] * terms[other]
        gain[wave] = total
        variance += total * terms[wave]
    step = 1.0 / max(variance, 1.0 / weight)
    for wave in range(len(terms)):
        line, pull = state.wave_covariance[wave], step * gain[wave]
        for other in range(len(terms)):
            line[other] -= pull * gain[other]
    for output in range(len(y)):
        miss = _tamed(state.wave_sums[output], y[output] - _answer(state, output), step)
        weights, pull = state.wave_weights[output], step * miss
        for wave in range(len(terms)):
            weights[wave] += pull * gain[wave]


@kernel
def _tamed(sums: Floats, miss: float, step: float) -> float:
    """Return the miss, pulled in. Its variance is the noise's over `step`."""
    noise = sums[NOISE] if sums[NOISE] > 0.0 else miss * miss * step
    sums[NOISE] = noise + NOISE_RATE * (min(miss * miss * step, MOST_NOISE * noise) - noise)
    limit = LARGEST_MISS * math.sqrt(noise / step)
    return min(max(miss, -limit), limit)
