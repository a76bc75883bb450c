"""The adaptive preset's genetic algorithm: one child at a time, fitted to the window at birth."""

import math

from xcsmix.core.conditions.cuts import cut_at_random, drop_bound
from xcsmix.core.conditions.operators import copy_condition, cross_conditions, mutate_condition
from xcsmix.core.deletion import delete_excess
from xcsmix.core.evolution import conceive
from xcsmix.core.jit import kernel
from xcsmix.core.matching import find_rows
from xcsmix.core.models.replay import replay
from xcsmix.core.population import enlist, free_slot
from xcsmix.core.random import chance, symmetric, uniform
from xcsmix.core.records import Floats
from xcsmix.core.selection import select_parent
from xcsmix.core.state import State
from xcsmix.core.window import rows_held


@kernel
def breed_from_window(state: State, x: Floats) -> None:
    knob, random = state.knob, state.random
    parent = select_parent(state)
    child = free_slot(state, -1)
    conceive(state, child, parent)
    rule = state.rules[child]
    if chance(random, state.settings.crossover_probability):
        spare = free_slot(state, child)
        copy_condition(state, spare, select_parent(state))
        cross_conditions(state, child, spare)
    if state.settings.cuts_at_data and not state.settings.ellipsoids:
        for _ in range(3):
            if chance(random, knob[5]):
                drop_bound(state, child)
        for _ in range(3):
            if chance(random, knob[6]):
                cut_at_random(state, child, x)
    else:
        mutate_condition(state, child, x)
    if chance(random, knob[7]):
        rule.slope_prior = min(
            max(rule.slope_prior * math.exp(2 * symmetric(random)), 1e-4), knob[8]
        )
    if chance(random, knob[9]):
        rule.drift = 0.0 if chance(random, 0.5) else 10.0 ** (knob[10] + knob[11] * uniform(random))
    if chance(random, knob[12]):
        rule.forgetting = (
            1.0 if chance(random, 0.5) else 1 - 10.0 ** (knob[13] - 1.5 * uniform(random))
        )
    wanted = state.settings.replay_rows
    rows = find_rows(state, child, wanted)
    for _ in range(4):
        if rows >= knob[14] or rows == rows_held(state) or state.settings.ellipsoids:
            break
        drop_bound(state, child)
        rows = find_rows(state, child, wanted)
    if rows < 2:
        return
    rule.first_row = (
        state.replay_times[rows - 1] if rows == wanted else state.totals.time - rows_held(state)
    )
    replay(state, child, rows, parent)
    enlist(state, child)
    delete_excess(state)
