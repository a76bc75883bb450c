"""What the core keeps track of in a stream: scales, outliers, order and change."""

import numpy as np
import pytest

from tests.core import naive
from tests.core.populations import evolved
from tests.streams import rmse
from xcsmix import XCSClassifier, XCSFRegressor
from xcsmix.core.state.stepping import predict_rows


def test_the_targets_moments_and_the_features_spans():
    random = np.random.default_rng(0)
    X, Y = random.uniform(0, [1, 50], (32, 2)), random.normal([0, 9], [1, 30], (32, 2))
    model = XCSFRegressor(preset="classic", seed=0)
    model.learn_many(X, Y)
    state, ordered = model._parts.engine.state, np.sort(X, axis=0)
    np.testing.assert_allclose(state.stream.target_mean, Y.mean(axis=0))
    np.testing.assert_allclose(state.stream.target_variance, Y.var(axis=0))
    np.testing.assert_allclose(state.stream.output_weight @ Y.var(axis=0), Y[:, 0].var())
    np.testing.assert_allclose(state.stream.span, ordered[-2] - ordered[1])
    np.testing.assert_allclose(state.stream.bin_edges, ordered.T)


def test_the_spread_follows_its_formula():
    state, X = evolved("classic")
    p = state.population
    mean, spread = np.empty((1, 1)), np.empty((1, 2))
    p.settings.evolves = False
    for x in X:
        predict_rows(state, x[None], mean, spread)
        slots = naive.members(state)
        leverage, local = (p.leverage[: len(slots)], p.prediction[: len(slots), 0])
        own = np.where(
            p.rules["variance"][slots] >= 0,
            p.variance[slots, 0] * (1 + leverage),
            state.stream.target_variance[0],
        )
        own += (p.weights[slots, 0, 1:] ** 2) @ np.isnan(x)
        variance = p.mixing_weight[: len(slots)] @ (own + (local - mean[0, 0]) ** 2)
        assert spread[0, 0] == pytest.approx(np.sqrt(variance))


@pytest.mark.parametrize(("limit", "stored"), [(None, -8), (3, -3), (0, -1e9)])
def test_a_wild_target_is_passed_over_and_its_like_enters_the_window_tamed(limit, stored):
    random = np.random.default_rng(0)
    model = XCSFRegressor(outlier_limit=limit, seed=0)
    model.learn_many(random.normal(size=(1000, 1)), random.normal(size=1000))
    stream = model._parts.engine.state.stream
    start = int(stream.time)
    model.learn_many([[0.0], [0.1], [0.2]], [-1e9, 0.0, -1e9])
    wild = [y for y in stream.window_y[0, start : stream.time] if y != 0]
    assert wild == pytest.approx([stored] * (1 if limit != 0 else 2), rel=0.15)


@pytest.mark.parametrize("seed", range(2))
def test_a_rare_spike_is_learned_where_it_can_be_foreseen(seed):
    random = np.random.default_rng(seed)
    X = random.uniform(size=(30_000, 2))
    model = XCSFRegressor(seed=seed)
    model.learn_many(X, random.normal(100 * (X > 0.9).all(axis=1), 0.01))
    # The limit widens. A fixed one would leave 1.
    assert model.predict_one([0.95, 0.95]) == pytest.approx(100, abs=5)
    assert model.predict_one([0.5, 0.5]) == pytest.approx(0, abs=0.1)


def test_a_lasting_shift_is_not_taken_for_an_outlier():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(3000, 1)), random.normal(size=3000)
    y[1000:] += 1e4
    assert rmse((XCSFRegressor(seed=0).learn_many(X, y) - y)[-500:]) < 1.5


@pytest.mark.parametrize("tail", [2, 100])
def test_an_abrupt_change_is_dated_and_a_steady_stream_raises_no_alarm(tail):
    random = np.random.default_rng(0)
    X, noise = random.uniform(size=(5000, 3)), 0.05 * random.standard_t(tail, 5000)
    model = XCSFRegressor(seed=0)
    model.learn_many(X[:4000], np.sin(6 * X[:4000, 0]) + noise[:4000])
    assert model._parts.engine.state.findings.changed_at == 0
    before = model.learn_many(X[4000:], np.cos(6 * X[4000:, 1]) + noise[4000:])
    assert abs(model._parts.engine.state.findings.changed_at - 4000) < 50
    assert np.median(abs(before - np.cos(6 * X[4000:, 1]))[-500:]) < 0.04


def test_recent_errors_correct_the_prediction_only_when_the_rows_are_in_time_order():
    random = np.random.default_rng(0)
    X = random.uniform(size=(2000, 2))
    y = 10 * X[:, 0] + random.normal(size=2000).cumsum()
    ordered, shuffled = XCSFRegressor(seed=0), XCSFRegressor(seed=0)
    errors, order = ordered.learn_many(X, y) - y, random.permutation(2000)
    shuffled.learn_many(X[order], y[order])
    assert rmse(errors[500:]) < 1.3  # each step of the walk is 1
    assert shuffled.explain(X[0]).adjustment == 0 != ordered.explain(X[0]).adjustment


def test_a_classifier_follows_labels_that_swap():
    X = np.random.default_rng(0).uniform(size=(3000, 2))
    y = (X[:, 0] > X[:, 1]) ^ (np.arange(3000) >= 2000)
    assert np.mean((XCSClassifier(seed=0).learn_many(X, y) == y)[2300:]) > 0.95
