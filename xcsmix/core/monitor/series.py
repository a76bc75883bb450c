"""Are the rows several series in turn, such as those of many sensors?

The feature that names them is the one whose values' own previous targets forecast best. It counts
if they come near the rules, beat the row before, and do better than they would in shuffled rows.
Losses are capped as the rules' typical loss is, or a few wild targets would decide.
"""

import math

import numpy as np

from xcsmix.core.data.records import Floats, Integers
from xcsmix.core.monitor.change import LOSS_CAP

MARGIN = 1.3  # between losses
DOUBT = 3.0  # standard errors


def find_series(X: Floats, Y: Floats, shares: Floats, rules_loss: float, present: int) -> int:
    """Return the line of X that names the series, or -1. The `present` one is favoured."""
    in_order = np.arange(Y.shape[1])
    later = in_order[len(in_order) // 2 :]  # the first rows were stored before any effect was known
    shuffled = np.random.default_rng(0).permutation(later)

    def step_losses(rows: Integers) -> Floats:
        steps = np.minimum(abs(np.diff(Y[:, rows])), 1e140)
        return np.minimum(shares @ steps**2, LOSS_CAP * rules_loss)

    def own_steps(names: Floats, rows: Integers) -> tuple[Integers, Floats]:
        """Return the rows whose series has an earlier one, and the losses of going by that."""
        rows = rows[np.argsort(names[rows], kind="stable")]
        has_past = np.diff(names[rows]) == 0
        return rows[1:][has_past], step_losses(rows)[has_past]

    plain = np.r_[0, step_losses(in_order)]
    best, least = -1, min(plain[later].mean() / MARGIN, rules_loss * MARGIN)
    for j in np.flatnonzero(((X.round() == X) | np.isnan(X)).all(axis=1)):
        (rows, own), losses = own_steps(X[j], in_order), plain.copy()
        losses[rows] = own
        loss = losses[later].mean() / (MARGIN if j == present else 1.0)
        if loss < least:
            gains = own_steps(X[j], shuffled)[1] - own_steps(X[j], later)[1]
            if gains.sum() > DOUBT * math.hypot(*gains):
                best, least = int(j), loss
    return best
