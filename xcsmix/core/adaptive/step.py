"""One turn of the defaults. It is `xcs.step`, between corrections and beside a monitor.

match and mix  →  correct  →  learn the corrections  →  update the rules  →  evolve
"""

from xcsmix.core.adaptive.system import Adaptive
from xcsmix.core.adaptive.upkeep import refresh_scales, review_first_rows, revisit
from xcsmix.core.boosting.breeding import boost_by_chance
from xcsmix.core.boosting.rules import add_boosted, is_boosted
from xcsmix.core.compiler.jit import kernel
from xcsmix.core.corrections.blend import ANSWER, LASTING
from xcsmix.core.corrections.forecast import (
    correct,
    learn_corrections,
    leave_to_rules,
    take_target,
)
from xcsmix.core.corrections.logistic import take_newton_step
from xcsmix.core.corrections.sampling import lower_doubt
from xcsmix.core.data.records import Floats
from xcsmix.core.guided.learning import (
    evolve_set,
    fill_gap,
    follow_target,
    judge_by_mix,
    keep_row,
    predict_by_rules,
    tend_past,
    update_rules,
)
from xcsmix.core.monitor.change import count_calm_row
from xcsmix.core.monitor.copies import is_copy, recall_twin
from xcsmix.core.monitor.watching import (
    watch_errors,
    watch_inputs,
    watch_loss,
    watch_miss,
    watch_row,
)
from xcsmix.core.xcs.credit import system_loss
from xcsmix.core.xcs.mixing.mix import teach_mixer


@kernel
def predict(system: Adaptive, x: Floats, in_full: bool) -> None:
    """Set the `forecast`: if `in_full`, with its spread and all that learning needs."""
    p, guided, corrections = system.population, system.guided, system.corrections
    found = system.monitor.findings
    in_full |= found.has_long_tail  # whose bias goes by the spread
    if corrections.sampling and p.settings.one_hot:
        lower_doubt(p, corrections.sampling, found)
    predict_by_rules(p, guided, found, x, in_full)
    correct(p, corrections, found, x, in_full)
    if system.boosting and is_boosted(system.boosting, found):
        add_boosted(p.stream, system.boosting, x, corrections.forecast[ANSWER])
    if system.monitor.copies and found.has_copies and p.settings.breeds:
        recall_twin(p, system.monitor.copies, found, x, corrections.forecast[ANSWER])


@kernel
def learn(system: Adaptive, x: Floats, y: Floats) -> None:
    p, corrections, monitor = system.population, system.corrections, system.monitor
    found = monitor.findings
    copies = monitor.copies
    if (
        copies
        and p.settings.breeds
        and is_copy(p, copies, found, x, y, corrections.forecast[LASTING])
    ):
        if monitor.cusum:
            count_calm_row(monitor.cusum)
        revisit(system, x)
        return
    if not take_target(p, corrections, found, y):
        if corrections.outliers and corrections.outliers.burst_rows == 1:  # a burst counts once
            watch_miss(p, monitor, y, corrections.summed)
        return
    if system.boosting and is_boosted(system.boosting, found):
        take_newton_step(
            system.boosting, found, y, corrections.forecast[ANSWER], found.needed_share
        )
    learn_corrections(p, corrections, found, x, y, p.target)
    watch_errors(p, monitor, y, p.target, corrections.summed)
    worth = leave_to_rules(p, corrections, found, x, p.target)
    if worth > 0.0:
        teach_rules(system, x, y, worth)


@kernel
def teach_rules(system: Adaptive, x: Floats, y: Floats, worth: float) -> None:
    p, guided, monitor = system.population, system.guided, system.monitor
    found, target = monitor.findings, p.target

    teach_mixer(p, x, target)
    follow_target(p, guided, target)
    if p.is_fallback:
        fill_gap(p, guided, x, target)
    else:
        loss = system_loss(p, target)
        excused = judge_by_mix(p, guided, found, x, target, loss)
        watch_loss(monitor, min(worth * loss, 1e300), excused)
    update_rules(p, guided, found, x, target)
    watch_row(monitor, x, y)
    keep_row(p, guided, found, x, target)

    review_first_rows(system, x)
    evolve_set(p, guided, found, x)
    if system.boosting and p.settings.breeds:
        boost_by_chance(p, system.boosting, guided.relevance, found, False)
    watch_inputs(p, monitor)
    tend_past(p, guided, found, x)
    refresh_scales(system)
