"""Keeping wild targets from the rules, the window and the target's scale."""

import math
from typing import Annotated

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.fields import COUNT, FINITE, Saved, Setting, greatest, summed
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Floats
from xcsmix.core.monitor.findings import Findings, has_covariate_shift, may_drift
from xcsmix.core.monitor.order import LATEST_ROWS, Order
from xcsmix.core.monitor.tails import Tails, tail_trust
from xcsmix.core.monitor.wild_start import LONGEST_BURST
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import FIRST_ROWS, Stream
from xcsmix.core.xcs.rows.survey import sort_sample
from xcsmix.core.xcs.rows.window import ROUNDING

RUN_ROWS, SHIFT_ROWS = 3, 5
TRIMMED = 2
FOLLOWED_BURST = 8  # rows, after which the answer follows them meanwhile
ALIKE = 10.0  # the most that two bursts of a kind differ by, as a factor


class Outliers(Part, name="outliers"):
    tails: Tails | None
    outlier_limit: Annotated[float, Setting()]  # in standard deviations of the target
    is_lifted: Annotated[bool, Saved(merge=greatest)]  # `fit` found that they can be foreseen

    passed: Annotated[int, Saved(merge=summed, within=COUNT)]
    # Wild targets in a row: how many, their last miss, and that of the burst before.
    burst_rows: Annotated[int, Saved(within=COUNT)]
    burst_miss: Annotated[Floats, Saved("outputs", within=FINITE)]
    has_recurred: Annotated[bool, Saved()]  # the last two were alike
    lone_miss: Annotated[Floats, Saved("outputs", within=FINITE)]  # the last, in a burst or not
    former_miss: Annotated[Floats, Saved("outputs", within=FINITE)]

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        return {} if options["outlier_limit"] else None


@kernel
def clip_outlier(
    p: Population, outliers: Outliers, found: Findings, order: Order | None, answer: Floats
) -> bool:
    """Pull `target` in to a limit around the answer. Return whether the row may be learned.

    Targets that stay wild, at one time or in one place, widen the limit until it lets them in. So
    the first of a kind is passed over, and so is the rest of a burst, until it has lasted or its
    like has come twice. Even a clipped one would spoil a series, whose steps are far smaller.
    """
    is_wild, is_first, is_new = False, False, False
    for output, value in enumerate(p.target):
        miss, reach = value - answer[output], _reach(p, outliers, output)
        # A target that has been constant has no scale yet, only rounding errors.
        is_far = ROUNDING * abs(answer[output]) < reach < abs(miss)
        if is_far:
            is_wild = True
            is_first |= not _are_alike(miss, outliers.lone_miss[output])
            is_new |= not _are_alike(miss, outliers.former_miss[output])
            outliers.lone_miss[output] = miss
            edge = answer[output] + math.copysign(reach, miss)
            if not (
                order
                and has_covariate_shift(found)
                and _ends_a_run(p.stream, order, output, value, edge)
            ):
                p.target[output] = edge
        elif outliers.burst_rows > 1 and outliers.burst_miss[output] != 0.0:
            last = outliers.burst_miss[output]
            outliers.has_recurred = _are_alike(last, outliers.former_miss[output])
            outliers.former_miss[output] = last
        outliers.burst_miss[output] = miss if is_far else 0.0
    outliers.burst_rows = outliers.burst_rows + 1 if is_wild else 0
    is_passed = (is_new or not outliers.has_recurred) and 1 < outliers.burst_rows <= LONGEST_BURST
    is_passed |= is_first and not found.has_long_tail
    outliers.passed += is_passed
    return not is_passed


@kernel
def _are_alike(miss: float, earlier: float) -> bool:
    return earlier != 0.0 and 1.0 / ALIKE < miss / earlier < ALIKE


@kernel
def _reach(p: Population, outliers: Outliers, output: int) -> float:
    """The first rows set the scale, and are checked afterwards."""
    scale = max(math.sqrt(p.stream.target_variance[output]), p.spread[output])
    # Such targets recur, and so are true. What is let in cannot be taken back, so it must be sure.
    if outliers.tails and tail_trust(outliers.tails.sums[output]) == 1.0:
        scale = max(scale, outliers.tails.sums[output][-1])
    return _limit(outliers) * scale if p.stream.time >= FIRST_ROWS else 0.0


@kernel
def burst_level(outliers: Outliers, found: Findings, output: int) -> float:
    """Return what to add to an answer, in case a burst is the start of a new level."""
    is_followed = outliers.burst_rows >= FOLLOWED_BURST and may_drift(found)
    return outliers.burst_miss[output] if is_followed else 0.0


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
        outliers.burst_rows, has_shifted = 0, True
    return has_shifted


@kernel
def _limit(outliers: Outliers) -> float:
    return 0.0 if outliers.is_lifted else outliers.outlier_limit
