"""Statistics of the stored rows in their order, in plain numpy. A line is one column's values."""

import numpy as np

from xcsmix.core.data.records import Floats

SURE = 4.5  # standard errors
NEIGHBOURS = 8  # rows


def ranks(lines: Floats) -> Floats:
    """Ties share a rank, and missing values come last."""
    found = np.empty(lines.shape)
    for own, line in zip(found, lines, strict=True):
        _, where, counts = np.unique(line, return_inverse=True, return_counts=True)
        own[:] = (counts.cumsum() - counts / 2)[where]
    return found


def scaled(lines: Floats) -> Floats:
    """Give each a mean of 0 and, unless it is constant, a variance of 1."""
    lines = lines - lines[:, :1]
    lines -= lines.mean(axis=1, keepdims=True)
    lines /= np.maximum(abs(lines).max(axis=1, keepdims=True), 1e-300)  # so squares cannot overflow
    return lines / np.maximum(lines.std(axis=1, keepdims=True), 1e-300)


def basis_of(lines: Floats) -> Floats:
    """Return orthonormal lines that span these, less their means."""
    lines = scaled(lines)
    sizes, turns = np.linalg.eigh(lines @ lines.T)
    kept = sizes > 1e-6
    return (turns[:, kept] / np.sqrt(sizes[kept])).T @ lines


def likeness(lines: Floats) -> Floats:
    """Return the correlation of each line's neighbouring ranks, or 0 for a constant."""
    placed = scaled(ranks(lines))
    return placed.var(axis=1) - np.mean(np.diff(placed) ** 2, axis=1) / 2


def memory(lines: Floats, rows: int) -> tuple[Floats, Floats]:
    """Return each scaled line's mean correlation with so many rows before, as `mean_and_error`."""
    sums = lines.cumsum(axis=1)
    return mean_and_error(lines[:, rows + 1 :] * (sums[:, rows:-1] - sums[:, : -rows - 1]) / rows)


def mean_and_error(lines: Floats) -> tuple[Floats, Floats]:
    """The standard error is that of a martingale, so a few wild values prove nothing."""
    return lines.mean(axis=1), np.sqrt(np.sum(lines**2, axis=1)) / lines.shape[1]
