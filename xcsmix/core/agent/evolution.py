"""New rules for an adaptive agent. Each learns its stored steps before it joins."""

import math

from xcsmix.core.agent.outcomes import steps_recur
from xcsmix.core.agent.refitting import fit_to_window
from xcsmix.core.agent.significance import specify_by_significance
from xcsmix.core.agent.specify import specify
from xcsmix.core.agent.transitions import ADVOCATED, Transitions
from xcsmix.core.compiler.jit import entry, kernel
from xcsmix.core.data.random import chance, uniform
from xcsmix.core.data.records import Floats
from xcsmix.core.guided.breeding.cuts import (
    cut_at_random,
    drop_bound,
)
from xcsmix.core.guided.replay.fitting import fit_by_replay
from xcsmix.core.guided.replay.part import Replay
from xcsmix.core.guided.replay.search import find_rows, oldest_row
from xcsmix.core.xcs.conditions.operators import (
    copy_condition,
    cover_condition,
    cross_conditions,
    mutate_condition,
    vary_condition,
)
from xcsmix.core.xcs.credit import error_threshold, update_errors
from xcsmix.core.xcs.evolution.deletion import delete_excess
from xcsmix.core.xcs.evolution.ga import find_twin, inherit, merge_child
from xcsmix.core.xcs.evolution.selection import select_parent
from xcsmix.core.xcs.evolution.slots import add_child, add_rule, clear_statistics, free_slot
from xcsmix.core.xcs.models.frame import frame_at
from xcsmix.core.xcs.models.local import predict_locally, update_models
from xcsmix.core.xcs.models.rls import reset_covariance
from xcsmix.core.xcs.plugged.models import inherit_plugged
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import Stream
from xcsmix.core.xcs.rows.window import random_row, recall, rows_held
from xcsmix.core.xcs.settings import CONSTANT, LEAST_SQUARES

DROP_PROBABILITY = 0.3  # that a child loses one of its bounds before it gets a new one
ENCLOSING_PROBABILITY = 0.5  # that a shared rule's child is a new box around the observation
FEWEST_ENCLOSED, MOST_ENCLOSED = 3.0, 24.0  # steps that such a box aims at, in `min_rows`


@kernel
def breed_from_steps(p: Population, transitions: Transitions, replay: Replay, x: Floats) -> None:
    """Breed one child of the action set, which is then stale. The caller deletes any excess."""
    mother, father = select_parent(p), select_parent(p)
    child = free_slot(p, -1)
    inherit(p, child, mother)
    if not p.variation and chance(p.random, p.settings.crossover_probability):
        spare = free_slot(p, child)
        copy_condition(p, spare, father)
        cross_conditions(p, child, spare)
    if p.variation:
        vary_condition(p, p.variation, child, mother, father, x)
    elif transitions.settings.action_coding != ADVOCATED and chance(
        p.random, ENCLOSING_PROBABILITY
    ):
        enclose(p, child, x[: len(x) - len(transitions.inputs)], transitions.settings.min_rows)
    elif transitions.settings.cuts_at_data:
        if chance(p.random, DROP_PROBABILITY):
            drop_bound(p, child)
        cut_at_random(p, child, x[: len(x) - len(transitions.inputs)])
    else:
        mutate_condition(p, child, x)
    if not merge_child(p, child, mother, father):
        _deliver(p, transitions, replay, child, mother, transitions.settings.min_rows)


@kernel
def enclose(p: Population, k: int, x: Floats, min_rows: int) -> None:
    """Bound every number at one distance from x, in spans, so that a few fits' steps lie inside.

    Cuts come one a generation, which is too slow to close in on a goal from all sides. The
    nearest of n random steps has about 1/n of the window closer than itself.
    """
    stream, radius = p.stream, math.inf
    wanted = FEWEST_ENCLOSED * (MOST_ENCLOSED / FEWEST_ENCLOSED) ** uniform(p.random)
    for _ in range(int(rows_held(stream) / (wanted * max(min_rows, 1))) + 1):
        place, distance = random_row(p), 0.0
        for j in range(len(x)):
            gap = abs(stream.window_x[j, place] - x[j])
            if _has_scale(stream, j) and gap > distance * stream.span[j]:  # never if one is missing
                distance = gap / stream.span[j]
        if distance > 0.0:  # the step itself may be drawn
            radius = min(radius, distance)
    for j in range(len(x)):
        if _has_scale(stream, j) and not math.isnan(x[j]):
            reach = radius * stream.span[j]
            p.lower[k, j], p.upper[k, j] = x[j] - reach, x[j] + reach


@kernel
def _has_scale(stream: Stream, j: int) -> bool:
    return stream.symbol_count[j] == 0 and stream.span[j] > 0.0


@kernel
def mend(p: Population, transitions: Transitions, replay: Replay, x: Floats, place: int) -> None:
    """If no member is accurate, add a specified copy of the best. The set is stale afterwards."""
    if not p.settings.breeds:
        return
    best = p.members[0]
    for k in p.members[: p.n_members]:
        if p.rules[k].error < p.rules[best].error:
            best = k
    if p.rules[best].error <= error_threshold(p):
        return
    child = free_slot(p, -1)
    inherit(p, child, best)
    if p.shape:  # which cannot be narrowed, so a new one is tried
        cover_condition(p, child, x)
    elif transitions.terminated[place] or steps_recur(transitions):
        specify(p, transitions, child, x, p.stream.window_y[0, place])
    else:
        specify_by_significance(p, transitions, child, x, p.stream.window_y[0, place])
    if find_twin(p, child) < 0:
        _deliver(p, transitions, replay, child, best, 1)


@entry
def enrol(p: Population, k: int, action: int, fitness: float) -> None:
    """Add the rule whose condition and weights the caller has written to the free slot k."""
    clear_statistics(p, k, action)
    reset_covariance(p, k)
    p.rules[k].fitness = fitness
    add_rule(p, k)


@kernel
def _deliver(
    p: Population, transitions: Transitions, replay: Replay, child: int, parent: int, min_rows: int
) -> None:
    """Fit the child to its stored steps and add it, unless they are too few."""
    # While the window is short, a share of it has to do.
    min_rows = min_rows if p.stream.is_seeded else max(min(min_rows, rows_held(p.stream) // 16), 1)
    if transitions.settings.action_coding == ADVOCATED:
        is_fitted = _fit_to_latest(p, replay, child, parent, min_rows)
    else:
        is_fitted = fit_to_window(p, transitions, replay, child, min_rows)
    if is_fitted:
        add_child(p, child)
        delete_excess(p)


@kernel
def _fit_to_latest(p: Population, replay: Replay, k: int, parent: int, min_rows: int) -> bool:
    wanted = replay.replay_rows
    rows = find_rows(p, replay, k, wanted, 0)
    if rows < min_rows:
        return False
    oldest = p.stream.window_time[replay.places[rows - 1]]
    p.rules[k].first_row = oldest if rows == wanted else oldest_row(p.stream, 0)
    if p.settings.update_rule == LEAST_SQUARES:
        fit_by_replay(p, replay, k, rows)
    else:
        _replay_in_turn(p, replay, k, parent, rows)
    return True


@kernel
def _replay_in_turn(p: Population, replay: Replay, k: int, parent: int, rows: int) -> None:
    """Teach rule k the listed steps one by one, oldest first: a delta rule has no batch form."""
    stream = p.stream
    x, target = stream.recalled_x, p.target
    oldest = replay.places[rows - 1]
    if p.own_model:  # which may need far more steps than these
        inherit_plugged(p, k, parent, recall(stream, oldest, x))
    else:
        frame_at(p, k, recall(stream, oldest, x))
        for term in range(p.weights.shape[2]):
            p.weights[k, 0, term] = 0.0 if term else stream.window_y[0, oldest]
    reset_covariance(p, k)
    p.members[0], p.n_members = k, 1
    for row in range(rows - 1, -1, -1):
        place = replay.places[row]
        target[0] = stream.window_y[0, place]
        if p.settings.degree != CONSTANT:
            recall(stream, place, x)
        predict_locally(p, x, True)
        update_errors(p, target)
        update_models(p, target)
