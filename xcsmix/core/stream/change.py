"""Noticing that the relation has changed, and which stored rows that outdates."""

import math

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import ALARM, FALSE_ALARM, SUSPICION
from xcsmix.core.data.state import LATEST_ROWS, NUMERIC_BINS, State
from xcsmix.core.stream.movement import (
    PATIENCE,
    WATCH_INTERVAL,
    is_moving,
    may_drift,
    shows_movement,
)
from xcsmix.core.stream.outliers import admit_shift
from xcsmix.core.stream.search import index_action
from xcsmix.core.stream.window import rows_held

SETTLING_ROWS = 30
LOSS_MEMORY, VARIANCE_MEMORY = 3000, 1000
LOSS_CAP = 6.0  # these are multiples of the typical loss
TOLERATED_RATIO = 1.4  # where a doubled variance becomes likelier than an unchanged one
THRESHOLD = 40.0
ESTABLISHED_ROWS, THRESHOLD_GROWTH = 10_000, 6.0  # the latter for each factor of e in age
NORMAL_VARIANCE = 2.0  # of the loss, where the errors are normal
HEAVY_LOSS_CAP = 30.0  # lets rare large targets into the typical loss, where they belong
SUSPICIOUS_EXCESS = 15.0
MOST_CORRELATION = 0.9
RECENT_ROWS = 10
SURE_ROWS = 3  # before an alarm; earlier ones may still be from before the change
FRINGE_BINS = 3
LAST_REVIEW = 512  # rows after a change


@kernel
def run_cusum_test(state: State, loss: float, is_heavy_tailed: bool, excused: float) -> None:
    """Track the typical loss, and run Page's (1954) CUSUM test for a lasting rise above it.

    The engine acts on the signal that it leaves in `work`.
    """
    totals = state.totals
    age, excess_before = totals.time - totals.last_alarm, totals.excess_loss
    totals.recent_loss += (loss - totals.recent_loss) / RECENT_ROWS
    totals.uncapped_loss += (loss - totals.uncapped_loss) / min(max(age, 1) / 4 + 0.75, LOSS_MEMORY)
    if age > SETTLING_ROWS and totals.typical_loss > 0.0:
        # The cap keeps a few outliers from passing for a change.
        ratio = min(loss / (totals.typical_loss + excused), LOSS_CAP)
        loss = min(loss, (HEAVY_LOSS_CAP if is_heavy_tailed else LOSS_CAP) * totals.typical_loss)
        if excess_before < SUSPICIOUS_EXCESS:  # or a change would hide itself
            memory = min(totals.time + 2 * SETTLING_ROWS, VARIANCE_MEMORY)
            totals.loss_variance += ((ratio - 1.0) ** 2 - totals.loss_variance) / memory
        # Losses that are mostly 0, as with a rare class, bunch by chance: each is less evidence.
        evidence = (ratio - TOLERATED_RATIO) / max(totals.loss_variance / NORMAL_VARIANCE, 1.0)
        totals.excess_loss = max(totals.excess_loss + evidence, 0.0)
    if totals.excess_loss == 0.0:
        totals.last_calm = totals.time
    # Later rows count for more, since the loss falls while the model is young.
    totals.typical_loss += (loss - totals.typical_loss) / min(max(age, 1) / 2 + 0.5, LOSS_MEMORY)
    if not (state.settings.detects_change and may_drift(state)):
        totals.excess_loss = 0.0
        return
    is_rising = excess_before <= SUSPICIOUS_EXCESS < totals.excess_loss and not is_moving(state)
    if is_rising or (totals.changed_at > 0 and age in (RECENT_ROWS, 3 * RECENT_ROWS)):
        state.work.signal = SUSPICION
    if totals.excess_loss > _threshold(age) * _run_length(state):
        state.work.signal = ALARM


@kernel
def _threshold(age: int) -> float:
    """Chance reaches any fixed threshold in the end, so it rises while the relation stands."""
    return THRESHOLD + THRESHOLD_GROWTH * math.log(max(age / ESTABLISHED_ROWS, 1.0))


@kernel
def _run_length(state: State) -> float:
    """Return how many losses count as one, where moving inputs make the errors come in runs."""
    if not (is_moving(state) and state.totals.is_tracking):
        return 1.0
    correlation = min((state.totals.lag_product / state.totals.lag_square) ** 2, MOST_CORRELATION)
    return (1.0 + correlation) / (1.0 - correlation)


@kernel
def date_change(state: State) -> bool:
    """Date the change to where the rise began. The population then breeds as it did at first.

    Return whether the model has been moved to a new level of the target.
    """
    totals = state.totals
    totals.changed_at, totals.last_alarm = totals.last_calm, totals.time
    totals.excess_loss = 0.0
    has_shifted = not is_moving(state) and admit_shift(state)
    if has_shifted:
        totals.changed_at = totals.time  # the rows until now were stored clipped
    place = min(max(totals.changed_at, totals.time - LATEST_ROWS), totals.time - 1) % LATEST_ROWS
    for j in range(len(state.x_at_change)):
        state.x_at_change[j] = state.latest_x[j, place]
    totals.next_review = totals.time if is_moving(state) else totals.time + LAST_REVIEW
    return has_shifted


@kernel
def review_stream(state: State) -> None:
    """Look for movement now and then, and follow up the last alarm.

    An alarm among steady inputs is taken back if they turn out to have moved: the errors were
    then those of a new region. Until that is settled, older rows are only passed over.
    """
    totals = state.totals
    if totals.time % WATCH_INTERVAL == 0 and shows_movement(state):
        if totals.next_review > 0 and not is_moving(state):
            totals.next_review, state.work.signal = 0, FALSE_ALARM
        totals.moved_until = totals.time + PATIENCE
    if 0 < totals.next_review <= totals.time:
        _outdate_rows(state)
        age = totals.time - totals.changed_at
        totals.next_review = totals.time + age if age < LAST_REVIEW else 0


@kernel
def _outdate_rows(state: State) -> None:
    """Take the weight from rows before the change: if the inputs move, only where they went."""
    held, changed_at = rows_held(state), state.totals.changed_at
    is_local = is_moving(state)
    lower, upper = state.recalled_x, state.feature_work
    for j in range(len(lower)):
        lower[j], upper[j] = math.inf, -math.inf
        for place in range(held):
            if state.window_time[place] >= state.totals.last_alarm - SURE_ROWS:
                value = state.window_x[j, place]
                lower[j], upper[j] = min(lower[j], value), max(upper[j], value)
        # They have been as good as everywhere on a side where few rows lie beyond them.
        if lower[j] <= state.bin_edges[j, FRINGE_BINS]:
            lower[j] = -math.inf
        if upper[j] > state.bin_edges[j, NUMERIC_BINS - FRINGE_BINS]:
            upper[j] = math.inf
    for place in range(held):
        is_outdated = state.window_time[place] < changed_at
        if is_local and is_outdated:
            for j in range(len(lower)):
                value = state.window_x[j, place]
                is_outdated &= not (value < lower[j] or value > upper[j])
        if is_outdated:
            state.window_weight[place] = 0.0
            index_action(state, place)
