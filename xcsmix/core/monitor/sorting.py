"""Is the order of the rows time's, or were they picked by their targets?

In a file that is sorted or grouped by its target, however roughly, a row's features owe nothing to
earlier rows once its own target is known. In time they move on their own. So the rows count as
sorted if the previous target foretells a feature, and no feature keeps much memory once the target
is taken out of it.
"""

import numpy as np

from xcsmix.core.data.records import Flags, Floats
from xcsmix.core.monitor.idleness import CREEPING
from xcsmix.core.monitor.lines import (
    NEIGHBOURS,
    SURE,
    basis_of,
    likeness,
    mean_and_error,
    memory,
    ranks,
    scaled,
)

FAINT, TIGHT = 0.2, 0.98  # correlations


def target_runs(Y: Floats, shares: Floats) -> float:
    """Return how alike neighbouring targets have been of late, as a correlation."""
    Y = (Y - Y[:, :1]) / max(abs(Y - Y[:, :1]).max(), 1e-300)
    Y -= Y.mean(axis=1, keepdims=True)
    latest = Y[:, -max(Y.shape[1] // 4, NEIGHBOURS**2) :]
    steps = latest[:, 2:] - latest[:, :-2]  # so that rows in pairs are no run
    step, *spreads = (float(shares @ np.mean(own**2, axis=1)) for own in (steps, Y, latest))
    return 1 - step / (2 * max(spreads)) if max(spreads) else 0.0


def looks_sorted(X: Floats, is_text: Flags, Y: Floats, one_hot: bool, runs: float) -> bool | None:
    """Return False if the features move on their own, and None if the rows do not tell.

    The rows may be sorted within the groups of slow features, which are then taken out too.
    """
    X = scaled(np.vstack([ranks(X[~is_text]), *map(_commonest, X[is_text])]))
    slowness = likeness(X)
    if slowness.max() > TIGHT:  # they are in the order of a feature, such as a clock
        return False
    is_slow, verdict = slowness > CREEPING, _judge(X, X[:0], Y, one_hot, runs)
    if verdict is False and is_slow.any() and np.sum(~is_slow) > 1:
        groups = np.vstack([X[is_slow] ** power for power in (1, 2, 3)])
        return _judge(X[~is_slow], basis_of(groups), Y, one_hot, runs) or False
    return verdict


def _judge(X: Floats, groups: Floats, Y: Floats, one_hot: bool, runs: float) -> bool | None:
    X, raw = _left(X, groups), scaled(Y)
    line = ranked = curve = basis_of(_left(raw, groups))
    if not one_hot:
        placed = scaled(ranks(Y))
        bends = np.vstack([raw, placed, placed**2, placed**3])
        ranked, curve = (basis_of(_left(lines, groups)) for lines in (placed, bends))
    if not len(line):
        return None
    second, most = np.sort(np.r_[0, memory(X, NEIGHBOURS)[0]])[-2:]
    # An exact sort keeps the file's order among ties, and with it some memory.
    is_exact = runs > TIGHT and (
        one_hot or np.any(np.diff(Y).min(axis=1) * np.diff(Y).max(axis=1) >= 0)
    )
    allowed = most / 2 + FAINT if is_exact else min(most / 2, FAINT)
    # A curve of a rising target fits any slow feature, so a lone one must follow a straight line.
    if (
        _memory_left(X, curve, NEIGHBOURS) > allowed
        or (_memory_left(X, curve, 1) > FAINT and not is_exact)
        or min(_memory_left(X, own, NEIGHBOURS) for own in (line, ranked)) > FAINT + second
        or max(_pull(X, line, line), _pull(X, curve, line)) > FAINT * runs
    ):
        return False
    return _foretells(curve, X) or None


def _commonest(codes: Floats) -> Flags:
    values, counts = np.unique(codes, return_counts=True)
    return codes == values[np.argsort(-counts, kind="stable")[:3], None]


def _left(X: Floats, basis: Floats) -> Floats:
    return scaled((X - X @ basis.T @ basis).round(9))


def _memory_left(X: Floats, basis: Floats, rows: int) -> float:
    """Return the most that a feature surely keeps once the target is taken out of it."""
    kept, error = memory(_left(X, basis), rows)
    return max(kept - 3 * error)


def _pull(X: Floats, basis: Floats, line: Floats) -> float:
    """Where a feature drives the target, what is left of it moves with the target's steps."""
    steps = scaled(np.diff(X @ line.T @ line).round(9))
    pull, error = mean_and_error(_left(X, basis)[:, 1:] * steps)
    return max(abs(pull) - 3 * error)


def _foretells(basis: Floats, X: Floats) -> bool:
    """Test the previous target against each feature, by Wilson and Hilferty's (1931) normal χ²."""
    chi_square = np.sum((X[:, 1:] @ basis[:, :-1].T) ** 2, axis=1).max()
    variance = 2 / (9 * len(basis))
    return bool(np.cbrt(chi_square / len(basis)) > 1 - variance + SURE * np.sqrt(variance))
