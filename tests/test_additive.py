"""Fine detail along each feature, which the rules leave to the profiles."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.streams import rmse, saved_bytes, staircases, wave
from xcsmix import XCSFRegressor

X, Y = staircases(9000)


@pytest.fixture(scope="module")
def model():
    model = XCSFRegressor(seed=1, max_rules=500)
    model.learn_many(X[:8000], Y[:8000])
    return model


def adjustments(model, X):
    return np.array([model.explain(x).adjustment for x in X])


def test_many_small_steps_are_learned_far_better_than_by_the_rules(model):
    said, truth = model.predict(X[8000:8200]), Y[8000:8200]
    assert rmse(said, truth) < 0.65 * rmse(said - adjustments(model, X[8000:8200]), truth)


def test_they_survive_export_and_resume_exactly(model):
    seeded = XCSFRegressor.from_rules(model.rules().to_json())
    assert rmse(seeded.predict(X[8000:]), Y[8000:]) < 1.04 * rmse(model.predict(X[8000:]), Y[8000:])
    whole, parted = (pickle.loads(pickle.dumps(model)) for _ in range(2))
    whole.learn_many(X[8000:], Y[8000:])
    parted.learn_many(X[8000:8500], Y[8000:8500])
    parted = pickle.loads(pickle.dumps(parted))
    parted.learn_many(X[8500:], Y[8500:])
    assert saved_bytes(whole) == saved_bytes(parted)


def test_a_model_from_rules_keeps_them_as_it_learns_on(model):
    seeded = XCSFRegressor.from_rules(model.rules(), max_rules=500)
    seeded.learn_many(X[8000:8600], Y[8000:8600])
    errors = [rmse(own.predict(X[8600:]), Y[8600:]) for own in (seeded, model)]
    assert errors[0] < 1.3 * errors[1]


def test_a_long_tailed_feature_keeps_its_bins():
    (X, y), model = staircases(30_000), XCSFRegressor(seed=1, max_rules=200)
    model.learn_many(np.log(X[:2100]), y[:2100])
    edges = model._parts.engine.state.stream.bin_edges.copy()
    model.learn_many(np.log(X[2100:]), y[2100:])
    assert_array_equal(model._parts.engine.state.stream.bin_edges, edges)


def test_a_step_is_no_slope(model):
    edges = model._parts.engine.state.stream.bin_edges.T[1:].copy()
    assert abs(model.gradient(edges)).max() < 1000


def test_a_change_or_a_compaction_drops_them(model):
    changed = pickle.loads(pickle.dumps(model))
    changed.learn_many(X[8000:], 10 * X[8000:, 0] + np.random.default_rng(0).normal(0, 0.1, 1000))
    assert rmse(changed.predict(X[:500]), 10 * X[:500, 0]) < 0.1
    assert_array_equal(adjustments(model.compact(2, copy=True), X[:20]), 0)


def test_they_add_next_to_nothing_where_the_rules_suffice():
    (X, y), model = wave(5000, n_features=4, noise=0.3), XCSFRegressor(seed=1, max_rules=500)
    model.learn_many(X, y)
    assert rmse(adjustments(model, X[:100])) < 0.01
