"""The adaptive preset's genetic algorithm, which the window guides.

Fitness and selection are XCS's. But a child is cut where the window's targets differ, it is
fitted to the window at birth, and it takes the place of a weak rule in its own niche.
"""

import math

from xcsmix.core.adaptation.tails import has_heavy_tail
from xcsmix.core.compiler.jit import kernel
from xcsmix.core.conditions.operators import copy_condition, cross_conditions, mutate_condition
from xcsmix.core.data.random import below, chance
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import State
from xcsmix.core.evolution.cuts import (
    cut_at_change,
    cut_by_target,
    drop_bound,
    lay_out_targets,
    subtract_slopes,
)
from xcsmix.core.evolution.pace import niche_size
from xcsmix.core.evolution.selection import select_parent
from xcsmix.core.evolution.textbook import find_twin, inherit
from xcsmix.core.evolution.trends import is_spared, span_trend
from xcsmix.core.models.frame import chooses_inputs
from xcsmix.core.models.inputs import inherit_inputs, swap_input
from xcsmix.core.models.replay import replay
from xcsmix.core.population.credit import regret
from xcsmix.core.population.deletion import change_numerosity, delete_excess
from xcsmix.core.population.slots import add_child, free_slot
from xcsmix.core.prediction.precision import COUNT, GENERALITY
from xcsmix.core.stream.movement import is_moving
from xcsmix.core.stream.search import find_rows, first_row_in_force, sample_rows, time_of

CHANCES = 4  # that a child has to lose a bound, and to gain one
DROP_PROBABILITY = 0.15
BASE_CUT_RATE, CUT_RATE_SLOPE = 0.42, 0.12
LEAST_CUT_RATE, MOST_CUT_RATE = 0.3, 0.67
ROWS_TO_CUT = 6  # a child with fewer is first widened
NEWS_ROWS, NEWS_PROBABILITY = 500, 0.9  # for so long after an alarm, so many children start at it
TOLERATED_REGRET = 1.1
DELETION_TOURNAMENT = 10
REGRET_POWER = 3
OUTDATED_STRENGTH = 0.01
LEAD_POWER = 0.5
RESIDUAL_PROBABILITY = 0.5  # that a child is cut by its parent's errors, and not by the target
MOST_SWAPS = 2


@kernel
def renew_niche(state: State, x: Floats, births: int) -> None:
    """Breed, and then thin the niche and the population. The set is stale afterwards."""
    for _ in range(births):
        _breed_child(state, x)
    for _ in range(2 * births):
        if state.work.n_members > niche_size(state):
            _delete_weak_member(state)
    delete_excess(state)


@kernel
def _breed_child(state: State, x: Floats) -> None:
    child = free_slot(state, -1)
    spare = free_slot(state, child)
    parent = select_parent(state)
    inherit(state, child, parent)
    inherit_inputs(state, child, parent)
    if chance(state.random, state.settings.crossover_probability):
        copy_condition(state, spare, select_parent(state))
        cross_conditions(state, child, spare)
    if state.settings.cuts_at_data and not state.settings.ellipsoids:
        rows = _recut(state, child, parent, spare, x)
    else:
        mutate_condition(state, child, x)
        rows = list_rows(state, child)
    if rows >= 2 and not _adds_nothing(state, child):
        _raise_child(state, child, rows)


@kernel
def breed_trend(state: State, x: Floats) -> None:
    """Breed a rule for `trends`, if a feature advances. The set is stale afterwards."""
    child, parent = free_slot(state, -1), state.members[0]
    inherit(state, child, parent)
    inherit_inputs(state, child, parent)
    rows = list_rows(state, child) if span_trend(state, child, x) else 0
    if rows >= ROWS_TO_CUT:
        state.rules[child].is_trend = True
        _raise_child(state, child, rows)
        delete_excess(state)


@kernel
def _raise_child(state: State, child: int, rows: int) -> None:
    fit_to_rows(state, child, rows)
    if chooses_inputs(state):
        for _ in range(MOST_SWAPS):
            if not swap_input(state, child, rows):
                break
            replay(state, child, rows)
    add_child(state, child)


@kernel
def list_rows(state: State, k: int) -> int:
    """List the rows for rule k to learn: its latest, or some of every age."""
    wanted = state.settings.replay_rows
    if _needs_every_age(state):
        return sample_rows(state, k, wanted)
    return find_rows(state, k, wanted)


@kernel
def _needs_every_age(state: State) -> bool:
    """The latest rows will not do if the inputs move, or if they hold few of the large targets.

    In a revisit no new row comes, so every newborn would learn the same ones.
    """
    has_large_targets = has_heavy_tail(state) and state.totals.next_review == 0
    return is_moving(state) or has_large_targets or state.work.is_revisit


@kernel
def fit_to_rows(state: State, k: int, rows: int) -> None:
    """Fit rule k to its listed rows, and date it so that its generality comes out right."""
    if _needs_every_age(state):
        first_row = state.totals.time - int(rows / state.work.matched_share)
        if rows < state.settings.replay_rows:  # it has them all, so it knows how long it is idle
            state.rules[k].last_row = max(_newest_time(state, rows), first_row)
    elif rows < state.settings.replay_rows:
        first_row = first_row_in_force(state)
    else:
        first_row = time_of(state, state.replay_slots[rows - 1])
    state.rules[k].first_row = first_row
    replay(state, k, rows)


@kernel
def _newest_time(state: State, rows: int) -> int:
    newest = 0
    for place in state.replay_slots[:rows]:
        newest = max(newest, time_of(state, place))
    return newest


@kernel
def _recut(state: State, child: int, parent: int, spare: int, x: Floats) -> int:
    """Drop some bounds and cut some new ones. List the rows that the child then matches."""
    for _ in range(CHANCES):
        if chance(state.random, DROP_PROBABILITY):
            drop_bound(state, child)
    is_news = state.totals.last_alarm > max(state.totals.time - NEWS_ROWS, 0)
    starts_at_change = is_news and is_moving(state) and chance(state.random, NEWS_PROBABILITY)
    for attempt in range(1 + CHANCES):
        if attempt > 0:
            drop_bound(state, child)
        if starts_at_change:
            cut_at_change(state, child, x)
        rows = list_rows(state, child)
        if rows >= min(ROWS_TO_CUT, state.totals.time - first_row_in_force(state)):
            break
    listed, cut_probability, cuts = rows, _cut_probability(state), 0
    for _ in range(CHANCES):
        cuts += chance(state.random, cut_probability)
    if cuts > 0:
        lay_out_targets(state, rows)
        if chance(state.random, RESIDUAL_PROBABILITY):
            subtract_slopes(state, parent, rows)
    for _ in range(cuts):
        rows = cut_by_target(state, child, spare, x, rows)
    may_be_more = listed == state.settings.replay_rows or _needs_every_age(state)
    return list_rows(state, child) if may_be_more and rows < listed else rows


@kernel
def _cut_probability(state: State) -> float:
    """Cut more often where the mixer has learned to favour specific rules."""
    preference = 1.0 + state.power_shift[GENERALITY] + state.power_shift[COUNT]
    return min(max(BASE_CUT_RATE + CUT_RATE_SLOPE * preference, LEAST_CUT_RATE), MOST_CUT_RATE)


@kernel
def _adds_nothing(state: State, child: int) -> bool:
    """Return whether the child's twin is at least as up to date as the child would be."""
    twin = find_twin(state, child)
    return (
        twin >= 0
        and not is_moving(state)
        and state.rules[twin].born >= state.totals.last_alarm
        and regret(state, twin) < TOLERATED_REGRET
    )


@kernel
def _delete_weak_member(state: State) -> None:
    """Delete the loser of a tournament: unfit, lagging the system, or from before a change."""
    members = state.members
    weakest, least = 0, math.inf
    for _ in range(DELETION_TOURNAMENT):
        i = below(state.random, state.work.n_members)
        rule = state.rules[members[i]]
        strength = rule.fitness / regret(state, members[i]) ** REGRET_POWER
        if rule.lead > 0.0:
            strength *= math.exp(LEAD_POWER * rule.lead)
        if rule.born < state.totals.last_alarm:
            strength *= OUTDATED_STRENGTH
        if strength < least and not is_spared(state, members[i]):
            weakest, least = i, strength
    change_numerosity(state, members[weakest], -1)
    state.work.n_members -= 1
    members[weakest] = members[state.work.n_members]
