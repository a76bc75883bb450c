"""A regressor's slopes, laid out as the caller's columns are."""

from typing import Any

import numpy as np

from xcsmix.core.data.records import Floats
from xcsmix.learners.batches import TableParts


def gradients(parts: TableParts, X: Any) -> Floats:
    """Return an array of shape (rows, outputs, columns of X)."""
    if parts.engine.state is None:
        raise ValueError("gradient needs a model that has learned: call fit or learn_many first")
    rows, features = parts.columns.encode_with_places(X, parts.stored_inputs)
    with parts.engine.mixing_by(None):
        slopes = parts.engine.slopes(rows)
    slopes = np.pad(slopes, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan)
    return slopes[..., features]
