"""Evolved populations of every kind of condition, for the kernels to be tried on."""

import numpy as np

from xcsmix import XCSFRegressor

KINDS = {
    "adaptive": {},
    "classic": {"preset": "classic"},
    "ellipsoid": {"condition": "ellipsoid"},
    "classic ellipsoid": {"condition": "ellipsoid", "preset": "classic"},
    "quadratic": {"local_model": "quadratic"},
    "ternary": {"condition": "ternary", "preset": "classic"},
}


def table(kind, rows, seed):
    """Two numbers, one of them in whole steps, and a category; all sometimes missing."""
    random = np.random.default_rng(seed)
    if kind == "ternary":
        X = random.integers(0, 2, (rows, 6)).astype(float)
        return X, X[:, 0] * X[:, 1] + X[:, 2]
    a, b, c = random.normal(size=rows), random.integers(0, 9, rows), random.integers(0, 5, rows)
    X = np.array([a, b, [f"kind {code}" for code in c]], object).T
    X[:, 0], X[:, 1] = a, b
    X[1:][random.random((rows - 1, 3)) < 0.05] = None
    return X, np.sin(2 * a) + 0.1 * b * c + random.normal(0, 0.05, rows)


def evolved(kind, seed=0, rows=700, **options):
    """Return a trained model's state, and fresh inputs as the core takes them."""
    model = XCSFRegressor(seed=seed, **{"max_rules": 150} | KINDS[kind] | options)
    model.learn_many(*table(kind, rows, seed))
    return model._parts.engine.state, model._parts.columns.encode_rows(
        table(kind, 25, seed + 1)[0], False
    )[0][0]
