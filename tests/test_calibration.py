"""Means, probabilities and quantiles mean what they say."""

import numpy as np
import pytest
import scipy.stats
from numpy.testing import assert_allclose, assert_array_equal

from tests.streams import as_labels, rmse, saved_bytes, wave
from xcsmix import XCSClassifier, XCSFRegressor
from xcsmix.engine.student import t_quantiles
from xcsmix.learners.base import parts_of


def claims(rows, sign=1):
    random = np.random.default_rng(0)
    X = random.uniform(size=(rows, 2))
    return X, sign * np.where(random.random(rows) < 0.1 * X[:, 0], random.lognormal(4, 1, rows), 1)


@pytest.mark.parametrize("sign", [1, -1])
def test_rare_large_targets_are_in_the_mean_and_one_wild_target_is_not(sign):
    (X, y), model = claims(12_000, sign), XCSFRegressor(seed=1, max_rules=1000)
    assert model.learn_many(X, y).sum() == pytest.approx(y.sum(), rel=0.07)
    assert model.predict(X).sum() == pytest.approx(y.sum(), rel=0.12)
    model.learn_one(X[0], sign * 1e12)
    assert model.predict(X).sum() == pytest.approx(y.sum(), rel=0.15)


@pytest.mark.parametrize("seed", range(3))
def test_after_fit_the_predictions_sum_to_the_table_but_for_a_wild_target(seed):
    X, y = claims(6000)
    model = XCSFRegressor(seed=seed, max_rules=1000).fit(X, np.r_[1e12, y[1:]])
    assert model.predict(X).sum() == pytest.approx(y.sum(), rel=0.04)


def test_the_bias_of_skewed_noise_is_added_where_the_noise_is():
    random, model = np.random.default_rng(0), XCSFRegressor(seed=1, max_rules=1000)
    X = random.uniform(size=(8000, 2))
    model.learn_many(X, -5 + np.where(X[:, 0] > 0.5, 3, 0.03) * random.lognormal(0, 1.2, 8000))
    calm, noisy = (
        np.median([model.explain(x).adjustment for x in X[:200] if low < x[0] < low + 0.4])
        for low in (0, 0.6)
    )
    assert noisy > 2 * abs(calm)


def test_a_rare_value_that_recurs_counts_and_is_named_in_case_it_is_a_code():
    (X, y), model = wave(8000), XCSFRegressor(seed=1, max_rules=500)
    y = np.where(np.random.default_rng(1).random(8000) < 0.005, 9999, y)
    with pytest.warns(UserWarning, match="a target of about 9,999 recurs"):
        model.learn_many(X, y)
    assert model.predict(X).mean() == pytest.approx(y.mean(), rel=0.25)


def test_a_rare_event_among_zeros_is_no_code():
    random = np.random.default_rng(0)
    X = random.uniform(size=(6000, 2))
    y = 1.0 * (random.random(6000) < 0.02 * X[:, 0])
    said = XCSFRegressor(seed=1, max_rules=300).fit(X, y).predict(X)
    assert said.mean() == pytest.approx(y.mean(), rel=0.3)


def test_fit_takes_a_table_whose_every_row_is_wild_in_some_output():
    X = np.random.default_rng(0).uniform(size=(600, 1))
    bands = (50 * X[:, 0]).astype(int)
    said = XCSFRegressor(seed=1, max_rules=400).fit(X, np.eye(50)[bands], passes=1).predict(X)
    assert np.mean(said.argmax(axis=1) == bands) > 0.8


def test_probabilities_go_down_to_the_rate_of_a_rare_event():
    random = np.random.default_rng(0)
    X = random.uniform(size=(20_000, 2))
    model = XCSClassifier(seed=1, max_rules=1000)
    model.learn_many(X, random.random(len(X)) < np.where(X[:, 0] > 0.8, 0.4, 0.001))
    calm, risky = (
        model.predict_proba(X[rows])[:, 1].mean() for rows in (X[:, 0] < 0.7, X[:, 0] > 0.9)
    )
    assert 0.0004 < calm < 0.0025 and risky == pytest.approx(0.4, abs=0.06)


def test_learn_many_gives_the_probabilities_from_before_each_row():
    X, y = wave(200)
    labels, model = as_labels(y), XCSClassifier(seed=1)
    before = XCSClassifier(seed=1).learn_many(X, labels, proba=True)
    assert_allclose(before[0], 1 / 3)
    for row, (x, label) in enumerate(zip(X, labels, strict=True)):
        if len(model.classes_) == 3:
            assert_allclose(before[row], model.predict_proba([x])[0])
        model.learn_one(x, label)
    assert_allclose(before.sum(axis=1), 1)


def test_quantiles_follow_skewed_noise_in_its_calm_and_its_noisy_half():
    random = np.random.default_rng(0)
    X = random.uniform(size=(16_000, 2))
    is_noisy, levels = X[:, 1] > 0.5, [0.05, 0.5, 0.95]
    y = X[:, 0] + np.where(is_noisy, 2, 0.2) * random.exponential(size=len(X))
    model = XCSFRegressor(seed=1, max_rules=1000)
    model.learn_many(X[:8000], y[:8000])
    found = model.predict_quantiles(X[8000:], levels)
    for half in (is_noisy[8000:], ~is_noisy[8000:]):
        assert_allclose((y[8000:, None] < found)[half].mean(axis=0), levels, atol=0.035)
    assert model.predict_quantiles(X, [1e-9]).min() == 0
    assert_allclose(np.transpose(model.predict_interval(X[8000:], 0.9)), found[:, ::2])


def test_quantiles_have_an_axis_for_outputs_and_rise_with_their_level():
    (X, y), model, levels = wave(600), XCSFRegressor(seed=1), [0.9, 1e-6, 0.5, 0.2, 1 - 1e-6]
    assert_array_equal(model.predict_quantiles(X[:1], [0.1, 0.5]), [[-np.inf, 0]])
    model.learn_many(X, np.c_[y, -y])
    found = model.predict_quantiles(X, levels)
    assert found.shape == (600, 2, 5) and (np.diff(found[..., np.argsort(levels)]) > 0).all()
    assert model.predict_quantiles(X[:0], levels).shape == (0, 2, 5)


@pytest.mark.parametrize("levels", [0.5, [], [0], [1], [95], [np.nan], ["0.5"], [[0.5]], None])
def test_bad_quantiles_are_refused(levels):
    with pytest.raises((ValueError, TypeError), match="quantile"):
        XCSFRegressor().predict_quantiles([[1.0]], levels)


def late_stream(rows):
    random = np.random.default_rng(0)
    X, y = wave(rows)
    return X, y + np.convolve(random.normal(0, 0.1, rows + 99), 0.9 ** np.arange(100), "valid")


def test_under_a_delay_intervals_cover_and_learn_many_is_the_delayed_loop():
    (X, y), delay = late_stream(2500), 12
    model, said = XCSFRegressor(delay=delay, seed=1, max_rules=300), []
    for row in range(len(y) + delay):
        if row < len(y):
            said.append(
                [model.predict_one(X[row]), *np.ravel(model.predict_interval(X[[row]], 0.9))]
            )
        if row >= delay:
            model.learn_one(X[row - delay], y[row - delay])
    means, low, high = np.transpose(said)
    assert 0.86 < np.mean(((low <= y) & (y <= high))[500:]) < 0.94
    batched = XCSFRegressor(delay=delay, seed=1, max_rules=300)
    before = [batched.learn_many(X[rows], y[rows]) for rows in np.s_[:5, 5:700, 700:]]
    assert_array_equal(np.concatenate(before), means)
    assert saved_bytes(batched) == saved_bytes(model)
    assert rmse((means - y)[500:]) < 1.12 * np.std(y - wave(2500)[1])


def test_a_delayed_classifier_has_no_answer_until_a_label_has_arrived():
    model = XCSClassifier(delay=3)
    assert [
        *model.learn_many([[1.0]] * 2, ["a", "a"]),
        *model.learn_many([[1.0]] * 3, ["a"] * 3),
    ] == [None] * 4 + ["a"]


@pytest.mark.parametrize(
    "parameters", [{"delay": -1}, {"delay": 1.5}, {"delay": True}, {"drift": 0.5}]
)
def test_bad_delays_and_drifts_are_refused(parameters):
    with pytest.raises((ValueError, TypeError), match=next(iter(parameters))):
        XCSFRegressor(**parameters)


@pytest.mark.parametrize("seed", [2, 3])
def test_a_steady_rare_class_is_not_taken_for_a_change(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(15_000, 3))
    model = XCSClassifier(seed=seed)
    model.learn_many(X, random.random(len(X)) < 1 / (1 + np.exp(4 - 2 * X[:, 0] - X[:, 1])))
    assert parts_of(model).engine.state.findings.last_alarm == 0


@pytest.mark.parametrize("freedom", [1, 2.5, 9, 48, 1e6])
def test_students_quantiles(freedom):
    levels = np.array([1e-4, 0.005, 0.3, 0.5, 0.95])
    wanted = scipy.stats.t.ppf(levels, freedom)
    np.testing.assert_allclose(t_quantiles(levels, freedom), wanted, rtol=2e-3, atol=1e-9)


@pytest.mark.parametrize("rows", [10, 20, 30])
def test_an_interval_holds_after_a_few_rows(rows):
    held = []
    for seed in range(100):
        random = np.random.default_rng(seed)
        X = random.random((rows + 200, 1))
        y = 3 * X[:, 0] + random.normal(size=len(X))
        model = XCSFRegressor(seed=seed, max_rules=300, window=100)
        model.learn_many(X[:rows], y[:rows])
        low, high = model.predict_interval(X[rows:], coverage=0.99)
        held.append((low <= y[rows:]) & (y[rows:] <= high))
    assert np.mean(held) == pytest.approx(0.99, abs=0.007)
