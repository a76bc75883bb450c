"""One turn of a supervised learner, in the order of Butz and Wilson's (2001) main loop.

    form [M]  →  predict  →  update the rules of [M]  →  run the genetic algorithm in [M]

A call marked + is not in the textbook. `docs/architecture.md` says what each is for.
"""

import math

from xcsmix._limits import MAX_MAGNITUDE
from xcsmix.core.adaptation.adjust import adjust, learn_adjustments
from xcsmix.core.adaptation.profiles import read_profiles
from xcsmix.core.adaptation.tails import corrects_tails
from xcsmix.core.adaptation.waves import learn_waves
from xcsmix.core.compiler.jit import entry, kernel
from xcsmix.core.conditions.matching import fall_back, match
from xcsmix.core.data.records import ANY_ACTION, GUIDED, NO_SIGNAL, Floats
from xcsmix.core.data.state import ANSWER, State
from xcsmix.core.evolution.covering import cover
from xcsmix.core.evolution.selection import ga_is_due
from xcsmix.core.evolution.subsumption import subsume_set
from xcsmix.core.evolution.textbook import breed
from xcsmix.core.models.frame import chooses_inputs
from xcsmix.core.models.local import predict_locally, update_models
from xcsmix.core.models.summary import learn_summary
from xcsmix.core.population.credit import update_errors, update_fitness
from xcsmix.core.population.slots import refresh_scales
from xcsmix.core.prediction.fading import widen_set
from xcsmix.core.prediction.mix import mix, teach_mixer
from xcsmix.core.prediction.spread import measure_spread
from xcsmix.core.stream.movement import has_misleading_order, track_steps
from xcsmix.core.stream.outliers import FIRST_ROWS, clip_outlier
from xcsmix.core.stream.pooling import pool_by_errors
from xcsmix.core.stream.retention import keep_row
from xcsmix.core.stream.window import track_target, weigh_row
from xcsmix.core.supervised.adaptive import (
    breed_with_window,
    learn_from_mixed_error,
    remove_effects,
    review_first_rows,
)
from xcsmix.core.supervised.rehearsal import teach_fair_share, tend_past


@entry
def learn_rows(
    state: State, X: Floats, Y: Floats, weights: Floats, before: Floats
) -> tuple[int, int]:
    """Predict and then learn each row. Return how many that was, and any signal of change.

    It stops after a row that gives a signal, and before one with an infinite feature.
    """
    state.work.signal = NO_SIGNAL
    for row in range(len(X)):
        x = X[row]
        if _is_infinite(x):
            return row, NO_SIGNAL
        state.work.row = row
        if not _is_predicted(state, x):
            find_set(state, x)
            predict(state, x, True)
        for output in range(len(state.mixed)):
            before[row, output] = state.forecast[ANSWER, output]
        if weights[row] > 0.0:
            weigh_row(state, weights[row])  # +
            update(state, x, Y[row])
            evolve(state, x)
        if state.work.signal != NO_SIGNAL:
            return row + 1, state.work.signal
    return len(X), NO_SIGNAL


@kernel
def find_set(state: State, x: Floats) -> None:
    """Form [M]. A box that has seen no row has nothing to say, so it is no answer."""
    match(state, x)
    if state.settings.smooth:
        widen_set(state, x)  # +
        return
    for k in state.members[: state.work.n_members]:
        if state.settings.evolves or state.rules[k].experience > 0:
            return
    fall_back(state, x, ANY_ACTION)  # + predicting must not cover, so the nearest rule answers


@kernel
def predict(state: State, x: Floats, in_full: bool) -> None:
    """Set `forecast` from the set: if `in_full`, with its spread and all that an update needs."""
    if state.work.n_members == 0:
        for output in range(len(state.mixed)):
            variance = state.target_variance[output] if state.totals.time > 0 else math.inf
            state.mixed[output] = state.target_mean[output]
            state.spread[output] = math.sqrt(variance)
    else:
        in_full = in_full or corrects_tails(state)  # + which goes by the spread
        predict_locally(state, x, in_full or state.mixer.needs_leverage)
        mix(state, x)
        if in_full and not state.settings.one_hot:
            measure_spread(state, x)  # +
    read_profiles(state, x)  # +
    adjust(state, x)  # +


@kernel
def update(state: State, x: Floats, y: Floats) -> None:
    """Teach the target to the mixer and to every matching rule, covering first if there is none."""
    state.work.is_reusable = False
    target = clip_outlier(state, y, state.target)  # +
    learn_adjustments(state, x, y, target)  # +
    remove_effects(state, target)  # +
    learn_waves(state, x, target)  # +
    teach_mixer(state, x, target)  # +
    track_target(state, target)  # +
    if state.settings.learns_from_mix:
        pool_by_errors(state, target)  # +
    if state.work.is_fallback:
        if state.settings.breeds:
            cover(state, x, 0, target)
        match(state, x)
        predict_locally(state, x, True)
    elif state.settings.learns_from_mix:
        learn_from_mixed_error(state, x, target)  # +
    if state.settings.keeps_regions and has_misleading_order(state):
        teach_fair_share(state, x, target)  # +
    else:
        update_errors(state, target)
        update_models(state, target)
    update_fitness(state)
    if state.settings.learns_from_mix:
        track_steps(state, x, y)  # +
    keep_row(state, x, target)  # +
    if chooses_inputs(state):
        learn_summary(state, x, target)  # +


@kernel
def evolve(state: State, x: Floats) -> None:
    """Subsume, and run the genetic algorithm if the niche has waited θ_GA rows for it."""
    if state.settings.breeds and state.totals.time == FIRST_ROWS:
        review_first_rows(state, x)  # +
    if state.settings.breeds and state.work.n_members > 0:
        if state.settings.set_subsumption:
            subsume_set(state)
        if state.settings.evolution == GUIDED:
            breed_with_window(state, x)  # +
        elif ga_is_due(state):
            breed(state, x)
    if state.settings.keeps_regions:
        tend_past(state, x)  # +
    refresh_scales(state)  # +


@entry
def predict_rows(state: State, X: Floats, means: Floats, spreads: Floats) -> bool:
    """Predict each row. Only scratch changes.

    `spreads` is empty when they are not wanted. Its last column takes each row's nearness.
    A lone row's working is kept, because `learn_rows` is likely to be given that row next.
    """
    for row in range(len(X)):
        x = X[row]
        if _is_infinite(x):
            return False
        find_set(state, x)
        predict(state, x, len(spreads) > 0 or len(X) == 1)
        for output in range(len(state.mixed)):
            means[row, output] = state.forecast[ANSWER, output]
            if len(spreads) > 0:
                spreads[row, output], spreads[row, -1] = state.spread[output], state.work.nearness
    if len(X) == 1:
        state.work.is_reusable = True
        for j in range(X.shape[1]):
            state.reusable_x[j] = X[0, j]
    return True


@kernel
def _is_predicted(state: State, x: Floats) -> bool:
    same = state.work.is_reusable
    for j in range(len(x)):
        same &= state.reusable_x[j] == x[j]
    return same


@kernel
def _is_infinite(x: Floats) -> bool:
    """Checking a lone row here is many times quicker than in numpy."""
    is_infinite = False
    for value in x:
        is_infinite |= abs(value) > MAX_MAGNITUDE
    return is_infinite
