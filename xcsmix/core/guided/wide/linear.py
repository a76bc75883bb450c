"""A global linear model of all the features, for when a rule cannot read them all.

Its prediction of each output is an extra input that a rule may choose like any feature.
So a hundred small effects cost a rule one term. It is recursive least squares about the running
means, with the covariance kept only within blocks of features, as in Puskorius and Feldkamp's
(1991) decoupled Kalman filter: exact up to one block, and linear in the features beyond.
"""

import math
from typing import Annotated, Any

import numpy as np

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.algebra import add_multiple, dot, find_gain, shrink_covariance
from xcsmix.core.data.fields import FINITE, Saved, Scratch, average
from xcsmix.core.data.parts import Arrays, Axes, Options, Part
from xcsmix.core.data.records import Floats
from xcsmix.core.guided.replay.hinge import hinge_error
from xcsmix.core.monitor.findings import Findings, has_covariate_shift
from xcsmix.core.xcs.models.frame import SPAN_IN_DEVIATIONS, standardise
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import FIRST_ROWS, Stream
from xcsmix.core.xcs.rows.survey import FENCE_SPANS

MEAN, INVERSE_UNIT = range(2)
TERMS, GAIN = range(2)
BLOCK = 128  # features
SLOPE_PRIOR = 0.5  # a slope's variance, in units of the noise's
REACH = 8.0  # in units, and then a few spans: further out, a feature is clipped


class GlobalModel(Part, name="linear"):
    frame: Annotated[Floats, Saved("features", 2, within=FINITE)]
    level: Annotated[Floats, Saved("outputs", within=FINITE)]
    weights: Annotated[Floats, Saved("outputs", "features", within=FINITE)]
    covariance: Annotated[Floats, Saved("features", "block")]
    count: Annotated[float, Saved()]  # the weight of the rows in the means
    work: Annotated[Floats, Scratch(2, "features")]

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        return {"block": min(known["wide"], BLOCK)} if known["wide"] else None

    @classmethod
    def merged(cls, stacked: Arrays, rows: np.ndarray) -> dict[str, Any]:
        """Average the models as functions of the raw features."""
        centres, inverse_units = stacked["frame"][..., MEAN], stacked["frame"][..., INVERSE_UNIT]
        has_varied = average(inverse_units > 0, rows) + 1e-300
        centre = average(centres * (inverse_units > 0), rows) / has_varied
        inverse_unit = average(inverse_units, rows) / has_varied
        slopes = stacked["weights"] * inverse_units[:, None]
        levels = stacked["level"] + np.sum(slopes * (centre - centres)[:, None], axis=2)
        return super().merged(stacked, rows) | {
            "frame": np.column_stack([centre, inverse_unit]),
            "level": average(levels, rows),
            "weights": average(slopes, rows) / np.where(inverse_unit > 0, inverse_unit, 1.0),
        }


@kernel
def predict_globally(stream: Stream, linear: GlobalModel, x: Floats) -> None:
    """Set the row's `extra` inputs, and the terms that learning needs."""
    terms, frame = linear.work[TERMS], linear.frame
    for j in range(len(terms)):
        limit = REACH + FENCE_SPANS * stream.span[j] * frame[j, INVERSE_UNIT]
        terms[j] = standardise(x[j], frame[j, MEAN], frame[j, INVERSE_UNIT], limit)
    for output in range(len(stream.extra)):
        slopes = dot(linear.weights[output], terms, len(terms))
        stream.extra[output] = linear.level[output] + slopes


@kernel
def learn_globally(
    p: Population, linear: GlobalModel, found: Findings, x: Floats, y: Floats
) -> None:
    stream = p.stream
    if stream.time < FIRST_ROWS:
        return
    _set_new_units(stream, linear)
    predict_globally(stream, linear, x)
    terms, frame, weight = linear.work[TERMS], linear.frame, stream.row_weight
    count = linear.count + weight
    kept = 1.0 if has_covariate_shift(found) else 1.0 - 1.0 / stream.window_x.shape[1]
    linear.count, rate = kept * count, weight / count
    misses = 0.0
    for output in range(len(y)):
        misses += abs(_miss(p, output, y))
    if misses > 0.0 and rate < 1.0:
        # With the means taken out, a row counts for a little less.
        _update_slopes(p, linear, y, weight * (1.0 - rate), kept)
    for output in range(len(y)):
        pull = y[output] - linear.level[output]
        if p.settings.one_hot:  # the means' move must leave a forgiven row's score alone
            pull += stream.extra[output] + _miss(p, output, y) - y[output]
        linear.level[output] += rate * pull
    for j in range(len(terms)):
        if frame[j, INVERSE_UNIT] > 0.0:
            frame[j, MEAN] += rate * terms[j] / frame[j, INVERSE_UNIT]


@kernel
def loosen_global_model(linear: GlobalModel) -> None:
    """Keep the slopes, but only as the mean of a new prior."""
    linear.count = 0.0
    for line in linear.covariance:
        for j in range(len(line)):
            line[j] = 0.0


@kernel
def _set_new_units(stream: Stream, linear: GlobalModel) -> None:
    """Let in each number that has begun to vary, and give the prior to slopes that have none."""
    frame = linear.frame
    for j in range(len(frame)):
        if frame[j, INVERSE_UNIT] == 0.0 and stream.symbol_count[j] == 0:
            span = stream.span[j] if stream.span[j] > 0.0 else stream.highest[j] - stream.lowest[j]
            if 1e-150 < span < math.inf:
                frame[j, MEAN] = stream.bin_edges[j, stream.bin_edges.shape[1] // 2]
                frame[j, INVERSE_UNIT] = SPAN_IN_DEVIATIONS / span
        if frame[j, INVERSE_UNIT] > 0.0 and linear.covariance[j, j % BLOCK] <= 0.0:
            linear.covariance[j, j % BLOCK] = SLOPE_PRIOR


@kernel
def _miss(p: Population, output: int, y: Floats) -> float:
    score = p.stream.extra[output]
    return hinge_error(y[output], score) if p.settings.one_hot else y[output] - score


@kernel
def _update_slopes(
    p: Population, linear: GlobalModel, y: Floats, weight: float, kept: float
) -> None:
    terms, gain, covariance = linear.work[TERMS], linear.work[GAIN], linear.covariance
    variance = 0.0
    for start in range(0, len(terms), BLOCK):
        stop = start + BLOCK
        variance += find_gain(covariance[start:stop], terms[start:stop], gain[start:stop])
    step = 1.0 / (1.0 / weight + max(variance, 0.0))
    for start in range(0, len(terms), BLOCK):
        shrink_covariance(covariance[start : start + BLOCK], gain[start : start + BLOCK], step)
    for j in range(len(terms)):
        if covariance[j, j % BLOCK] < SLOPE_PRIOR:
            covariance[j, j % BLOCK] /= kept
    for output in range(len(y)):
        add_multiple(linear.weights[output], gain, step * _miss(p, output, y))
