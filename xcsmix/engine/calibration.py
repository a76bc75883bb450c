"""Scaling the spread by how the latest predictions turned out.

The core stores each error in units of its own spread, from before its row was learned.
"""

from statistics import NormalDist

import numpy as np

from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import State

FEWEST_ROWS, MOST_ROWS = 50, 2000
OUTLYING_SURPRISE = 6.0
TAIL_ROWS = 20


def deviation_scale(state: State | None) -> Floats | float:
    """Return for each output what turns the spread into a standard deviation.

    Rules that were selected for a low variance understate it, and small ones overstate their
    leverage. A fixed population has neither bias, so it keeps the plain formula.
    """
    if state is None or not state.settings.evolves:
        return 1.0
    return np.array([_deviation(recent) for recent in _recent_surprises(state)])


def interval_scale(state: State | None, coverage: float) -> Floats | float:
    """Return for each output how many spreads held that share of the recent errors."""
    if state is None:
        return _quantile(np.empty(0), coverage)
    return np.array([_quantile(recent, coverage) for recent in _recent_surprises(state)])


def _quantile(surprises: Floats, coverage: float) -> float:
    normal = NormalDist().inv_cdf((1 + coverage) / 2)
    if len(surprises) < FEWEST_ROWS:
        return normal
    level = coverage * (1 + 1 / len(surprises))
    if level > 1:
        return max(normal * _deviation(surprises), float(surprises.max()))
    # A quantile with few rows beyond it is noisy, so it leans on the normal curve.
    beyond = len(surprises) * min(coverage, 1 - coverage)
    trust = beyond / (beyond + TAIL_ROWS)
    return trust * float(np.quantile(surprises, level)) + (1 - trust) * normal * _deviation(
        surprises
    )


def _deviation(surprises: Floats) -> float:
    if len(surprises) < FEWEST_ROWS:
        return 1.0
    return float(np.sqrt(np.mean(np.minimum(surprises, OUTLYING_SURPRISE) ** 2)))


def _recent_surprises(state: State) -> list[Floats]:
    """The latest fifth of the stream, since a younger model erred differently."""
    time, window = int(state.totals.time), state.sizes.window
    rows = min(max(time // 5, 2 * FEWEST_ROWS), MOST_ROWS, time, window)
    recent = state.window_surprise[:, (time - 1 - np.arange(rows)) % window]
    return [surprises[~np.isnan(surprises)] for surprises in recent]
