"""One turn of a supervised learner: match, predict, update, evolve."""

import math

from xcsmix._limits import MAX_MAGNITUDE
from xcsmix.core.compiler.jit import entry, kernel
from xcsmix.core.conditions.matching import fall_back, match
from xcsmix.core.data.records import ANY_ACTION, Floats
from xcsmix.core.data.state import State
from xcsmix.core.evolution.covering import cover, start_again
from xcsmix.core.evolution.guided import births_for_youth, renew_niche
from xcsmix.core.evolution.selection import ga_is_due
from xcsmix.core.evolution.subsumption import subsume_set
from xcsmix.core.evolution.textbook import breed
from xcsmix.core.models.local import predict_locally, update_models
from xcsmix.core.population.credit import system_loss, update_errors, update_fitness, update_regret
from xcsmix.core.population.slots import refresh_scales
from xcsmix.core.prediction.mix import mix, teach_mixer
from xcsmix.core.prediction.precision import tune_powers, weigh_by_precision
from xcsmix.core.prediction.spread import measure_spread, record_surprise
from xcsmix.core.stream.drift import run_cusum_test, watch_order
from xcsmix.core.stream.outliers import FIRST_ROWS, clip_first_rows, clip_outlier
from xcsmix.core.stream.search import recall
from xcsmix.core.stream.window import random_row, remember, track_target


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


@entry
def revisit_rows(state: State, count: int) -> None:
    """Evolve in the niches of random rows of the window. The models have learned them already."""
    for _ in range(count):
        x = recall(state, random_row(state), state.recalled_x)
        match(state, x)
        if state.work.n_members > 0:
            update_fitness(state)
            renew_niche(state, x, 1)


@kernel
def find_set(state: State, x: Floats) -> None:
    """Form the match set. A box that has seen no row has nothing to say, so it is no answer."""
    match(state, x)
    for k in state.members[: state.work.n_members]:
        if state.settings.evolves or state.rules[k].experience > 0:
            return
    fall_back(state, x, ANY_ACTION)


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
        measure_spread(state, x)


@kernel
def update(state: State, x: Floats, y: Floats) -> None:
    """Teach the target to the mixer and to every matching rule, covering first if there is none."""
    state.work.is_reusable = False
    target = clip_outlier(state, y, state.target)
    record_surprise(state, y)
    teach_mixer(state, x, target)
    track_target(state, target)
    if state.work.is_fallback:
        if state.settings.evolves:
            cover(state, x, 0, target)
        match(state, x)
        predict_locally(state, x, True)
    elif state.settings.power_rate > 0.0:
        _learn_from_mixed_error(state, target)
    update_errors(state, target)
    update_models(state, target)
    update_fitness(state)
    remember(state, x, target, 0)


@kernel
def _learn_from_mixed_error(state: State, y: Floats) -> None:
    """The adaptive preset's feedback. The local models themselves never see this error."""
    if not state.mixer.needs_leverage:
        weigh_by_precision(state)
    tune_powers(state, y)
    loss = system_loss(state, y)
    update_regret(state, y, loss)
    run_cusum_test(state, loss)
    watch_order(state, y)


@kernel
def evolve(state: State, x: Floats) -> None:
    if state.settings.evolves and state.totals.time == FIRST_ROWS:
        _review_first_rows(state, x)
    if state.settings.evolves and state.work.n_members > 0:
        if state.settings.set_subsumption:
            subsume_set(state)
        is_due = ga_is_due(state)
        if state.settings.replay_rows > 0:
            renew_niche(state, x, max(births_for_youth(state), int(is_due)))
        elif is_due:
            breed(state, x)
    refresh_scales(state)


@kernel
def _review_first_rows(state: State, x: Floats) -> None:
    """Start again if the first rules learned a wild target, or if they keep covering from running.

    The textbook covers within a radius, but the first rule had no span to measure one by, so it
    matches everything.
    """
    has_numbers = len(state.symbolic_features) < len(x)
    is_misled = clip_first_rows(state) or (has_numbers and state.settings.replay_rows == 0)
    was_seeded = state.totals.changed_at < 0  # with rules from before time 0
    if is_misled and not was_seeded:
        start_again(state, x)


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
