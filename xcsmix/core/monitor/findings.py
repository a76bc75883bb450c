"""The one record of what has been found out about the stream."""

from typing import Annotated

import numpy as np

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.fields import (
    PAST,
    Derived,
    Saved,
    Scratch,
    Setting,
    average,
    first,
    greatest,
    least,
)
from xcsmix.core.data.parts import Part
from xcsmix.core.data.records import Flags, Floats
from xcsmix.core.xcs.rows.stream import Stream

NO_SIGNAL, SUSPICION, ALARM, FALSE_ALARM, REVIEW = range(5)
MOST_EFFORT = 4


class Findings(Part, name="findings"):
    stream: Stream
    # What the user has said: whether the relation may change, and whether to heed covariate shift.
    drift: Annotated[bool, Setting()]
    keeps_regions: Annotated[bool, Setting()]

    # Covariate shift: the inputs move, as with the seasons, along a path or through a sorted file.
    moved_until: Annotated[int, Saved()]  # the time until which they count as moving
    # What the last review of the order found: see `review`.
    is_sorted: Annotated[bool, Saved()]  # by the target, however roughly
    is_muted: Annotated[Flags, Saved("features", merge=least)]  # it creeps, and tells nothing
    order_tells: Annotated[bool, Saved(merge=greatest)]  # so no feature will be muted
    has_copies: Annotated[bool, Saved()]  # rows come again with the same targets
    # Of the ordinary rows: below 1 where a few others tell most.
    needed_share: Annotated[float, Saved(fill=1, merge=average, within=(1e-18, 1))]
    has_runs: Annotated[bool, Saved()]  # neighbouring errors are correlated
    # A feature whose values name series, each with runs of its own, or -1.
    series_feature: Annotated[int, Saved(fill=-1, within=(-1, "feature"))]
    has_long_tail: Annotated[bool, Derived()]  # the large errors fall on one side

    typical_loss: Annotated[float, Saved(merge=average)]
    uncapped_loss: Annotated[float, Saved(merge=average)]  # with the rare large losses

    # The last change of concept.
    last_alarm: Annotated[int, Saved(within=PAST)]
    changed_at: Annotated[int, Saved(within=PAST)]
    range_before: Annotated[Floats, Saved("features", 2, fill=np.nan, merge=first)]  # of the inputs
    next_outdating: Annotated[int, Saved()]  # of the rows from before it; 0 if none is due
    signal: Annotated[int, Scratch()]  # for the engine to act on


@kernel
def inputs_move(found: Findings) -> bool:
    return found.stream.time < found.moved_until


@kernel
def may_drift(found: Findings) -> bool:
    """Return whether later rows may overrule earlier ones."""
    return found.drift and not found.is_sorted


@kernel
def has_covariate_shift(found: Findings) -> bool:
    """Return whether the latest rows may not stand for all."""
    return found.keeps_regions and (inputs_move(found) or not may_drift(found))


@kernel
def follows_present(found: Findings) -> bool:
    """Return whether the latest errors tell of the next."""
    return found.has_runs or found.series_feature >= 0


@kernel
def is_ordered(found: Findings) -> bool:
    """Return whether neighbouring rows are alike, in their inputs, targets or errors."""
    return found.is_sorted or found.has_runs or inputs_move(found)


@kernel
def has_misleading_order(found: Findings) -> bool:
    """Return whether the rows are in an order that is not time's, so that errors mislead."""
    return is_ordered(found) and not may_drift(found)


@kernel
def effort(found: Findings) -> float:
    """Rare events are noisy, so the time that sampling saves goes into more rows and rules."""
    return min(1.0 / found.needed_share, MOST_EFFORT)


@kernel
def follows_change(found: Findings, x: Floats) -> bool:
    """Return whether inputs have been like x only since the last change, as with a later date."""
    is_later = False
    for j in range(len(x) if found.last_alarm != 0 and has_covariate_shift(found) else 0):
        is_later |= x[j] < found.range_before[j, 0] or x[j] > found.range_before[j, 1]
    return is_later


@kernel
def begin_watch(found: Findings) -> None:
    """The engine has acted on the last signal."""
    found.signal = NO_SIGNAL
