"""Storing a row, and following the scale of the targets."""

import math

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.random import below
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.conditions.symbols import symbol_bit
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import Stream

TARGET_MEMORY = 2000
WEIGHT_MEMORY = 100_000
ROUNDING = 1e-13  # as a share of a target


@kernel
def rows_held(stream: Stream) -> int:
    return min(stream.time, stream.window_x.shape[1])


@kernel
def random_row(p: Population) -> int:
    """Return the place in the window of a random recent row. There must be one."""
    return below(p.random, rows_held(p.stream))


@kernel
def remember(stream: Stream, x: Floats, y: Floats, action: int) -> int:
    """Store a row over the oldest, and advance the time. Return its place."""
    place = stream.time % stream.window_x.shape[1]
    store_row(stream, place, x, y, action)
    stream.time += 1
    return place


@kernel
def store_row(stream: Stream, place: int, x: Floats, y: Floats, action: int) -> None:
    for j in range(len(x)):
        stream.window_x[j, place] = x[j]
    for output in range(len(y)):
        stream.window_y[output, place] = y[output]
    for output in range(len(stream.extra)):
        stream.window_extra[output, place] = stream.extra[output]
    stream.window_action[place] = action
    stream.window_time[place], stream.window_weight[place] = stream.time, stream.row_weight

    for j in stream.symbolic_features:
        stream.symbols_seen[j] |= symbol_bit(x[j])


@kernel
def recall(stream: Stream, place: int, x: Floats) -> Floats:
    """Copy into x the input at a place in the window, and return x."""
    for j in range(len(x)):
        x[j] = stream.window_x[j, place]
    return x


@kernel
def track_range(stream: Stream, x: Floats, y: Floats) -> None:
    for j in range(len(x)):
        stream.lowest[j] = x[j] if x[j] < stream.lowest[j] else stream.lowest[j]
        stream.highest[j] = x[j] if x[j] > stream.highest[j] else stream.highest[j]
    for output in range(len(y)):
        stream.least_target[output] = min(stream.least_target[output], y[output])


@kernel
def weigh_row(p: Population, weight: float) -> None:
    """Set `row_weight` in units of the mean weight, so that only the ratios of weights matter.

    A fixed population keeps the first row's as its unit, which leaves its least squares exact.
    """
    stream = p.stream
    if p.settings.evolves or stream.mean_weight == 0.0:
        rows = min(stream.time + 1, WEIGHT_MEMORY) if stream.mean_weight > 0.0 else 1
        stream.mean_weight += (weight - stream.mean_weight) / rows
    stream.row_weight = min(max(weight / stream.mean_weight, 1e-30), 1e30)


@kernel
def track_target(p: Population, y: Floats) -> None:
    """Update the targets' running mean and variance, which give errors their unit.

    Several outputs are pooled in the units of the first that varies, so that none outweighs
    the others by its units alone. Class indicators share a unit already.
    """
    stream = p.stream
    weight = stream.row_weight
    rate = weight / (min(stream.time, TARGET_MEMORY - 1) + weight)
    unit = 0.0
    for output in range(len(y)):
        deviation = y[output] - stream.target_mean[output]
        stream.target_mean[output] += rate * deviation
        variance = (1.0 - rate) * (stream.target_variance[output] + rate * deviation * deviation)
        stream.target_variance[output] = variance
        if p.settings.one_hot or unit == 0.0:
            unit += variance
    for output in range(len(y)):
        variance = stream.target_variance[output]
        if p.settings.one_hot or variance == 0.0:
            stream.output_weight[output] = 1.0
        else:
            stream.output_weight[output] = min(unit / variance, 1e200) / len(y)
    stream.pooled_variance = max(unit, 1e-280)


@kernel
def record_error(stream: Stream, y: Floats, answer: Floats, spread: Floats) -> None:
    """Note what was said of a row and how it turned out, for the intervals."""
    place = stream.time % stream.window_x.shape[1]
    for output in range(len(stream.window_residual)):
        residual = standardised_residual(y[output] - answer[output], spread[output])
        stream.window_residual[output, place] = residual
        stream.window_spread[output, place] = spread[output]


@kernel
def standardised_residual(miss: float, spread: float) -> float:
    return min(max(miss / spread, -1e9), 1e9) if 0.0 < spread < math.inf else math.nan
