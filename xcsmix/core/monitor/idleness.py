"""Does a feature that creeps, as a row number does, tell anything?

It is all but constant among neighbouring rows. So any effect of it shows as memory: in the targets,
their sizes, their slopes on the other features, or the errors.
"""

import numpy as np

from xcsmix.core.data.records import Flags, Floats
from xcsmix.core.monitor.lines import NEIGHBOURS, SURE, memory, ranks, scaled

CREEPING = 0.9  # a correlation


def creeping(X: Floats) -> Flags:
    return memory(scaled(ranks(X)), 1)[0] > CREEPING


def cycles(X: Floats) -> Flags:
    """Find the features that keep coming back to their values, each of which may have an effect."""
    return np.array(
        [
            np.count_nonzero(np.diff(line) < 0) + np.count_nonzero(np.diff(line) > 0)
            > 1.5 * len(np.unique(line))
            for line in X
        ],
        bool,
    )


def order_tells(others: Floats, Y: Floats, errors: Floats) -> bool:
    """`others` are the features that do not creep."""
    Y, others, is_known = scaled(ranks(Y)), scaled(ranks(others)), ~np.isnan(errors)
    placed = (ranks(errors) - is_known.sum(axis=1, keepdims=True) / 2) * is_known
    lines = scaled(np.vstack([Y, abs(Y), placed, *(others * y for y in Y)]))
    lags = (rows for rows in (1, NEIGHBOURS, NEIGHBOURS**2) if 4 * rows < Y.shape[1])
    return any((kept > SURE * error).any() for kept, error in (memory(lines, n) for n in lags))
