"""Keeping wild targets from the rules, the window and the target's scale."""

import math
from typing import Annotated

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.fields import Saved, Setting, greatest
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Floats
from xcsmix.core.monitor.findings import Findings, has_covariate_shift
from xcsmix.core.monitor.order import LATEST_ROWS, Order
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import FIRST_ROWS, Stream
from xcsmix.core.xcs.rows.survey import sort_sample
from xcsmix.core.xcs.rows.window import ROUNDING

RUN_ROWS, SHIFT_ROWS = 3, 5
TRIMMED = 2


class Outliers(Part, name="outliers"):
    outlier_limit: Annotated[float, Setting()]  # in standard deviations of the target
    is_lifted: Annotated[bool, Saved(merge=greatest)]  # `fit` found that they can be foreseen

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        return {} if options["outlier_limit"] else None


@kernel
def clip_outlier(
    p: Population,
    outliers: Outliers,
    found: Findings,
    order: Order | None,
    target: Floats,
    answer: Floats,
) -> None:
    """Pull the target in to a limit around the answer. The first rows are reviewed afterwards.

    Targets that stay wild, at one time or in one place, widen the limit until it lets them in.
    """
    for output in range(len(target)):
        scale = max(math.sqrt(p.stream.target_variance[output]), p.spread[output])
        reach = _limit(outliers) * scale if p.stream.time >= FIRST_ROWS else 0.0
        value, expected = target[output], answer[output]
        # A target that has been constant has no scale yet, only rounding errors.
        if ROUNDING * abs(expected) < reach < abs(value - expected):
            edge = expected + math.copysign(reach, value - expected)
            if not (
                order
                and has_covariate_shift(found)
                and _ends_a_run(p.stream, order, output, value, edge)
            ):
                target[output] = edge


@kernel
def _ends_a_run(stream: Stream, order: Order, output: int, value: float, edge: float) -> bool:
    """Return whether the last few targets lay past the edge too, as in a new region."""
    is_run = True
    for age in range(1, RUN_ROWS):
        earlier = order.latest_y[output, (stream.time - age) % LATEST_ROWS]
        is_run &= earlier > edge if value > edge else earlier < edge
    return is_run


@kernel
def clip_first_rows(stream: Stream, outliers: Outliers) -> bool:
    """Pull in any wild target among the first rows, and return whether there was one."""
    limit, was_wild = _limit(outliers), False
    if limit == 0.0 or stream.window_y.shape[1] < FIRST_ROWS:
        return False
    for output in range(len(stream.window_y)):
        targets = stream.window_y[output][:FIRST_ROWS]
        sort_sample(targets, stream.sample)
        low, high = stream.sample[TRIMMED], stream.sample[FIRST_ROWS - 1 - TRIMMED]
        reach = 2.0 * limit * (high - low)
        for row in range(FIRST_ROWS):
            if reach > 0.0 and not low - reach <= targets[row] <= high + reach:
                targets[row], was_wild = min(max(targets[row], low), high), True
                stream.target_mean[output] = (low + high) / 2.0
                stream.target_variance[output] = ((high - low) / 2.0) ** 2
    return was_wild


@kernel
def admit_shift(p: Population, outliers: Outliers, order: Order) -> bool:
    """Move the whole model to the latest targets if all are past the limit. Return whether it did.

    Otherwise they would be clipped for hundreds of rows, while the limit widened.
    """
    stream = p.stream
    if _limit(outliers) == 0.0:
        return False
    has_shifted = False
    for output in range(len(stream.target_mean)):
        latest = stream.sample[len(stream.sample) - SHIFT_ROWS :]
        for age in range(SHIFT_ROWS):
            latest[age] = order.latest_y[output, (stream.time - 1 - age) % LATEST_ROWS]
        sort_sample(latest, stream.sample)
        middle, variance = stream.sample[SHIFT_ROWS // 2], stream.target_variance[output]
        nearest = math.inf
        for target in stream.sample[:SHIFT_ROWS]:
            nearest = min(nearest, (target - stream.target_mean[output]) ** 2)
        if nearest <= _limit(outliers) ** 2 * variance:
            continue
        for k in range(len(p.rules)):
            p.weights[k, output, 0] += middle - stream.target_mean[output]
        spread = (stream.sample[SHIFT_ROWS - 2] - stream.sample[1]) / 2.0
        stream.target_mean[output], stream.target_variance[output] = (
            middle,
            max(variance, spread**2),
        )
        has_shifted = True
    return has_shifted


@kernel
def _limit(outliers: Outliers) -> float:
    return 0.0 if outliers.is_lifted else outliers.outlier_limit
