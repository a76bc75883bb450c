"""Plain forecasts of each series from its own past, which need nothing of the rules.

A smoother keeps running means of a series' target and features. It guesses the target's mean plus a
regression on how far the features are from theirs, which all the series share. At a rate of 1 that
is the previous target plus a regression on the differences, as suits a meter or a random walk.
Slower rates suit a trend under noise. Where no feature names the series, the stream is one.

The regression has seen only single steps. For a longer one, the guess fades into the lasting
prediction plus its recent error.
"""

import math
from typing import Annotated

from xcsmix._limits import FIRST_FEATURES, MAX_MAGNITUDE
from xcsmix.core.compiler.jit import kernel, vector_kernel
from xcsmix.core.corrections.blend import LASTING, SMOOTHED, SMOOTHERS, Blend
from xcsmix.core.corrections.kalman import FEATURE_LIMIT
from xcsmix.core.data.algebra import dot
from xcsmix.core.data.fields import COUNT, FINITE, Saved, Scratch
from xcsmix.core.data.memories import MEDIUM_MEMORY
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Floats
from xcsmix.core.monitor.findings import Findings
from xcsmix.core.xcs.rows.stream import Stream

RATES = (1.0, 0.3, 0.05)
TREND_RATE = 0.05
MOST_SERIES = 1024
# Of `means`, and of the terms, which have 1 for the target.
TARGET, PREDICTION, TREND, FEATURES = range(4)


class Smoothers(Part, name="smoothers"):
    blend: Blend
    feature: Annotated[int, Saved(within=(-1, "feature"))]  # that named the series which they hold
    rows: Annotated[int, Saved(within=COUNT)]
    names: Annotated[Floats, Saved("smoothed")]  # its values, in the order that they came
    counts: Annotated[Floats, Saved("smoothed", within=FINITE)]
    means: Annotated[
        Floats, Saved("smoothed", "outputs", SMOOTHERS, "smoother_terms", within=FINITE)
    ]
    # The regression: mean products of the terms with each other and with the target, and slopes.
    gram: Annotated[Floats, Saved("outputs", SMOOTHERS, "smoother_terms", "smoother_terms")]
    moments: Annotated[Floats, Saved("outputs", SMOOTHERS, "smoother_terms")]
    slopes: Annotated[Floats, Saved("outputs", SMOOTHERS, "smoother_terms")]
    terms: Annotated[Floats, Scratch("smoother_terms")]

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        terms = FEATURES + min(known["features"], FIRST_FEATURES)
        own = {"smoothed": min(max(known["categories"], 1), MOST_SERIES), "smoother_terms": terms}
        return None if options["one_hot"] else own


@kernel
def guess_by_smoothers(smoothers: Smoothers, found: Findings, x: Floats, forecast: Floats) -> None:
    series, terms = _series_of(smoothers, found, x), smoothers.terms
    if series < 0 or smoothers.counts[series] == 0.0:
        return
    for output in range(forecast.shape[1]):
        for which in range(SMOOTHERS):
            means, gram = smoothers.means[series, output, which], smoothers.gram[output, which]
            lasting = forecast[LASTING, output]
            trust = _lay_out_terms(found.stream, terms, means, gram, x, lasting)
            rise = trust * dot(smoothers.slopes[output, which], terms, len(terms))
            rise += (1.0 - trust) * (lasting - means[PREDICTION])
            if abs(rise) < MAX_MAGNITUDE:
                forecast[SMOOTHED + which, output] = means[TARGET] + rise


@kernel
def learn_smoothers(
    smoothers: Smoothers, found: Findings, x: Floats, y: Floats, lasting: Floats
) -> None:
    if smoothers.feature != found.series_feature:
        smoothers.feature, smoothers.rows = found.series_feature, 0
        for series in range(len(smoothers.counts)):
            smoothers.counts[series] = 0.0
    series = _series_of(smoothers, found, x)
    if series < 0:
        return
    smoothers.names[series] = _name_of(found, x)
    count = smoothers.counts[series] = smoothers.counts[series] + 1.0
    smoothers.rows += count > 1.0
    for output in range(len(y)):
        for which in range(SMOOTHERS):
            means = smoothers.means[series, output, which]
            if count > 1.0:
                gram, rise = smoothers.gram[output, which], y[output] - means[TARGET]
                _lay_out_terms(found.stream, smoothers.terms, means, gram, x, lasting[output])
                _regress(smoothers, output, which, rise)
                means[TREND] += max(TREND_RATE, 1.0 / (count - 1.0)) * (rise - means[TREND])
            rate = max(RATES[which], 1.0 / count)
            means[TARGET] += rate * (y[output] - means[TARGET])
            means[PREDICTION] += rate * (lasting[output] - means[PREDICTION])
            for j in range(len(means) - FEATURES):
                if not math.isnan(x[j]):
                    means[FEATURES + j] += rate * (x[j] - means[FEATURES + j])


@kernel
def _series_of(smoothers: Smoothers, found: Findings, x: Floats) -> int:
    """Return the row's series, or the place for a new one, or -1 if they can hold none for it."""
    name = _name_of(found, x)
    if smoothers.feature == found.series_feature and not math.isnan(name):
        for series in range(len(smoothers.names)):
            if smoothers.names[series] == name or smoothers.counts[series] == 0.0:
                return series
    return -1


@kernel
def _name_of(found: Findings, x: Floats) -> float:
    return x[found.series_feature] if found.series_feature >= 0 else 0.0


@kernel
def _lay_out_terms(
    stream: Stream, terms: Floats, means: Floats, gram: Floats, x: Floats, lasting: float
) -> float:
    """Write and clip the terms. Return 1 for a usual step in x, and less for a longer one."""
    terms[TARGET], terms[PREDICTION], terms[TREND] = 1.0, lasting - means[PREDICTION], means[TREND]
    for j in range(len(terms) - FEATURES):
        is_number = stream.symbol_count[j] == 0 and not math.isnan(x[j])
        terms[FEATURES + j] = x[j] - means[FEATURES + j] if is_number else 0.0
    trust = 1.0
    for term in range(len(terms)):
        limit = FEATURE_LIMIT * math.sqrt(gram[term, term])
        if abs(terms[term]) > limit > 0.0:
            trust = min(trust, (limit / terms[term]) ** 4) if term >= FEATURES else trust
            terms[term] = math.copysign(limit, terms[term])
    return trust


@kernel
def _regress(smoothers: Smoothers, output: int, which: int, rise: float) -> None:
    """Add a row to the normal equations, and take a sweep of Gauss-Seidel, which needs no units."""
    terms, gram = smoothers.terms, smoothers.gram[output, which]
    moments, slopes = smoothers.moments[output, which], smoothers.slopes[output, which]
    rate = 1.0 / min((smoothers.rows + 1) / 2, MEDIUM_MEMORY)  # so later rows count for more
    for term in range(len(terms)):
        _move_towards(gram[term], terms, terms[term], rate)
    _move_towards(moments, terms, rise, rate)
    for term in range(len(terms)):
        slopes[term] = 0.0
        slope = (moments[term] - dot(gram[term], slopes, len(terms))) / (
            (1.0 + rate) * gram[term, term] + 1e-300
        )
        # Squares that underflow lose their digits, and the sweeps would diverge.
        slopes[term] = slope if abs(slope) < 1e300 and gram[term, term] > 1e-290 else 0.0


@vector_kernel
def _move_towards(means: Floats, values: Floats, multiple: float, rate: float) -> None:
    for i in range(len(means)):
        means[i] += rate * (multiple * values[i] - means[i])
