"""Intervals of rows that lack what the learned rows had."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import xcsmix
from tests.streams import rmse, saved_bytes
from xcsmix import XCSFRegressor
from xcsmix.engine import supervised
from xcsmix.learners.base import parts_of

LEARNED, ASKED = 2000, 150


def rows(features=3):
    random = np.random.default_rng(0)
    X = random.uniform(size=(LEARNED + ASKED, features))
    return X, 2 * np.sin(7 * X[:, 0]) + X[:, 1] + random.normal(0, 0.1, len(X))


def taught(X, y, **parameters):
    model = XCSFRegressor(seed=1, **parameters)
    model.learn_many(X[:LEARNED], y[:LEARNED])
    return model


def without(column, X):
    asked = X[LEARNED:].copy()
    asked[:, column] = np.nan
    return asked


def assert_honest(model, X, y):
    means, deviations = model.predict(X, return_std=True)
    low, high = model.predict_interval(X)
    assert np.mean((low <= y) & (y <= high)) > 0.9
    assert rmse(deviations, 0) == pytest.approx(rmse(means, y), rel=0.25)


def no_allowance(monkeypatch):
    monkeypatch.setattr(supervised, "allow_for_gaps", lambda state, X, prediction: prediction)


@pytest.mark.parametrize(
    ("features", "parameters"),
    [
        (3, {}),
        (20, {}),
        (3, {"preset": "classic"}),
        (3, {"condition": "ellipsoid"}),
        (3, {"local_model": "constant"}),
    ],
)
def test_a_first_gap_widens_the_interval_to_the_error(features, parameters):
    X, y = rows(features)
    assert_honest(taught(X, y, **parameters), without(0, X), y[LEARNED:])


def test_so_it_does_in_seeded_rules_and_after_a_few_gaps():
    X, y = rows()
    assert_honest(XCSFRegressor.from_rules(taught(X, y).rules()), without(0, X), y[LEARNED:])
    X[::300, 0] = np.nan
    assert_honest(taught(X, y), without(0, X), y[LEARNED:])


@pytest.mark.parametrize("category", [None, "unheard of"])
def test_so_does_a_missing_or_new_category(category):
    random = np.random.default_rng(0)
    codes, x = random.integers(30, size=LEARNED + ASKED), random.uniform(size=LEARNED + ASKED)
    y = random.normal(0, 2, 30)[codes] + random.normal(x, 0.1)
    X = [{"shop": f"shop {code}", "x": value} for code, value in zip(codes, x, strict=True)]
    model = taught(X, y)
    assert_honest(model, [row | {"shop": category} for row in X[LEARNED:]], y[LEARNED:])
    assert model.predict(X[LEARNED:], return_std=True)[1].mean() < 0.3


def test_a_gap_in_a_feature_that_says_nothing_costs_nothing():
    X, y = rows()
    model = taught(X, y)
    whole, gappy = (model.predict(asked, True)[1] for asked in (X[LEARNED:], without(2, X)))
    assert np.median(gappy) == pytest.approx(np.median(whole), rel=0.15)


def test_a_row_gets_the_same_in_any_batch_and_nothing_else_changes(monkeypatch):
    X, y = rows()
    model, asked = taught(X, np.c_[y, -3 * y]), np.r_[X[:5], without(0, X)]
    before, levels = saved_bytes(model), [0.01, 0.3, 0.5, 0.9]
    found, means = model.predict_quantiles(asked, levels), model.predict(asked, True)[0]
    assert (np.diff(found) > 0).all() and saved_bytes(model) == before
    assert_allclose(model.predict_quantiles(asked[-1:], levels), found[-1:])
    assert_array_equal(means, model.predict(asked))
    no_allowance(monkeypatch)
    assert_array_equal(model.predict_quantiles(asked, levels)[:5], found[:5])


def test_frequent_gaps_are_left_to_the_rules_that_have_learned_them():
    X, y = rows()
    X[::4, 0], y[::4] = np.nan, 10 + X[::4, 1]
    assert taught(X, y).predict(without(0, X), return_std=True)[1].mean() < 0.3


def test_a_model_of_format_1_now_allows_for_gaps_too(monkeypatch):
    model = xcsmix.load(Path(__file__).parent / "released" / "format-1" / "regressor.xcs")
    asked = [{parts_of(model).columns.keys[0]: np.nan}]
    low, high = model.predict_interval(asked)
    no_allowance(monkeypatch)
    old_low, old_high = model.predict_interval(asked)
    assert low < old_low < old_high < high and low + high == pytest.approx(old_low + old_high)
