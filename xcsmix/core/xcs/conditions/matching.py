"""Finding the rules that match an input."""

import math

from xcsmix.core.compiler.addresses import ask_address
from xcsmix.core.compiler.jit import entry, kernel
from xcsmix.core.compiler.lanes import in_fours, where
from xcsmix.core.compiler.native import lowest_bit, prefetch
from xcsmix.core.data.bits import bit, list_bits, without_lowest
from xcsmix.core.data.records import Floats, Integers
from xcsmix.core.xcs.conditions.box import box_holds, is_open
from xcsmix.core.xcs.conditions.index import find_candidates
from xcsmix.core.xcs.conditions.shape import is_whole, shape_distance
from xcsmix.core.xcs.conditions.symbols import symbol_bit
from xcsmix.core.xcs.population import ANY_ACTION, OR_MISSING, Population
from xcsmix.core.xcs.rows.stream import MISSING_BIN
from xcsmix.core.xcs.rows.window import recall, rows_held

NEIGHBOURS = 1000  # stored rows, among which the nearest is sought


@kernel
def match(p: Population, x: Floats) -> None:
    """Form the match set [M]."""
    find_candidates(p, x)
    collect_set(p, x, ANY_ACTION)


@kernel
def collect_set(p: Population, x: Floats, action: int) -> None:
    """Fill `members` with the candidates that match x and advocate `action`."""
    size = list_candidates(p, action, p.members)
    if is_whole(p.shape):
        pass  # every box is open
    elif len(p.testers) > 0:
        size = _keep_passing_tests(p, x, size)
    elif len(p.stream.symbolic_features) < len(x):  # the index is exact for symbols
        size = _keep_inside_boxes(p, x, size)
    if p.shape:
        size = int(ask_address(p.shape.match, (p.shape, p.members[:size], x)))
    p.n_members = size
    p.is_fallback = p.is_reusable = False


@kernel
def list_candidates(p: Population, action: int, slots: Integers) -> int:
    size = 0
    for block in range(p.used_words):
        word = p.candidates[block]
        if action != ANY_ACTION:
            word &= p.advocates[action, block]
        size = list_bits(word, 64 * block, slots, size, 2)  # most words have no more
    return size


@kernel
def _keep_inside_boxes(p: Population, x: Floats, listed: int) -> int:
    members, holds, kept = p.members, p.member_work, 0
    for four in in_fours(listed):
        holds[four] = box_holds(p, members[four], x)
    for i in range(listed):
        members[kept] = members[i]
        kept += holds[i] > 0.0
    return kept


@kernel
def _keep_passing_tests(p: Population, x: Floats, listed: int) -> int:
    members, kept = p.members, 0
    for k in members[:listed]:
        prefetch(p.tested, k)
    for k in members[:listed]:
        members[kept] = k
        kept += _passes_tests(p, k, x)
    return kept


@kernel
def _passes_tests(p: Population, k: int, x: Floats) -> bool:
    """Test only the few features that rule k tests, and without the index's help."""
    fails = False
    for block, word in enumerate(p.tested[k]):
        while word:
            j, word = 64 * block + lowest_bit(word), without_lowest(word)
            if p.stream.symbol_count[j] > 0:
                fails |= not p.allowed[k, j] & symbol_bit(x[j])
            elif is_open(p, k, j):  # it asks only whether there is a value
                fails |= not p.allowed[k, j] & bit(MISSING_BIN if math.isnan(x[j]) else 0)
            elif not (math.isnan(x[j]) and p.allowed[k, j] == OR_MISSING):
                fails |= not ((p.lower[k, j] <= x[j]) & (x[j] <= p.upper[k, j]))
    return not fails


@kernel
def fall_back_if_empty(p: Population, x: Floats) -> None:
    """Predicting must not cover. A fixed box that has seen no row has nothing to say either."""
    for k in p.members[: p.n_members]:
        if p.settings.evolves or p.rules[k].experience > 0:
            return
    fall_back(p, x, ANY_ACTION)


@kernel
def fall_back(p: Population, x: Floats, action: int) -> None:
    """Let the nearest rule that has learned anything stand in for an empty set."""
    nearest, least = -1, math.inf
    distances, used = p.member_work, min(64 * p.used_words, len(p.rules))
    if is_whole(p.shape):
        _rank_by_neighbour(p, x, distances, used)
    else:
        _measure_distances(p, x, distances, used)
    for k in range(used):
        if nearest >= 0 and distances[k] >= least and distances[k] > 0.0:
            continue
        rule, distance = p.rules[k], distances[k]
        if rule.numerosity > 0 and rule.experience > 0 and action in (ANY_ACTION, rule.action):
            if p.shape and distance == 0.0:
                # Inside the box but not the shape: nearer than any rule whose box misses x.
                distance = -1.0 / (1.0 + shape_distance(p.shape, k, x))
            if nearest < 0 or distance < least:
                nearest, least = k, distance
    p.members[0] = nearest
    p.n_members = 1 if nearest >= 0 else 0
    p.is_fallback = True


@kernel
def _measure_distances(p: Population, x: Floats, distances: Floats, slots: int) -> None:
    """Write how far x is outside each slot's box, in spans. A wrong symbol counts as one."""
    stream = p.stream
    for k in in_fours(slots):
        total, lower, upper = 0.0, p.lower[k], p.upper[k]
        for j in range(len(x)):
            if stream.symbol_count[j] == 0 and not math.isnan(x[j]):
                gap = max(lower[j] - x[j], x[j] - upper[j])
                total += where(
                    gap > 0.0, gap / stream.span[j] if stream.span[j] > 0.0 else 1.0, 0.0
                )
        distances[k] = total
    for slot in range(slots):
        for j in stream.symbolic_features:
            distances[slot] += not p.allowed[slot, j] & symbol_bit(x[j])


@kernel
def _rank_by_neighbour(p: Population, x: Floats, distances: Floats, slots: int) -> None:
    """A whole shape has no distance. Put first the fittest rules that match the nearest row."""
    stream, shape, nearest, least = p.stream, p.shape, -1, math.inf
    for place in range(0, rows_held(stream), 1 + rows_held(stream) // NEIGHBOURS):
        total = 0.0
        for j in range(len(x)):
            gap = abs(x[j] - stream.window_x[j, place])
            if gap > 0.0:
                total += 1.0 if stream.symbol_count[j] > 0 else gap / (stream.span[j] or gap)
        if total < least:
            nearest, least = place, total
    neighbour = recall(stream, nearest, stream.feature_work) if nearest >= 0 else x
    for k in range(slots):
        rule = p.rules[k]
        if shape and rule.numerosity > 0:
            misses = shape_distance(shape, k, neighbour) > 1.0
            distances[k] = misses + 1.0 / (1.0 + rule.fitness)


@entry
def count_matches(p: Population, places: Integers, counts: Integers) -> None:
    """Add to each slot's count the rows at these places of the window that its rule matches."""
    p.is_reusable = False
    for place in places:
        match(p, recall(p.stream, place, p.stream.recalled_x))
        for k in p.members[: p.n_members]:
            counts[k] += 1
