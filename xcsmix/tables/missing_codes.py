"""Finds the numbers, such as -200 or 9999, that a column has in place of missing values."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import pairwise, product
from statistics import median

import numpy as np

ROWS_TO_SHOW_RANGE = 100
_FEWEST_VALUES = 5  # besides the codes; beside fewer, only the looks of a code count
_MOST_AT_AN_END = 4  # Surveys have 996 to 999.
_NINES = re.compile(r"-?9\.?9[9.]*[5-8]?")


def find_codes(counts: Counter[float], is_target: bool, known: Collection[float]) -> list[float]:
    """Return the values that recur far from all others. Zero is never one.

    A target that is taken for a code loses its row, and may be the payout that matters most.
    So there, only a value with the looks of a code counts. The codes that are `known` from
    other columns, and those such as -999, only have to stand apart.
    """
    values = sorted(counts)
    ends = product(range(_MOST_AT_AN_END + 1), repeat=2)
    for low, high in sorted(ends, key=sum, reverse=True):
        if len(values) - low - high < 2:
            continue
        codes = values[:low] + values[len(values) - high :]
        if 0 in codes or any(counts[code] < 2 and code not in known for code in codes):
            continue
        rest = values[low : len(values) - high]
        if all(_is_code(code, rest, counts, is_target, known) for code in codes):
            return codes
    return []


class CodeWatch:
    """A sensor may first fail after the sample. Only -999 and its like count at first sight."""

    def __init__(self, low: float, high: float) -> None:
        self._low, self._high = low, high

    def drop_codes(self, values: np.ndarray) -> list[tuple[int, float]]:
        """Make each new code NaN, and return it with its first row."""
        if self._low <= np.fmin.reduce(values) and np.fmax.reduce(values) <= self._high:
            return []
        found, done = [], 0
        for row in np.flatnonzero(self._is_far(values)).tolist():
            if _is_nines(value := float(values[row])):
                self._widen(values[done:row])  # A counter passes 9999 on its way up.
                done = row
                if self._is_far(values[row]):
                    values[values == value] = np.nan
                    found.append((row, value))
        self._widen(values[done:])
        return found

    def _is_far(self, values: np.ndarray) -> np.ndarray:
        span = self._high - self._low
        floor = 0 if self._low >= 0 else self._low - span
        return (values <= min(floor, -99)) | (values >= max(self._high + span, 999))

    def _widen(self, values: np.ndarray) -> None:
        self._low = np.fmin.reduce(values, initial=self._low)
        self._high = np.fmax.reduce(values, initial=self._high)


def _is_code(
    value: float,
    rest: list[float],
    counts: Counter[float],
    is_target: bool,
    known: Collection[float],
) -> bool:
    nearest = rest[0] if value < rest[0] else rest[-1]
    gap = abs(value - nearest)
    has_looks = _is_nines(value) or (value < 0 and value % 1 == 0 and value < 10 * rest[0])
    if len(rest) < _FEWEST_VALUES and not (has_looks and abs(value) >= 9):
        return False
    is_negative_code = value <= -99 and has_looks
    is_suspect = (value in known or is_negative_code) and (_is_nines(value) or not is_target)
    is_suspect |= value in known and has_looks
    if is_suspect and gap > abs(nearest - rest[len(rest) // 2]) / 4 and _is_lone(gap, rest):
        return True
    if counts[value] < 2 or gap <= rest[-1] - rest[0]:
        return False
    # In a table that repeats each country's size for every year, the largest recurs too.
    return has_looks or (
        not is_target and counts[value] > 2 * median(map(counts.__getitem__, rest))
    )


def _is_nines(value: float) -> bool:
    return _NINES.fullmatch(f"{value:.15g}") is not None


def _is_lone(gap: float, rest: list[float]) -> bool:
    """Whether the gap is far wider than those between the other values."""
    return gap > 10 * median(b - a for a, b in pairwise(rest))
