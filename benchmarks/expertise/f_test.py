"""Alpaydin's combined 5×2 cv F test."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import f as f_distribution


def combined_f_test(differences: ArrayLike) -> tuple[float, float]:
    """Return F = Σd² / (2Σs²) and its p-value under F(10, 5), for five pairs of differences."""
    pairs = np.reshape(differences, (5, 2))
    if not pairs.any():
        return 0.0, 1.0
    spread = np.sum((pairs - pairs.mean(axis=1, keepdims=True)) ** 2)
    statistic = np.sum(pairs**2) / (2 * spread) if spread else np.inf
    return float(statistic), float(f_distribution.sf(statistic, 10, 5))


def win_tie_loss(ours: np.ndarray, theirs: np.ndarray) -> tuple[int, int, int]:
    """Count the data sets by outcome at 95% confidence, from accuracies of shape (sets, 10)."""
    signs = [np.sign(d.mean()) if combined_f_test(d)[1] < 0.05 else 0 for d in ours - theirs]
    return signs.count(1), signs.count(0), signs.count(-1)
