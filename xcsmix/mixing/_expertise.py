"""A rule's area of expertise, as a score that is linear in the input: v₀ + v·z.

The rule keeps its own running frame z = (x − centre) / spread, so that the score needs no units,
depends on x under constant local models too, and means the same to offspring as to the parent.
A rule's state is its count of rows, v₀, two notes of the mixer's, and then v, centre and spread.
"""

import math

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Floats

COUNT, INTERCEPT, NOTES, SLOPES = 0, 1, (2, 3), 4
SLOPE_RATE = 0.1  # slopes are many, so each learns more slowly than the intercept
FRAME_MEMORY = 200.0  # rows
FEATURE_LIMIT = 4.0  # in mean absolute deviations
LEAST_SPREAD = 1e-150  # a spread of zero marks a feature that the rule has not seen


def state_size(features: int) -> int:
    return SLOPES + 3 * features


@kernel
def standardise(value: float, centre: float, spread: float) -> float:
    if math.isnan(value) or spread == 0.0:
        return 0.0
    return min(max((value - centre) / spread, -FEATURE_LIMIT), FEATURE_LIMIT)


@kernel
def score(state: Floats, x: Floats) -> float:
    slopes, centre, spread = state[SLOPES:], state[SLOPES + len(x) :], state[SLOPES + 2 * len(x) :]
    total = state[INTERCEPT]
    for j in range(len(x)):
        total += slopes[j] * standardise(x[j], centre[j], spread[j])
    return total


@kernel
def move_score(state: Floats, x: Floats, step: float, kept: float) -> None:
    """Shrink (v₀, v) to the share `kept`, add step·(1, SLOPE_RATE·z), and let the frame see x."""
    slopes, centre, spread = state[SLOPES:], state[SLOPES + len(x) :], state[SLOPES + 2 * len(x) :]
    if not math.isfinite(step):
        step = 0.0  # An error's square has overflowed.
    state[INTERCEPT] = kept * state[INTERCEPT] + step
    state[COUNT] = min(state[COUNT] + 1.0, FRAME_MEMORY)
    rate = 1.0 / state[COUNT]
    for j in range(len(x)):
        slopes[j] = kept * slopes[j] + SLOPE_RATE * step * standardise(x[j], centre[j], spread[j])
        if math.isnan(x[j]):
            continue
        if spread[j] == 0.0:
            centre[j] = x[j]
        deviation = x[j] - centre[j]
        centre[j] += rate * deviation
        spread[j] = max(spread[j] + rate * (abs(deviation) - spread[j]), LEAST_SPREAD)
