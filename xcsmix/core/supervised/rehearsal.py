"""Going back to the stored rows, so that learning in one place does not undo another."""

from xcsmix.core.compiler.jit import entry, kernel
from xcsmix.core.conditions.matching import match
from xcsmix.core.data.random import chance
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import ANSWER, SPREAD, State
from xcsmix.core.evolution.covering import cover
from xcsmix.core.evolution.guided import breed_trend, fit_to_rows, list_rows
from xcsmix.core.evolution.trends import trend_is_due
from xcsmix.core.models.local import leave_row_out, predict_locally, update_models
from xcsmix.core.population.credit import system_loss, update_errors, update_fitness
from xcsmix.core.population.deletion import change_numerosity
from xcsmix.core.prediction.mix import mix
from xcsmix.core.prediction.spread import measure_spread, record_surprise
from xcsmix.core.stream.change import review_stream
from xcsmix.core.stream.movement import is_moving, may_drift
from xcsmix.core.stream.retention import choose_next_place
from xcsmix.core.stream.search import index_action, recall
from xcsmix.core.stream.window import random_row, rows_held
from xcsmix.core.supervised.adaptive import breed_with_window, judge_members

UNEXPLAINED = 0.7  # the share of the variance that skilful rules may leave
SKILL_MEMORY = 1000
MEAN_ROWS = 12


@kernel
def tend_past(state: State, x: Floats) -> None:
    """Watch the inputs, and while they move, look after the regions that they have left."""
    review_stream(state)
    if is_moving(state):
        if trend_is_due(state) and state.settings.breeds and not state.settings.ellipsoids:
            match(state, x)
            if state.work.n_members > 0:
                breed_trend(state, x)
        rehearse(state)
        if may_drift(state) and state.totals.time >= state.window_x.shape[1]:
            choose_next_place(state)


@kernel
def rehearse(state: State) -> None:
    """Judge the rules on a random stored row, and breed in its niche.

    Otherwise both would happen only where the inputs now are, and a rule that is right there
    could be wrong in the rest of its box for ever.
    """
    place = random_row(state)
    x, y = recall(state, place, state.rehearsed_x), state.target
    match(state, x)
    state.row_weight[0] = state.window_weight[place]
    if state.row_weight[0] == 0.0:
        return
    for output in range(len(y)):
        y[output] = state.window_y[output, place]
    if state.work.n_members == 0:
        if state.settings.breeds:
            cover(state, x, 0, y)
        return
    predict_locally(state, x, True)
    leave_row_out(state, y)
    mix(state, x)
    measure_spread(state, x)
    for output in range(len(y)):
        state.forecast[ANSWER, output] = state.mixed[output]
        state.forecast[SPREAD, output] = state.spread[output]
    record_surprise(state, y, state.forecast, True)
    loss = system_loss(state, y)
    if state.totals.is_sorted:
        _track_skill(state, y, loss)
    judge_members(state, y, loss)
    update_errors(state, y)
    for k in state.members[: state.work.n_members]:
        state.rules[k].experience -= 1
    update_fitness(state)
    if state.settings.breeds:
        breed_with_window(state, x)


@kernel
def _track_skill(state: State, y: Floats, loss: float) -> None:
    """Set the loss against that of the mean, for which a few stored targets stand in."""
    variance = 0.0
    for output in range(len(y)):
        miss = 0.0
        for _ in range(MEAN_ROWS):
            miss += (y[output] - state.window_y[output, random_row(state)]) / MEAN_ROWS
        variance += state.output_weight[output] * miss * miss * MEAN_ROWS / (MEAN_ROWS + 1)
    lead = min(UNEXPLAINED * variance, 1e300) - loss
    state.totals.skill += (lead - state.totals.skill) / SKILL_MEMORY


@kernel
def teach_fair_share(state: State, x: Floats, y: Floats) -> None:
    """Teach a row to each member with the chance that earlier rows had when it was born.

    A general rule has learned only a sample of those. If it then learned every row of a sorted
    file, it would soon know only the latest.
    """
    kept = 0
    for k in state.members[: state.work.n_members]:
        rule = state.rules[k]
        is_sampled = rule.born > rule.first_row > 0
        if not is_sampled or chance(state.random, 1.0 - rule.first_row / rule.born):
            state.members[kept], kept = k, kept + 1
        else:
            rule.experience, rule.last_row = rule.experience + 1, state.totals.time
    state.work.n_members = kept
    predict_locally(state, x, True)
    update_errors(state, y)
    update_models(state, y)
    match(state, x)


@entry
def unlearn_since(state: State, time: int) -> None:
    """Take back the rows from `time` on: fit afresh each rule that has learned one of them."""
    for place in range(rows_held(state)):
        if state.window_time[place] >= time:
            state.window_weight[place] = 0.0
            index_action(state, place)
    for k in range(len(state.rules)):
        rule = state.rules[k]
        if rule.numerosity > 0 and max(rule.born, rule.last_row) >= time:
            rows = list_rows(state, k)
            if rows < 2:
                change_numerosity(state, k, -rule.numerosity)
                continue
            rule.own_loss = rule.system_loss = 0.0
            fit_to_rows(state, k, rows)
