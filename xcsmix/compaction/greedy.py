"""Choosing few rules greedily, so that their mix has a low loss on a set of rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from xcsmix.core.data.records import Floats, Integers

# Given some rows, and for each the sums of its chosen votes' pulls and weights, return its loss.
Loss = Callable[[Integers, Floats, Floats], Floats]


class Votes(NamedTuple):
    """An entry for each rule that matches each row."""

    rows: Integers
    slots: Integers
    weights: Floats
    pulls: Floats  # the weight times what the rule says, with a column for each output


class Subset:
    """Starts with none of the rules."""

    def __init__(self, votes: Votes, rows: int, slots: int, loss: Loss) -> None:
        self._votes, self._rows, self._loss = votes, np.arange(rows), loss
        self.is_chosen = np.zeros(slots, bool)

    def losses(self) -> Floats:
        return self._loss(self._rows, *self._sums())

    def add_best(self, count: int = 1, least_gain: float = 0.0) -> bool:
        """Add up to `count` rules that each lower the loss most. Return whether there was one."""
        votes, (pulls, weights) = self._votes, self._sums()
        rows = votes.rows
        before = self._loss(self._rows, pulls, weights)[rows]
        after = self._loss(rows, pulls[rows] + votes.pulls, weights[rows] + votes.weights)
        gains = np.bincount(votes.slots, before - after, len(self.is_chosen))
        gains[self.is_chosen] = 0.0
        best = np.argsort(-gains, kind="stable")[:count]
        best = best[gains[best] > least_gain]
        self.is_chosen[best] = True
        return len(best) > 0

    def drop_needless(self) -> None:
        loss = self.losses().sum()
        for slot in np.flatnonzero(self.is_chosen):
            self.is_chosen[slot] = False
            without = self.losses().sum()
            self.is_chosen[slot], loss = without > loss, min(without, loss)

    def _sums(self) -> tuple[Floats, Floats]:
        counted = np.flatnonzero(self.is_chosen[self._votes.slots])
        votes = self._votes
        rows, weights, pulls = votes.rows[counted], votes.weights[counted], votes.pulls[counted]
        sums = [np.bincount(rows, column, len(self._rows)) for column in (*pulls.T, weights)]
        return np.column_stack(sums[:-1]).astype(float), sums[-1].astype(float)
