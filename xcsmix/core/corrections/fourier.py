"""Random Fourier features: one model of all the inputs, to blend a smooth population with.

Between the stretches of a path there are no rows for a local model, and only one of high order
bridges the gaps. This is recursive least squares on Rahimi and Recht's (2007) random cosines. Its
share of the answer is the slope of the rules' misses on its difference from them, so it falls to
nothing on a target with corners or fine detail. The rules never see it.
"""

import math
from typing import Annotated

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.algebra import add_multiple, dot, find_gain, shrink_covariance
from xcsmix.core.data.fields import FINITE, Saved, Scratch
from xcsmix.core.data.memories import LONG_MEMORY
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.random import uniform
from xcsmix.core.data.records import Floats
from xcsmix.core.monitor.findings import Findings, inputs_move
from xcsmix.core.xcs.models.frame import SPAN_IN_DEVIATIONS
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import NUMERIC_BINS, Stream
from xcsmix.core.xcs.rows.survey import EARLY_ROWS, FENCE_SPANS
from xcsmix.core.xcs.rows.window import recall, rows_held
from xcsmix.core.xcs.settings import QUADRATIC

ORIGIN, AGREEMENT, SIZE, SHARE, NOISE = range(5)  # of `sums`
TERMS, GAIN = range(2)  # of `work`
WAVES_PER_FEATURE, MOST_WAVES = 96, 512
SHORTEST, LONGEST = 1.0, 2.0  # bandwidths, in the usual distance of an input from the centre
PRIOR = 5e4  # the variance of the sum of the waves, in units of the noise's
STALE_RATIO = 1.4  # between a feature's span and the one that the waves were drawn for
CATCH_UP = 4  # stored rows that are learned with each new one, after a fresh start
LEAST_SHARE = 0.5
LARGEST_MISS = 5.0  # deviations. Nothing is forgotten, so a wild target must be pulled in
NOISE_RATE, MOST_NOISE = 0.01, 9.0
REACH = 0.25  # spans beyond the inputs' range, at which the share is halved


class Fourier(Part, name="fourier"):
    spans: Annotated[Floats, Saved("features", resets=True, within=FINITE)]  # when they were drawn
    directions: Annotated[Floats, Saved("waves", "features", resets=True, within=FINITE)]
    phases: Annotated[Floats, Saved("waves", resets=True, within=FINITE)]
    weights: Annotated[Floats, Saved("outputs", "waves", resets=True, within=FINITE)]
    covariance: Annotated[Floats, Saved("waves", "waves", resets=True, within=FINITE)]
    sums: Annotated[Floats, Saved("outputs", 5, resets=True, within=FINITE)]
    drawn_at: Annotated[int, Saved()]
    backlog: Annotated[int, Saved(within=(0, "window"))]  # places of the window yet to be learned
    work: Annotated[Floats, Scratch(2, "waves")]
    answer: Annotated[Floats, Scratch("outputs")]

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        is_on = options["calibrates"] and options["smooth"] and not options["one_hot"]
        waves = min(WAVES_PER_FEATURE * known["features"], MOST_WAVES)
        return {"waves": waves} if is_on and options["degree"] == QUADRATIC else None


@kernel
def add_fourier(p: Population, fourier: Fourier, x: Floats, prediction: Floats) -> None:
    """Set `answer`, and move the prediction towards it."""
    if not _lay_out(p.stream, fourier, x):
        return
    closeness = 1.0 / (1.0 + _distance_outside(p.stream, fourier, x) / REACH**2)
    for output in range(len(prediction)):
        answer = fourier.answer[output] = _answer(fourier, output)
        if fourier.sums[output, SHARE] > 0.0:
            share = closeness * fourier.sums[output, SHARE]
            prediction[output] += share * (answer - p.mixed[output])


@kernel
def _lay_out(stream: Stream, fourier: Fourier, x: Floats) -> bool:
    """Write each wave's value. Return whether x has all the features that they read."""
    terms, point = fourier.work[TERMS], stream.feature_work
    for j in range(len(x)):
        point[j] = x[j] if fourier.spans[j] > 0.0 else 0.0
        if math.isnan(point[j]):
            return False
    for wave in range(len(terms)):
        angle = fourier.phases[wave] + dot(fourier.directions[wave], point, len(x))
        terms[wave] = math.cos(min(max(angle, -1e15), 1e15))
    return True


@kernel
def _answer(fourier: Fourier, output: int) -> float:
    terms = fourier.work[TERMS]
    return fourier.sums[output, ORIGIN] + dot(fourier.weights[output], terms, len(terms))


@kernel
def _distance_outside(stream: Stream, fourier: Fourier, x: Floats) -> float:
    total = 0.0
    for j in range(len(x)):
        gap = max(stream.lowest[j] - x[j], x[j] - stream.highest[j])
        if gap > 0.0 and fourier.spans[j] > 0.0:
            total += min(gap / fourier.spans[j], 1e100) ** 2
    return total


@kernel
def learn_fourier(p: Population, fourier: Fourier, found: Findings, x: Floats, y: Floats) -> None:
    """Learn the row that `add_fourier` has just been given."""
    if p.stream.time <= EARLY_ROWS:
        return
    if _is_stale(fourier, found):
        _start_afresh(p, fourier, found)
    if _is_tame(p.stream, fourier, x) and _lay_out(p.stream, fourier, x):
        if fourier.backlog == 0:
            _learn_share(p, fourier, found, y)
        _update(fourier, y, p.stream.row_weight)
    for _ in range(min(CATCH_UP, fourier.backlog)):
        fourier.backlog -= 1
        _learn_stored(p, fourier, found, fourier.backlog)


@kernel
def _is_stale(fourier: Fourier, found: Findings) -> bool:
    """Look for a feature whose scale has changed, and for waves that lose and cannot recover.

    Those have missed a change, or have no covariance: they are new, or came with `from_rules`.
    """
    is_stale = False
    for j in range(len(found.stream.span)):
        own, span = fourier.spans[j], _span(found.stream, j)
        is_stale |= max(own, span) > STALE_RATIO * min(own, span)
    is_frozen = fourier.covariance[0, 0] == 0.0
    has_missed_change = found.last_alarm > fourier.drawn_at
    for sums in fourier.sums:
        is_stale |= is_frozen and sums[SHARE] < LEAST_SHARE
        is_stale |= has_missed_change and sums[AGREEMENT] < LEAST_SHARE * sums[SIZE]
    return is_stale


@kernel
def _is_tame(stream: Stream, fourier: Fourier, x: Floats) -> bool:
    is_tame = True
    for j, span in enumerate(fourier.spans):
        is_tame &= (
            span == 0.0 or abs(x[j] - stream.bin_edges[j, NUMERIC_BINS // 2]) < FENCE_SPANS * span
        )
    return is_tame


@kernel
def _span(stream: Stream, j: int) -> float:
    return stream.span[j] if stream.symbol_count[j] == 0 and stream.span[j] > 1e-150 else 0.0


@kernel
def _start_afresh(p: Population, fourier: Fourier, found: Findings) -> None:
    """Draw new waves. They have no share until they have caught up with the window."""
    stream = p.stream
    waves, numbers = len(fourier.phases), 0
    for j in range(len(stream.span)):
        fourier.spans[j] = _span(stream, j)
        numbers += fourier.spans[j] > 0.0
    for wave in range(waves):
        bandwidth = SHORTEST * (LONGEST / SHORTEST) ** (wave / waves)
        for j, span in enumerate(fourier.spans):
            length = bandwidth * math.sqrt(numbers) * span / SPAN_IN_DEVIATIONS
            fourier.directions[wave, j] = _normal(p) / length if span > 0.0 else 0.0
        fourier.phases[wave] = 2.0 * math.pi * uniform(p.random)
        for other in range(waves):
            fourier.covariance[wave, other] = PRIOR / waves if other == wave else 0.0
        for output in range(len(fourier.weights)):
            fourier.weights[output, wave] = 0.0
    for output, sums in enumerate(fourier.sums):
        sums[ORIGIN] = stream.target_mean[output]
        sums[AGREEMENT] = sums[SIZE] = sums[SHARE] = 0.0
        sums[NOISE] = found.typical_loss / stream.output_weight[output]
    fourier.drawn_at, fourier.backlog = stream.time, rows_held(stream)


@kernel
def _normal(p: Population) -> float:
    """Box and Muller's (1958) transform."""
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(p.random)))
    return radius * math.cos(2.0 * math.pi * uniform(p.random))


@kernel
def _learn_share(p: Population, fourier: Fourier, found: Findings, y: Floats) -> None:
    """On a path the next row flatters the rules, so the waves get the root of their share."""
    stream = p.stream
    for output, sums in enumerate(fourier.sums):
        weight = stream.row_weight * stream.output_weight[output] / stream.pooled_variance
        difference = fourier.answer[output] - p.mixed[output]
        miss = y[output] - p.mixed[output]
        sums[AGREEMENT] += weight * difference * miss - sums[AGREEMENT] / LONG_MEMORY
        sums[SIZE] += weight * difference * difference - sums[SIZE] / LONG_MEMORY
        share = min(max(sums[AGREEMENT] / (sums[SIZE] + 1e-300), 0.0), 1.0)
        sums[SHARE] = math.sqrt(share) if inputs_move(found) else share


@kernel
def _learn_stored(p: Population, fourier: Fourier, found: Findings, place: int) -> None:
    """Pass over a row that came after the fresh start, or that a change has put in doubt."""
    stream = p.stream
    y = p.output_work
    first = found.changed_at if found.next_outdating > 0 else 0
    is_due = first <= stream.window_time[place] < fourier.drawn_at
    x, weight = recall(stream, place, stream.recalled_x), stream.window_weight[place]
    if is_due and weight > 0.0 and _is_tame(stream, fourier, x) and _lay_out(stream, fourier, x):
        for output in range(len(y)):
            y[output] = stream.window_y[output, place]
        _update(fourier, y, weight)


@kernel
def _update(fourier: Fourier, y: Floats, weight: float) -> None:
    gain = fourier.work[GAIN]
    step = 1.0 / (1.0 / weight + max(find_gain(fourier.covariance, fourier.work[TERMS], gain), 0.0))
    shrink_covariance(fourier.covariance, gain, step)
    for output in range(len(y)):
        miss = _tamed(fourier.sums[output], y[output] - _answer(fourier, output), step)
        add_multiple(fourier.weights[output], gain, step * miss)


@kernel
def _tamed(sums: Floats, miss: float, step: float) -> float:
    """Return the miss, pulled in. Its variance is the noise's over `step`."""
    noise = sums[NOISE] if sums[NOISE] > 0.0 else miss * miss * step
    sums[NOISE] = noise + NOISE_RATE * (min(miss * miss * step, MOST_NOISE * noise) - noise)
    limit = LARGEST_MISS * math.sqrt(noise / step)
    return min(max(miss, -limit), limit)
