"""From the mixed prediction to the forecast, and learning from the forecast's error."""

from typing import Annotated

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.corrections.additive import Additive, learn_profiles, profile_gain, read_profiles
from xcsmix.core.corrections.bias import add_bias
from xcsmix.core.corrections.calibration import Calibration, calibrate, learn_calibration
from xcsmix.core.corrections.effects import Effects, learn_effects, read_effects
from xcsmix.core.corrections.fourier import Fourier, add_fourier, learn_fourier
from xcsmix.core.corrections.kalman import (
    ANSWER,
    GUESSES,
    LASTING,
    SPREAD,
    Kalman,
    follow_present,
    learn_blend,
    learn_filters,
)
from xcsmix.core.corrections.outliers import Outliers, clip_outlier
from xcsmix.core.data.fields import Scratch
from xcsmix.core.data.parts import Part
from xcsmix.core.data.records import Floats
from xcsmix.core.monitor.findings import Findings
from xcsmix.core.monitor.order import Order, nearness_to_next
from xcsmix.core.monitor.tails import Tails
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.window import record_error


class Corrections(Part, name="corrections"):
    order: Order | None
    outliers: Outliers | None
    effects: Effects | None
    additive: Additive | None
    fourier: Fourier | None
    tails: Tails | None
    calibration: Calibration | None
    kalman: Kalman | None

    summed: Annotated[Floats, Scratch("outputs")]  # the mix and the three models that add to it
    forecast: Annotated[Floats, Scratch(LASTING + GUESSES, "outputs")]
    nearness: Annotated[float, Scratch()]  # from 0 to 1: how like the stream's next row x is
    # Under a delay, the row to be learned comes with what was said of it earlier.
    is_forecast_given: Annotated[bool, Scratch()]
    given_forecast: Annotated[Floats, Scratch(LASTING + GUESSES, "outputs")]


@kernel
def correct(p: Population, corrections: Corrections, found: Findings, x: Floats) -> None:
    """Set `forecast` from the rules' `mixed` and `spread`."""
    if corrections.additive:
        read_profiles(p.stream, corrections.additive, x)
    correct_but_for_profiles(p, corrections, found, x)


@kernel
def correct_but_for_profiles(
    p: Population, corrections: Corrections, found: Findings, x: Floats
) -> None:
    """As `correct`, with the profiles as they were last read."""
    forecast, lasting = corrections.forecast, corrections.forecast[LASTING]
    _add_models(p, corrections, x)
    for output in range(len(lasting)):
        lasting[output], forecast[SPREAD, output] = corrections.summed[output], p.spread[output]
    if corrections.calibration:
        calibrate(p, corrections.calibration, lasting)
    if corrections.tails:
        add_bias(p, corrections.tails, found, lasting)
    for output in range(len(lasting)):
        for line in range(LASTING + 1, len(forecast)):
            forecast[line, output] = lasting[output]
        forecast[ANSWER, output] = lasting[output]
    corrections.nearness = (
        nearness_to_next(found, corrections.order, x) if corrections.order else 1.0
    )
    if corrections.kalman and found.has_runs and corrections.nearness > 0.0:
        follow_present(p, corrections.kalman, x, forecast, corrections.nearness)


@kernel
def _add_models(p: Population, corrections: Corrections, x: Floats) -> None:
    if corrections.effects:
        read_effects(p.stream, corrections.effects, x)
    for output in range(len(corrections.summed)):
        added = corrections.effects.total[output] if corrections.effects else 0.0
        if corrections.additive:
            added += profile_gain(corrections.additive) * corrections.additive.total[output]
        corrections.summed[output] = p.mixed[output] + added
    if corrections.fourier:
        add_fourier(p, corrections.fourier, x, corrections.summed)


@kernel
def take_target(p: Population, corrections: Corrections, found: Findings, y: Floats) -> None:
    """Copy y to `target`, and clip it if it is wild."""
    for output in range(len(y)):
        p.target[output] = y[output]
    if corrections.outliers:
        answer = corrections.forecast[ANSWER]
        clip_outlier(p, corrections.outliers, found, corrections.order, p.target, answer)


@kernel
def learn_corrections(
    p: Population, corrections: Corrections, found: Findings, x: Floats, y: Floats, clipped: Floats
) -> None:
    """Learn from the row that has just been forecast, with its target as it came and clipped.

    Whatever judges forecasts goes by the one that was given out, which under a delay is older.
    """
    forecast, misses = corrections.forecast, p.output_work
    given = corrections.given_forecast if corrections.is_forecast_given else forecast
    record_error(p.stream, y, given[ANSWER], given[SPREAD])
    if p.n_members == 0:
        return
    if corrections.effects:
        for output in range(len(y)):
            misses[output] = clipped[output] - corrections.summed[output]
        learn_effects(p.stream, corrections.effects, x, misses)
    if corrections.additive:
        for output in range(len(y)):
            misses[output] = clipped[output] - p.mixed[output]
            misses[output] -= corrections.effects.total[output] if corrections.effects else 0.0
        learn_profiles(corrections.additive, found, x, misses)
    if corrections.kalman and found.has_runs:
        learn_filters(p, corrections.kalman, x, clipped, forecast)
        learn_blend(p.stream, corrections.kalman, clipped, given)
    if corrections.calibration:
        learn_calibration(corrections.calibration, found, y, forecast[LASTING])


@kernel
def leave_to_rules(
    p: Population, corrections: Corrections, found: Findings, x: Floats, target: Floats
) -> None:
    """Take off the target what the categories' effects explain. Classes stay 0 or 1."""
    if corrections.effects and not p.settings.one_hot:
        for output in range(len(target)):
            target[output] -= corrections.effects.total[output]
    if corrections.fourier:  # which stands in for the rules, and so learns what they do
        learn_fourier(p, corrections.fourier, found, x, target)
