"""From the mixed prediction to the forecast, and learning from the forecast's error."""

from xcsmix.core.adaptation.effects import add_effects, learn_effects
from xcsmix.core.adaptation.profiles import learn_profiles, profile_gain
from xcsmix.core.adaptation.sharpness import forget_sharpness, learn_sharpness, sharpen
from xcsmix.core.adaptation.tails import add_tails, learn_tails
from xcsmix.core.adaptation.tracking import learn_blend, learn_filters, track, watch_residuals
from xcsmix.core.adaptation.waves import add_waves
from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import LASTING, SPREAD, State
from xcsmix.core.prediction.spread import record_surprise
from xcsmix.core.stream.movement import has_misleading_order


@kernel
def adjust(state: State, x: Floats) -> None:
    """Set `forecast` from `mixed`, `spread` and `profile`."""
    lasting = state.forecast[LASTING]
    add_effects(state, x)
    for output in range(len(lasting)):
        added = state.effect[output] + profile_gain(state) * state.profile[output]
        state.uncalibrated[output] = state.mixed[output] + added
    add_waves(state, x, state.uncalibrated)
    for output in range(len(lasting)):
        lasting[output] = state.uncalibrated[output]
        state.forecast[SPREAD, output] = state.spread[output]
    if _calibrates(state) and state.settings.one_hot:
        sharpen(state, lasting)
    elif _calibrates(state):
        add_tails(state, lasting)
    track(state, x)


@kernel
def learn_adjustments(state: State, x: Floats, y: Floats, clipped: Floats) -> None:
    """Learn from the row that `adjust` has just forecast, with its target as it came and clipped.

    Whatever judges forecasts goes by the one that was given out, which under a delay is older.
    """
    given = state.given_forecast if state.work.is_forecast_given else state.forecast
    record_surprise(state, y, given, False)
    for output in range(len(y)):
        state.least_target[output] = min(state.least_target[output], y[output])
    is_calibrated = _calibrates(state)
    state.totals.is_legacy = False  # from its next row on, a model of format 1 is like any other
    if state.work.n_members == 0 or not is_calibrated:
        return
    learn_effects(state, x, clipped)
    learn_profiles(state, x, clipped)
    if state.totals.is_tracking and state.settings.tracks_drift:
        learn_filters(state, x, clipped)
        learn_blend(state, clipped, given)
    if not state.settings.one_hot:
        learn_tails(state, y)
    elif has_misleading_order(state):  # the errors show the order of the rows, and no lasting bias
        forget_sharpness(state)
    elif not state.totals.is_tracking:
        learn_sharpness(state, y)
    watch_residuals(state, clipped)


@kernel
def _calibrates(state: State) -> bool:
    return state.settings.calibrates and not state.totals.is_legacy
