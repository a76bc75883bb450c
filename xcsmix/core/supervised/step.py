"""One turn of a supervised learner, in the order of Butz and Wilson's (2001) main loop.

    form [M]  →  predict  →  update the rules of [M]  →  run the genetic algorithm in [M]

A call marked + is not in the textbook. `docs/architecture.md` says what each is for.
"""

import math

from xcsmix._limits import MAX_MAGNITUDE
from xcsmix.core.compiler.jit import entry, kernel
from xcsmix.core.conditions.matching import fall_back, match
from xcsmix.core.data.records import ANY_ACTION, GUIDED, Floats
from xcsmix.core.data.state import State
from xcsmix.core.evolution.covering import cover
from xcsmix.core.evolution.selection import ga_is_due
from xcsmix.core.evolution.subsumption import subsume_set
from xcsmix.core.evolution.textbook import breed
from xcsmix.core.models.local import predict_locally, update_models
from xcsmix.core.population.credit import update_errors, update_fitness
from xcsmix.core.population.slots import refresh_scales
from xcsmix.core.prediction.mix import mix, teach_mixer
from xcsmix.core.prediction.spread import measure_spread, record_surprise
from xcsmix.core.stream.outliers import FIRST_ROWS, clip_outlier
from xcsmix.core.stream.window import remember, track_target
from xcsmix.core.supervised.adaptive import (
    breed_with_window,
    learn_from_mixed_error,
    review_first_rows,
)


@entry
def learn_rows(state: State, X: Floats, Y: Floats, before: Floats) -> bool:
    """Predict and then learn each row. Return false on reaching an infinite feature."""
    for row in range(len(X)):
        x = X[row]
        if _is_infinite(x):
            return False
        state.work.row = row
        if not _is_predicted(state, x):
            find_set(state, x)
            predict(state, x, True)
        for output in range(len(state.mixed)):
            before[row, output] = state.mixed[output]
        update(state, x, Y[row])
        evolve(state, x)
    return True


@kernel
def find_set(state: State, x: Floats) -> None:
    """Form [M]. A box that has seen no row has nothing to say, so it is no answer."""
    match(state, x)
    for k in state.members[: state.work.n_members]:
        if state.settings.evolves or state.rules[k].experience > 0:
            return
    fall_back(state, x, ANY_ACTION)  # + predicting must not cover, so the nearest rule answers


@kernel
def predict(state: State, x: Floats, in_full: bool) -> None:
    """Set `mixed` from the set, and if `in_full` also `spread` and all that an update needs."""
    if state.work.n_members == 0:
        for output in range(len(state.mixed)):
            variance = state.target_variance[output] if state.totals.time > 0 else math.inf
            state.mixed[output] = state.target_mean[output]
            state.spread[output] = math.sqrt(variance)
        return
    predict_locally(state, x, in_full or state.mixer.needs_leverage)
    mix(state, x)
    if in_full and not state.settings.one_hot:
        measure_spread(state, x)  # +


@kernel
def update(state: State, x: Floats, y: Floats) -> None:
    """Teach the target to the mixer and to every matching rule, covering first if there is none."""
    state.work.is_reusable = False
    target = clip_outlier(state, y, state.target)  # +
    record_surprise(state, y)  # +
    teach_mixer(state, x, target)  # +
    track_target(state, target)  # +
    if state.work.is_fallback:
        if state.settings.evolves:
            cover(state, x, 0, target)
        match(state, x)
        predict_locally(state, x, True)
    elif state.settings.learns_from_mix:
        learn_from_mixed_error(state, target)  # +
    update_errors(state, target)
    update_models(state, target)
    update_fitness(state)
    remember(state, x, target, 0)  # +


@kernel
def evolve(state: State, x: Floats) -> None:
    """Subsume, and run the genetic algorithm if the niche has waited θ_GA rows for it."""
    if state.settings.evolves and state.totals.time == FIRST_ROWS:
        review_first_rows(state, x)  # +
    if state.settings.evolves and state.work.n_members > 0:
        if state.settings.set_subsumption:
            subsume_set(state)
        is_due = ga_is_due(state)
        if state.settings.evolution == GUIDED:
            breed_with_window(state, x, is_due)  # +
        elif is_due:
            breed(state, x)
    refresh_scales(state)  # +


@entry
def predict_rows(state: State, X: Floats, means: Floats, spreads: Floats) -> bool:
    """Predict each row. `spreads` is empty when they are not wanted. Only scratch changes.

    A lone row's working is kept, because `learn_rows` is likely to be given that row next.
    """
    for row in range(len(X)):
        x = X[row]
        if _is_infinite(x):
            return False
        find_set(state, x)
        predict(state, x, len(spreads) > 0 or len(X) == 1)
        for output in range(len(state.mixed)):
            means[row, output] = state.mixed[output]
            if len(spreads) > 0:
                spreads[row, output] = state.spread[output]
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
