"""Notices a table that is sorted or grouped by its target, which flatters a streaming score."""

from collections import Counter
from typing import Any

import numpy as np

from xcsmix.tables.batch import Batch
from xcsmix.tables.schema import Schema

_FEWEST_ROWS = 20
_MOST_COUNTED = 1000  # values; with more, chance would change the target on nearly every row
_STRAY_SHARE = 0.02


class TargetOrder:
    def __init__(self, schema: Schema | None = None) -> None:
        features = schema.features if schema else []
        # The first and the latest moment of each column of dates that has never gone back.
        self._clocks = {each.name: (np.inf, -np.inf) for each in features if each.kind == "date"}
        self._rows = 0
        self._changes = 0
        self._rises = 0
        self._counts: Counter[Any] = Counter()
        self._last: np.ndarray | None = None

    def add_rows(self, batch: Batch) -> None:
        self.add(batch.target)
        for name, (first, latest) in list(self._clocks.items()):
            moments = batch.features[name][~np.isnan(batch.features[name])]
            if (np.diff(moments, prepend=latest) < 0).any():
                del self._clocks[name]
            elif len(moments):
                self._clocks[name] = min(first, moments[0]), moments[-1]

    def add(self, targets: np.ndarray) -> None:
        self._rows += len(targets)
        if len(self._counts) <= _MOST_COUNTED:
            self._counts.update(targets.tolist())
        run = targets if self._last is None else np.concatenate([self._last, targets])
        self._last = targets[-1:]
        self._changes += int(np.count_nonzero(run[1:] != run[:-1]))
        if targets.dtype != object:
            self._rises += int(np.count_nonzero(run[1:] > run[:-1]))

    def verdict(self) -> str:
        """Return "grouped", "sorted" or nothing. Dates that rise show that the order is time's."""
        is_timed = any(first < latest for first, latest in self._clocks.values())
        if is_timed or self._rows < _FEWEST_ROWS or not self._changes:
            return ""
        shares = np.array(list(self._counts.values())) / self._counts.total()
        by_chance = self._rows * (1 - shares @ shares)
        is_each_together = self._changes < len(self._counts) and 3 * self._changes <= by_chance
        if is_each_together or self._changes <= _STRAY_SHARE * by_chance:
            return "grouped"
        is_amount = self._last is not None and self._last.dtype != object
        strays = min(self._rises, self._changes - self._rises)
        is_sorted = self._changes >= _FEWEST_ROWS / 2 and strays <= _STRAY_SHARE * self._changes
        return "sorted" if is_amount and is_sorted else ""
