"""Making one child: cut where the window's targets differ, and fitted to the window at birth."""

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.random import chance
from xcsmix.core.data.records import Floats
from xcsmix.core.guided.breeding.breeder import Breeder
from xcsmix.core.guided.breeding.cuts import (
    cut_at_change,
    cut_by_target,
    drop_bound,
    lay_out_targets,
    subtract_slopes,
)
from xcsmix.core.guided.breeding.regret import Regrets, regret
from xcsmix.core.guided.breeding.trends import Trends, span_trend
from xcsmix.core.guided.parts import Guided, clear_evidence
from xcsmix.core.guided.replay.design import subtract_model
from xcsmix.core.guided.replay.fitting import fit_by_replay
from xcsmix.core.guided.replay.in_turn import fit_in_turn
from xcsmix.core.guided.replay.part import Replay
from xcsmix.core.guided.replay.search import find_rows, oldest_row, sample_rows
from xcsmix.core.guided.weighing.powers import Powers, specificity
from xcsmix.core.guided.wide.inputs import inherit_inputs, swap_input
from xcsmix.core.guided.wide.relevance import Relevance
from xcsmix.core.monitor.findings import Findings, effort, has_covariate_shift
from xcsmix.core.monitor.lines import SURE
from xcsmix.core.xcs.conditions.operators import (
    copy_condition,
    cross_conditions,
    mutate_condition,
    vary_condition,
)
from xcsmix.core.xcs.evolution.deletion import delete_excess
from xcsmix.core.xcs.evolution.ga import find_twin, inherit
from xcsmix.core.xcs.evolution.selection import select_parent
from xcsmix.core.xcs.evolution.slots import add_child, free_slot
from xcsmix.core.xcs.models.frame import chooses_inputs
from xcsmix.core.xcs.plugged.models import inherit_plugged
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import Stream
from xcsmix.core.xcs.rows.window import rows_held

CHANCES = 4  # that a child has to lose a bound, and to gain one
DROP_PROBABILITY = 0.15
BASE_CUT_RATE, CUT_RATE_SLOPE = 0.42, 0.12
LEAST_CUT_RATE, MOST_CUT_RATE = 0.3, 0.67
ROWS_TO_CUT = 6  # a child with fewer is first widened
NEWS_ROWS, NEWS_PROBABILITY = 500, 0.9  # for so long after an alarm, so many children start at it
TOLERATED_REGRET = 1.1
RESIDUAL_PROBABILITY = 0.5  # that a child is cut by its parent's errors, and not by the target
MOST_SWAPS = 2


@kernel
def breed_child(
    p: Population, guided: Guided, breeder: Breeder, found: Findings, x: Floats
) -> None:
    child = free_slot(p, -1)
    spare = free_slot(p, child)
    parent = select_parent(p)
    _conceive(p, guided, child, parent, x)
    if not p.variation and chance(p.random, p.settings.crossover_probability):
        copy_condition(p, spare, select_parent(p))
        cross_conditions(p, child, spare)
    if p.variation:
        vary_condition(p, p.variation, child, parent, select_parent(p), x)
        rows = list_rows(p, breeder, found, child)
    elif breeder.cuts_at_data:
        rows = _recut(
            p,
            breeder,
            guided.powers,
            guided.relevance,
            found,
            child,
            parent,
            spare,
            x,
        )
    else:
        mutate_condition(p, child, x)
        rows = list_rows(p, breeder, found, child)
    if rows >= 2 and not _adds_nothing(p, breeder.regrets, found, child):
        _raise_child(p, breeder, guided.relevance, found, child, rows)


@kernel
def breed_trend(
    p: Population, guided: Guided, breeder: Breeder, trends: Trends, found: Findings, x: Floats
) -> None:
    """Breed a rule for `trends`, if a feature advances. The set is stale afterwards."""
    child, parent = free_slot(p, -1), p.members[0]
    _conceive(p, guided, child, parent, x)
    rows = list_rows(p, breeder, found, child) if span_trend(p, trends.order, child, x) else 0
    if rows >= ROWS_TO_CUT:
        trends.is_trend[child] = True
        _raise_child(p, breeder, guided.relevance, found, child, rows)
        delete_excess(p)


@kernel
def _conceive(p: Population, guided: Guided, child: int, parent: int, x: Floats) -> None:
    inherit(p, child, parent)
    inherit_inputs(p, child, parent)
    if p.own_model:
        inherit_plugged(p, child, parent, x)
    clear_evidence(guided, child)


@kernel
def _raise_child(
    p: Population,
    breeder: Breeder,
    relevance: Relevance | None,
    found: Findings,
    child: int,
    rows: int,
) -> None:
    fit_to_rows(p, breeder, found, child, rows)
    if chooses_inputs(p.stream):
        for _ in range(MOST_SWAPS):
            if not swap_input(p, breeder.replay, relevance, child, rows):
                break
            fit_by_replay(p, breeder.replay, child, rows)
    add_child(p, child)


@kernel
def list_rows(p: Population, breeder: Breeder, found: Findings, k: int) -> int:
    """List the rows for rule k to learn: its latest, or some of every age."""
    wanted = _rows_wanted(breeder, found)
    if _needs_every_age(breeder, found):
        return sample_rows(p, breeder.replay, k, wanted)
    return find_rows(p, breeder.replay, k, wanted, found.changed_at)


@kernel
def _rows_wanted(breeder: Breeder, found: Findings) -> int:
    return int(breeder.replay.replay_rows * effort(found))


@kernel
def _needs_every_age(breeder: Breeder, found: Findings) -> bool:
    """The latest rows will not do if the inputs move, or in a revisit, when no new row comes."""
    return has_covariate_shift(found) or breeder.is_revisit


@kernel
def fit_to_rows(p: Population, breeder: Breeder, found: Findings, k: int, rows: int) -> None:
    """Fit rule k to its listed rows, and date it so that its generality comes out right."""
    replay = breeder.replay
    if _needs_every_age(breeder, found):
        first_row = p.stream.time - int(rows / replay.matched_share)
        if rows < _rows_wanted(breeder, found):
            # It has been idle since its newest row, but a sample may have passed over newer ones.
            gap = rows_held(p.stream) / rows if replay.stride > 1.0 else 0.0
            latest = min(_newest_time(p.stream, replay, rows) + int(SURE * gap), p.stream.time)
            p.rules[k].last_row = max(latest, first_row)
    elif rows < _rows_wanted(breeder, found):
        first_row = oldest_row(p.stream, found.changed_at)
    else:
        first_row = p.stream.window_time[replay.places[rows - 1]]
    p.rules[k].first_row = first_row
    if p.own_model:
        fit_in_turn(p, replay, k, rows)
    else:
        fit_by_replay(p, replay, k, rows)


@kernel
def _newest_time(stream: Stream, replay: Replay, rows: int) -> int:
    newest = 0
    for place in replay.places[:rows]:
        newest = max(newest, stream.window_time[place])
    return newest


@kernel
def _recut(
    p: Population,
    breeder: Breeder,
    powers: Powers | None,
    relevance: Relevance | None,
    found: Findings,
    child: int,
    parent: int,
    spare: int,
    x: Floats,
) -> int:
    """Drop some bounds and cut some new ones. List the rows that the child then matches."""
    for _ in range(CHANCES):
        if chance(p.random, DROP_PROBABILITY):
            drop_bound(p, child)
    is_news = found.last_alarm > max(p.stream.time - NEWS_ROWS, 0)
    starts_at_change = is_news and has_covariate_shift(found) and chance(p.random, NEWS_PROBABILITY)
    for attempt in range(1 + CHANCES):
        if attempt > 0:
            drop_bound(p, child)
        if starts_at_change:
            cut_at_change(p, found, child, x)
        rows = list_rows(p, breeder, found, child)
        if rows >= min(ROWS_TO_CUT, p.stream.time - oldest_row(p.stream, found.changed_at)):
            break
    listed, cut_probability, cuts = rows, _cut_probability(powers), 0
    for _ in range(CHANCES):
        cuts += chance(p.random, cut_probability)
    if cuts > 0:
        lay_out_targets(p, breeder.replay, rows)
        if chance(p.random, RESIDUAL_PROBABILITY):
            if p.basis:
                subtract_model(p, breeder.replay, parent, rows)
            elif not p.own_model:
                subtract_slopes(p, breeder.replay, parent, rows)
    for _ in range(cuts):
        rows = cut_by_target(p, breeder.replay, relevance, child, spare, x, rows)
    replay, is_sample = breeder.replay, _needs_every_age(breeder, found)
    may_be_more = replay.stride > 1.0 if is_sample else listed == _rows_wanted(breeder, found)
    if may_be_more and rows < listed:
        return list_rows(p, breeder, found, child)
    replay.matched_share *= rows / max(listed, 1)
    return rows


@kernel
def _cut_probability(powers: Powers | None) -> float:
    """Cut more often where the mixer has learned to favour specific rules."""
    preference = specificity(powers) if powers else 1.0
    return min(max(BASE_CUT_RATE + CUT_RATE_SLOPE * preference, LEAST_CUT_RATE), MOST_CUT_RATE)


@kernel
def _adds_nothing(p: Population, regrets: Regrets, found: Findings, child: int) -> bool:
    """Return whether the child's twin is at least as up to date as the child would be."""
    twin = find_twin(p, child)
    return (
        twin >= 0
        and not has_covariate_shift(found)
        and p.rules[twin].born >= found.last_alarm
        and regret(regrets, twin) < TOLERATED_REGRET
    )
