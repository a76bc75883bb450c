"""Kalman filters on the residuals, which follow the present.

They work only while the lasting prediction's errors come in runs. From slow to quick, each fits
the error as a drifting linear function of the input and the lasting prediction; for classes, on
the scale of the log odds. Their guesses go into the `blend`.
"""

import math
from typing import Annotated

from xcsmix._limits import FIRST_FEATURES
from xcsmix.core.compiler.jit import kernel
from xcsmix.core.corrections.blend import FILTERED, FILTERS, LASTING, Blend
from xcsmix.core.data.algebra import add_multiple, dot, find_gain, shrink_covariance
from xcsmix.core.data.fields import COUNT, FINITE, Saved, Scratch
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import Stream

# For each filter, in units of the noise's variance: what a row adds to the variance of the level
# and to that of a slope, and the most that a slope's may be.
NUMBER_FILTERS = ((0.003, 1e-5, 1.0), (0.1, 3e-4, 1.0), (2.0, 0.01, 1.0), (100.0, 0.3, 30.0))
CLASS_FILTERS = ((0.001, 1e-5, 1.0), (0.03, 1e-4, 30.0), (0.3, 1e-3, 300.0), (3.0, 1e-3, 300.0))
FRAME_MEMORY = 80
FEATURE_LIMIT = 4.0  # in a term's own deviations
LEAST_SHARE = 0.005  # keeps the log odds finite
MOST_NEWTON_STEPS = 40

CENTRE, VARIANCE = range(2)  # of `frame`
TERMS, GAIN = range(2)  # of `work`


class Kalman(Part, name="kalman"):
    blend: Blend
    frame: Annotated[Floats, Saved("outputs", "filter_terms", 2)]
    weights: Annotated[
        Floats, Saved("outputs", FILTERS, "filter_terms", resets=True, within=FINITE)
    ]
    covariance: Annotated[Floats, Saved("outputs", FILTERS, "filter_terms", "filter_terms")]
    rows: Annotated[int, Saved(within=COUNT)]
    work: Annotated[Floats, Scratch(2, "filter_terms")]

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        return {"filter_terms": min(known["features"], FIRST_FEATURES) + 2}


@kernel
def guess_by_filters(p: Population, kalman: Kalman, x: Floats, forecast: Floats) -> None:
    terms = kalman.work[TERMS]
    for output in range(forecast.shape[1]):
        lasting = _on_scale(p, forecast[LASTING, output])
        _lay_out_terms(p.stream, kalman, x, output, lasting, False)
        for which in range(FILTERS):
            forecast[FILTERED + which, output] = _guess(p, kalman, output, which, lasting, terms)


@kernel
def _lay_out_terms(
    stream: Stream, kalman: Kalman, x: Floats, output: int, lasting: float, learns: bool
) -> None:
    """Write 1, the lasting prediction and the numeric features, standardised on recent rows."""
    terms, frame = kalman.work[TERMS], kalman.frame[output]
    rate = 1.0 / min(kalman.rows + 1, FRAME_MEMORY)
    terms[0] = 1.0
    for term in range(1, len(terms)):
        value = x[term - 2] if term > 1 else lasting
        terms[term] = 0.0
        if math.isnan(value) or (term > 1 and stream.symbol_count[term - 2] > 0):
            continue
        mean, variance = frame[term, CENTRE], frame[term, VARIANCE]
        if variance == 0.0 and mean == 0.0:
            mean = value
        deviation = value - mean
        mean, variance = mean + rate * deviation, (1.0 - rate) * (variance + rate * deviation**2)
        if variance > 0.0:
            z = (value - mean) / math.sqrt(variance)
            terms[term] = min(max(z, -FEATURE_LIMIT), FEATURE_LIMIT)
        if learns:
            frame[term, CENTRE], frame[term, VARIANCE] = mean, variance


@kernel
def _on_scale(p: Population, value: float) -> float:
    if not p.settings.one_hot:
        return value
    return math.log((value + LEAST_SHARE) / (1.0 - value + LEAST_SHARE))


@kernel
def _guess(
    p: Population, kalman: Kalman, output: int, which: int, lasting: float, terms: Floats
) -> float:
    mean = lasting + dot(kalman.weights[output, which], terms, len(terms))
    if not p.settings.one_hot:
        return mean
    # MacKay's (1992) allowance for the weights' uncertainty
    variance = find_gain(kalman.covariance[output, which], terms, kalman.work[GAIN])
    return _sigmoid(mean / math.sqrt(1.0 + max(variance, 0.0) * math.pi / 8.0))


@kernel
def learn_filters(p: Population, kalman: Kalman, x: Floats, y: Floats, forecast: Floats) -> None:
    one_hot = p.settings.one_hot
    terms, gain = kalman.work[TERMS], kalman.work[GAIN]
    for output in range(len(y)):
        lasting = _on_scale(p, forecast[LASTING, output])
        _lay_out_terms(p.stream, kalman, x, output, lasting, True)
        for which in range(FILTERS):
            weights = kalman.weights[output, which]
            covariance = kalman.covariance[output, which]
            level, slope, most = CLASS_FILTERS[which] if one_hot else NUMBER_FILTERS[which]
            for term in range(len(terms)):
                if covariance[term, term] == 0.0:  # it is new
                    covariance[term, term] = most
                elif term == 0 or covariance[term, term] < most:
                    covariance[term, term] += slope if term else level
            variance = max(find_gain(covariance, terms, gain), 1e-12)
            mean = lasting + dot(weights, terms, len(terms))
            move, information = _observe(mean, variance, y[output], p.stream.row_weight, one_hot)
            add_multiple(weights, gain, move / variance)
            shrink_covariance(covariance, gain, information / (1.0 + information * variance))
    kalman.rows += 1


@kernel
def _observe(
    mean: float, variance: float, target: float, weight: float, one_hot: bool
) -> tuple[float, float]:
    """Return how far the target moves the guess, and how much it tells. For classes, by Laplace."""
    pull = variance * weight
    if not one_hot:
        return (target - mean) * pull / (1.0 + pull), weight
    low, high = min(pull * (2.0 * target - 1.0), 0.0), max(pull * (2.0 * target - 1.0), 0.0)
    move = 0.0
    for _ in range(MOST_NEWTON_STEPS):  # for move = pull·(target − p), within a bracket
        p = _sigmoid(mean + move)
        excess = move - pull * (target - p)
        low, high = (low, move) if excess > 0.0 else (move, high)
        step = excess / (1.0 + pull * p * (1.0 - p))
        move -= min(max(step, (low - high) / 2.0), (high - low) / 2.0)
        if abs(step) < 1e-6:
            break
    p = _sigmoid(mean + move)
    return move, weight * p * (1.0 - p)


@kernel
def _sigmoid(value: float) -> float:
    return 1.0 / (1.0 + math.exp(-min(max(value, -30.0), 30.0)))
