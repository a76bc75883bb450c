"""Incremental estimates against batch ones."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.core import naive
from tests.core.naive import compiled
from tests.core.populations import KINDS, evolved
from xcsmix import XCSFRegressor
from xcsmix.core.guided.memory.rehearsal import leave_row_out
from xcsmix.core.guided.replay.fitting import fit_by_replay
from xcsmix.core.guided.replay.search import find_rows
from xcsmix.core.xcs.conditions.matching import match
from xcsmix.core.xcs.models.frame import inherit_model
from xcsmix.core.xcs.models.local import predict_locally
from xcsmix.core.xcs.models.rls import squared_error_sum
from xcsmix.testing import batch_variance

seeds = st.integers(0, 10**6)


def one_rule(X, y, **options):
    model = XCSFRegressor.from_boxes([X.min(axis=0)], [X.max(axis=0)], **options)
    model.learn_many(X, y)
    state = model._parts.engine.state
    return state, np.array([naive.terms(state, 0, x) for x in X])


def sse(state, output=0):
    return compiled(squared_error_sum)(
        state.population, 0, output, state.population.weights.shape[2]
    )


@given(
    seeds,
    st.integers(1, 14),
    st.sampled_from([1.0, 0.99, 0.9]),
    st.sampled_from(["constant", "linear"]),
)
def test_rls_equals_batch_least_squares(seed, features, forgetting, local_model):
    random = np.random.default_rng(seed)
    X = random.normal(size=(80, features)) * 10.0 ** random.integers(-3, 4, features) + 100
    Y = X @ random.normal(size=(features, 2)) + random.normal(size=(80, 2))
    state, design = one_rule(X, Y, forgetting=forgetting, local_model=local_model)
    variances = batch_variance(design[:, 1:], Y, forgetting=forgetting)
    for output in range(2):
        weights, covariance, batch_sse = naive.least_squares(design, Y[:, output], forgetting)
        np.testing.assert_allclose(
            state.population.weights[0, output], weights, rtol=1e-6, atol=1e-7
        )
        np.testing.assert_allclose(naive.covariance(state, 0), covariance, rtol=1e-6, atol=1e-9)
        assert sse(state, output) == pytest.approx(batch_sse, rel=1e-7)
        assert state.population.variance[0, output] == pytest.approx(variances[output], rel=1e-7)


@given(seeds, st.integers(2, 6), st.sampled_from([1.0, 0.98]))
def test_rls_stays_exact_with_nearly_equal_columns(seed, digits, forgetting):
    random = np.random.default_rng(seed)
    X = random.normal(size=(200, 1)) + 10.0**-digits * random.normal(size=(200, 3))
    y = X[:, 0] + random.normal(size=200)
    state, design = one_rule(X, y, forgetting=forgetting)
    weights, covariance, batch_sse = naive.least_squares(design, y, forgetting)
    np.testing.assert_allclose(design @ state.population.weights[0, 0], design @ weights, atol=1e-5)
    np.testing.assert_allclose(np.diag(naive.covariance(state, 0)), np.diag(covariance), rtol=1e-4)
    assert sse(state) == pytest.approx(batch_sse, rel=1e-6)


@given(seeds, st.floats(0.01, 100))
def test_the_sse_leaves_out_the_priors_part(seed, slope_prior):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(30, 2)), random.normal(size=30)
    state, design = one_rule(X, y + 5 * X[:, 0], slope_prior=slope_prior, local_model="quadratic")
    weights, _, batch_sse = naive.least_squares(design, y + 5 * X[:, 0], ridge=1 / slope_prior)
    np.testing.assert_allclose(state.population.weights[0, 0], weights, rtol=1e-8, atol=1e-10)
    assert sse(state) == pytest.approx(batch_sse, rel=1e-8)


def test_the_variance_under_forgetting_is_nearly_unbiased():
    random = np.random.default_rng(0)
    tables = [(random.normal(size=(150, 4)), random.normal(0, 2, 150)) for _ in range(400)]
    variances = [one_rule(X, y, forgetting=0.95)[0].population.variance[0, 0] for X, y in tables]
    # SSE / (c - L) would give 4.7.
    assert np.mean(variances) == pytest.approx(4, rel=0.04)


@given(seeds, st.sampled_from(["delta", "nlms"]))
def test_gradient_updates_follow_their_formulas(seed, update):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(40, 3)), random.normal(size=40)
    state, design = one_rule(X, y, update=update, step_size=0.1)
    weights = np.zeros(4)
    for count, (phi, target) in enumerate(zip(design, y, strict=True), 1):
        rate = max(0.1, 1 / count) / (phi @ phi if update == "nlms" else 1)
        weights += min(rate, 1 / (phi @ phi)) * (target - weights @ phi) * phi
    np.testing.assert_allclose(state.population.weights[0, 0], weights, atol=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_local_predictions_and_leverages(kind):
    state, X = evolved(kind)
    p = state.population
    for x in X:
        compiled(match)(p, x)
        compiled(predict_locally)(p, x, True)
        for i, k in enumerate(naive.members(state)):
            phi = naive.terms(state, k, x)
            assert p.prediction[i, 0] == pytest.approx(p.weights[k, 0] @ phi, abs=1e-9)
            leverage = phi @ naive.covariance(state, k) @ phi
            assert p.leverage[i] == pytest.approx(leverage, rel=1e-6)


def replayed(kind, seed, forgetting=1.0, heaviest=1.0):
    """Refit the population's most experienced rule, and return it with its rows, oldest first."""
    state, _ = evolved(kind, seed, rows=300, window=200)
    p = state.population
    slots = naive.live(state)
    k = slots[p.rules["experience"][slots].argmax()]
    p.rules[k].forgetting = forgetting
    state.stream.window_weight[:] *= heaviest ** np.random.default_rng(seed).uniform(-1, 1, 200)
    rows = compiled(find_rows)(p, state.replay, k, 60, 0)
    compiled(fit_by_replay)(p, state.replay, k, rows)
    places = state.replay.places[:rows][::-1]
    design = np.array([naive.terms(state, k, state.stream.window_x[:, place]) for place in places])
    return state, k, design, state.stream.window_y[0, places], state.stream.window_weight[places]


@given(
    seeds,
    st.sampled_from(["adaptive", "quadratic"]),
    st.sampled_from([1, 0.95]),
    st.sampled_from([1, 30]),
)
def test_replay_equals_the_weighted_and_discounted_batch_fit(seed, kind, forgetting, heaviest):
    state, k, design, y, row_weights = replayed(kind, seed, forgetting, heaviest)
    p = state.population
    ridge = 1 / p.rules[k].slope_prior
    weights, covariance, squares = naive.least_squares(design, y, forgetting, ridge, row_weights)
    np.testing.assert_allclose(p.weights[k, 0], weights, atol=1e-8)
    np.testing.assert_allclose(naive.covariance(state, k), covariance, atol=1e-8)
    assert p.cost[k, 0] == pytest.approx(squares + ridge * np.sum(weights[1:] ** 2), rel=1e-7)
    assert p.rules[k].experience == len(y)


@given(seeds)
def test_a_newborns_variance_comes_from_leaving_each_row_out(seed):
    state, k, design, y, _ = replayed("adaptive", seed)
    ridge, total = (
        np.diag([0.0, *[1 / state.population.rules[k].slope_prior] * (design.shape[1] - 1)]),
        0.0,
    )
    for row, terms in enumerate(design):
        rest, kept = np.delete(design, row, axis=0), np.delete(y, row)
        covariance = np.linalg.inv(rest.T @ rest + ridge)
        total += (y[row] - terms @ covariance @ rest.T @ kept) ** 2 / (
            1 + terms @ covariance @ terms
        )
    rule = state.population.rules[k]
    assert rule.recent_squares / rule.recent_count == pytest.approx(total / len(y), rel=1e-7)


def test_leaving_a_row_out_equals_the_fit_without_it():
    random = np.random.default_rng(0)
    X, y, weights = random.uniform(size=(30, 2)), random.normal(size=30), random.uniform(1, 3, 30)
    whole, without = (XCSFRegressor.from_boxes([[0, 0]], [[1, 1]]) for _ in range(2))
    state = whole.fit(X, y, weights=weights)._parts.engine.state
    p = state.population
    whole.predict_one(X[-1])
    state.stream.row_weight = state.stream.window_weight[29]
    compiled(leave_row_out)(p, y[-1:])
    expected = without.fit(X[:-1], y[:-1], weights=weights[:-1]).predict_one(X[-1])
    assert p.prediction[0, 0] == pytest.approx(expected)
    assert p.leverage[0] == pytest.approx(without._parts.engine.state.population.leverage[0])


@pytest.mark.parametrize("local_model", ["linear", "quadratic"])
def test_a_child_inherits_its_parents_function_in_a_new_frame(local_model):
    state, X = evolved("classic", local_model=local_model)
    p = state.population
    parent, child = (naive.live(state)[5], np.flatnonzero(p.rules["numerosity"] == 0)[0])
    state.stream.span[:] *= 3
    compiled(inherit_model)(p, child, parent, X[0])
    assert (p.inverse_scale[child] != p.inverse_scale[parent]).any()
    for x in X:
        before, after = (p.weights[k, 0] @ naive.terms(state, k, x) for k in (parent, child))
        assert after == pytest.approx(before)
