"""Reviewing what the order of the stored rows means, each time that they have grown by a share.

A review reads the latest rows, and asks whether they are sorted by the target (`sorting`), whether
a creeping feature tells nothing (`idleness`), and whether they are several `series` in turn. It
comes sooner after an alarm, and while the answer is in doubt.
"""

from typing import Annotated

import numpy as np

from xcsmix._limits import FIRST_FEATURES
from xcsmix.core.compiler.jit import kernel
from xcsmix.core.data.fields import Saved, Setting
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Integers
from xcsmix.core.monitor import idleness, sorting
from xcsmix.core.monitor.change import Cusum
from xcsmix.core.monitor.findings import NO_SIGNAL, REVIEW, Findings
from xcsmix.core.monitor.series import find_series

FEWEST_ROWS, MOST_ROWS = 64, 4096  # that a review reads; the most also pass between two


class Review(Part, name="review"):
    cusum: Cusum
    reviews: Annotated[bool, Setting()]  # not while the rules are held, or the rows are no stream
    due_at: Annotated[int, Saved(fill=FEWEST_ROWS)]
    since: Annotated[int, Saved()]  # the end of the last sorted stretch
    is_times: Annotated[bool, Saved()]  # the order, as the last review found

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        return {} if options["keeps_regions"] else None


@kernel
def ask_for_review(review: Review, found: Findings) -> None:
    if review.reviews and found.stream.time >= review.due_at and found.signal == NO_SIGNAL:
        found.signal = REVIEW


def review_order(found: Findings, review: Review, one_hot: bool, seeks_series: bool) -> None:
    stream, time = found.stream, int(found.stream.time)
    places = np.argsort(stream.window_time[:time], kind="stable")
    moves = time < found.moved_until
    runs = found.has_runs or found.is_sorted or found.next_outdating > 0
    if len(places) >= FEWEST_ROWS:
        if found.is_muted.any() or (moves and not found.order_tells):
            _mute_idle_features(found, places[-MOST_ROWS:])
        # Just after an alarm the rules' loss is not known.
        if seeks_series and (found.series_feature < 0 or time - found.last_alarm >= FEWEST_ROWS):
            _find_series(found, places[-MOST_ROWS:])
        if found.drift and (moves or runs):
            _judge_sorting(found, review, places, one_hot)
    is_open = (moves or runs) and not review.is_times
    wait = (time - found.changed_at) // 5 if is_open else time // 2
    review.due_at = time + min(max(wait, FEWEST_ROWS // 4), MOST_ROWS)


def heed_alarm(found: Findings, review: Review) -> None:
    """The change may be the effect of a muted feature, or the next group of a sorted file."""
    found.order_tells, found.is_muted[:] = True, False
    if not review.is_times:
        review.due_at = found.stream.time


def _mute_idle_features(found: Findings, places: Integers) -> None:
    """Only a feature that has crept through all that the model knows can be found idle."""
    stream, is_muted = found.stream, found.is_muted[:FIRST_FEATURES]
    X, creeps = stream.window_x[:FIRST_FEATURES, places], is_muted.copy()
    if is_whole := len(places) == stream.time and not stream.is_seeded:
        creeps |= idleness.stays_near(X) & (stream.symbol_count[:FIRST_FEATURES] == 0)
    creeps[creeps] = [idleness.moves_on(line) for line in X[creeps]]
    if is_whole and not (creeps | is_muted).any():
        return
    times = np.arange(stream.time - len(places), stream.time) % len(stream.window_time)
    Y, errors = stream.window_y[:4, places], stream.window_residual[:4, times]
    if not creeps.any() or (is_muted > creeps).any() or idleness.order_tells(X[~creeps], Y, errors):
        found.order_tells, found.is_muted[:] = True, False
    elif (creeps > is_muted).any():
        found.is_muted[:FIRST_FEATURES], found.moved_until = creeps, 0


def _find_series(found: Findings, places: Integers) -> None:
    stream = found.stream
    features = np.union1d(np.arange(len(stream.span))[:FIRST_FEATURES], stream.symbolic_features)
    edges = stream.bin_edges[features]
    features = features[(edges == edges.round()).all(axis=1)]
    if not len(features):
        found.series_feature = -1
        return
    present = np.r_[np.flatnonzero(features == found.series_feature), -1][0]
    X, Y = stream.window_x[features[:, None], places], stream.window_y[:, places]
    best = find_series(X, Y, stream.output_weight, found.typical_loss, present)
    found.series_feature = features[best] if best >= 0 else -1


def _judge_sorting(found: Findings, review: Review, places: Integers, one_hot: bool) -> None:
    stream = found.stream
    places = places[stream.window_time[places] >= review.since]
    if len(places) < FEWEST_ROWS:
        return
    runs = sorting.target_runs(stream.window_y[:, places], stream.output_weight)
    if runs < sorting.FAINT or found.series_feature >= 0:
        review.since = stream.time if found.is_sorted else review.since
        found.is_sorted = False
        return
    places, is_text = places[-MOST_ROWS:], stream.symbol_count[:FIRST_FEATURES] > 0
    X, Y = stream.window_x[:FIRST_FEATURES, places], stream.window_y[:, places]
    is_sorted = sorting.looks_sorted(X, is_text, Y, one_hot, runs)
    review.is_times = is_sorted is False
    if is_sorted is not None:
        found.is_sorted = is_sorted
    if is_sorted:  # what seemed to be changes were its groups
        found.changed_at = found.last_alarm = found.next_outdating = 0
