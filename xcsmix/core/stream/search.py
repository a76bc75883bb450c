"""Finding the window's rows that a rule matches.

It mirrors `conditions.index`: each stored value has a byte for its bin, and one comparison tests
64 rows. That is exact for symbols and missing values; an interval's rows are then checked.
"""

import numpy as np

from xcsmix.core.compiler.jit import kernel, vector_kernel
from xcsmix.core.compiler.native import bytes_between, count_bits, highest_bit, lowest_bit
from xcsmix.core.conditions.box import is_open
from xcsmix.core.conditions.ellipsoid import ball_distance
from xcsmix.core.conditions.index import bin_of, touched_bins
from xcsmix.core.data.bits import assign, bit, without_lowest
from xcsmix.core.data.random import uniform
from xcsmix.core.data.records import GUIDED, Floats
from xcsmix.core.data.state import ALL_SYMBOLS, MISSING_BIN, NUMERIC_BINS, ROW_BLOCK, State


@kernel
def index_row(state: State, place: int) -> None:
    if state.settings.evolution == GUIDED:
        for j in range(len(state.span)):
            state.row_bins[j, place] = bin_of(state, j, state.window_x[j, place])
        index_action(state, place)


@kernel
def index_action(state: State, place: int) -> None:
    """Enter a row under its action, or under none if it has no weight."""
    own = state.window_action[place] if state.window_weight[place] > 0.0 else -1
    for action in range(len(state.rows_by_action)):
        assign(state.rows_by_action[action], place, action == own)


@vector_kernel
def index_column(state: State, j: int) -> None:
    """As `bin_of` for every row, but counting the edges below each, which vectorises."""
    values, bins = state.window_x[j], state.row_bins[j]
    held = min(state.totals.time, len(values), len(bins))
    if state.symbol_count[j] > 0:
        for place in range(held):
            bins[place] = bin_of(state, j, values[place])
        return
    edges = state.bin_edges[j]
    for place in range(held):
        value, passed = values[place], 0
        for edge in range(1, NUMERIC_BINS):
            passed += edges[edge] <= value
        bins[place] = passed if value == value else MISSING_BIN


@kernel
def index_all_rows(state: State) -> None:
    for j in range(len(state.span)):
        index_column(state, j)
    for place in range(min(state.totals.time, state.window_x.shape[1], state.row_bins.shape[1])):
        index_action(state, place)


@kernel
def recall(state: State, place: int, x: Floats) -> Floats:
    """Copy into x the input at a place in the window, and return x."""
    for j in range(len(x)):
        x[j] = state.window_x[j, place]
    return x


@kernel
def first_row_in_force(state: State) -> int:
    """Return the time of the oldest row that is still held and that no change has outdated."""
    return max(state.totals.time - state.window_x.shape[1], state.totals.changed_at, 0)


@kernel
def find_rows(state: State, k: int, wanted: int) -> int:
    """List up to `wanted` of the rows that rule k matches and has the action of, newest first.

    Their places go to `replay_slots`. Return how many there are.
    """
    capacity, mask = state.window_x.shape[1], state.row_mask
    end, oldest, found = state.totals.time, first_row_in_force(state), 0
    for j in range(len(state.span)):
        state.bins_wanted[j] = touched_bins(state, k, j)
    while end > oldest and found < wanted:
        # Take the next stretch of places that lies within one block and one lap of the window.
        stop = (end - 1) % capacity + 1
        start = max((stop - 1) // ROW_BLOCK * ROW_BLOCK, stop - (end - oldest))
        first_word, words = start >> 6, ((stop - 1) >> 6) + 1 - (start >> 6)
        _mask_rows(state, k, first_word, words)
        mask[0] &= ~(bit(start) - np.uint64(1))
        mask[words - 1] &= bit(stop - 1) | (bit(stop - 1) - np.uint64(1))
        while words > 0 and found < wanted:
            checked = found
            while words > 0 and found < wanted:
                words -= 1
                word = mask[words]
                while word:
                    place = 64 * (first_word + words) + highest_bit(word)
                    word ^= bit(place)
                    state.replay_slots[found] = place
                    found += 1
            found = keep_matching(state, k, checked, found)
        end -= stop - start
    return min(found, wanted)


@kernel
def sample_rows(state: State, k: int, wanted: int) -> int:
    """As `find_rows`, but take the rows evenly from the whole window. Set `matched_share`."""
    mask, words = state.row_mask, (min(state.totals.time, state.window_x.shape[1]) + 63) >> 6
    for j in range(len(state.span)):
        state.bins_wanted[j] = touched_bins(state, k, j)
    _mask_rows(state, k, 0, words)
    candidates, in_force = 0, 0
    for word in range(words):
        candidates += count_bits(mask[word])
        in_force += count_bits(state.rows_by_action[0, word])
    stride = max(candidates / wanted, 1.0)
    due, passed, listed = stride * uniform(state.random), 0, 0
    for word in range(words - 1, -1, -1):
        bits = mask[word]
        end = passed + count_bits(bits)
        while due < end:
            while passed < int(due):
                bits, passed = without_lowest(bits), passed + 1
            state.replay_slots[listed] = 64 * word + lowest_bit(bits)
            listed, due = listed + 1, due + stride
        passed = end
    found = keep_matching(state, k, 0, listed)
    state.work.matched_share = found * stride / max(in_force, 1)
    return found


@kernel
def time_of(state: State, place: int) -> int:
    """Return when the row at a place in the window was learned."""
    return state.window_time[place]


@vector_kernel
def _mask_rows(state: State, k: int, first_word: int, words: int) -> None:
    """Mark the rows whose bins the rule touches in every feature."""
    mask, union = state.row_mask, state.row_union
    of_action = state.rows_by_action[state.rules[k].action, first_word:]
    for word in range(words):
        mask[word] = of_action[word]
    for j in range(len(state.span)):
        bins = state.bins_wanted[j]
        if bins == ALL_SYMBOLS:
            continue
        for word in range(words):
            union[word] = 0
        while bins:  # for each run of neighbouring bins
            first, later = lowest_bit(bins), ~(bins | (bins - np.uint64(1)))
            last = lowest_bit(later) - 1 if later else MISSING_BIN
            bins &= ~(bit(last) | (bit(last) - np.uint64(1)))
            for word in range(words):
                union[word] |= bytes_between(state.row_bins[j], first_word + word, first, last)
        for word in range(words):
            mask[word] &= union[word]


@kernel
def keep_matching(state: State, k: int, start: int, stop: int) -> int:
    """Drop the listed rows from `start` on that lie outside the rule. Return the new end."""
    slots = state.replay_slots
    for j in range(len(state.span)):
        if is_open(state, k, j):
            continue
        values, lower, upper = state.window_x[j], state.lower[k, j], state.upper[k, j]
        kept = start
        for row in range(start, stop):
            place = slots[row]
            slots[kept] = place
            kept += (lower <= values[place]) & (values[place] <= upper)
        stop = kept
    if not state.settings.ellipsoids:
        return stop
    kept = start
    for row in range(start, stop):
        place = slots[row]
        slots[kept] = place
        kept += ball_distance(state, k, recall(state, place, state.feature_work)) <= 1.0
    return kept
