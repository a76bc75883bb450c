"""Noticing that the inputs move.

While the inputs are steady, the latest rows stand for all of them. Once they move, as with the
seasons, along a robot's path or through a sorted file, the latest rows say nothing of the rest.
"""

import math

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.bits import bit
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import LATEST_ROWS, NUMERIC_BINS, State

# What is kept of a column's steps from one row to the next.
MEAN_STEP, MEAN_SQUARE, RISES, FALLS = range(4)
STEP_MEMORY = 300
TELLING_STEPS = 4  # all one way, after which a column counts as sorted
LONG_STAY = 100  # rows
PATIENCE = 2000  # rows without a sign of movement, after which the inputs count as steady
CREEP_SHARE = 0.25
LEAST_VARIETY = 0.2  # a feature that seldom differs may stand still by chance
LEAST_EXPERIENCE = 20
WATCH_INTERVAL = 32  # rows
STRIDE_ROWS, LONGEST_STRIDE = 1500, 16
MISSED_ROWS = 25.0  # that an idle rule would have matched, had the inputs stayed as they were


@kernel
def may_drift(state: State) -> bool:
    """Return whether later rows may overrule earlier ones."""
    return state.settings.drift and not state.totals.is_sorted


@kernel
def is_moving(state: State) -> bool:
    """Return whether the latest rows may not stand for all."""
    has_moved = state.totals.time < state.totals.moved_until
    return state.settings.keeps_regions and (has_moved or not may_drift(state))


@kernel
def has_misleading_order(state: State) -> bool:
    """Return whether the rows are in an order that is not time's, so that errors mislead."""
    return is_ordered(state) and not may_drift(state)


@kernel
def is_ordered(state: State) -> bool:
    """Return whether neighbouring rows are alike, in their inputs, targets or errors."""
    totals = state.totals
    return totals.is_sorted or totals.is_tracking or totals.time < totals.moved_until


@kernel
def follows_path(state: State) -> bool:
    """Return whether a smooth model's inputs move: see `supervised.paths`."""
    return state.settings.smooth and state.totals.time < state.totals.moved_until


@kernel
def track_steps(state: State, x: Floats, y: Floats) -> None:
    """Follow each column from row to row, and note the row as the latest.

    A target that only ever goes one way, while no feature does, shows a file that was sorted by
    it. Its order then gives the target away, and says nothing about time.
    """
    time, has_clock, is_sorted = state.totals.time, False, False
    place, previous = time % LATEST_ROWS, (time + LATEST_ROWS - 1) % LATEST_ROWS
    for j in range(len(x)):
        if time > 0:
            steps, step = state.steps[j], gap(state, j, x[j], state.latest_x[j, previous])
            steps[MEAN_STEP] += (step - steps[MEAN_STEP]) / min(time, STEP_MEMORY)
            square = squared_step(state, j, x[j], state.latest_x[j, previous])
            steps[MEAN_SQUARE] += (square - steps[MEAN_SQUARE]) / min(time, STEP_MEMORY)
            has_clock |= _goes_one_way(steps, x[j] - state.latest_x[j, previous])
            is_first_turn = square > 0.0 and min(steps[RISES], steps[FALLS]) == 0
            if is_first_turn and time > LONG_STAY and not state.settings.absent_is_zero:
                # A long sorted column has gone on to its next value. A new word has not.
                state.totals.moved_until = max(state.totals.moved_until, time + PATIENCE)
        state.latest_x[j, place] = x[j]
        state.lowest[j] = x[j] if x[j] < state.lowest[j] else state.lowest[j]
        state.highest[j] = x[j] if x[j] > state.highest[j] else state.highest[j]
    for output in range(len(y)):
        if time > 0:
            step = y[output] - state.latest_y[output, previous]
            is_sorted |= _goes_one_way(state.target_steps[output], step)
        state.latest_y[output, place] = y[output]
    state.latest_weight[place] = state.row_weight[0] * state.totals.mean_weight
    state.totals.is_sorted = is_sorted and not has_clock
    if has_clock:
        state.totals.moved_until = max(state.totals.moved_until, time + 2)


@kernel
def _goes_one_way(steps: Floats, step: float) -> bool:
    steps[RISES] += step > 0.0
    steps[FALLS] += step < 0.0
    return _is_sorted(steps)


@kernel
def turns_back(state: State, j: int, step: float) -> bool:
    steps = state.steps[j]
    return _is_sorted(steps) and step * (steps[RISES] - steps[FALLS]) < 0.0


@kernel
def follows_change(state: State, x: Floats) -> bool:
    """Return whether a feature tells the time, and puts x after the last change."""
    is_later = False
    for j in range(len(x)):
        is_later |= turns_back(state, j, state.x_at_change[j] - x[j])
    return is_later


@kernel
def _is_sorted(steps: Floats) -> bool:
    return min(steps[RISES], steps[FALLS]) == 0 and steps[RISES] + steps[FALLS] >= TELLING_STEPS


@kernel
def gap(state: State, j: int, one: float, other: float) -> float:
    """Return how far two values of a feature are apart, in spans and at most 1."""
    if one == other or (math.isnan(one) and math.isnan(other)):
        return 0.0
    distance = abs(one - other)
    is_near = distance < state.span[j] and state.symbol_count[j] == 0
    return distance / state.span[j] if is_near else 1.0


@kernel
def squared_step(state: State, j: int, one: float, other: float) -> float:
    """In the feature's own units, since the span of one that moves keeps growing."""
    if math.isnan(one) or math.isnan(other):
        return 0.0
    return (1.0 if one != other else 0.0) if state.symbol_count[j] > 0 else (one - other) ** 2


@kernel
def shows_movement(state: State) -> bool:
    """Look for a feature that creeps, and for a rule whose region the inputs have left."""
    for j in range(len(state.span)):
        if creeps(state, j):
            return True
    # A grown population has many rules in any region, so a different part will do each time.
    time = state.totals.time
    stride = min(1 + time // STRIDE_ROWS, LONGEST_STRIDE)
    for k in range(time // WATCH_INTERVAL % stride, len(state.rules), stride):
        if state.alive[k >> 6] & bit(k) and is_idle(state, k):
            return True
    return False


@kernel
def creeps(state: State, j: int) -> bool:
    """Return whether feature j's steps are much shorter than they would be if shuffled."""
    edges, half, shuffled = state.bin_edges[j], NUMERIC_BINS // 2, 0.0
    for edge in range(half):
        shuffled += gap(state, j, edges[edge], edges[edge + half]) / half
    return state.steps[j, MEAN_STEP] < CREEP_SHARE * shuffled and shuffled > LEAST_VARIETY


@kernel
def is_idle(state: State, k: int) -> bool:
    """Return whether rule k has waited for a match far longer than chance allows."""
    rule = state.rules[k]
    idle, active = state.totals.time - rule.last_row, rule.last_row - rule.first_row
    has_waited = idle * rule.experience > MISSED_ROWS * max(active, rule.experience)
    return has_waited and rule.experience >= LEAST_EXPERIENCE
