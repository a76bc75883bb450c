"""Putting back the mean of rare large targets.

Rules are taught clipped targets, and the mixer favours those that have met no large one. Both
keep a wild value from doing harm, but bias the mean where large values are part of the truth.
So if the large misses keep falling on one side, the residual is regressed on the prediction,
and that line is added.
"""

import math

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import State

ROWS, RESIDUAL, LEVEL, LEVEL_VARIANCE, COVARIANCE, SIZE, SQUARE = range(7)
NET_MISSES, MISSES, RUN, LARGEST = range(7, 11)
KEPT_MISSES = 3  # the largest so far. A miss counts for at most
GAP = 10.0  # this many times the least of them, so up to three wild targets stay out
LARGE_MISS = 4.0  # in mean absolute errors
HEAVY_MISS = 5.0  # in deviations of the target
LONGEST_RUN = 2  # of large misses; a longer one is a shift
DOUBTED, BELIEVED = 2.0, 3.0  # standard errors by which one side leads
STEEPEST = 3.0
MEMORY = 50_000
SETTLING_ROWS = 50


@kernel
def add_tails(state: State, prediction: Floats) -> None:
    for output in range(len(prediction)):
        sums, level = state.tail_sums[output], prediction[output]
        trust = min((_lead(sums) - DOUBTED) / (BELIEVED - DOUBTED), 1.0)
        if trust > 0.0:
            slope = min(max(sums[COVARIANCE] / (sums[LEVEL_VARIANCE] + 1e-300), -1.0), STEEPEST)
            prediction[output] += trust * (sums[RESIDUAL] + slope * (level - sums[LEVEL]))
            if state.least_target[output] >= 0.0:
                prediction[output] = max(prediction[output], min(level, 0.0))


@kernel
def _lead(sums: Floats) -> float:
    return abs(sums[NET_MISSES]) / math.sqrt(sums[MISSES] + 1.0)


@kernel
def has_heavy_tail(state: State) -> bool:
    """Return whether misses fall on one side that are large even beside the target's spread."""
    is_heavy = False
    for output in range(len(state.tail_sums)):
        sums, least = state.tail_sums[output], HEAVY_MISS**2 * state.target_variance[output]
        is_heavy |= _lead(sums) > BELIEVED and sums[LARGEST + KEPT_MISSES - 1] ** 2 > least
    return is_heavy


@kernel
def learn_tails(state: State, y: Floats, is_fair: bool) -> None:
    """Add a row to the sums. They start again after a change, or a row that is no fair test."""
    totals = state.totals
    is_settled = totals.time - totals.last_alarm > SETTLING_ROWS and is_fair
    for output in range(len(y)):
        sums, miss = state.tail_sums[output], y[output] - state.uncalibrated[output]
        if not is_settled:
            for place in range(len(sums)):
                sums[place] = 0.0
            continue
        is_large = abs(miss) > LARGE_MISS * sums[SIZE] > 0.0
        sums[RUN] = sums[RUN] + 1.0 if is_large else 0.0
        if LONGEST_RUN < sums[RUN] < SETTLING_ROWS:
            continue
        reach = GAP * _note_miss(sums[LARGEST:], abs(miss))
        sums[ROWS] = min(sums[ROWS] + 0.5, MEMORY)  # so later rows count for more
        rate = state.row_weight[0] / (sums[ROWS] + state.row_weight[0])
        miss = min(max(miss, -reach), reach)
        residual = miss - sums[RESIDUAL]
        sums[SIZE] += rate * (abs(miss) - sums[SIZE])
        sums[SQUARE] += rate * (miss * miss - sums[SQUARE])
        level = state.uncalibrated[output] - sums[LEVEL]
        sums[RESIDUAL] += rate * residual
        sums[LEVEL] += rate * level
        sums[LEVEL_VARIANCE] = (1.0 - rate) * (sums[LEVEL_VARIANCE] + rate * level * level)
        sums[COVARIANCE] = (1.0 - rate) * (sums[COVARIANCE] + rate * level * residual)
        sums[NET_MISSES] = (1.0 - rate) * sums[NET_MISSES] + is_large * math.copysign(1.0, miss)
        sums[MISSES] = (1.0 - rate) * sums[MISSES] + is_large
        if _lead(sums) > BELIEVED:
            # Widen the outlier limit now. If it crept up, so would the rules, ahead of the line.
            state.target_variance[output] = max(state.target_variance[output], sums[SQUARE])


@kernel
def _note_miss(largest: Floats, miss: float) -> float:
    """Enter a miss among the largest, and return the least of them from before."""
    least = largest[KEPT_MISSES - 1]
    for rank in range(KEPT_MISSES):
        largest[rank], miss = max(largest[rank], miss), min(largest[rank], miss)
    return least
