"""Rows' weights."""

from numbers import Real
from typing import Any

import numpy as np

from xcsmix.core.data.records import Floats
from xcsmix.encoding.inputs import NUMERIC_KINDS, as_array

MAX_WEIGHT = 1e100


def encode_weights(weights: Any, rows: int) -> Floats:
    """Return a weight for each of the rows. One number serves them all, and None is 1."""
    if weights is None:
        return np.ones(rows)
    values = as_array(weights)
    if values.ndim == 0 and values.dtype.kind in NUMERIC_KINDS:
        values = np.full(rows, values)
    if values.shape != (rows,):
        raise ValueError(f"X has {rows} rows, but the weights have shape {values.shape}")
    if values.dtype.kind not in NUMERIC_KINDS:
        for row, value in enumerate(values):
            if not isinstance(value, Real):
                raise TypeError(f"the weight in row {row} is not a number: {value!r}")
    values = values.astype(float)
    for row in np.flatnonzero(~((values >= 0) & (values <= MAX_WEIGHT)))[:1]:
        raise ValueError(
            f"the weight in row {row} is {values[row]}: it must be from 0 to {MAX_WEIGHT:g}"
        )
    return values


def encode_weight(weight: Any) -> float:
    if type(weight) is float and 0.0 <= weight <= MAX_WEIGHT:
        return weight
    return encode_weights([1.0 if weight is None else weight], 1).item()
