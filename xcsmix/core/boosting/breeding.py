"""Growing a boosted rule around a row that the others have missed, one test at a time."""

import numpy as np

from xcsmix.core.boosting.fitting import RIDGE, clear_rule, refit_rule, score_new_rows, weight_of
from xcsmix.core.boosting.rules import LOG_BOOSTED, RULES, TESTS, Boosting, index_rule
from xcsmix.core.compiler.jit import kernel, summing_kernel
from xcsmix.core.compiler.native import highest_bit, lowest_bit
from xcsmix.core.data.bits import bit, without_lowest
from xcsmix.core.data.random import below, chance, uniform
from xcsmix.core.guided.wide.relevance import Relevance, draw_feature
from xcsmix.core.monitor.findings import Findings, is_ordered
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import MISSING_BIN
from xcsmix.core.xcs.rows.survey import EARLY_ROWS
from xcsmix.core.xcs.rows.window import random_row, rows_held

GRADIENT, CURVATURE = range(2)
YOUTH = 1500  # row t earns youth/t births, up to a half
REVISIT_RATE = 0.2
FULL_SHARE = 0.4  # of the answer; with less, births are rarer
REFITS = 2  # of older rules, for each birth
TRIALS = 12  # features, for each test
TOURNAMENT = 8


@kernel
def boost_by_chance(
    p: Population,
    boosting: Boosting,
    relevance: Relevance | None,
    found: Findings,
    is_revisit: bool,
) -> None:
    """Breed less often where these rules get little of the answer, or a birth is much work."""
    age = p.stream.time - found.changed_at
    if age <= EARLY_ROWS or is_ordered(found):
        return
    work = max(rows_held(p.stream) / (2 * YOUTH), 1.0)  # a birth goes through the whole window
    rate = REVISIT_RATE if is_revisit else YOUTH / max(age, 2 * YOUTH) / work
    rate *= min(max(boosting.theta[LOG_BOOSTED] / FULL_SHARE, FULL_SHARE), 1.0)
    if not chance(p.random, rate * min(TOURNAMENT / len(boosting.chances), 1.0)):
        return
    score_new_rows(p.stream, boosting)
    label = _missed_class(p, boosting)
    errors = _measure_errors(p, boosting, found, label)
    if errors < 1.0:  # the window is all but learned
        return
    k = _free_rule(p, boosting)
    _grow(p, boosting, relevance, found, k, _sample_rows(p, boosting, found, label, errors))
    index_rule(boosting, k, True)
    refit_rule(found, boosting, k)
    for _ in range(REFITS):
        refit_rule(found, boosting, below(p.random, boosting.count))


@kernel
def _missed_class(p: Population, boosting: Boosting) -> int:
    """Return the class with the largest error among a few random rows."""
    missed, largest = 0, -1.0
    for _ in range(TOURNAMENT):
        place = random_row(p)
        for label in range(len(boosting.chances)):
            miss = abs(p.stream.window_y[label, place] - boosting.chances[label, place])
            if miss > largest:
                missed, largest = label, miss
    return missed


@summing_kernel
def _measure_errors(p: Population, boosting: Boosting, found: Findings, label: int) -> float:
    """Put the size of each row's error in `sample`, and return their sum."""
    targets, chances = p.stream.window_y[label], boosting.chances[label]
    sizes, total = boosting.sample[GRADIENT], 0.0
    for place in range(rows_held(p.stream)):
        sizes[place] = weight_of(found, place) * abs(targets[place] - chances[place])
        total += sizes[place]
    return total


@kernel
def _sample_rows(
    p: Population, boosting: Boosting, found: Findings, label: int, errors: float
) -> int:
    """List rows with chances in proportion to their errors, and weigh them by the inverse."""
    targets, chances = p.stream.window_y[label], boosting.chances[label]
    sizes, scale = boosting.sample[GRADIENT], boosting.replay.replay_rows / errors
    due, rows = uniform(p.random), 0
    for place in range(rows_held(p.stream)):
        share = min(scale * sizes[place], 1.0)
        due -= share
        if due < 0.0:
            weight, own = weight_of(found, place) / share, chances[place]
            boosting.sample[GRADIENT, rows] = weight * (targets[place] - own)
            boosting.sample[CURVATURE, rows] = weight * own * (1.0 - own)
            boosting.places[rows], rows, due = place, rows + 1, due + 1.0
    return rows


@kernel
def _free_rule(p: Population, boosting: Boosting) -> int:
    """When there is no room, clear the rule with the least scores in a tournament."""
    if boosting.count < min(boosting.max_rules, RULES):
        boosting.count += 1
        return boosting.count - 1
    weakest, least = 0, np.inf
    for _ in range(TOURNAMENT):
        k, size = below(p.random, boosting.count), 0.0
        for score in boosting.scores[k]:
            size += abs(score)
        if size < least:
            weakest, least = k, size
    clear_rule(p.stream, boosting, weakest)
    return weakest


@kernel
def _grow(
    p: Population,
    boosting: Boosting,
    relevance: Relevance | None,
    found: Findings,
    k: int,
    rows: int,
) -> None:
    """Add the tests that keep one of the listed rows, and most raise the gain of its sign."""
    row_bins, seed = boosting.replay.row_bins, below(p.random, rows)
    place, sign, best = boosting.places[seed], np.sign(boosting.sample[GRADIENT, seed]), 0.0
    features = len(row_bins)
    for test in range(TESTS):
        chosen, shut = 0, np.uint64(0)
        for trial in range(min(features, TRIALS) if rows else 0):
            j = trial if features <= TRIALS else draw_feature(p, relevance)
            if found.is_muted[j]:
                continue
            present, own = _fill_histogram(boosting, j, rows, sign), row_bins[j, place]
            if p.stream.symbol_count[j] > 0 or own == MISSING_BIN:
                gain, bins = _best_set(boosting, present, own)
            else:
                gain, bins = _best_side(boosting, present & ~bit(MISSING_BIN), own)
            if gain > best and present & ~bins:
                best, chosen, shut = gain, j, ~bins
        boosting.features[k, test], boosting.shut_bins[k, test] = chosen, shut
        rows = _keep_passing(boosting, chosen, shut, rows)


@kernel
def _fill_histogram(boosting: Boosting, j: int, rows: int, sign: float) -> np.uint64:
    """Sum the listed rows by their bins of feature j, and return the bins that have any."""
    gradients, curvatures = boosting.histogram[GRADIENT], boosting.histogram[CURVATURE]
    bins, present = boosting.replay.row_bins[j], np.uint64(0)
    for own in range(len(gradients)):
        gradients[own] = curvatures[own] = 0.0
    for row in range(rows):
        own = bins[boosting.places[row]]
        gradients[own] += sign * boosting.sample[GRADIENT, row]
        curvatures[own] += boosting.sample[CURVATURE, row]
        present |= bit(own)
    return present


@kernel
def _best_set(boosting: Boosting, present: np.uint64, own: int) -> tuple[float, np.uint64]:
    """Join to the seed's symbol each that asks for at least half as large a step."""
    gradients, curvatures = boosting.histogram[GRADIENT], boosting.histogram[CURVATURE]
    gradient, curvature, bins = gradients[own], curvatures[own] + RIDGE, bit(own)
    others = present & ~bins
    while others:
        other, others = lowest_bit(others), without_lowest(others)
        if 2.0 * gradients[other] * curvature > max(gradient, 0.0) * curvatures[other]:
            gradient, curvature = gradient + gradients[other], curvature + curvatures[other]
            bins |= bit(other)
    return gradient * abs(gradient) / curvature, bins


@kernel
def _best_side(boosting: Boosting, present: np.uint64, own: int) -> tuple[float, np.uint64]:
    """Try each bound that keeps the seed's bin, from below and from above."""
    gradients, curvatures = boosting.histogram[GRADIENT], boosting.histogram[CURVATURE]
    best, best_bins = 0.0, np.uint64(0)
    for rises in (True, False):
        gradient, curvature, others = 0.0, RIDGE, present
        while others:
            last = lowest_bit(others) if rises else highest_bit(others)
            others ^= bit(last)
            gradient, curvature = gradient + gradients[last], curvature + curvatures[last]
            has_seed = last >= own if rises else last <= own
            if has_seed and gradient * abs(gradient) > best * curvature:
                best = gradient * abs(gradient) / curvature
                best_bins = bit(last + 1) - np.uint64(1) if rises else bit(MISSING_BIN) - bit(last)
    return best, best_bins


@kernel
def _keep_passing(boosting: Boosting, j: int, shut: np.uint64, rows: int) -> int:
    places, sample, kept = boosting.places, boosting.sample, 0
    for row in range(rows):
        places[kept] = places[row]
        sample[GRADIENT, kept], sample[CURVATURE, kept] = (
            sample[GRADIENT, row],
            sample[CURVATURE, row],
        )
        kept += not shut & bit(boosting.replay.row_bins[j, places[row]])
    return kept
