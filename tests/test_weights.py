import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.streams import saved_bytes, wave
from xcsmix import XCSClassifier, XCSFRegressor, merge, river, sklearn

X, Y = wave(600)
WEIGHTS = np.random.default_rng(0).lognormal(0, 1.5, 600) * (np.arange(600) % 7 > 0)


def by_rows(model, weights):
    for x, y, weight in zip(X, Y, weights, strict=True):
        model.learn_one(x, y, weight=weight)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize(
    "teach",
    [by_rows, lambda m, w: m.learn_many(X, Y, weights=w), lambda m, w: m.fit(X, Y, weights=w)],
)
def test_a_rule_is_the_weighted_least_squares_fit(teach, unit):
    model, design = XCSFRegressor.from_boxes([[0, 0]], [[1, 1]]), np.c_[np.ones(600), X]
    teach(model, unit * WEIGHTS)
    roots = np.sqrt(WEIGHTS)
    fit = np.linalg.lstsq(design * roots[:, None], Y * roots)[0]
    assert_allclose(model.predict(X), design @ fit, rtol=1e-8, atol=1e-10)


def test_only_the_ratios_of_weights_matter_and_zero_is_an_absent_row():
    scaled, thinned, counts = XCSFRegressor(seed=1), XCSFRegressor(seed=1), WEIGHTS > 0
    scaled.learn_many(X, np.where(counts, Y, 1e9), weights=1024 * WEIGHTS)
    thinned.learn_many(X[counts], Y[counts], weights=WEIGHTS[counts])
    assert_array_equal(scaled.predict(X), thinned.predict(X))


@pytest.mark.parametrize("method", ["learn_many", "fit"])
def test_an_evolving_model_predicts_the_weighted_mean(method):
    random = np.random.default_rng(0)
    X, y = random.uniform(size=(3000, 2)), random.integers(2, size=3000)
    regressor, classifier = XCSFRegressor(seed=1), XCSClassifier(seed=1)
    for model in (regressor, classifier):
        getattr(model, method)(X, y, weights=1 + 3 * y)
    assert regressor.predict(X).mean() == pytest.approx(0.8, abs=0.05)
    assert classifier.predict_proba(X)[:, 1].mean() == pytest.approx(0.8, abs=0.05)


def test_the_adapters_pass_weights_on():
    own, adapter = XCSFRegressor(seed=1, max_rules=50), river.XCSFRegressor(seed=1, max_rules=50)
    own.learn_many(X, Y, weights=WEIGHTS)
    for x, y, weight in zip(X, Y, WEIGHTS, strict=True):
        adapter.learn_one(dict(enumerate(x)), y, w=weight)
    estimator = sklearn.XCSFRegressor(random_state=1, max_rules=50, passes=2)
    assert_array_equal(adapter.model.predict(X), own.predict(X))
    assert_array_equal(
        estimator.partial_fit(X, Y, sample_weight=WEIGHTS).predict(X), own.predict(X)
    )
    own.fit(X, Y, weights=WEIGHTS, passes=2)
    assert_array_equal(estimator.fit(X, Y, sample_weight=WEIGHTS).predict(X), own.predict(X))


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf, "heavy", None, [1, 2]])
def test_a_bad_weight_is_named_and_changes_nothing(bad):
    model = XCSFRegressor(seed=1)
    model.learn_many(X[:50], Y[:50])
    before = saved_bytes(model)
    for learn in (model.learn_many, model.fit):
        with pytest.raises((ValueError, TypeError), match="weight in row 2"):
            learn(X[:3], Y[:3], weights=[1, 1, bad])
    with pytest.raises((ValueError, TypeError), match="weight"):
        model.learn_one(X[0], 1.0, weight=-1 if bad is None else bad)
    with pytest.raises(ValueError, match=r"3 rows.*shape \(2,\)"):
        model.learn_many(X[:3], Y[:3], weights=[1, 1])
    with pytest.raises(ValueError, match="every weight is zero"):
        model.fit(X[:3], Y[:3], weights=[0, 0, 0])
    assert saved_bytes(model) == before


@pytest.mark.parametrize("options", [{}, {"mixing": "inverse_variance", "delay": 5}])
@pytest.mark.parametrize("seed", range(10))
def test_weights_of_any_range_give_a_finite_model_that_loads(seed, options):
    random = np.random.default_rng(seed)
    X = random.random((400, 2))
    y = X.sum(axis=1) + random.normal(0, 0.1, 400)
    for weights in (
        np.where(random.random(400) < 0.02, 1e20, 1),
        10 ** random.uniform(-10, 10, 400),
    ):
        model = XCSFRegressor(seed=1, **options)
        assert np.isfinite(model.learn_many(X, y, weights=weights)).all()
        assert np.isfinite(pickle.loads(pickle.dumps(model)).predict_interval(X)).all()


@pytest.mark.parametrize("order", [1, -1])
def test_a_merge_keeps_the_ratios_of_weights_between_shards(order):
    random, shards = np.random.default_rng(0), []
    for offset, weight in ((0, 100), (10, 1)):
        X, model = random.random((3000, 2)), XCSFRegressor(seed=1)
        y = X[:, 0] + offset + random.normal(0, 0.1, 3000)
        model.learn_many(X, y, weights=np.full(3000, weight))
        shards.append(model)
    assert (merge(shards[::order]).predict(X) - X[:, 0]).mean() == pytest.approx(0.1, abs=0.1)
