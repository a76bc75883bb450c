"""Small streams, and the comparison of two models, for the tests of the learners' surface."""

import tempfile
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

from xcsmix.engine.packing import pack_state
from xcsmix.rules.reader import RuleReader
from xcsmix.rules.sequence import Rules

SEASONS = np.array(["winter", "spring", "summer", "autumn"], dtype=object)


def wave(n_rows, seed=0, n_features=2, noise=0.05):
    random = np.random.default_rng(seed)
    X = random.uniform(size=(n_rows, n_features))
    return X, np.sin(5 * X[:, 0]) + X[:, -1] + random.normal(0, noise, n_rows)


def staircases(n_rows, seed=0, n_features=4):
    """Return a sum of 30 random steps along each feature, with a deviation of 1 for each."""
    random, features = np.random.default_rng(seed), np.arange(n_features)
    X = random.uniform(size=(n_rows, n_features))
    heights = np.random.default_rng(99).normal(size=(n_features, 30))
    return X, random.normal(heights[features, (30 * X).astype(int)].sum(axis=1), 0.1)


def weather(n_rows, seed=0):
    """Return mappings with a text feature and missing values, and a numeric target."""
    random = np.random.default_rng(seed)
    X, y = wave(n_rows, seed)
    seasons, has_wind = random.integers(4, size=n_rows), random.uniform(size=n_rows) > 0.1
    rows = [
        {"load": 100 * load, "season": season} | ({"wind": 1000 + wind} if is_known else {})
        for (load, wind), season, is_known in zip(X, SEASONS[seasons], has_wind, strict=True)
    ]
    return rows, y * np.where(seasons >= 2, -1, 1) + seasons


def as_labels(y):
    return np.array(["low", "middle", "high"])[np.digitize(y, np.quantile(y, [0.3, 0.7]))]


def saved_bytes(model):
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model"))
        return Path(folder, "model").read_bytes()


def private_rules(model):
    """Return all the rules as the model holds them, which is how formats 1 and 2 showed them."""
    engine, heading = model._parts.engine, model._rules_heading()
    if engine.state is None:
        return model.rules()
    packed = pack_state(engine.state, np.asarray(engine.ranked_slots(), np.int64))
    reader = RuleReader(packed, engine.options, model._vocabulary())
    return Rules(reader, range(model.n_rules), heading | {"features": model._parts.columns})


def rmse(predictions, y=0.0):
    """Without `y`, the first argument holds the errors themselves."""
    return float(np.sqrt(np.mean((predictions - y) ** 2)))


def damage_json(data, node):
    """Replace or remove one entry, at any depth."""
    key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
    if node[key] and isinstance(node[key], dict | list) and data.draw(st.integers(0, 4)):
        damage_json(data, node[key])
    elif data.draw(st.integers(0, 4)):
        node[key] = data.draw(st.sampled_from([None, -1, 0, 3, 2**70, 0.5, np.nan, "a", [], {}]))
    else:
        del node[key]
