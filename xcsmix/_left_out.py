"""Tells when the names that there is no room for are more than a tail of rare ones.

A name that never recurs teaches nothing, so leaving it out loses nothing. One that does recur
could have been learned.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

COMMON_ROWS, OF_LATEST_ROWS = 20, 1000  # One name in so many rows is too much to lose.
MOST_LOST, LATEST_ROWS = 0.05, 200  # So is this share of all the names.
MOST_KEYS_LOST = 0.15  # A row's other keys say much of the same.
MOST_KEYS = 0.5  # Rare or not: the rows are then of another vocabulary.
HALF_LEARNED = 4  # earlier rows, from which half of a name's effect would be known
MOST_REMEMBERED = 50_000

_LOST, _ALL = object(), object()


class Loss(NamedTuple):
    """The names that one row loses."""

    row: int
    group: int | None  # the column of the categories, or None for keys
    names: Sequence[Hashable]
    out_of: int


class LeftOut:
    def __init__(self) -> None:
        # Of each name, and of each group's lost share: its rows, its fading sum, and its last row.
        self._records: dict[Any, tuple[int, float, int]] = {}

    def first_too_great(self, losses: Iterable[Loss], rows_before: int = 0) -> Loss | None:
        """Take note of the losses, unless one is returned. Each group's come in order."""
        changes: dict[Any, tuple[int, float, int]] = {}

        def add(key: Any, amount: float, now: int, memory: int) -> tuple[int, float]:
            rows, level, last = changes.get(key) or self._records.get(key, (0, 0.0, now))
            level = level * (1 - 1 / memory) ** max(now - last, 0) + amount
            changes[key] = rows + 1, level, now
            return rows, level

        for loss in losses:
            now, lost = rows_before + loss.row, 0.0
            for name in loss.names:
                earlier, level = add((loss.group, name), 1, now, OF_LATEST_ROWS)
                if level > COMMON_ROWS:
                    return loss
                lost += earlier / (earlier + HALF_LEARNED) / loss.out_of
            shares = [(_LOST, lost, MOST_LOST)]
            if loss.group is None:
                raw = len(loss.names) / loss.out_of
                shares = [(_LOST, lost, MOST_KEYS_LOST), (_ALL, raw, MOST_KEYS)]
            for kind, share, most in shares:
                if add((loss.group, kind), share, now, LATEST_ROWS)[1] > most * LATEST_ROWS:
                    return loss
        if len(self._records) > MOST_REMEMBERED:
            self._records = {}
        self._records |= changes
        return None
