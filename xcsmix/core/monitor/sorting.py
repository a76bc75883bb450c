"""Is the order of the rows time's, or were they picked by their targets?

In a file that is sorted or grouped by its target, however roughly, a row's features owe nothing to
earlier rows once its own target is known. In time they move on their own. So the rows count as
sorted if the previous target foretells a feature, and no feature keeps much memory once the target
is taken out of it.
"""

import numpy as np

from xcsmix.core.data.records import Flags, Floats
from xcsmix.core.monitor.lines import (
    NEIGHBOURS,
    SURE,
    likeness,
    mean_and_error,
    memory,
    ranks,
    scaled,
)

FAINT = 0.2  # a correlation


def target_runs(Y: Floats, shares: Floats) -> float:
    """Return how alike neighbouring targets have been of late, as a correlation."""
    steps = np.diff(Y[:, -max(Y.shape[1] // 4, NEIGHBOURS**2) :])
    unit = max(abs(Y - Y[:, :1]).max(), 1e-300)
    variance = shares @ ((Y - Y[:, :1]) / unit).var(axis=1)
    return (
        float(1 - shares @ np.mean((steps / unit) ** 2, axis=1) / (2 * variance))
        if variance
        else 0.0
    )


def looks_sorted(X: Floats, is_text: Flags, Y: Floats, one_hot: bool, runs: float) -> bool | None:
    """Return False if the features move on their own, and None if the rows do not tell."""
    X = scaled(np.vstack([ranks(X[~is_text]), *map(_commonest, X[is_text])]))
    if likeness(X).max() > 1 - FAINT / 10:  # they are in the order of a feature, such as a clock
        return False
    if one_hot:
        straight = [curve := _basis(Y)]
    else:
        placed = scaled(ranks(Y))
        clipped = np.clip(Y, *np.quantile(Y, [0.01, 0.99], axis=1)[..., None])
        straight = [_basis(clipped), _basis(placed)]
        curve = _basis(np.vstack([clipped, placed, placed**2, placed**3]))
    if not len(curve):
        return None
    # A curve of a rising target fits any slow feature, so a lone one must follow a straight line.
    second, most = np.sort(np.r_[0, memory(X, NEIGHBOURS)[0]])[-2:]
    leftovers = (_leftover(X, basis) for basis in straight)
    is_straight = any(left < FAINT + second and pull < FAINT * runs for left, pull in leftovers)
    if not is_straight or _leftover(X, curve)[0] > most / 2:
        return False
    return _foretells(curve, X) or None


def _commonest(codes: Floats) -> Flags:
    values, counts = np.unique(codes, return_counts=True)
    return codes == values[np.argsort(-counts, kind="stable")[:3], None]


def _basis(lines: Floats) -> Floats:
    """Return orthonormal lines that span these, less their means."""
    lines = scaled(lines)
    sizes, turns = np.linalg.eigh(lines @ lines.T)
    kept = sizes > 1e-6
    return (turns[:, kept] / np.sqrt(sizes[kept])).T @ lines


def _leftover(X: Floats, basis: Floats) -> tuple[float, float]:
    """Take the target out of the features. Return the most memory, and pull, that is surely left.

    Where the features drive the target, what is left of them pulls on its steps.
    """
    explained = X @ basis.T @ basis
    left = scaled((X - explained).round(9))
    kept, error = memory(left, NEIGHBOURS)
    pull, pull_error = mean_and_error(left[:, 1:] * scaled(np.diff(explained).round(9)))
    return max(kept - 3 * error), max(abs(pull) - 3 * pull_error)


def _foretells(basis: Floats, X: Floats) -> bool:
    """Test the previous target against each feature, by Wilson and Hilferty's (1931) normal χ²."""
    chi_square = np.sum((X[:, 1:] @ basis[:, :-1].T) ** 2, axis=1).max()
    variance = 2 / (9 * len(basis))
    return bool(np.cbrt(chi_square / len(basis)) > 1 - variance + SURE * np.sqrt(variance))
