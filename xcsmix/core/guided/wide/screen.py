"""A screen for features that tell only together.

Each feature becomes a few indicators, and the target splits the rows in two. Two features
interact if their indicators are more correlated on one side than on the other (as in Kam-Thong and
others' EPIBLASTER, 2011). With 64 rows in a word, that is quick enough for all pairs. A triple is a
pair of which one is the parity of two indicators.

A feature's promise is its strongest pair, or the sum of many weak ones, as with the address bits of
a multiplexer. Each counts for what it has beyond the best that chance would give.
"""

import math

import numpy as np

from xcsmix.core.compiler.jit import entry, inlined_kernel, vector_kernel
from xcsmix.core.compiler.native import count_bits
from xcsmix.core.data.records import Flags, Floats, Integers, Words
from xcsmix.core.monitor.lines import SURE

FEW_VALUES = 3  # that get an indicator each
FEWEST_ROWS = 16  # on each side of the target and of an indicator
MOST_SIDES = 3  # that are screened, of the targets
MOST_FOR_TRIPLES = 200  # indicators


def promises(X: Floats, is_text: Flags, targets: Floats, birth_rows: int) -> Floats:
    """Return each feature's promise. X and `targets` have a line for each column.

    A feature that a birth would find among its rows needs none, and nor do its partners, which
    tell alone once it has been cut.
    """
    found = [_indicators(line, text) for line, text in zip(X, is_text, strict=True)]
    owners = np.repeat(np.arange(len(X)), [len(own) for own in found])
    marks, promise = np.concatenate(found), np.zeros(len(X))
    sides = [
        side for side in map(_upper_half, targets) if min(side.sum(), (~side).sum()) >= FEWEST_ROWS
    ]
    if not (sides and len(marks)):
        return promise
    alone = np.max([_Sides(marks, owners, side).alone() for side in sides], axis=0)
    alone = np.maximum(alone - 2 * math.log(len(marks) * len(sides)), 0) / X.shape[1]
    is_hidden = ~np.isin(owners, owners[alone * birth_rows > SURE])
    has_effect = np.isin(owners, owners[alone > 0])[is_hidden]
    marks, owners = marks[is_hidden], owners[is_hidden]
    for side in sides[: MOST_SIDES * (len(marks) > 1)]:
        np.maximum.at(promise, owners, _screen(marks, owners, side, has_effect))
    # Pairs show only the edge of a deeper interaction, so a weak sign counts for more.
    return np.sqrt(np.minimum(promise, 1.0))


def _indicators(line: Floats, is_text: bool) -> Flags:
    """Mark each of the commonest values, or else the upper half and the middle half."""
    values, counts = np.unique(line, return_counts=True)
    if is_text or len(values) <= FEW_VALUES:
        wanted = FEW_VALUES if len(values) > 2 else 1
        marks = line == values[np.argsort(-counts, kind="stable")[:wanted], None]
    else:
        low, high = values[counts.cumsum().searchsorted([len(line) / 4, 3 * len(line) / 4])]
        marks = np.array([_upper_half(line), (low < line) & (line <= high)])
    return marks[np.minimum(marks.sum(axis=1), (~marks).sum(axis=1)) >= FEWEST_ROWS]


def _upper_half(line: Floats) -> Flags:
    middle = np.partition(line, len(line) // 2)[len(line) // 2]
    return min(line > middle, line >= middle, key=lambda side: abs(side.mean() - 0.5))


def _screen(marks: Flags, owners: Integers, side: Flags, has_effect: Flags) -> Floats:
    """Return the share of the variance that each indicator explains only with others."""
    sides, rows, by_chance = _Sides(marks, owners, side), len(side), 2 * math.log(len(marks))
    best, _, total, count = sides.compare_pairs()
    total, margin = (total - count) * ~has_effect, SURE * np.sqrt(2 * count)  # it shows in each
    if (total > margin).any():  # correlated partners share their luck, so see what luck can do
        shuffled = _Sides(marks, owners, np.random.default_rng(0).permutation(side))
        luck = shuffled.compare_pairs()[2] - count
        margin = np.maximum(margin, 2 * luck.max())
    shares = np.maximum(np.maximum(best - 2 * by_chance - SURE, total - margin), 0) / rows
    if len(marks) <= MOST_FOR_TRIPLES:
        a, b = np.argwhere(owners[:, None] < owners).T
        best, c, *_ = sides.compare(sides.words[a] ^ sides.words[b], owners[b])
        best, triples = (best - 3 * by_chance - SURE) / rows, np.array([a, b, c.astype(int)])
        # With a lopsided third indicator, any pair would show as a weaker triple.
        is_new = best > shares[triples].max(axis=0)
        np.maximum.at(shares, triples[:, is_new].ravel(), np.tile(best[is_new], 3))
    return shares


class _Sides:
    """Indicators as words, with the rows of one side of the target before those of the other."""

    def __init__(self, marks: Flags, owners: Integers, side: Flags) -> None:
        halves = [_packed(marks.compress(own, axis=1)) for own in (side, ~side)]
        self.words, self.border, self.owners = np.hstack(halves), halves[0].shape[1], owners
        self.sizes = np.array([side.sum(), (~side).sum()], np.int64)

    def alone(self) -> Floats:
        """Return each indicator's χ² with the target."""
        first, second, scale = self._frames(self.words).T
        return ((first - second) * scale) ** 2 / np.sum(1 / self.sizes)

    def compare_pairs(self) -> Floats:
        """Compare each indicator with those of all the other features."""
        return self.compare(self.words, self.owners)

    def compare(self, left: Words, last_owners: Integers) -> Floats:
        """Compare each of these with the indicators of the features after its last."""
        found, frames = np.zeros((len(left), 4)), (self._frames(left), self._frames(self.words))
        starts = self.owners.searchsorted(last_owners, side="right")
        compare_sides(
            left, self.words, *frames, starts, left is self.words, self.border, self.sizes, found
        )
        return found.T

    def _frames(self, words: Words) -> Floats:
        """Return each indicator's mean on the two sides, and its inverse deviation over both."""
        counts = np.add.reduceat(np.bitwise_count(words), [0, self.border], axis=1, dtype=np.int64)
        mean = counts.sum(axis=1) / self.sizes.sum()
        return np.c_[counts / self.sizes, 1 / np.sqrt(mean * (1 - mean) + 1 / self.sizes.min())]


def _packed(marks: Flags) -> Words:
    padded = np.pad(marks, ((0, 0), (0, -marks.shape[1] % 64)))
    return np.ascontiguousarray(np.packbits(padded, axis=1)).view(np.uint64)


@entry
def compare_sides(
    left: Words,
    right: Words,
    left_frames: Floats,
    right_frames: Floats,
    starts: Integers,
    is_mutual: bool,
    border: int,
    sizes: Integers,
    found: Floats,
) -> None:
    """For each left indicator, find its largest χ² with a right one, which, their sum and count.

    It meets the right ones from its start on. If `is_mutual`, the two are the same indicators.
    """
    shares = 1.0 / sizes[0], 1.0 / sizes[1]
    for a in range(len(left)):
        own = left_frames[a]
        for b in range(starts[a], len(right)):
            first = _count_shared(left[a, :border], right[b, :border])
            second, other = _count_shared(left[a, border:], right[b, border:]), right_frames[b]
            scale = own[2] * other[2]
            one, its_variance = _covariance(first * shares[0], own[0], other[0], scale)
            two, variance = _covariance(second * shares[1], own[1], other[1], scale)
            square = (one - two) ** 2 / (shares[0] * its_variance + shares[1] * variance)
            _note(found[a], b, square)
            if is_mutual:
                _note(found[b], a, square)


@inlined_kernel
def _note(found: Floats, partner: int, square: float) -> None:
    if square > found[0]:
        found[0], found[1] = square, partner
    found[2], found[3] = found[2] + square, found[3] + 1.0


@vector_kernel
def _count_shared(one: Words, other: Words) -> int:
    count = 0
    for word in range(len(one)):
        count += count_bits(one[word] & other[word])
    return count


@inlined_kernel
def _covariance(both: float, one: float, other: float, scale: float) -> tuple[float, float]:
    """Return that of two scaled indicators, given their shares, and a row's variance about it.

    The variance is 1 if they are independent, and more if rare values go together.
    """
    a, b = 1.0 - 2.0 * one, 1.0 - 2.0 * other
    fourth = both * a * b + one * other * (a * other + b * one + one * other)
    return (both - one * other) * scale, max(fourth * scale * scale, 1.0)
