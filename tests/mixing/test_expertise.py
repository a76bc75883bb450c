"""The gate and the referees."""

import copy
from functools import cache

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize

from tests.mixing import naive
from tests.mixing.naive import Boxes, finite_differences, matched, vectors_and_terms
from tests.streams import rmse, wave
from xcsmix import XCSFRegressor
from xcsmix.mixing import _gate_irls
from xcsmix.mixing._batch import teach

inputs = st.tuples(st.floats(0, 1), st.floats(0, 1) | st.just(np.nan)).map(np.array)
targets = st.tuples(st.floats(-2, 2), st.floats(-200, 200)).map(np.array)
TERM_RATES = np.array([1, 0.1, 0.1])


@cache
def trained(mixing):
    X, y = wave(600)
    X[::10, 1] = np.nan
    model = XCSFRegressor(mixing, max_rules=60, seed=1)
    model.learn_many(X, np.c_[y, 100 * X[:, 0] ** 2])
    return model


def taught(model, x, y):
    """Return what the mixer is given at x after it alone has learned (x, y)."""
    model = copy.deepcopy(model)
    teach(model._parts.engine.state, x[None], y[None], [0])
    return matched(model, x)[0]


@given(inputs, targets)
def test_the_gate_equals_its_twin_and_steps_down_the_gradient(x, y):
    model = trained("gate")
    assume(not model.explain(x).is_fallback)  # a stand-in rule is not mixed, so nothing is learned
    base, pooling = (
        matched(model, x, "precision")[1],
        model._parts.engine.state.stream.output_weight,
    )
    rules, weights = matched(model, x)
    vectors, terms = vectors_and_terms(rules)
    assert_allclose(weights, naive.gate(base, vectors, terms), atol=1e-12)

    def loss(vectors):
        return pooling @ (y - naive.gate(base, vectors, terms) @ rules.prediction) ** 2 / 2

    noise = weights @ rules.recent_variance + loss(vectors) / 2
    squares = (weights[:, None] * (rules.prediction - weights @ rules.prediction)) ** 2 * pooling
    information = 0.98 * rules.state[:, 3:4] + squares.cumsum(axis=1) / noise
    rates = 1 / (1 / 3 + information)
    steps = rates[:, -1:] * TERM_RATES / (noise + 1.2 * np.sum(squares * rates))
    moved = vectors_and_terms(taught(model, x, y))[0] - 0.998 * vectors
    assert_allclose(-moved / steps, finite_differences(loss, vectors), atol=1e-9)


@given(inputs, targets)
def test_referees_equal_their_twin_and_step_down_the_gradient(x, y):
    model = trained("referee")
    assume(len(model.explain(x).weights) > 1)  # a lone rule has no rival to learn from
    base, pooling = (
        matched(model, x, "precision")[1],
        model._parts.engine.state.stream.output_weight,
    )
    rules, weights = matched(model, x)
    vectors, terms = vectors_and_terms(rules)
    order = np.argsort(-base * naive.beliefs(vectors, terms) ** 8, kind="stable")
    chosen = np.isin(np.arange(len(order)), order[: 2 ** rules.shared.argmin()])
    assert_allclose(weights, naive.shares(chosen))

    of_mix, usual = pooling @ (y - weights @ rules.prediction) ** 2, weights @ rules.recent_variance
    rightness = (of_mix + usual) / (of_mix + (y - rules.prediction) ** 2 @ pooling + 2 * usual)
    gradient = finite_differences(
        lambda vectors: np.sum((rightness - naive.beliefs(vectors, terms)) ** 2) / 2, vectors
    )
    after = taught(model, x, y)
    assert_allclose((vectors - vectors_and_terms(after)[0]) / 2 / TERM_RATES, gradient, atol=1e-8)

    losses = [pooling @ (y - rules.prediction[order[: 2**c]].mean(axis=0)) ** 2 for c in range(8)]
    assert_allclose(after.shared, rules.shared + (losses - rules.shared) / 2000)


def test_a_rules_frame_follows_its_inputs_past_missing_values_and_offsets():
    x = np.random.default_rng(0).uniform(size=1500)
    X = np.c_[x, np.where(np.arange(1500) < 300, np.nan, 1e9 + x)]
    model = XCSFRegressor.from_boxes([[-np.inf] * 2], [[np.inf] * 2], mixing="gate")
    _, centre, spread = (
        model.fit(X, x)._parts.engine.state.population.mixer_state[0, 4:].reshape(3, 2)
    )
    assert_allclose(centre - [0, 1e9], 0.5, atol=0.05)
    assert_allclose(spread, 0.25, atol=0.03)


@pytest.mark.parametrize("mixing", ["gate", "referee"])
@pytest.mark.parametrize("in_batch", [False, True])
def test_constant_rules_learn_where_each_is_right(mixing, in_batch):
    X = np.random.default_rng(0).uniform(0, 3, (6000, 1))
    y = 1.0 * (X[:, 0] > 1.5)
    model = XCSFRegressor.from_boxes([[0], [1]], [[2], [3]], local_model="constant", mixing=mixing)
    model.fit(X, y)
    if in_batch:
        model.fit_mixing(X, y)
    low, high = model.predict([[1.1], [1.9]])
    # The rules differ by 0.5. A streaming gate's scores shrink, so it stops short of that.
    assert high - low > (0.45 if in_batch or mixing == "referee" else 0.25)
    assert_allclose(model.predict([[1.1], [1.9]], mixing="inverse_variance"), 0.5, atol=0.05)


@pytest.mark.parametrize("outputs", [1, 2])
def test_the_batch_gate_reaches_the_minimum_that_scipy_finds(outputs, monkeypatch):
    monkeypatch.setattr(_gate_irls, "TOLERANCE", 1e-12)
    monkeypatch.setattr(_gate_irls, "ROUNDS", 100)
    boxes = Boxes(3, outputs=outputs)
    model = boxes.model("gate")
    base, pooling = np.zeros(boxes.match.shape), model._parts.engine.state.stream.output_weight
    for row, x in enumerate(boxes.X):
        rules, weights = matched(model, x, "precision")
        base[row, rules.slot] = weights
    deviations = boxes.X - np.nanmean(np.where(boxes.match, boxes.X, np.nan), axis=0)
    z = deviations / np.nanmean(np.where(boxes.match, np.abs(deviations), np.nan), axis=0)
    noise = np.mean((boxes.Y - boxes.average(base)) ** 2 @ pooling)

    def predict(v):
        return boxes.average(base * np.exp(v[:6] + v[6:] * np.clip(z, -4, 4)))

    def cost(v):
        return np.sum((boxes.Y - predict(v)) ** 2 @ pooling) / noise + v @ v / 4

    expected = predict(minimize(cost, np.zeros(12)).x)
    assert rmse(expected, boxes.average(base)) > 0.05
    assert_allclose(model.fit_mixing(boxes.X, boxes.Y).predict(boxes.X), expected, atol=1e-4)


@pytest.mark.parametrize("max_numbers", [_gate_irls.MAX_NUMBERS, 100_000])
def test_the_batch_gate_helps_an_evolved_population_on_new_rows(max_numbers, monkeypatch):
    monkeypatch.setattr(_gate_irls, "MAX_NUMBERS", max_numbers)
    (X, y), (X_new, y_new) = wave(2000), wave(1000, seed=1)
    X[::7, 1] = np.nan
    model = XCSFRegressor(local_model="constant", max_rules=200, seed=1)
    model.learn_many(X, y)
    before, rules = (
        rmse(model.predict(X_new), y_new),
        model._parts.engine.state.population.rules.copy(),
    )
    model.mixing = "gate"
    assert rmse(model.fit_mixing(X, y).predict(X_new), y_new) < 0.95 * before
    assert_array_equal(model._parts.engine.state.population.rules, rules)
