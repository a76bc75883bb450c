"""A boosted rule's scores: Newton steps on the log loss of the window's rows that it matches."""

import math

from xcsmix.core.boosting.rules import (
    TESTS,
    Boosting,
    index_rule,
    keep_passing,
    start_matching,
    sum_scores,
)
from xcsmix.core.compiler.jit import inlined_kernel, kernel, vector_kernel
from xcsmix.core.compiler.lanes import in_fours, quick_exp
from xcsmix.core.guided.replay.search import list_marked, mask_bins
from xcsmix.core.monitor.findings import Findings
from xcsmix.core.xcs.rows.stream import Stream
from xcsmix.core.xcs.rows.window import rows_held

RIDGE = 0.15
LEARNING_RATE, LONGEST_STEP = 0.4, 3.0
STRETCH = 128  # rows that are checked at once
GRAIN = 2.0**-12  # of a score, so that sums are exact in any order


@kernel
def score_new_rows(stream: Stream, boosting: Boosting) -> None:
    """Bring the margins up to date with the window."""
    rows, held = 0, rows_held(stream)
    for start in range(0, held, STRETCH):
        stop = min(start + STRETCH, held)
        for place in range(start, stop if _has_new_rows(stream, boosting, start, stop) else start):
            if boosting.stamps[place] != 1 + stream.window_time[place]:
                boosting.stamps[place] = 1 + stream.window_time[place]
                start_matching(boosting)
                for j in range(len(boosting.is_tested)):
                    if boosting.is_tested[j]:
                        keep_passing(boosting, j, boosting.replay.row_bins[j, place])
                sum_scores(boosting, boosting.margins[place])
                boosting.places[rows], rows = place, rows + 1
    for label in range(len(boosting.chances)):
        boosting.work[label] = 0.0
    _move_margins(boosting, rows)


@vector_kernel
def _has_new_rows(stream: Stream, boosting: Boosting, start: int, stop: int) -> bool:
    differences = 0
    for place in range(start, stop):
        differences |= boosting.stamps[place] ^ (1 + stream.window_time[place])
    return differences != 0


@inlined_kernel
def weight_of(found: Findings, place: int) -> float:
    stream = found.stream
    return stream.window_weight[place] * (stream.window_time[place] >= found.changed_at)


@kernel
def refit_rule(found: Findings, boosting: Boosting, k: int) -> None:
    """Take a damped Newton step, under a ridge penalty."""
    steps, scores = boosting.work, boosting.scores[k]
    rows = _list_rows(found.stream, boosting, k)
    for label in range(len(scores)):
        targets, chances = found.stream.window_y[label], boosting.chances[label]
        gradient, curvature = -RIDGE * scores[label], RIDGE
        for place in boosting.places[:rows]:
            weight, chance = weight_of(found, place), chances[place]
            gradient += weight * (targets[place] - chance)
            curvature += weight * chance * (1.0 - chance)
        step = LEARNING_RATE * min(max(gradient / curvature, -LONGEST_STEP), LONGEST_STEP)
        step *= 1.0 - 1.0 / len(scores)  # as the other classes' scores move the other way
        steps[label] = GRAIN * round(step / GRAIN)
    _move_scores(boosting, k, rows)


@kernel
def clear_rule(stream: Stream, boosting: Boosting, k: int) -> None:
    for label, score in enumerate(boosting.scores[k]):
        boosting.work[label] = -score
    _move_scores(boosting, k, _list_rows(stream, boosting, k))
    index_rule(boosting, k, False)


@kernel
def _move_scores(boosting: Boosting, k: int, rows: int) -> None:
    for label, step in enumerate(boosting.work):
        boosting.scores[k, label] += step
    _move_margins(boosting, rows)


@kernel
def _move_margins(boosting: Boosting, rows: int) -> None:
    """Add the steps in `work` to the listed rows' margins, and take their softmax again."""
    steps = boosting.work
    for i in in_fours(rows):
        place, highest, total = boosting.places[i], -math.inf, 0.0
        margins = boosting.margins[place]
        for label in range(len(steps)):
            margins[label] = margin = margins[label] + steps[label]
            highest = max(highest, margin)
        for label in range(len(steps)):
            boosting.chances[label, place] = own = quick_exp(margins[label] - highest)
            total += own
        share = 1.0 / total
        for label in range(len(steps)):
            boosting.chances[label, place] *= share


@kernel
def _list_rows(stream: Stream, boosting: Boosting, k: int) -> int:
    replay, words = boosting.replay, (rows_held(stream) + 63) >> 6
    for word in range(words):
        replay.mask[word] = replay.rows_by_action[0, word]
    for test in range(TESTS):
        if boosting.shut_bins[k, test]:
            mask_bins(replay, boosting.features[k, test], ~boosting.shut_bins[k, test], 0, words)
    return list_marked(replay.mask[:words], 0, boosting.places)
