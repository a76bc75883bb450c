"""Putting back the mean of rare large targets.

Rules are taught clipped targets, and the mixer favours those that have met no large one. Both
keep a wild value from doing harm, but bias the mean where large values are part of the truth.
So if the large misses keep falling on one side, the mean residual is added to the prediction.
"""

import math

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Floats
from xcsmix.core.monitor.findings import MOST_EFFORT, Findings, has_covariate_shift
from xcsmix.core.monitor.tails import (
    GAP,
    LEVEL,
    RECENT_LEVEL,
    RECENT_SPREAD,
    RESIDUAL,
    ROWS,
    SQUARE,
    Tails,
    tail_trust,
)
from xcsmix.core.xcs.population import Population


@kernel
def add_bias(p: Population, tails: Tails, found: Findings, prediction: Floats) -> None:
    """Add the bias, most of it where the spread and, for a target from zero up, the level are."""
    for output in range(len(prediction)):
        sums = tails.sums[output]
        trust, bias = tail_trust(sums), sums[RESIDUAL]
        if trust == 0.0:
            continue
        if not has_covariate_shift(found):
            # The rules make up more or less of it themselves, as large targets come and go.
            most = abs(bias) + 2.0 * math.sqrt(sums[SQUARE] / sums[ROWS])
            bias -= min(max(sums[RECENT_LEVEL] - sums[LEVEL], -most), most)
        heed = min(MOST_EFFORT * found.needed_share, 1.0)  # a few rare events make spreads jump
        share = 1.0 + heed * (_share(p.spread[output], sums[RECENT_SPREAD]) - 1.0)
        if sums[RECENT_LEVEL] > max(-2.0 * p.stream.least_target[output], 0.0):
            by_level = _share(prediction[output], sums[RECENT_LEVEL])
            share = (share + by_level) / 2.0 if bias > 0.0 else by_level
        prediction[output] += trust * bias * share


@kernel
def _share(value: float, mean: float) -> float:
    return min(max(value / mean, 0.0), GAP) if mean > 0.0 else 1.0
