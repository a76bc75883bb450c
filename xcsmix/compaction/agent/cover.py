"""Cover rows of symbols with few conditions, each of which gives one value that suits all its rows.

This is two-level logic minimisation with don't-cares. A greedy cover is improved by throwing away
a few rules of like value and covering their rows again. A set of rows is the bits of an int.
"""

import math
import random
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import accumulate
from operator import and_, or_
from typing import NamedTuple

import numpy as np

from xcsmix.core.data.records import Flags, Floats, Integers, Words
from xcsmix.core.xcs.population import ALL_SYMBOLS

TRIES = 3  # at a rule for one row
ROUNDS_PER_RULE, MOST_ROUNDS = 8, 150
MOST_DISCARDED = 4  # rules, in a round

Condition = dict[int, int]  # for each tested feature, a bit for each symbol that it allows


class Demands(NamedTuple):
    """For each row, the limits of its value, and the best value between them."""

    low: Floats
    high: Floats
    best: Floats


class Patch(NamedTuple):
    condition: Condition
    rows: int
    value: float


class Coverer:
    """The rows must be distinct. `hints` are conditions that may be worth starting from."""

    def __init__(self, symbols: Integers, demands: Demands, hints: Words) -> None:
        self._symbols, self._demands, self._hints = symbols, demands, hints
        self._having = [
            {symbol: as_set(column == symbol) for symbol in np.unique(column).tolist()}
            for column in symbols.T
        ]
        self._all = (1 << len(symbols)) - 1
        self._random = random.Random(0)

    def cover(self, most: int) -> list[Patch] | None:
        """Return rules that hold every row, or None as soon as they are far more than `most`."""
        patches = self._completed([], 2 * most)
        if patches is None:
            return None
        for _ in range(min(ROUNDS_PER_RULE * (len(patches) - 1), MOST_ROUNDS)):
            self._random.shuffle(patches)
            value = patches[0].value
            patches.sort(key=lambda patch: abs(patch.value - value))
            kept = patches[self._random.randint(1, MOST_DISCARDED) :]
            other = self._completed(kept, len(patches) + MOST_DISCARDED)
            if other is not None and _size(other) <= _size(patches):
                patches = other
        return patches

    def _completed(self, kept: Sequence[Patch], most: int) -> list[Patch] | None:
        patches = list(kept)
        wanted = self._all & ~_union(patches)
        while wanted:
            if len(patches) >= most:
                return None
            tries = [self._patch_for(self._any_of(wanted), wanted) for _ in range(TRIES)]
            patches.append(max(tries, key=lambda patch: (patch.rows & wanted).bit_count()))
            wanted &= ~patches[-1].rows
        return _without_needless(patches)

    def _any_of(self, rows: int) -> int:
        start = self._random.randrange(rows.bit_length())
        later = rows >> start
        return start + (later & -later).bit_length() - 1

    def _patch_for(self, row: int, wanted: int) -> Patch:
        """Return a most general rule that holds this row and no row that its value is wrong for."""
        low, high, best = self._demands
        value = best.item(row)
        if math.isfinite(high[row] - low[row]) and self._random.random() < 0.5:
            value = self._random.uniform(low[row], high[row])
        wrong = as_set((value < low) | (value > high))
        symbols = self._symbols[row].tolist()
        alike = [having[symbol] for having, symbol in zip(self._having, symbols, strict=True)]
        fixed = self._hint_for(row) if self._random.random() < 0.5 else []
        fixed = self._narrowed(fixed, alike, wanted & ~wrong, wrong)
        self._random.shuffle(fixed)
        passing = {j: alike[j] for j in fixed}
        for j in fixed:
            if not self._passing_all_but(j, passing) & wrong:
                del passing[j]
        condition = {j: 1 << symbols[j] for j in passing}
        for j in condition:
            others = self._passing_all_but(j, passing)
            for symbol, rows in self._having[j].items():
                if rows & others and not rows & others & wrong:
                    condition[j] |= 1 << symbol
                    passing[j] |= rows
        return Patch(condition, reduce(and_, passing.values(), self._all), value)

    def _hint_for(self, row: int) -> list[int]:
        """Return the features that are tested by a random hint that holds the row."""
        holds = (self._hints >> self._symbols[row].astype(np.uint64) & np.uint64(1)).all(axis=1)
        if not holds.any():
            return []
        hint = self._hints[self._random.choice(np.flatnonzero(holds).tolist())]
        return np.flatnonzero(hint != ALL_SYMBOLS).tolist()

    def _narrowed(self, fixed: list[int], alike: list[int], wanted: int, wrong: int) -> list[int]:
        """Fix more features, by Quinlan's information gain, until no wrong row is inside."""
        inside = reduce(and_, (alike[j] for j in fixed), self._all)
        wanted, wrong = wanted & inside, wrong & inside
        while wrong:
            odds, gains = 1.0 + wrong.bit_count() / wanted.bit_count(), {}
            for j, rows in enumerate(alike):
                if (still_wrong := wrong & rows) != wrong:
                    good = (wanted & rows).bit_count()
                    gain = good * math.log(odds / (1.0 + still_wrong.bit_count() / good))
                    gains[j] = gain * self._random.uniform(0.8, 1.0)
            j = max(gains, key=gains.__getitem__)
            fixed, wanted, wrong = [*fixed, j], wanted & alike[j], wrong & alike[j]
        return fixed

    def _passing_all_but(self, j: int, passing: dict[int, int]) -> int:
        return reduce(and_, (rows for other, rows in passing.items() if other != j), self._all)


def as_set(flags: Flags) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def as_flags(rows: int, count: int) -> Flags:
    packed = np.frombuffer(rows.to_bytes(count // 8 + 1, "little"), np.uint8)
    return np.unpackbits(packed, count=count, bitorder="little").astype(bool)


def holds_everything(conditions: list[Condition], counts: Sequence[int]) -> bool:
    """Return whether every possible input, of `counts` symbols a feature, meets a condition."""
    waiting = [conditions]
    while waiting:
        conditions = waiting.pop()
        shares = (
            math.prod(allowed.bit_count() / counts[j] for j, allowed in condition.items())
            for condition in conditions
        )
        if sum(shares) < 1.0 - 1e-9:
            return False
        shortest = min(conditions, key=len)
        for j in list(shortest)[:1]:
            for symbol in range(counts[j]):
                holding = (one for one in conditions if one.get(j, -1) >> symbol & 1)
                waiting.append([{i: one[i] for i in one if i != j} for one in holding])
    return True


def _union(patches: Iterable[Patch]) -> int:
    return reduce(or_, (patch.rows for patch in patches), 0)


def _size(patches: Sequence[Patch]) -> tuple[int, int]:
    return len(patches), sum(len(patch.condition) for patch in patches)


def _without_needless(patches: Sequence[Patch]) -> list[Patch]:
    """Drop each rule whose rows the others hold, the narrowest first."""
    patches = sorted(patches, key=lambda patch: -patch.rows.bit_count())
    in_wider = list(accumulate((patch.rows for patch in patches), or_, initial=0))
    kept, in_kept = [], 0
    for place in reversed(range(len(patches))):
        if patches[place].rows & ~(in_wider[place] | in_kept):
            kept.append(patches[place])
            in_kept |= patches[place].rows
    return kept
