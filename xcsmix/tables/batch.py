"""Rows of a table, as a learner takes them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Batch(NamedTuple):
    """Rows for a learner. Numbers are float64 with NaN for missing; text is objects with None."""

    features: np.ndarray  # A structured array, which keeps both the names and their order.
    target: np.ndarray  # All None if the table was opened without a target.
    lines: np.ndarray
    kept: list[np.ndarray]
    weights: np.ndarray | None = None

    def select(self, rows: slice | np.ndarray) -> "Batch":
        return Batch(
            self.features[rows],
            self.target[rows],
            self.lines[rows],
            [values[rows] for values in self.kept],
            None if self.weights is None else self.weights[rows],
        )


def concatenated(batches: Sequence[Batch]) -> Batch:
    """Join batches, although a column that starts empty may turn out to be text."""
    lines = np.concatenate([batch.lines for batch in batches])
    features = {
        name: np.concatenate([batch.features[name] for batch in batches])
        for name in batches[0].features.dtype.names or ()
    }
    target = np.concatenate([batch.target for batch in batches])
    kept = list(map(np.concatenate, zip(*(batch.kept for batch in batches), strict=True)))
    given = [batch.weights for batch in batches if batch.weights is not None]
    weights = np.concatenate(given) if given else None
    return Batch(structured(features, len(lines)), target, lines, kept, weights)


def structured(columns: dict[str, np.ndarray], n_rows: int) -> np.ndarray:
    rows = np.empty(n_rows, [(name, values.dtype) for name, values in columns.items()])
    for name, values in columns.items():
        rows[name] = values
    return rows
