"""Finding the rules that match an input, and the recent inputs that match a rule."""

import math

import numpy as np

from xcsmix.core.bits import without_lowest
from xcsmix.core.conditions.box import box_holds, is_open
from xcsmix.core.conditions.ellipsoid import ball_distance
from xcsmix.core.conditions.index import find_candidates
from xcsmix.core.conditions.symbols import symbol_bit
from xcsmix.core.jit import kernel
from xcsmix.core.native import lowest_bit
from xcsmix.core.records import ANY_ACTION, Floats
from xcsmix.core.state import ALL_SYMBOLS, State
from xcsmix.core.window import rows_held


@kernel
def match(state: State, x: Floats) -> None:
    """Form the match set [M]."""
    find_candidates(state, x)
    collect_set(state, x, ANY_ACTION)


@kernel
def collect_set(state: State, x: Floats, action: int) -> None:
    """Fill `members` with the candidates that match x and advocate `action`."""
    is_exact = len(state.symbolic_features) == len(x)
    size = 0
    for block in range(len(state.candidates)):
        word = state.candidates[block]
        if action != ANY_ACTION:
            word &= state.advocates[action, block]
        while word:
            k = 64 * block + lowest_bit(word)
            word = without_lowest(word)
            state.members[size] = k
            holds = is_exact or box_holds(state, k, x)
            if state.settings.ellipsoids and holds:
                holds = ball_distance(state, k, x) <= 1.0
            size += holds
    state.work.n_members = size
    state.work.is_fallback = state.work.is_reusable = False


@kernel
def fall_back(state: State, x: Floats, action: int) -> None:
    """Let the nearest rule that has learned anything stand in for an empty set."""
    nearest, least = -1, math.inf
    for k in range(len(state.rules)):
        rule = state.rules[k]
        if rule.numerosity > 0 and rule.experience > 0 and action in (ANY_ACTION, rule.action):
            distance = _distance(state, k, x)
            if nearest < 0 or distance < least:
                nearest, least = k, distance
    state.members[0] = nearest
    state.work.n_members = 1 if nearest >= 0 else 0
    state.work.is_fallback = True


@kernel
def _distance(state: State, k: int, x: Floats) -> float:
    """Return how far x is outside the rule's box, in spans. A wrong symbol counts as one."""
    total = 0.0
    for j in range(len(x)):
        if state.symbol_count[j] > 0:
            total += 0.0 if state.allowed[k, j] & symbol_bit(x[j]) else 1.0
        elif not math.isnan(x[j]):
            gap = max(state.lower[k, j] - x[j], x[j] - state.upper[k, j])
            if gap > 0.0:
                total += gap / state.span[j] if state.span[j] > 0.0 else 1.0
    return total


@kernel
def recall(state: State, place: int, x: Floats) -> Floats:
    """Copy into x the input at a place in the window, and return x."""
    for j in range(len(x)):
        x[j] = state.window_x[j, place]
    return x


@kernel
def find_rows(state: State, k: int, wanted: int) -> int:
    """List up to `wanted` of the window's rows that rule k matches, newest first.

    They go to `replay_slots` and `replay_times`. Return how many there are.
    """
    capacity, mask = state.window_x.shape[1], state.row_mask
    end = state.totals.time
    oldest, found = end - rows_held(state), 0
    while end > oldest and found < wanted:
        stop = (end - 1) % capacity + 1
        length = min(stop, len(mask), end - oldest)
        start = stop - length
        _mask_rows(state, k, start, length)
        words = mask.view(np.uint64)
        for group in range((length - 1) // 8, -1, -1):
            if words[group] == 0:
                continue
            for offset in range(min(8 * group + 8, length) - 1, 8 * group - 1, -1):
                holds = mask[offset] != 0
                if state.settings.ellipsoids and holds:
                    x = recall(state, start + offset, state.direction)
                    holds = ball_distance(state, k, x) <= 1.0
                state.replay_slots[found] = start + offset
                state.replay_times[found] = end - length + offset
                found += holds
            if found >= wanted:
                return wanted
        end -= length
    return found


@kernel
def _mask_rows(state: State, k: int, start: int, length: int) -> None:
    mask = state.row_mask
    for row in range(length):
        mask[row] = 1
    if len(state.advocates) > 1:
        actions, action = state.window_action[start : start + length], state.rules[k].action
        for row in range(length):
            mask[row] = actions[row] == action
    for j in range(len(state.span)):
        values = state.window_x[j, start : start + length]
        lower, upper, allowed = state.lower[k, j], state.upper[k, j], state.allowed[k, j]
        if not is_open(state, k, j):
            for row in range(length):
                mask[row] &= (lower <= values[row]) & (values[row] <= upper)
        elif allowed != ALL_SYMBOLS:
            for row in range(length):
                mask[row] &= allowed & symbol_bit(values[row]) != 0
