"""Noticing concept drift: that the relation between input and target has changed."""

import math
from typing import Annotated

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.fields import PAST, Saved, Setting
from xcsmix.core.data.memories import LONG_MEMORY, MEDIUM_MEMORY
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.monitor.findings import ALARM, SUSPICION, Findings, has_covariate_shift, may_drift
from xcsmix.core.monitor.order import Order
from xcsmix.core.monitor.runs import Runs
from xcsmix.core.xcs.credit import VARIANCE_FLOOR
from xcsmix.core.xcs.rows.window import ROUNDING, rows_held

SETTLING_ROWS = 30
LOSS_CAP = 6.0  # these are multiples of the typical loss
TOLERATED_RATIO = 1.4  # where a doubled variance becomes likelier than an unchanged one
THRESHOLD = 40.0
ESTABLISHED_ROWS, THRESHOLD_GROWTH = 10_000, 6.0  # the latter for each factor of e in age
NORMAL_VARIANCE = 2.0  # of the loss, where the errors are normal
SUSPICIOUS_EXCESS = 15.0
MOST_CORRELATION = 0.9
RECENT_ROWS = 10
LAST_OUTDATING = 512  # rows after a change


class Cusum(Part, name="cusum"):
    findings: Findings
    order: Order
    detects_change: Annotated[bool, Setting()]  # otherwise it only follows the loss
    recent_loss: Annotated[float, Saved()]
    loss_variance: Annotated[float, Saved()]  # in typical losses
    excess_loss: Annotated[float, Saved()]  # the test's sum,
    last_calm: Annotated[int, Saved(within=PAST)]  # and when it was last 0

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        return {} if options["learns_from_mix"] else None

    def reset(self) -> None:
        self.excess_loss, self.last_calm = 0.0, self.findings.stream.time

    def expect(self, loss: float) -> None:
        """Start afresh, for new rules that will have this loss."""
        self.reset()
        self.recent_loss = self.findings.typical_loss = self.findings.uncapped_loss = loss


@kernel
def run_cusum_test(
    cusum: Cusum, runs: Runs | None, found: Findings, loss: float, excused: float
) -> None:
    """Track the typical loss, and run Page's (1954) CUSUM test for a lasting rise above it.

    The engine acts on the signal that it leaves in the findings.
    """
    stream = found.stream
    age, excess_before = stream.time - found.last_alarm, cusum.excess_loss
    cusum.recent_loss += (loss - cusum.recent_loss) / RECENT_ROWS
    found.uncapped_loss += (loss - found.uncapped_loss) / min(max(age, 1) / 4 + 0.75, LONG_MEMORY)
    # A stream that has had one class, or one value, has no typical loss yet.
    rounding = max(VARIANCE_FLOOR * stream.pooled_variance, (ROUNDING * stream.target_mean[0]) ** 2)
    if age > SETTLING_ROWS and found.typical_loss > rounding:
        if found.needed_share < 1.0:  # rare large losses are the usual ones
            excused += max(found.uncapped_loss - found.typical_loss, 0.0)
        # The cap keeps a few outliers from passing for a change.
        ratio = min(loss / (found.typical_loss + excused), LOSS_CAP)
        loss = min(loss, LOSS_CAP * found.typical_loss)
        if excess_before < SUSPICIOUS_EXCESS:  # or a change would hide itself
            memory = min(stream.time + 2 * SETTLING_ROWS, MEDIUM_MEMORY)
            cusum.loss_variance += ((ratio - 1.0) ** 2 - cusum.loss_variance) / memory
        # Losses that are mostly 0, as with a rare class, bunch by chance: each is less evidence.
        evidence = (ratio - TOLERATED_RATIO) / max(cusum.loss_variance / NORMAL_VARIANCE, 1.0)
        cusum.excess_loss = max(cusum.excess_loss + evidence, 0.0)
    if cusum.excess_loss == 0.0:
        cusum.last_calm = stream.time
    # Later rows count for more, since the loss falls while the model is young.
    found.typical_loss += (loss - found.typical_loss) / min(max(age, 1) / 2 + 0.5, LONG_MEMORY)
    if not (cusum.detects_change and may_drift(found)):
        cusum.excess_loss = 0.0
        return
    is_rising = excess_before <= SUSPICIOUS_EXCESS < cusum.excess_loss and not has_covariate_shift(
        found
    )
    if is_rising or (found.changed_at > 0 and age in (RECENT_ROWS, 3 * RECENT_ROWS)):
        found.signal = SUSPICION
    if cusum.excess_loss > _threshold(age) * _run_length(runs, found):
        found.signal = ALARM


@kernel
def count_calm_row(cusum: Cusum) -> None:
    """Count a copy as a row of typical loss, or the few odd rows among copies would bunch."""
    cusum.excess_loss = max(cusum.excess_loss + 1.0 - TOLERATED_RATIO, 0.0)


@kernel
def _threshold(age: int) -> float:
    """Chance reaches any fixed threshold in the end, so it rises while the relation stands."""
    return THRESHOLD + THRESHOLD_GROWTH * math.log(max(age / ESTABLISHED_ROWS, 1.0))


@kernel
def _run_length(runs: Runs | None, found: Findings) -> float:
    """Return how many losses count as one, where moving inputs make the errors come in runs."""
    if not (runs and has_covariate_shift(found) and found.has_runs):
        return 1.0
    correlation = min((runs.lag_product / runs.lag_square) ** 2, MOST_CORRELATION)
    return (1.0 + correlation) / (1.0 - correlation)


@kernel
def date_change(cusum: Cusum, found: Findings, is_sudden: bool) -> None:
    """Date the change to where the rise began, or if `is_sudden` to now."""
    time = found.stream.time
    found.changed_at, found.last_alarm = time if is_sudden else cusum.last_calm, time
    cusum.excess_loss = 0.0
    stream = found.stream
    for j, ends in enumerate(found.range_before):
        low, high = math.inf, -math.inf
        for place in range(rows_held(stream) if stream.symbol_count[j] == 0 else 0):
            if stream.window_time[place] <= found.changed_at:
                value = stream.window_x[j, place]
                low, high = value if value < low else low, value if value > high else high
        ends[0], ends[1] = (low, high) if low <= high else (math.nan, math.nan)
    found.next_outdating = time if has_covariate_shift(found) else time + LAST_OUTDATING


@kernel
def outdating_is_due(found: Findings) -> bool:
    """Return whether it is time to outdate the rows from before the change; if so, set the next.

    Until then the alarm may be taken back, so those rows are only passed over.
    """
    time = found.stream.time
    if not 0 < found.next_outdating <= time:
        return False
    age = time - found.changed_at
    found.next_outdating = time + age if age < LAST_OUTDATING else 0
    return True


@kernel
def forget_typical_loss(found: Findings) -> None:
    found.typical_loss = 0.0
