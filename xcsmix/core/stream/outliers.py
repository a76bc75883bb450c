"""Keeping wild targets from the rules, the window and the target's scale."""

import math

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import ANSWER, State
from xcsmix.core.stream.window import sort_sample

FIRST_ROWS = 16  # these pass unchecked, since they set the scale, and are reviewed afterwards
TRIMMED = 2
ROUNDING = 1e-13


@kernel
def clip_outlier(state: State, y: Floats, target: Floats) -> Floats:
    """Copy y to `target`, pulled in to a limit around the prediction.

    Targets that stay wild, at one time or in one place, widen the limit until it lets them in.
    """
    for output in range(len(y)):
        scale = max(math.sqrt(state.target_variance[output]), state.spread[output])
        reach = _limit(state) * scale if state.totals.time >= FIRST_ROWS else 0.0
        value, expected = y[output], state.forecast[ANSWER, output]
        # A target that has been constant has no scale yet, only rounding errors.
        if ROUNDING * abs(expected) < reach < abs(value - expected):
            value = expected + math.copysign(reach, value - expected)
        target[output] = value
    return target


@kernel
def clip_first_rows(state: State) -> bool:
    """Pull in any wild target among the first rows, and return whether there was one."""
    limit, was_wild = _limit(state), False
    if limit == 0.0 or state.window_y.shape[1] < FIRST_ROWS:
        return False
    for output in range(len(state.window_y)):
        targets = state.window_y[output][:FIRST_ROWS]
        sort_sample(targets, state.sample)
        low, high = state.sample[TRIMMED], state.sample[FIRST_ROWS - 1 - TRIMMED]
        reach = 2.0 * limit * (high - low)
        for row in range(FIRST_ROWS):
            if reach > 0.0 and not low - reach <= targets[row] <= high + reach:
                targets[row], was_wild = min(max(targets[row], low), high), True
                state.target_mean[output] = (low + high) / 2.0
                state.target_variance[output] = ((high - low) / 2.0) ** 2
    if was_wild:
        state.totals.typical_loss = 0.0
    return was_wild


@kernel
def _limit(state: State) -> float:
    return 0.0 if state.totals.limit_lifted else state.settings.outlier_limit
