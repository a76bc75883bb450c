"""The detectors together, as the step calls them."""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.parts import Part
from xcsmix.core.data.records import Floats
from xcsmix.core.monitor.change import Cusum, run_cusum_test
from xcsmix.core.monitor.copies import Copies
from xcsmix.core.monitor.findings import Findings
from xcsmix.core.monitor.order import Order, track_steps, watch_movement
from xcsmix.core.monitor.review import Review, ask_for_review
from xcsmix.core.monitor.runs import Runs, watch_residuals
from xcsmix.core.monitor.tails import Tails, judge_tails, watch_tails
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.window import track_range


class Monitor(Part, name="monitor"):
    findings: Findings
    order: Order | None
    runs: Runs | None
    copies: Copies | None
    tails: Tails | None
    cusum: Cusum | None
    review: Review | None


@kernel
def watch_errors(
    p: Population, monitor: Monitor, y: Floats, clipped: Floats, answer: Floats
) -> None:
    """Look at the lasting prediction's error, by the target as it came and as it was clipped."""
    watch_miss(p, monitor, y, answer)
    if monitor.runs and p.n_members > 0:
        watch_residuals(monitor.runs, monitor.findings, clipped, answer)


@kernel
def watch_miss(p: Population, monitor: Monitor, y: Floats, answer: Floats) -> None:
    if monitor.tails and p.n_members > 0:
        watch_tails(p, monitor.tails, monitor.findings, y, answer)
        judge_tails(monitor.findings, monitor.tails)


@kernel
def watch_loss(monitor: Monitor, loss: float, excused: float) -> None:
    if monitor.cusum:
        run_cusum_test(monitor.cusum, monitor.runs, monitor.findings, loss, excused)


@kernel
def watch_row(monitor: Monitor, x: Floats, y: Floats) -> None:
    track_range(monitor.findings.stream, x, y)
    if monitor.order:
        track_steps(monitor.findings, monitor.order, x, y)


@kernel
def watch_inputs(p: Population, monitor: Monitor) -> None:
    """It reads how long each rule has been idle, so it comes after the row has been learned."""
    if monitor.order and monitor.findings.keeps_regions:
        watch_movement(p, monitor.findings, monitor.order)
    if monitor.review:
        ask_for_review(monitor.review, monitor.findings)
