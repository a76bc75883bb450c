"""A stratified split that accepts a class of one row, which scikit-learn's refuses."""

import numpy as np


def hold_out(
    rows: np.ndarray, y: np.ndarray, fraction: float, random: np.random.RandomState, purpose: str
) -> tuple[np.ndarray, np.ndarray]:
    """Split `rows` into kept and held out. Rounding down keeps at least one row of each class."""
    held = np.zeros(len(rows), dtype=bool)
    for label in np.unique(y[rows]):
        members = random.permutation(np.flatnonzero(y[rows] == label))
        held[members[: int(fraction * len(members))]] = True
    if not held.any():
        raise ValueError(
            f"too few rows: no class can spare one {purpose} (n_samples={len(rows)} to split)"
        )
    return rows[~held], rows[held]
