"""Does a feature that creeps, as a row number does, tell anything?

It is all but constant among neighbouring rows. So any effect of it shows as memory: in the targets,
their sizes, their slopes on the other features, or the errors.
"""

import numpy as np

from xcsmix.core.data.records import Flags, Floats
from xcsmix.core.monitor.lines import NEIGHBOURS, SURE, basis_of, likeness, memory, ranks, scaled

CREEPING = 0.9  # a correlation


def stays_near(X: Floats) -> Flags:
    return likeness(X) > CREEPING


def moves_on(line: Floats) -> bool:
    """Return whether each new value is near the last, and is not one of a cycle."""
    values = line[np.r_[True, line[1:] != line[:-1]]]
    if np.isnan(values).any() or len(values) > 1.5 * len(np.unique(values)):
        return False
    steps = np.diff(values)
    return bool(
        (steps > 0).all()
        or (steps < 0).all()
        or (len(values) > NEIGHBOURS and likeness(values[None])[0] > 0.5)
    )


def order_tells(others: Floats, Y: Floats, errors: Floats) -> bool:
    """`others` are the features that do not creep."""
    others, is_known = scaled(ranks(others)), ~np.isnan(errors)
    basis, Y = basis_of(np.vstack([others, others**2])), scaled(Y)
    left = ranks((Y - Y @ basis.T @ basis).round(9))  # shows a fainter trend
    Y = scaled(ranks(Y))
    placed = (ranks(errors) - is_known.sum(axis=1, keepdims=True) / 2) * is_known
    lines = scaled(np.vstack([Y, left, abs(Y), placed, *(others * y for y in Y)]))
    lags = (rows for rows in (1, NEIGHBOURS, NEIGHBOURS**2) if 4 * rows < Y.shape[1])
    return any((kept > SURE * error).any() for kept, error in (memory(lines, n) for n in lags))
