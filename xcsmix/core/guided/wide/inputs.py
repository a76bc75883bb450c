"""Which inputs a rule's model reads, where there are more than it has room for.

A child starts with its parent's. If its residuals then follow one of a few random candidates more
closely than its weakest input is worth, the two change places. An input is a numeric feature,
the indicator of one category, or an answer of the global `linear` model.
"""

import numpy as np

from xcsmix.core.compiler.jit import kernel, summing_kernel
from xcsmix.core.data.random import below
from xcsmix.core.guided.replay.design import draw_indicator, measure_frame, read_rows
from xcsmix.core.guided.replay.part import ROOT_WEIGHT, Replay
from xcsmix.core.guided.wide.relevance import Relevance, draw_feature, note_trial
from xcsmix.core.xcs.models.frame import standardise
from xcsmix.core.xcs.models.rls import project
from xcsmix.core.xcs.population import Population

CANDIDATES, CANDIDATES_PER_FEATURE = 4, 0.02
SWAP_MARGIN = 4.0  # in variances of the noise, since the best of a few gains that much by chance


@kernel
def inherit_inputs(p: Population, k: int, parent: int) -> None:
    for i in range(p.source.shape[1]):
        p.source[k, i] = p.source[parent, i]
        p.indicator[k, i] = p.indicator[parent, i]


@kernel
def swap_input(
    p: Population, replay: Replay, relevance: Relevance | None, k: int, rows: int
) -> bool:
    """Offer candidates to a rule that has just been replayed. Return whether it took one."""
    noise = _leave_residuals(p, replay, k, rows)
    weakest, worth = _weakest_input(p, k)
    needed, has_swapped = worth + SWAP_MARGIN * noise, False
    for candidate in range(CANDIDATES + int(CANDIDATES_PER_FEATURE * len(p.stream.span))):
        source = draw_feature(p, relevance) if candidate else ~below(p.random, len(p.stream.extra))
        symbols = draw_indicator(p, replay, source, rows)
        if _reads(p, k, source, symbols):
            continue
        gain = _gain_from(p, replay, k, source, symbols, rows)
        if relevance and source >= 0:
            note_trial(relevance, source, gain, noise)
        if gain > needed:
            p.source[k, weakest], p.indicator[k, weakest] = source, symbols
            needed, has_swapped = gain, True
    return has_swapped


@kernel
def _reads(p: Population, k: int, source: int, symbols: np.uint64) -> bool:
    is_read = False
    for i in range(p.source.shape[1]):
        is_read |= p.source[k, i] == source and p.indicator[k, i] == symbols
    return is_read


@summing_kernel
def _leave_residuals(p: Population, replay: Replay, k: int, rows: int) -> float:
    """Turn the outputs' lines of `design` into residuals, and return their variance."""
    n_terms, squares = p.weights.shape[2], 0.0
    for output in range(p.weights.shape[1]):
        residual, own = replay.design[n_terms + output], 0.0
        for j in range(1, n_terms):
            weight, line = p.weights[k, output, j], replay.design[j]
            for row in range(rows):
                residual[row] -= weight * line[row]
        for row in range(rows):
            own += residual[row] * residual[row]
        squares += p.stream.output_weight[output] * own
    return squares / max(p.rules[k].count - n_terms, 1.0)


@kernel
def _weakest_input(p: Population, k: int) -> tuple[int, float]:
    """Return the input whose loss would raise the cost least, and by how much: w²/Pⱼⱼ."""
    factor, inputs = p.factor[k], p.source.shape[1]
    weakest, least = 0, np.inf
    for j in range(1, 1 + inputs):
        variance, square = factor[j * (j + 3) // 2], 0.0
        for later in range(j + 1, p.weights.shape[2]):
            column = later * (later + 1) // 2
            variance += factor[column + j] ** 2 * factor[column + later]
        for output in range(p.weights.shape[1]):
            square += p.stream.output_weight[output] * p.weights[k, output, j] ** 2
        if square < least * variance:
            weakest, least = j - 1, square / variance
    return weakest, least


@summing_kernel
def _gain_from(
    p: Population, replay: Replay, k: int, source: int, symbols: np.uint64, rows: int
) -> float:
    """Return the squared error that a slope on this input would take off rule k's residuals."""
    line, root_weight = replay.design[0], replay.work[ROOT_WEIGHT]
    read_rows(p.stream, replay, source, symbols, line, rows)
    centre, inverse_scale = measure_frame(p.stream, source, line, rows)
    squares, gain = 0.0, 0.0
    for row in range(rows):
        z = standardise(line[row], centre, inverse_scale, p.settings.feature_limit)
        line[row] = root_weight[row] * z
        squares += line[row] * line[row]
    for output in range(p.weights.shape[1]):
        residual, product = replay.design[p.weights.shape[2] + output], 0.0
        for row in range(rows):
            product += line[row] * residual[row]
        gain += p.stream.output_weight[output] * product * product
    # An extra repeats much of what the rule reads. The rest counts, if the rule lacks features.
    if source < 0 and p.source.shape[1] < len(p.stream.span):
        squares = max(squares - _explained(p, replay, k, rows), 0.0)
    return gain / (squares + 1.0 / p.settings.slope_prior)


@summing_kernel
def _explained(p: Population, replay: Replay, k: int, rows: int) -> float:
    """Return b'Pb, the part of a candidate's squares that the rule's inputs already account for."""
    candidate, products, n_terms = replay.design[0], p.term_work, p.weights.shape[2]
    products[0] = 0.0  # the candidate is centred
    for j in range(1, n_terms):
        line, product = replay.design[j], 0.0
        for row in range(rows):
            product += line[row] * candidate[row]
        products[j] = product
    return project(p.factor[k], products, n_terms)
