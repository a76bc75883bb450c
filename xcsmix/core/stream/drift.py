"""Noticing that the stream changes, suddenly or all the time."""

import math

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.random import chance, uniform
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import State

SETTLING_ROWS = 30
LOSS_MEMORY = 3000
LOSS_CAP = 6.0  # this and the next three are multiples of the typical loss
TOLERATED_RATIO = 1.4  # where a doubled variance becomes likelier than an unchanged one
THRESHOLD = 40.0
ORDERED_THRESHOLD = 140.0

CORRELATION_MEMORY = 500
DRIFT_MUTATION = 0.4
LEAST_DRIFT, MOST_DRIFT = 3e-5, 10.0


@kernel
def run_cusum_test(state: State, loss: float) -> None:
    """Track the typical loss, and run Page's (1954) CUSUM test for a lasting rise above it.

    On an alarm, `changed_at` moves to where the rise began. Newborns then replay only later
    rows, and the population breeds as quickly as it did at the start.
    """
    totals = state.totals
    age = totals.time - totals.last_alarm
    if age > SETTLING_ROWS and totals.typical_loss > 0.0:
        # The cap keeps a few outliers from passing for a change.
        ratio = min(loss / totals.typical_loss, LOSS_CAP)
        loss = ratio * totals.typical_loss
        totals.excess_loss = max(totals.excess_loss + ratio - TOLERATED_RATIO, 0.0)
    if totals.excess_loss == 0.0:
        totals.last_calm = totals.time
    # Later rows count for more, since the loss falls while the model is young.
    totals.typical_loss += (loss - totals.typical_loss) / min(max(age, 1) / 2 + 0.5, LOSS_MEMORY)
    # In time order, errors come in runs, and the wandering intercepts deal with most change.
    threshold = ORDERED_THRESHOLD if _is_ordered(state) else THRESHOLD
    if totals.excess_loss > threshold and state.settings.detects_change:
        totals.changed_at, totals.last_alarm = totals.last_calm, totals.time
        totals.excess_loss = 0.0


@kernel
def watch_order(state: State, y: Floats) -> None:
    """Track the correlation between each target and the one before it."""
    totals, previous = state.totals, (state.totals.time - 1) % state.window_y.shape[1]
    if totals.time == 0:
        return
    product, square = 0.0, 0.0
    for output in range(len(y)):
        mean, weight = state.target_mean[output], state.output_weight[output]
        product += weight * (y[output] - mean) * (state.window_y[output, previous] - mean)
        square += weight * (y[output] - mean) * (y[output] - mean)
    totals.lag_product += (product - totals.lag_product) / CORRELATION_MEMORY
    totals.lag_square += (square - totals.lag_square) / CORRELATION_MEMORY


@kernel
def _is_ordered(state: State) -> bool:
    """In a shuffled stream, the correlation stays well within four standard errors of zero."""
    rows = min(state.totals.time, 2 * CORRELATION_MEMORY)
    return state.totals.lag_product * math.sqrt(rows) > 4.0 * state.totals.lag_square


@kernel
def mutate_drift(state: State, k: int) -> None:
    """Sometimes draw anew how fast rule k's intercept wanders, if the rows are in time order.

    In a shuffled stream a wandering intercept only chases noise.
    """
    rule = state.rules[k]
    if not (_is_ordered(state) and state.settings.tracks_drift):
        rule.drift = 0.0
    elif chance(state.random, DRIFT_MUTATION) or rule.drift == 0.0:
        rule.drift = LEAST_DRIFT * (MOST_DRIFT / LEAST_DRIFT) ** uniform(state.random)
