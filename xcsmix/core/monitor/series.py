"""Are the rows several series in turn, such as those of many sensors?

The feature that names them is the one whose values' own previous targets forecast best. It counts
if they beat the row before, and come near the rules. Among independent rows they have at least
twice the loss of the noise.
"""

import numpy as np

from xcsmix.core.data.records import Floats

MARGIN = 1.3  # between losses


def find_series(X: Floats, Y: Floats, shares: Floats, rules_loss: float, present: int) -> int:
    """Return the line of X that names the series, or -1. The `present` one is favoured."""
    later = slice(Y.shape[1] // 2, None)
    plain = np.r_[0, shares @ np.minimum(abs(np.diff(Y)), 1e140) ** 2]
    best, least = -1, min(plain[later].mean() / MARGIN, rules_loss * MARGIN)
    for j in np.flatnonzero(((X.round() == X) | np.isnan(X)).all(axis=1)):
        order, losses = np.argsort(X[j], kind="stable"), plain.copy()
        has_past = np.diff(X[j, order]) == 0
        steps = np.minimum(abs(np.diff(Y[:, order]))[:, has_past], 1e140)
        losses[order[1:][has_past]] = shares @ steps**2
        loss = losses[later].mean() / (MARGIN if j == present else 1.0)
        if loss < least:
            best, least = int(j), loss
    return best
