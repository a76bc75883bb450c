"""What the order of the rows shows: covariate shift, and a clock.

While the inputs are steady, the latest rows stand for all of them. Once they move, the latest rows
say nothing of the rest.
"""

import math
from typing import Annotated

import numpy as np

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.bits import bit
from xcsmix.core.data.fields import Saved, Setting, first, greatest
from xcsmix.core.data.memories import SHORT_MEMORY
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Floats
from xcsmix.core.monitor.findings import (
    FALSE_ALARM,
    Findings,
    has_covariate_shift,
    has_misleading_order,
    inputs_move,
)
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import NUMERIC_BINS, Stream

# What is kept of a column's steps from one row to the next.
MEAN_STEP, MEAN_SQUARE, RISES, FALLS = range(4)
TELLING_STEPS = 4  # all one way, after which a column counts as sorted
LONG_STAY = 100  # rows
PATIENCE = 2000  # rows without a sign of movement, after which the inputs count as steady
CREEP_SHARE = 0.25
LEAST_VARIETY = 0.2  # a feature that seldom differs may stand still by chance
LEAST_EXPERIENCE = 20
WATCH_INTERVAL = 32  # rows
STRIDE = 8
MISSED_ROWS = (
    25.0  # that an idle rule would surely have matched, had the inputs stayed as they were
)
LATEST_ROWS = 64
NEAR_STEPS = 20.0  # an input so many usual steps from the latest row is half like the next
BACKWARDS = 25.0  # how much further a step counts that goes against a sorted feature


class Order(Part, name="order"):
    absent_is_zero: Annotated[bool, Setting()]
    delay: Annotated[int, Setting()]  # rows between a prediction and its target
    steps: Annotated[Floats, Saved("features", 4, merge=greatest)]
    # The very latest rows as they came, at the time modulo their number.
    latest_x: Annotated[Floats, Saved("features", LATEST_ROWS, fill=np.nan, merge=first)]
    latest_y: Annotated[Floats, Saved("outputs", LATEST_ROWS, merge=first)]
    latest_weight: Annotated[Floats, Saved(LATEST_ROWS, merge=first)]

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        return {} if options["learns_from_mix"] or options["keeps_regions"] else None


@kernel
def track_steps(found: Findings, order: Order, x: Floats, y: Floats) -> None:
    """Follow each column from row to row, and note the row as the latest."""
    stream = found.stream
    time, has_clock = stream.time, False
    place, previous = time % LATEST_ROWS, (time + LATEST_ROWS - 1) % LATEST_ROWS
    for j in range(len(x)):
        if time > 0 and not found.is_muted[j]:
            steps, step = order.steps[j], gap(stream, j, x[j], order.latest_x[j, previous])
            steps[MEAN_STEP] += (step - steps[MEAN_STEP]) / min(time, SHORT_MEMORY)
            square = squared_step(stream, j, x[j], order.latest_x[j, previous])
            steps[MEAN_SQUARE] += (square - steps[MEAN_SQUARE]) / min(time, SHORT_MEMORY)
            has_clock |= _goes_one_way(steps, x[j] - order.latest_x[j, previous])
            # A long sorted column has gone on to its next value, and stays. A rare flag goes back.
            is_one_way = min(steps[RISES], steps[FALLS]) == 0 and time > LONG_STAY
            if is_one_way and not order.absent_is_zero and _settles(order, j, x[j], time):
                found.moved_until = max(found.moved_until, time + PATIENCE)
        order.latest_x[j, place] = x[j]

    for output in range(len(y)):
        order.latest_y[output, place] = y[output]
    order.latest_weight[place] = stream.row_weight * stream.mean_weight
    if has_clock:
        found.moved_until = max(found.moved_until, time + 2)


@kernel
def _settles(order: Order, j: int, value: float, time: int) -> bool:
    """Return whether the column took a new value two rows ago, and has kept it."""
    latest = order.latest_x[j]
    is_kept = value == latest[(time - 1) % LATEST_ROWS] == latest[(time - 2) % LATEST_ROWS]
    return is_kept and abs(value - latest[(time - 3) % LATEST_ROWS]) > 0.0


@kernel
def _goes_one_way(steps: Floats, step: float) -> bool:
    steps[RISES] += step > 0.0
    steps[FALLS] += step < 0.0
    return _is_sorted(steps)


@kernel
def _turns_back(order: Order, j: int, step: float) -> bool:
    steps = order.steps[j]
    return _is_sorted(steps) and step * (steps[RISES] - steps[FALLS]) < 0.0


@kernel
def _is_sorted(steps: Floats) -> bool:
    return min(steps[RISES], steps[FALLS]) == 0 and steps[RISES] + steps[FALLS] >= TELLING_STEPS


@kernel
def gap(stream: Stream, j: int, one: float, other: float) -> float:
    """Return how far two values of a feature are apart, in spans and at most 1."""
    if one == other or (math.isnan(one) and math.isnan(other)):
        return 0.0
    distance = abs(one - other)
    is_near = distance < stream.span[j] and stream.symbol_count[j] == 0
    return distance / stream.span[j] if is_near else 1.0


@kernel
def squared_step(stream: Stream, j: int, one: float, other: float) -> float:
    """In the feature's own units, since the span of one that moves keeps growing."""
    if math.isnan(one) or math.isnan(other):
        return 0.0
    return (1.0 if one != other else 0.0) if stream.symbol_count[j] > 0 else (one - other) ** 2


@kernel
def watch_movement(p: Population, found: Findings, order: Order) -> None:
    """Look for movement now and then.

    An alarm among steady inputs is taken back if they turn out to have moved: the errors were
    then those of a new region.
    """
    if p.stream.time % WATCH_INTERVAL == 0 and _shows_movement(p, found, order):
        if found.next_outdating > 0 and not has_covariate_shift(found):
            found.next_outdating, found.signal = 0, FALSE_ALARM
        found.moved_until = p.stream.time + PATIENCE


@kernel
def _shows_movement(p: Population, found: Findings, order: Order) -> bool:
    """Look for a feature that creeps, and for a rule whose region the inputs have left."""
    for j in range(len(p.stream.span)):
        if creeps(p.stream, order, j) and not found.is_muted[j]:
            return True
    # A population has many rules in any region, so a different part will do each time.
    time = p.stream.time
    for k in range(time // WATCH_INTERVAL % STRIDE, len(p.rules), STRIDE):
        if p.alive[k >> 6] & bit(k) and is_idle(p, k):
            return True
    return False


@kernel
def creeps(stream: Stream, order: Order, j: int) -> bool:
    """Return whether feature j's steps are much shorter than they would be if shuffled."""
    edges, half, shuffled = stream.bin_edges[j], NUMERIC_BINS // 2, 0.0
    for edge in range(half):
        shuffled += gap(stream, j, edges[edge], edges[edge + half]) / half
    return order.steps[j, MEAN_STEP] < CREEP_SHARE * shuffled and shuffled > LEAST_VARIETY


@kernel
def is_idle(p: Population, k: int) -> bool:
    """Return whether rule k has waited for a match far longer than chance allows."""
    rule = p.rules[k]
    idle, active = p.stream.time - rule.last_row, rule.last_row - rule.first_row
    # Its rate is only an estimate, so the wait has Lomax's distribution, and not the exponential.
    wait = idle / max(active, rule.experience, 1)
    may_be_idle = (rule.experience >= LEAST_EXPERIENCE) & (rule.experience * wait > MISSED_ROWS)
    return may_be_idle and rule.experience * math.log1p(wait) > MISSED_ROWS


@kernel
def nearness_to_next(found: Findings, order: Order, x: Floats) -> float:
    """Return how like the stream's next row x is, from 0 to 1."""
    if has_misleading_order(found):
        return 0.0
    if not inputs_move(found):
        return 1.0
    latest, furthest = (found.stream.time - 1) % LATEST_ROWS, 0.0
    for j in range(len(x)):
        last = order.latest_x[j, latest]
        square = squared_step(found.stream, j, x[j], last)
        if square > 0.0 and not found.is_muted[j]:
            stretch = BACKWARDS**2 if _turns_back(order, j, x[j] - last) else 1.0
            furthest = max(
                furthest, stretch * min(square / (order.steps[j, MEAN_SQUARE] + 1e-300), 1e12)
            )
    excess = furthest / (NEAR_STEPS + 2.0 * order.delay) ** 2
    return 1.0 / (1.0 + excess * excess)
