"""The spread-out survey, and when it bins a feature anew."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from xcsmix import XCSFRegressor


def test_only_a_feature_that_has_moved_is_binned_anew_and_the_indexes_follow():
    X, model = np.random.default_rng(0).uniform(size=(1100, 3)), XCSFRegressor(seed=1)
    X[300:, 1] += 5
    model.learn_many(X[:300], X[:300, 0])
    state = model._parts.engine.state
    before = state.stream.bin_edges.copy()
    model.learn_many(X[300:], X[300:, 0])
    state = model._parts.engine.state
    assert_array_equal(state.stream.bin_edges[[0, 2]], before[[0, 2]])
    assert_allclose(state.stream.bin_edges[1, 16], np.median(X[:1024, 1]), atol=0.15)
    assert_allclose(state.stream.span, [0.94, 5.8, 0.94], rtol=0.1)
    rebuilt = state.copy()
    rebuilt.rebuild()
    assert_array_equal(state.population.index, rebuilt.population.index)
    assert_array_equal(state.replay.row_bins, rebuilt.replay.row_bins)


def test_every_feature_is_surveyed_though_they_outnumber_the_rows_between_surveys():
    X = np.random.default_rng(0).uniform(size=(1024, 600))
    X[256:] *= 100
    model = XCSFRegressor(seed=1, preset="classic", local_model="constant", max_rules=10)
    model.learn_many(X, np.zeros(1024))
    assert model._parts.engine.state.stream.span.min() > 50
