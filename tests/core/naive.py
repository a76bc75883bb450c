"""Slow, obvious twins of the kernels, and the means to call a kernel from a test."""

from functools import cache

import numpy as np

from xcsmix.core.compiler import jit
from xcsmix.core.xcs.population import ALL_SYMBOLS
from xcsmix.core.xcs.rows.stream import MISSING_BIN
from xcsmix.core.xcs.settings import QUADRATIC
from xcsmix.testing import batch_covariance, batch_least_squares


@cache
def compiled(kernel):
    return jit.entry(kernel.py_func) if jit.ENABLED else kernel


def live(state):
    return np.flatnonzero(state.population.rules["numerosity"])


def members(state):
    return state.population.members[: state.population.n_members].copy()


def matches(state, k, x):
    p = state.population
    for j, value in enumerate(x):
        if state.stream.symbol_count[j]:
            symbol = MISSING_BIN if np.isnan(value) else min(int(value), MISSING_BIN - 1)
            if not int(p.allowed[k, j]) >> symbol & 1:
                return False
        elif not int(p.allowed[k, j]) >> (MISSING_BIN if np.isnan(value) else 0) & 1:
            return False
        elif np.isnan(value):
            if np.isfinite([p.lower[k, j], p.upper[k, j]]).any():
                return False
        elif not p.lower[k, j] <= value <= p.upper[k, j]:
            return False
    if p.shape:
        offset = np.nan_to_num(x - state.ellipsoids.centre[k])
        return np.linalg.norm(state.ellipsoids.to_ball[k] @ offset) <= 1
    return True


def is_open(state, k):
    p = state.population
    bounds = np.r_[p.lower[k], p.upper[k]]
    return np.isinf(bounds).all() and (p.allowed[k] == ALL_SYMBOLS).all()


def summary(state, x):
    if not len(state.stream.extra):
        return np.zeros(0)
    mean, inverse_unit = state.linear.frame.T
    limit = 8 + 3 * state.stream.span * inverse_unit
    z = np.clip(np.nan_to_num((x - mean) * inverse_unit), -limit, limit)
    return state.linear.level + state.linear.weights @ z


def terms(state, k, x, stored=None):
    p = state.population
    if p.centre.shape[1] == 0:
        return np.ones(1)
    x = np.r_[x, summary(state, x)[::-1] if stored is None else stored[::-1]][p.source[k]]
    for i, j in enumerate(p.source[k]):
        if j in state.stream.symbolic_features and not np.isnan(x[i]):
            x[i] = int(p.indicator[k, i]) >> int(x[i]) & 1
    limit = p.settings.feature_limit
    z = np.clip(np.nan_to_num((x - p.centre[k]) * p.inverse_scale[k]), -limit, limit)
    is_quadratic = p.settings.degree == QUADRATIC
    products = [z[i] * z[j] for j in range(len(z)) for i in range(j + 1) if is_quadratic]
    return np.r_[1.0, z, products]


def covariance(state, k):
    size = state.population.weights.shape[2]
    packed = np.zeros((size, size))
    packed[np.tril_indices(size)] = state.population.factor[k]
    upper = np.triu(packed.T, 1) + np.eye(size)
    return upper @ np.diag(np.diag(packed)) @ upper.T


def least_squares(design, y, forgetting=1.0, ridge=0.0, row_weights=None):
    """Return the batch weights, covariance and SSE, for a design whose first column is of ones."""
    X, fit = design[:, 1:], {"weights": row_weights, "forgetting": forgetting, "ridge": ridge}
    weights = batch_least_squares(X, y, **fit)
    counts = (1 if row_weights is None else row_weights) * forgetting ** np.arange(len(y))[::-1]
    return weights, batch_covariance(X, **fit), counts @ (y - design @ weights) ** 2


def deletion_votes(state, slots):
    rules, settings = state.population.rules[slots], state.population.settings
    mean = rules["fitness"].sum() / rules["numerosity"].sum()
    own = rules["fitness"] / rules["numerosity"]
    is_weak = (rules["experience"] > settings.deletion_experience) & (
        own < settings.deletion_fitness * mean
    )
    return rules["set_size"] * rules["numerosity"] * np.where(is_weak, mean / own, 1)


def window_rows(state):
    """Return the times, places and inputs of the rows held, oldest first."""
    time, size = int(state.stream.time), state.sizes.window
    times = np.arange(max(time - size, 0), time)
    return times, times % size, state.stream.window_x[:, times % size].T
