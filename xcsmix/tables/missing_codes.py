"""Finds the numbers, such as -200 or 9999, that a column has in place of missing values."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import pairwise, product
from statistics import median

_FEWEST_VALUES = 5  # besides the codes; fewer have no range to lie far from
_MOST_AT_AN_END = 2
_NINES = re.compile(r"-?9\.?9[9.]*[78]?")


def find_codes(counts: Counter[float], is_target: bool, known: Collection[float]) -> list[float]:
    """Return the values that recur far from all others. Zero is never one.

    A target that is taken for a code loses its row, and may be the payout that matters most.
    So there, only a value with the looks of a code counts. The codes that are `known` from
    other columns only have to stand apart.
    """
    values = sorted(counts)
    ends = product(range(_MOST_AT_AN_END + 1), repeat=2)
    for low, high in sorted(ends, key=sum, reverse=True):
        if len(values) - low - high < _FEWEST_VALUES:
            continue
        rest = values[low : len(values) - high]
        codes = values[:low] + values[len(values) - high :]
        if 0 not in codes and all(_is_code(c, rest, counts, is_target, known) for c in codes):
            return codes
    return []


def _is_code(
    value: float,
    rest: list[float],
    counts: Counter[float],
    is_target: bool,
    known: Collection[float],
) -> bool:
    nearest = rest[0] if value < rest[0] else rest[-1]
    gap = abs(value - nearest)
    is_nines = _NINES.fullmatch(f"{value:.15g}") is not None
    has_looks = is_nines or (value < 0 and value % 1 == 0 and value < 10 * rest[0])
    if value in known and (has_looks or not is_target):
        return gap > abs(nearest - rest[len(rest) // 2]) / 4 and _is_lone(gap, rest)
    if counts[value] < 2 or gap <= rest[-1] - rest[0]:
        return False
    # In a table that repeats each country's size for every year, the largest recurs too.
    return has_looks or (
        not is_target and counts[value] > 2 * median(map(counts.__getitem__, rest))
    )


def _is_lone(gap: float, rest: list[float]) -> bool:
    """Whether the gap is far wider than those between the other values."""
    return gap > 10 * median(b - a for a, b in pairwise(rest))
