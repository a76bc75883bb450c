"""Calibrating class probabilities, by a logistic regression on what the rules say.

An average of clipped linear scores is too timid near 0 and 1. Each class gets the score
log p + θ·(log p, p, log of the class's share), with one θ for all, and the softmax of these is the
answer. θ starts at zero and takes an online Newton step for each row.
"""

import math
from typing import Annotated

from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.fields import FINITE, Saved, Scratch, average
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Floats
from xcsmix.core.monitor.findings import Findings, has_misleading_order
from xcsmix.core.xcs.population import Population

PRIOR_CURVATURE = 4.0
MEMORY = 5000
LEAST_SHARE = 0.0005  # of all the classes together, which keeps the logarithm finite
LEAST_ANSWER = 1e-6
SWEEPS = 8
OFFSET_RATE, LARGEST_OFFSET = 0.002, 5.0
LOG_PROBABILITY, PROBABILITY, LOG_SHARE = range(3)  # the kinds of evidence


class Calibration(Part, name="calibration"):
    theta: Annotated[Floats, Saved(3, merge=average, resets=True, within=FINITE)]
    curvature: Annotated[Floats, Saved(3, 3, merge=average, within=FINITE)]
    offsets: Annotated[Floats, Saved("outputs", resets=True, within=(-5, 5))]  # see `match_shares`
    evidence: Annotated[Floats, Scratch("outputs", 3)]
    newton: Annotated[Floats, Scratch(2, 3)]

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        return {} if options["calibrates"] and options["one_hot"] else None


@kernel
def calibrate(p: Population, calibration: Calibration, probabilities: Floats) -> None:
    floor, highest = p.settings.doubt / len(probabilities), -math.inf
    least_share = LEAST_SHARE / len(probabilities)
    for label in range(len(probabilities)):
        evidence = calibration.evidence[label]
        evidence[PROBABILITY] = min(max(probabilities[label] - floor, 0.0), 1.0)
        evidence[LOG_PROBABILITY] = math.log(evidence[PROBABILITY] + least_share)
        evidence[LOG_SHARE] = math.log(max(p.stream.target_mean[label], 0.0) + 1e-4)
        score = evidence[LOG_PROBABILITY] + calibration.offsets[label]
        for kind in range(len(evidence)):
            score += calibration.theta[kind] * evidence[kind]
        probabilities[label], highest = score, max(highest, score)
    total = 0.0
    for label in range(len(probabilities)):
        probabilities[label] = max(math.exp(probabilities[label] - highest), LEAST_ANSWER)
        total += probabilities[label]
    for label in range(len(probabilities)):
        probabilities[label] /= total


@kernel
def learn_calibration(
    calibration: Calibration, found: Findings, y: Floats, answer: Floats, pace: float
) -> None:
    if has_misleading_order(found):  # the errors show the order of the rows, and no lasting bias
        for kind in range(len(calibration.theta)):
            calibration.theta[kind] = 0.0
    elif not found.has_runs:
        _take_newton_step(calibration, found, y, answer, pace)


@kernel
def _take_newton_step(
    calibration: Calibration, found: Findings, y: Floats, answer: Floats, pace: float
) -> None:
    """θ ← θ + (H + prior)⁻¹g, where H sums the evidence's covariance under the answer.

    `pace` is the share of the rows that the clock counts.
    """
    evidence, curvature = calibration.evidence, calibration.curvature
    kinds, weight = len(calibration.theta), found.stream.row_weight
    kept = 1.0 - pace / min(1.0 + (found.stream.time - found.changed_at) / 2.0, MEMORY)
    gradient, step = calibration.newton[0], calibration.newton[1]
    for kind in range(kinds):
        mean = 0.0
        for label in range(len(y)):
            mean += answer[label] * evidence[label, kind]
        gradient[kind] = step[kind] = 0.0
        for label in range(len(y)):
            evidence[label, kind] -= mean
            gradient[kind] += weight * y[label] * evidence[label, kind]
    for kind in range(kinds):
        for other in range(kinds):
            # The gradient's square keeps a confident miss from making a huge step.
            total = 0.5 * gradient[kind] * gradient[other]
            for label in range(len(y)):
                total += (
                    0.5 * weight * answer[label] * evidence[label, kind] * evidence[label, other]
                )
            curvature[kind, other] = kept * curvature[kind, other] + total
    for _ in range(SWEEPS):  # of Gauss-Seidel
        for kind in range(kinds):
            rest = gradient[kind] - PRIOR_CURVATURE * step[kind]
            for other in range(kinds):
                rest -= curvature[kind, other] * step[other]
            step[kind] += rest / (curvature[kind, kind] + PRIOR_CURVATURE)
    for kind in range(kinds):
        calibration.theta[kind] += step[kind]


@kernel
def match_shares(calibration: Calibration, answer: Floats, shares: Floats, are_known: bool) -> None:
    """Move each class's score until its mean answer is its share of the rows.

    The rules' level for a rare class wanders quicker than its few labels could show. The answers
    show it at once.
    """
    offsets = calibration.offsets
    for label in range(len(offsets)):
        step = -offsets[label]
        if are_known and shares[label] > 0.0:
            step = max(1.0 - answer[label] / shares[label], -100.0)
        offsets[label] = min(
            max(offsets[label] + OFFSET_RATE * step, -LARGEST_OFFSET), LARGEST_OFFSET
        )
