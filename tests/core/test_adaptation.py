"""Slow twins of what adjusts the mixed prediction, and of the sampling of stored rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.core import naive
from tests.core.naive import compiled
from tests.core.populations import evolved
from tests.streams import as_labels, wave
from xcsmix import XCSClassifier, XCSFRegressor
from xcsmix.core.adaptation import sharpness, tails, tracking
from xcsmix.core.data.state import ANSWER, LASTING
from xcsmix.core.stream.search import sample_rows


def started(kind, X, y):
    model = kind(seed=1, max_rules=100)
    model.learn_many(X, y)
    return model, model._parts.engine.state


@pytest.mark.parametrize("kind", [XCSFRegressor, XCSClassifier])
def test_each_filter_takes_a_kalman_step_and_the_blend_follows_the_regrets(kind):
    X, y = wave(401)
    y += np.random.default_rng(0).normal(0, 0.3, 401).cumsum()
    y = y if kind is XCSFRegressor else y > np.median(y)
    model, state = started(kind, X[:400], y[:400])
    model.predict_one(X[400])
    guesses, terms = state.forecast[LASTING:].copy(), state.filter_terms[0].copy()
    says = np.maximum(state.blend_sums[:, 0], 0) / state.blend_sums[:, 1]
    assert_allclose(state.forecast[ANSWER], says @ guesses / says.sum())
    weights, covariances = state.filter_weights[-1].copy(), state.filter_covariance[-1].copy()
    model.learn_one(X[400], y[400])
    target, lasting = state.window_y[-1, 400], guesses[0, -1]
    filters = tracking.CLASS_FILTERS if kind is XCSClassifier else tracking.NUMBER_FILTERS
    for which, (level, slope, most) in enumerate(filters):
        P = covariances[which]
        P = P + np.diag(np.r_[level, slope * (np.diag(P)[1:] < most)])
        after = state.filter_weights[-1, which]
        said, information = lasting + after @ terms, 1.0
        if kind is XCSClassifier:
            odds = (lasting + tracking.LEAST_SHARE) / (1 - lasting + tracking.LEAST_SHARE)
            said = 1 / (1 + np.exp(-after @ terms) / odds)
            information = said * (1 - said)
        # The new weights are where the prior's pull and the row's balance.
        assert_allclose(after - weights[which], P @ terms * (target - said), rtol=1e-3, atol=1e-6)
        posterior = np.linalg.inv(np.linalg.inv(P) + information * np.outer(terms, terms))
        assert_allclose(state.filter_covariance[-1, which], posterior, rtol=1e-6, atol=1e-9)


def test_sharpness_is_a_softmax_and_takes_a_newton_step():
    X, y = wave(301)
    model, state = started(XCSClassifier, X[:300], as_labels(y)[:300])
    model.predict_one(X[300])
    theta, said = state.sharpness.copy(), np.clip(state.mixed - state.settings.doubt / 3, 0, 1)
    evidence = np.c_[
        np.log(said + sharpness.LEAST_SHARE / 3), said, np.log(state.target_mean + 1e-4)
    ]
    answer = np.exp(evidence[:, 0] + evidence @ theta)
    answer /= answer.sum()
    assert_allclose(state.forecast[ANSWER], answer, atol=3e-6)
    model.learn_one(X[300], model._parts.targets.labels[answer.argmin()])
    gradient = evidence[answer.argmin()] - answer @ evidence
    curvature = state.sharpness_curvature + sharpness.PRIOR_CURVATURE * np.eye(3)
    assert_allclose(
        state.sharpness - theta, np.linalg.solve(curvature, gradient), rtol=0.2, atol=0.02
    )


def test_the_tails_bias_is_the_weighted_mean_of_the_residuals():
    random, (_, state) = np.random.default_rng(0), started(XCSFRegressor, *wave(100))
    state.tail_sums[:], state.totals.typical_loss = 0.0, 1.0
    state.tail_sums[0, tails.LARGEST :] = 100.0
    state.least_target[0] = -1.0
    levels = random.uniform(1, 2, 500)
    misses = np.where(np.arange(500) % 10, 0, 10 * levels)
    for level, miss in zip(levels, misses, strict=True):
        state.uncalibrated[0] = level
        compiled(tails.learn_tails)(state, np.array([level + miss]), True)
    rates = 1 / (1.5 + np.arange(500) / 2)
    shares = rates * np.r_[np.cumprod(1 - rates[:0:-1])[::-1], 1]
    prediction = np.array([1.8])
    compiled(tails.add_tails)(state, prediction)
    made_up = max(state.tail_sums[0, tails.RECENT_LEVEL] - shares @ levels, 0)
    assert prediction[0] == pytest.approx(1.8 + shares @ misses - made_up, rel=1e-3)


def test_a_categorys_effect_is_its_mean_residual_shrunk():
    (X, y), codes = wave(900), np.arange(900) % 30
    rows = [{"a": x[0], "shop": f"shop {code}"} for x, code in zip(X, codes, strict=True)]
    model, state = started(XCSFRegressor, rows[:60], (y + codes)[:60])
    residuals = [state.effects[0, 7, 0]] * int(state.effect_counts[0, 7])
    for row, target, code in zip(rows[60:], (y + codes)[60:], codes[60:], strict=True):
        model.predict_one(row)
        residuals += [target - state.mixed[0]] * int(code == 7)
        model.learn_one(row, target)
    model.predict_one(rows[7])
    between, total = state.effect_sums[0, :2]
    shrunk = np.sum(residuals) / (len(residuals) + max(total / between - 1, 0))
    assert state.effect[0] == pytest.approx(shrunk)


def test_sampled_rows_match_and_come_evenly_from_those_in_force():
    state, _ = evolved("adaptive", rows=700)
    _, places, X = naive.window_rows(state)
    for k in naive.live(state)[:25]:
        inside = {p for p, x in zip(places, X, strict=True) if naive.matches(state, k, x)}
        assert set(state.replay_slots[: compiled(sample_rows)(state, k, 200)]) <= inside
        drawn = [
            state.replay_slots[: compiled(sample_rows)(state, k, 40)].copy() for _ in range(300)
        ]
        counts = np.bincount(np.concatenate(drawn), minlength=700)[sorted(inside)]
        assert abs(counts - counts.mean()).max() <= 5 * np.sqrt(counts.mean())
        assert state.work.matched_share == pytest.approx(len(inside) / 700, rel=0.35)
