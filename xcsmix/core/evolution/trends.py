"""Wide rules at the front of a feature that advances, such as the date.

Beyond the inputs' range the mixer trusts only rules whose rows span several times the distance.
But those predict the next row badly, so selection alone would lose them. So a few are always being
bred, over longer and shorter stretches of the past, and each is spared while it is young.
"""

import numpy as np

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.compiler.native import highest_bit
from xcsmix.core.conditions.operators import open_condition
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import State
from xcsmix.core.stream.movement import creeps

STRETCHES = (1.0, 0.7, 0.45, 0.3)  # of the feature's range
BIRTH_BITS = 5  # so 2⁵ are born while the stream doubles
SHORTEST_WAIT = 4  # rows
SPARED_SHARE = 0.13  # of the stream, in which each of the stretches has its turn
FRONT = 0.02  # of the range


@kernel
def trend_is_due(state: State) -> bool:
    return state.totals.time % _wait(state) == 0


@kernel
def _wait(state: State) -> int:
    doubled_at = 1 << highest_bit(np.uint64(state.totals.time | 1))
    return max(doubled_at >> BIRTH_BITS, SHORTEST_WAIT)


@kernel
def span_trend(state: State, k: int, x: Floats) -> bool:
    """Give rule k the latest stretch of each advancing feature. Return whether there is one."""
    stretch, advances = STRETCHES[state.totals.time // _wait(state) % len(STRETCHES)], False
    open_condition(state, k)
    for j in range(len(x)):
        extent = state.highest[j] - state.lowest[j]
        is_rising = state.highest[j] - x[j] < FRONT * extent
        is_falling = x[j] - state.lowest[j] < FRONT * extent
        if (is_rising or is_falling) and state.symbol_count[j] == 0 and creeps(state, j):
            advances = True
            if is_rising and stretch < 1.0:
                state.lower[k, j] = x[j] - stretch * extent
            elif stretch < 1.0:
                state.upper[k, j] = x[j] + stretch * extent
    return advances


@kernel
def is_spared(state: State, k: int) -> bool:
    rule, time = state.rules[k], state.totals.time
    return rule.is_trend and time - rule.born < SPARED_SHARE * time
