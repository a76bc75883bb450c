"""What is done now and then, to several parts at once."""

from xcsmix.core.adaptive.system import Adaptive
from xcsmix.core.boosting.breeding import boost_by_chance
from xcsmix.core.boosting.rules import forget_margins, forget_rules
from xcsmix.core.compiler.jit import entry, kernel
from xcsmix.core.corrections.additive import forget_profile
from xcsmix.core.corrections.binned import forget_bins
from xcsmix.core.corrections.outliers import admit_shift, clip_first_rows
from xcsmix.core.data.records import Floats
from xcsmix.core.guided.breeding.children import fit_to_rows, list_rows
from xcsmix.core.guided.breeding.niche import renew_niche
from xcsmix.core.guided.breeding.regret import OWN, SYSTEM
from xcsmix.core.guided.breeding.sequential import find_subsumer, restart_tests
from xcsmix.core.guided.members import cover_input
from xcsmix.core.guided.memory.rehearsal import rehearse
from xcsmix.core.guided.replay.search import index_column
from xcsmix.core.guided.wide.linear import loosen_global_model
from xcsmix.core.monitor.change import Cusum, date_change, forget_typical_loss
from xcsmix.core.monitor.findings import has_covariate_shift
from xcsmix.core.xcs.conditions.matching import match
from xcsmix.core.xcs.credit import generality, update_fitness
from xcsmix.core.xcs.evolution.covering import delete_all, has_covered_blindly
from xcsmix.core.xcs.evolution.deletion import change_numerosity
from xcsmix.core.xcs.evolution.slots import refresh_feature, refresh_votes
from xcsmix.core.xcs.rows.stream import FIRST_ROWS
from xcsmix.core.xcs.rows.survey import share_of_survey
from xcsmix.core.xcs.rows.window import random_row, recall

SETTLED_GENERALITY = 0.2  # revisits pass over the rows of a subsumer as general as this


@kernel
def review_first_rows(system: Adaptive, x: Floats) -> None:
    """Start again if the first rules learned a wild target, or keep covering from running."""
    p, guided, outliers = system.population, system.guided, system.corrections.outliers
    if p.stream.time != FIRST_ROWS or not p.settings.breeds:
        return
    is_misled = not guided.breeder and has_covered_blindly(p.stream)
    if outliers and clip_first_rows(p.stream, outliers):
        forget_typical_loss(system.monitor.findings)
        if system.corrections.sampling:
            system.corrections.sampling.rarity.rows = 0
        is_misled = not p.stream.is_seeded
    if is_misled:
        delete_all(p)
        k = cover_input(p, guided, x, p.stream.target_mean)
        p.rules[k].experience = 1  # so that it may answer


@kernel
def refresh_scales(system: Adaptive) -> None:
    p = system.population
    for j in share_of_survey(p.stream, len(p.stream.span)):
        refresh_scale(system, j)
    refresh_votes(p)


@entry
def resurvey(system: Adaptive, j: int) -> None:
    refresh_scale(system, j)


@kernel
def refresh_scale(system: Adaptive, j: int) -> None:
    p, replay, corrections = system.population, system.guided.replay, system.corrections
    if system.monitor.findings.is_muted[j] or not refresh_feature(p, j):
        return
    if replay:
        index_column(p.stream, replay, j)
    if system.boosting and system.boosting.is_tested[j]:
        forget_margins(system.boosting)
    if corrections.additive:
        forget_profile(corrections.additive, j)
    if corrections.noise:
        forget_bins(corrections.noise, j)
    if corrections.seasons:
        forget_bins(corrections.seasons, j)


@entry
def start_new_concept(system: Adaptive, cusum: Cusum) -> bool:
    """Act on an alarm. Return whether the model has been moved to a new level of the target."""
    p, guided, found, order = system.population, system.guided, cusum.findings, cusum.order
    outliers, additive = system.corrections.outliers, system.corrections.additive
    if guided.sequential:
        restart_tests(guided.sequential)
    if system.boosting:
        forget_rules(system.boosting)
    if guided.linear:
        loosen_global_model(guided.linear)
    if additive:
        for j in range(len(additive.means)):
            forget_profile(additive, j)
    if system.corrections.sampling:
        system.corrections.sampling.rarity.rows = 0
    if system.monitor.copies and system.monitor.copies.passed:  # their targets may have changed
        system.monitor.copies.first = system.monitor.copies.count
    has_shifted = False
    if outliers and not has_covariate_shift(found):
        has_shifted = admit_shift(p, outliers, order)
    date_change(cusum, found, has_shifted)  # for then the rows until now were stored clipped
    return has_shifted


@entry
def revisit_rows(system: Adaptive, count: int) -> None:
    p = system.population
    for _ in range(count):
        revisit(system, recall(p.stream, random_row(p), p.stream.recalled_x))


@kernel
def revisit(system: Adaptive, x: Floats) -> None:
    """Evolve in the niche of a row that the models have learned already."""
    p, guided, breeder = system.population, system.guided, system.guided.breeder
    match(p, x)
    subsumer = find_subsumer(p, guided.sequential) if guided.sequential else -1
    is_settled = subsumer >= 0 and generality(p, subsumer) > SETTLED_GENERALITY
    if breeder and p.n_members > 0 and not is_settled:
        update_fitness(p)
        breeder.is_revisit = True
        renew_niche(p, guided, breeder, system.monitor.findings, x, 1)
        breeder.is_revisit = False
    if system.boosting:
        boost_by_chance(p, system.boosting, guided.relevance, system.monitor.findings, True)


@entry
def rehearse_rows(system: Adaptive, count: int) -> None:
    """Judge the rules on random rows of the window, each left out, and fill any gap."""
    p, guided = system.population, system.guided
    for _ in range(count):
        if guided.rehearsal:
            rehearse(p, guided, guided.rehearsal, system.monitor.findings)


@entry
def refit_rules(system: Adaptive, since: int) -> None:
    """Fit afresh to the window each rule that has learned a row from `since` on."""
    p, breeder, found = system.population, system.guided.breeder, system.monitor.findings
    for k in range(len(p.rules)):
        rule = p.rules[k]
        if breeder and rule.numerosity > 0 and max(rule.born, rule.last_row) >= since:
            rows = list_rows(p, breeder, found, k)
            if rows < 2:
                change_numerosity(p, k, -rule.numerosity)
                continue
            breeder.regrets.losses[k, OWN] = breeder.regrets.losses[k, SYSTEM] = 0.0
            fit_to_rows(p, breeder, found, k, rows)
