"""One turn of a supervised learner: match, mix, update, evolve."""

import math

from xcsmix._cells import MAX_MAGNITUDE
from xcsmix.core.covering import cover
from xcsmix.core.credit import update_errors, update_fitness
from xcsmix.core.evolution import breed
from xcsmix.core.guided_evolution import breed_from_window
from xcsmix.core.jit import entry, kernel
from xcsmix.core.matching import fall_back, match
from xcsmix.core.mix import measure_spread, mix, teach_mixer
from xcsmix.core.models.local import predict_locally, update_models
from xcsmix.core.population import keep_house
from xcsmix.core.records import ANY_ACTION, Floats
from xcsmix.core.selection import ga_is_due
from xcsmix.core.state import State
from xcsmix.core.subsumption import subsume_set
from xcsmix.core.window import remember, track_target


@kernel
def predict_row(state: State, x: Floats, in_full: bool) -> None:
    """Set `mixed`, and `spread` too if `in_full`. Only scratch arrays change."""
    if not _is_reusable(state, x):
        match(state, x)
        if state.work.n_members == 0:
            fall_back(state, x, ANY_ACTION)
        predict_locally(state, x, in_full or state.mixer.needs_leverage)
    if state.work.n_members == 0:
        for output in range(len(state.mixed)):
            state.mixed[output], state.spread[output] = 0.0, math.inf
        return
    mix(state, x)
    if in_full:
        measure_spread(state)


@kernel
def learn_row(state: State, x: Floats, y: Floats, before: Floats) -> None:
    """Write to `before` the prediction for x, and then learn that its target is y."""
    predict_row(state, x, True)
    state.work.is_reusable = False
    target = state.target
    _tame_outlier(state, y, target)
    teach_mixer(state, x, target)
    place = state.totals.time % state.window_x.shape[1]
    for output in range(len(y)):
        before[output] = state.mixed[output]
        miss = abs(y[output] - state.mixed[output])
        state.window_surprise[output, place] = miss / max(state.spread[output], 1e-150)
    track_target(state, target)

    if state.work.is_fallback:
        if state.settings.evolves:
            cover(state, x, 0, target)
        match(state, x)
        predict_locally(state, x, True)
    update_errors(state, target)
    update_models(state, target)
    update_fitness(state)
    remember(state, x, target, 0)
    if state.settings.evolves:
        evolve(state, x)
    keep_house(state)


@kernel
def evolve(state: State, x: Floats) -> None:
    if state.settings.set_subsumption:
        subsume_set(state)
    if ga_is_due(state):
        if state.settings.replay_rows > 0:
            breed_from_window(state, x)
        else:
            breed(state, x)


@kernel
def _tame_outlier(state: State, y: Floats, target: Floats) -> None:
    """Pull a wild target in, to a limit around the prediction. A lasting shift widens it."""
    for output in range(len(y)):
        reach = state.settings.outlier_limit * math.sqrt(state.target_variance[output])
        value, expected = y[output], state.mixed[output]
        if 0.0 < reach < abs(value - expected) and state.totals.time >= 10:
            value = expected + math.copysign(reach, value - expected)
        target[output] = value


@kernel
def _is_reusable(state: State, x: Floats) -> bool:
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


@entry
def learn_rows(state: State, X: Floats, Y: Floats, before: Floats) -> bool:
    """Learn each row. Return false on reaching one with an infinite feature."""
    for row in range(len(X)):
        if _is_infinite(X[row]):
            return False
        state.work.row = row
        learn_row(state, X[row], Y[row], before[row])
    return True


@entry
def predict_rows(state: State, X: Floats, means: Floats, spreads: Floats) -> bool:
    """Predict each row. `spreads` is empty when they are not wanted.

    A lone row's match set is kept, because `learn_rows` is likely to be given that row next.
    """
    for row in range(len(X)):
        if _is_infinite(X[row]):
            return False
        predict_row(state, X[row], len(spreads) > 0 or len(X) == 1)
        for output in range(len(state.mixed)):
            means[row, output] = state.mixed[output]
            if len(spreads) > 0:
                spreads[row, output] = state.spread[output]
    if len(X) == 1:
        state.work.is_reusable = True
        for j in range(X.shape[1]):
            state.reusable_x[j] = X[0, j]
    return True
