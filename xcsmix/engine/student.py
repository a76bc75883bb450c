"""Quantiles of Student's t."""

import numpy as np

from xcsmix.core.data.records import Floats

STEPS = 20_000
REACH = 12.0  # in deviations of the angle


def t_quantiles(levels: Floats, freedom: float) -> Floats:
    """With t = √ν·tan θ, the density of θ goes as cos^(ν−1) θ, which is easy to sum."""
    edges = np.linspace(-min(np.pi / 2, REACH / np.sqrt(freedom)), 0, STEPS + 1)
    below = np.r_[0, np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))]
    angles = np.interp(2 * np.minimum(levels, 1 - levels), below / below[-1], edges)
    return np.sign(0.5 - levels) * np.sqrt(freedom) * np.tan(angles)
