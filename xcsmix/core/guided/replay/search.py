"""Finding the window's rows that a rule matches.

It mirrors `conditions.index`: each stored value has a byte for its bin, and one comparison tests
64 rows. That is exact for symbols and missing values; an interval's rows are then checked.
"""

import math

import numpy as np

from xcsmix.core.compiler.addresses import ask_address
from xcsmix.core.compiler.jit import entry, kernel, vector_kernel
from xcsmix.core.compiler.native import bytes_between, count_bits, lowest_bit
from xcsmix.core.data.bits import AT_ONCE, assign, bit, list_bits
from xcsmix.core.data.random import uniform
from xcsmix.core.data.records import Integers, Words
from xcsmix.core.guided.replay.part import ROW_BLOCK, Replay
from xcsmix.core.xcs.conditions.box import is_open
from xcsmix.core.xcs.conditions.index import index_bin, touched_bins
from xcsmix.core.xcs.conditions.shape import is_whole, shape_distance
from xcsmix.core.xcs.population import ALL_SYMBOLS, Population
from xcsmix.core.xcs.rows.stream import MISSING_BIN, NUMERIC_BINS, Stream
from xcsmix.core.xcs.rows.survey import SURVEY_INTERVAL
from xcsmix.core.xcs.rows.window import recall, rows_held


@kernel
def index_row(stream: Stream, replay: Replay, place: int) -> None:
    for j in range(len(stream.span)):
        replay.row_bins[j, place] = index_bin(stream, j, stream.window_x[j, place])
    index_action(stream, replay, place)


@kernel
def index_action(stream: Stream, replay: Replay, place: int) -> None:
    """Enter a row under its action, or under none if it has no weight."""
    own = stream.window_action[place] if stream.window_weight[place] > 0.0 else -1
    for action in range(len(replay.rows_by_action)):
        assign(replay.rows_by_action[action], place, action == own)


@vector_kernel
def index_column(stream: Stream, replay: Replay, j: int) -> None:
    """As `index_bin` for every row, but counting the edges below each, which vectorises."""
    values, bins = stream.window_x[j], replay.row_bins[j]
    held = rows_held(stream)
    if stream.symbol_count[j] > 0:
        for place in range(held):
            bins[place] = index_bin(stream, j, values[place])
        return
    edges = stream.bin_edges[j]
    for place in range(held):
        value, passed = values[place], 0
        for edge in range(1, NUMERIC_BINS):
            passed += edges[edge] <= value
        passed -= passed > 0 and edges[passed - 1] == value
        bins[place] = passed if value == value else MISSING_BIN


@entry
def index_all_rows(stream: Stream, replay: Replay) -> None:
    for j in range(len(stream.span)):
        index_column(stream, replay, j)
    for place in range(rows_held(stream)):
        index_action(stream, replay, place)


@kernel
def oldest_row(stream: Stream, since: int) -> int:
    """Return the time of the oldest row from `since` on that is still held."""
    return max(stream.time - stream.window_x.shape[1], since, 0)


@kernel
def find_rows(p: Population, replay: Replay, k: int, wanted: int, since: int) -> int:
    """List up to `wanted` of the rows that rule k matches and has the action of, newest first.

    None is older than `since`. They go to `places`. Return how many there are.
    """
    stream = p.stream
    capacity, mask = stream.window_x.shape[1], replay.mask
    end, oldest, count = stream.time, oldest_row(stream, since), 0
    for j in range(len(stream.span)):
        replay.bins_wanted[j] = touched_bins(p, k, j)
    while end > oldest and count < wanted:
        # Take the next stretch of places that lies within one block and one lap of the window.
        stop = (end - 1) % capacity + 1
        start = max((stop - 1) // ROW_BLOCK * ROW_BLOCK, stop - (end - oldest))
        first_word, words = start >> 6, ((stop - 1) >> 6) + 1 - (start >> 6)
        _mask_rows(p, replay, k, first_word, words)
        mask[0] &= ~(bit(start) - np.uint64(1))
        mask[words - 1] &= bit(stop - 1) | (bit(stop - 1) - np.uint64(1))
        while words > 0 and count < wanted:
            last_word, listed = words, count
            while words > 0 and listed < wanted:
                words -= 1
                listed += count_bits(mask[words])
            list_marked(mask[words:last_word], first_word + words, replay.marked)
            for row in range(count, listed):
                replay.places[row] = replay.marked[listed - 1 - row]
            count = keep_matching(p, replay, k, count, listed)
        end -= stop - start
    return min(count, wanted)


@kernel
def sample_rows(p: Population, replay: Replay, k: int, wanted: int) -> int:
    """As `find_rows`, but take the rows evenly from the whole window. Set `matched_share`."""
    stream = p.stream
    mask, words = replay.mask, (min(stream.time, stream.window_x.shape[1]) + 63) >> 6
    for j in range(len(stream.span)):
        replay.bins_wanted[j] = touched_bins(p, k, j)
    _mask_rows(p, replay, k, 0, words)
    candidates, in_force = list_marked(mask[:words], 0, replay.marked), 0
    for word in range(words):
        in_force += count_bits(replay.rows_by_action[0, word])
    stride = max(candidates / wanted, 1.0)
    count = _list_evenly(p, replay, k, candidates, stride, wanted)
    # Until the next survey, the inputs since a change may all lie in one crowded bin. And the bins
    # say nothing of a whole shape.
    found = replay.findings
    is_news = found.last_alarm > max(stream.time - SURVEY_INTERVAL, 0) if found else False
    if (is_news or is_whole(p.shape)) and 4 * count < wanted and stride > 1.0:
        stride = max(stride * (count + 2.0 * math.sqrt(count) + 2.0) / wanted, 1.0)
        count = _list_evenly(p, replay, k, candidates, stride, wanted)
        while count == wanted:  # and perhaps there was no room for the oldest
            stride *= 2.0
            count = _list_evenly(p, replay, k, candidates, stride, wanted)
    replay.matched_share, replay.stride = count * stride / max(in_force, 1), stride
    return count


@kernel
def list_marked(mask: Words, first_word: int, places: Integers) -> int:
    count = 0
    for word in range(len(mask)):
        count = list_bits(mask[word], 64 * (first_word + word), places, count, AT_ONCE)
    return count


@kernel
def _list_evenly(
    p: Population, replay: Replay, k: int, candidates: int, stride: float, wanted: int
) -> int:
    """List those that rule k matches of one in `stride` of the marked rows, from the last."""
    due, count = stride * uniform(p.random), 0
    while due < candidates and count < wanted:
        listed = count
        while due < candidates and listed < wanted:
            replay.places[listed] = replay.marked[candidates - 1 - int(due)]
            listed, due = listed + 1, due + stride
        count = keep_matching(p, replay, k, count, listed)
    return count


@vector_kernel
def _mask_rows(p: Population, replay: Replay, k: int, first_word: int, words: int) -> None:
    """Mark the rows whose bins the rule touches in every feature."""
    mask = replay.mask
    of_action = replay.rows_by_action[p.rules[k].action, first_word:]
    for word in range(words):
        mask[word] = of_action[word]
    for j in range(len(p.stream.span)):
        if replay.bins_wanted[j] != ALL_SYMBOLS:
            mask_bins(replay, j, replay.bins_wanted[j], first_word, words)


@vector_kernel
def mask_bins(replay: Replay, j: int, bins: np.uint64, first_word: int, words: int) -> None:
    """Unmark the rows whose feature j is in none of these bins."""
    mask, union = replay.mask, replay.union
    for word in range(words):
        union[word] = 0
    while bins:  # for each run of neighbouring bins
        first, later = lowest_bit(bins), ~(bins | (bins - np.uint64(1)))
        last = lowest_bit(later) - 1 if later else MISSING_BIN
        bins &= ~(bit(last) | (bit(last) - np.uint64(1)))
        for word in range(words):
            union[word] |= bytes_between(replay.row_bins[j], first_word + word, first, last)
    for word in range(words):
        mask[word] &= union[word]


@kernel
def keep_matching(p: Population, replay: Replay, k: int, start: int, stop: int) -> int:
    """Drop the listed rows from `start` on that lie outside the rule. Return the new end."""
    stream = p.stream
    slots = replay.places
    for j in range(len(stream.span)):
        if is_open(p, k, j):
            continue
        values, lower, upper = stream.window_x[j], p.lower[k, j], p.upper[k, j]
        kept = start
        for row in range(start, stop):
            place = slots[row]
            slots[kept] = place
            kept += (lower <= values[place]) & (values[place] <= upper)
        stop = kept
    if not p.shape:
        return stop
    if p.shape.match_rows:
        return start + int(ask_address(p.shape.match_rows, (p.shape, k, slots[start:stop])))
    kept = start
    for row in range(start, stop):
        place = slots[row]
        slots[kept] = place
        kept += shape_distance(p.shape, k, recall(stream, place, stream.feature_work)) <= 1.0
    return kept
