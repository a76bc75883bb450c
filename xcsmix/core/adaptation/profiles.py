"""A fine additive profile along each numeric feature.

An average of rules cannot follow many small steps in each of several features, as a sum of trees
can. So a feature's range is cut into `PROFILE_BINS`, and each bin keeps the mean of what the rest
of the prediction has missed. That is shrunk as in `effects`, but a profile counts only once its
variance is clearly above zero. The rules never see it.
"""

import math

from xcsmix.core.adaptation.effects import shrinkage
from xcsmix.core.adaptation.tails import corrects_tails
from xcsmix.core.compiler.jit import kernel
from xcsmix.core.conditions.index import bin_of
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import NUMERIC_BINS, PROFILE_BINS, State
from xcsmix.core.stream.movement import is_ordered
from xcsmix.core.stream.survey import EARLY_ROWS

PRODUCT, SQUARE, PRODUCT_SQUARE, ROWS, BETWEEN = range(5)  # of `profile_sums`
AGREEMENT, SIZE = range(2)  # of `profile_gain`
PARTS = PROFILE_BINS // NUMERIC_BINS
BIN_MEMORY, SUMS_MEMORY, GAIN_DECAY = 500.0, 20_000.0, 0.9995
DOUBT = 1.5  # standard errors that are taken off a profile's variance
LARGEST_MISS = 4.0  # in typical errors
MOST_GAIN = 1.5
REVIEW_INTERVAL = 16  # rows


@kernel
def read_profiles(state: State, x: Floats) -> None:
    """Set `profile` to the sum over the features."""
    for output in range(len(state.profile)):
        state.profile[output] = 0.0
    for j in range(len(state.profiles)):
        place = _place(state, j, x[j]) if state.profile_sums[j, BETWEEN] > 0.0 else -1
        if place >= 0:
            trust = _trust(state, j, place)
            for output in range(len(state.profile)):
                state.profile[output] += trust * state.profiles[j, place, output]


@kernel
def profile_gain(state: State) -> float:
    """Return the slope of the misses on `profile`. It falls as the rules learn the same."""
    agreement, size = state.profile_gain[AGREEMENT], state.profile_gain[SIZE]
    return min(max(agreement / size, 0.0), MOST_GAIN) if size > 0.0 else 0.0


@kernel
def _place(state: State, j: int, value: float) -> int:
    """Cut each bin of the index evenly, and the open last one like the one before. Else -1."""
    edges = state.bin_edges[j]
    if state.symbol_count[j] > 0 or not value >= edges[0]:
        return -1
    coarse = bin_of(state, j, value)
    upper = min(coarse + 1, NUMERIC_BINS - 1)
    past, width = value - edges[coarse], edges[upper] - edges[upper - 1]
    if past > width:
        return -1
    return coarse * PARTS + min(int(PARTS * (past / (width + 1e-300))), PARTS - 1)


@kernel
def _trust(state: State, j: int, place: int) -> float:
    sums = state.profile_sums[j]
    return shrinkage(state.profile_counts[j, place], sums[BETWEEN], sums[SQUARE])


@kernel
def learn_profiles(state: State, x: Floats, y: Floats) -> None:
    """While the rows are in order, neighbours share their misses, so the means are only judged."""
    if len(state.profiles) == 0 or state.totals.time <= EARLY_ROWS:
        return
    misses, weight, is_frozen = state.output_work, state.row_weight[0], is_ordered(state)
    _learn_gain(state, y, misses)
    for j in range(len(state.profiles)):
        place = _place(state, j, x[j])
        if place < 0:
            continue
        sums, means = state.profile_sums[j], state.profiles[j, place]
        count = min(state.profile_counts[j, place], BIN_MEMORY)
        trust, product, square = _trust(state, j, place), 0.0, 0.0
        for output in range(len(y)):
            miss = misses[output] + trust * means[output]
            product += state.output_weight[output] * miss * means[output]
            square += state.output_weight[output] * miss * miss
            if not is_frozen:
                means[output] += weight / (count + weight) * (miss - means[output])
        if not is_frozen:
            state.profile_counts[j, place] = count + weight
        if count > 0.0:
            _judge(state, sums, product, square)


@kernel
def _learn_gain(state: State, y: Floats, misses: Floats) -> None:
    """Leave in `misses` what the rules, the effects and all of `profile` have missed."""
    gain, weight = state.profile_gain, state.row_weight[0]
    has_long_tail = corrects_tails(state)  # which it would be a bias to cut off
    gain[AGREEMENT], gain[SIZE] = GAIN_DECAY * gain[AGREEMENT], GAIN_DECAY * gain[SIZE]
    for output in range(len(y)):
        share, own = state.output_weight[output], state.profile[output]
        limit = LARGEST_MISS * math.sqrt(state.totals.typical_loss / (share * len(y)))
        miss = y[output] - state.mixed[output] - state.effect[output]
        miss = miss if has_long_tail else min(max(miss, -limit), limit)
        gain[AGREEMENT] += weight * share * own * miss / state.totals.target_variance
        gain[SIZE] += weight * share * own * own / state.totals.target_variance
        misses[output] = miss - own


@kernel
def _judge(state: State, sums: Floats, product: float, square: float) -> None:
    """The sums are in units of the target's variance, so that no fourth power overflows."""
    unit, weight = 1.0 / state.totals.target_variance, state.row_weight[0]
    product, square = min(max(product * unit, -1e6), 1e6), min(square * unit, 1e6)
    rate = weight / (sums[ROWS] + weight)
    sums[ROWS] = min(sums[ROWS] + 0.5, SUMS_MEMORY)  # so later rows count for more
    sums[PRODUCT] += rate * (product - sums[PRODUCT])
    sums[SQUARE] += rate * (square - sums[SQUARE])
    sums[PRODUCT_SQUARE] += rate * (product * product - sums[PRODUCT_SQUARE])
    if state.totals.time % REVIEW_INTERVAL == 0:
        error = math.sqrt(sums[PRODUCT_SQUARE] / (2.0 * sums[ROWS]))
        sums[BETWEEN] = max(sums[PRODUCT] - DOUBT * error, 0.0)
