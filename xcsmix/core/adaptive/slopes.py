"""The prediction's slopes, by central differences, so that they take in all that adjusts it."""

import math

from xcsmix.core.adaptive.step import predict
from xcsmix.core.adaptive.system import Adaptive
from xcsmix.core.compiler.jit import entry, kernel
from xcsmix.core.corrections.blend import ANSWER
from xcsmix.core.corrections.forecast import correct_but_for_profiles
from xcsmix.core.data.records import Floats
from xcsmix.core.guided.members import predict_members
from xcsmix.core.xcs.mixing.mix import combine

STEP = 1e-6  # in spans
LEAST_STEP = 1e-14  # as a share of the value, which rounding must not swallow


@entry
def measure_slopes(system: Adaptive, X: Floats, slopes: Floats) -> None:
    """Fill `slopes[row, output, feature]`, with NaN for a symbol or a missing value."""
    stream, forecast = system.population.stream, system.corrections.forecast
    x = stream.recalled_x
    for row in range(len(X)):
        for j in range(len(x)):
            x[j] = X[row, j]
        predict(system, x, False)
        for j in range(len(x)):
            has_slope = stream.symbol_count[j] == 0 and not math.isnan(x[j])
            for output in range(slopes.shape[1]):
                slopes[row, output, j] = 0.0 if has_slope else math.nan
            if not has_slope:
                continue
            step = max(STEP * (stream.span[j] or 1.0), LEAST_STEP * abs(x[j]))
            ends = x[j] - step, x[j] + step
            for side in range(2):
                x[j] = ends[side]
                _predict_beside(system, x)
                for output in range(slopes.shape[1]):
                    rise = forecast[ANSWER, output] - slopes[row, output, j]
                    slopes[row, output, j] = rise / (ends[1] - ends[0]) if side else rise
            x[j] = X[row, j]


@kernel
def _predict_beside(system: Adaptive, x: Floats) -> None:
    """Without fading, keep the set and its weights: a difference across a jump is no slope."""
    p, guided, corrections = system.population, system.guided, system.corrections
    found = system.monitor.findings
    if guided.fading or p.n_members == 0:
        predict(system, x, False)
        return
    predict_members(p, guided, x, False)
    combine(p)
    correct_but_for_profiles(p, corrections, found, x)
