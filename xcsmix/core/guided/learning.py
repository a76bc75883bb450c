"""The calls that the step makes. Without any of the parts, each does what the textbook does."""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Floats
from xcsmix.core.guided.breeding.children import breed_trend
from xcsmix.core.guided.breeding.niche import evolve_niche
from xcsmix.core.guided.breeding.rate import watch_newborns, watch_progress
from xcsmix.core.guided.breeding.trends import trend_is_due
from xcsmix.core.guided.members import (
    cover_input,
    judge_members,
    mix_members,
    predict_members,
    teach_members,
    weigh_by_precision,
)
from xcsmix.core.guided.memory.outdating import outdate_rows
from xcsmix.core.guided.memory.rehearsal import rehearse, teach_fair_share
from xcsmix.core.guided.memory.retention import choose_next_place, place_for_row
from xcsmix.core.guided.parts import Guided, clear_evidence
from xcsmix.core.guided.replay.search import index_row
from xcsmix.core.guided.weighing.fading import widen_set
from xcsmix.core.guided.weighing.paths import disagreement, favour_general_rules
from xcsmix.core.guided.weighing.pooling import pool_by_errors
from xcsmix.core.guided.weighing.powers import tune_powers
from xcsmix.core.guided.wide.linear import learn_globally
from xcsmix.core.monitor.change import outdating_is_due
from xcsmix.core.monitor.findings import (
    Findings,
    has_covariate_shift,
    has_misleading_order,
    inputs_move,
    may_drift,
)
from xcsmix.core.xcs.conditions.matching import fall_back_if_empty, match
from xcsmix.core.xcs.credit import update_fitness
from xcsmix.core.xcs.evolution.ga import run_ga
from xcsmix.core.xcs.evolution.selection import ga_is_due
from xcsmix.core.xcs.evolution.slots import free_slot
from xcsmix.core.xcs.evolution.subsumption import subsume_set
from xcsmix.core.xcs.mixing.spread import measure_spread, predict_mean
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.window import store_row, track_target


@kernel
def predict_by_rules(
    p: Population, guided: Guided, found: Findings, x: Floats, in_full: bool
) -> None:
    """Form [M] and set `mixed`: if `in_full`, with its spread and all that learning needs."""
    match(p, x)
    if guided.fading:
        widen_set(p, x)
    else:
        fall_back_if_empty(p, x)
    if p.n_members == 0:
        predict_mean(p)
        return
    predict_members(p, guided, x, in_full or p.mixer.needs_leverage)
    mix_members(p, guided, found, x)
    if in_full and not p.settings.one_hot:
        measure_spread(p, x, inputs_move(found))  # the bins lag behind inputs that move


@kernel
def follow_target(p: Population, guided: Guided, y: Floats) -> None:
    track_target(p, y)
    if guided.pooling:
        pool_by_errors(p, guided.pooling, y)


@kernel
def fill_gap(p: Population, guided: Guided, x: Floats, y: Floats) -> None:
    """Cover an input that no rule matches, and form [M] again."""
    if p.settings.breeds:
        cover_input(p, guided, x, y)
    match(p, x)
    predict_members(p, guided, x, True)


@kernel
def judge_by_mix(
    p: Population, guided: Guided, found: Findings, x: Floats, y: Floats, loss: float
) -> float:
    """Tune the mixer and judge the rules by the mixed error, which the local models never see.

    Return how much of the loss is no sign of change.
    """
    if not guided.regrets:
        return 0.0
    if not p.mixer.needs_precision:
        weigh_by_precision(p, guided, found, x)
    is_on_path = bool(guided.fading) and inputs_move(found)
    if guided.powers and is_on_path:
        favour_general_rules(guided.powers)
    elif guided.powers:
        tune_powers(p, guided.powers, y)
    judge_members(p, guided, y, loss)
    if guided.ga_rate:
        watch_newborns(p, guided.ga_rate, found, y)
        watch_progress(guided.ga_rate, found)
    return disagreement(p) if is_on_path else 0.0


@kernel
def update_rules(p: Population, guided: Guided, found: Findings, x: Floats, y: Floats) -> None:
    if guided.rehearsal and has_misleading_order(found):
        teach_fair_share(p, guided, x, y)
    else:
        teach_members(p, guided, y)
    update_fitness(p)


@kernel
def keep_row(p: Population, guided: Guided, found: Findings, x: Floats, y: Floats) -> None:
    """Store a row, and advance the time."""
    stream = p.stream
    place = stream.time % len(stream.window_time)
    if guided.retention and stream.time > place and has_covariate_shift(found):
        place = place_for_row(p, guided.retention, found)
    if place >= 0:
        store_row(stream, place, x, y, 0)
        if guided.replay:
            index_row(stream, guided.replay, place)
    stream.time += 1
    if guided.linear:
        learn_globally(p, guided.linear, found, x, y)


@kernel
def evolve_set(p: Population, guided: Guided, found: Findings, x: Floats) -> None:
    if not p.settings.breeds or p.n_members == 0:
        return
    if p.settings.set_subsumption:
        subsume_set(p)
    if guided.breeder:
        evolve_niche(p, guided, guided.breeder, found, x)
    elif ga_is_due(p, p.settings.ga_interval):
        daughter = free_slot(p, -1)
        clear_evidence(guided, daughter)
        clear_evidence(guided, free_slot(p, daughter))
        run_ga(p, x)


@kernel
def tend_past(p: Population, guided: Guided, found: Findings, x: Floats) -> None:
    """Follow up a change, and under covariate shift look after the regions that were left."""
    if guided.replay and found.keeps_regions and outdating_is_due(found):
        outdate_rows(guided.replay, guided.retention, found)
    if not (guided.breeder and has_covariate_shift(found)):
        return
    if guided.trends and trend_is_due(p.stream) and p.settings.breeds:
        match(p, x)
        if p.n_members > 0:
            breed_trend(p, guided, guided.breeder, guided.trends, found, x)
    if guided.rehearsal:
        rehearse(p, guided, guided.rehearsal, found)
    if guided.retention and may_drift(found) and p.stream.time >= len(p.stream.window_time):
        choose_next_place(p, guided.retention)
