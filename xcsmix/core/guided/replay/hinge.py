"""A squared hinge loss for classes: a score past 0 or 1 on the right side is no error.

Least squares would pull such a score back, and tilt the border between the classes to do so. Here
a row that overshoots is given its own score as its target, which leaves the covariance as it is.
"""

from xcsmix.core.compiler.jit import inlined_kernel, kernel, summing_kernel
from xcsmix.core.data.records import Floats
from xcsmix.core.guided.replay.design import centre_line
from xcsmix.core.guided.replay.part import ROOT_WEIGHT, Replay
from xcsmix.core.xcs.population import Population

# For each round of a newborn's fit, how far the errors are stretched. Above 1 it converges sooner.
STRETCHES = (1.9, 1.9, 1.9, 1.0)


@inlined_kernel
def hinge_error(target: float, score: float) -> float:
    return max(1.0 - score, 0.0) if target > 0.5 else min(-score, 0.0)


@kernel
def excuse_scores(p: Population, y: Floats) -> None:
    """Take the overshoot off the members' scores, from which their models are about to learn."""
    for output in range(len(y)):
        for i in range(p.n_members):
            score = p.score[i, output]
            p.score[i, output] = min(score, 1.0) if y[output] > 0.5 else max(score, 0.0)


@summing_kernel
def excuse_overshoot(
    p: Population, replay: Replay, k: int, output: int, rows: int, stretch: float
) -> None:
    """Set an output's line of `design` to the targets for the next round of rule k's fit."""
    n_terms, weights = p.weights.shape[2], p.weights[k, output]
    line, root_weight = replay.design[n_terms + output], replay.work[ROOT_WEIGHT]
    for row in range(rows):
        line[row] = 0.0
    for j in range(1, n_terms):
        weight, values = weights[j], replay.design[j]
        for row in range(rows):
            line[row] += weight * values[row]
    targets, slots = p.stream.window_y[output], replay.places
    level = replay.levels[n_terms + output]
    for row in range(rows):
        score = level + line[row] / max(root_weight[row], 1e-300)
        line[row] = score + stretch * hinge_error(targets[slots[row]], score)
    centre_line(p, replay, k, n_terms + output, rows)
