import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from xcsmix.ensemble import _linear


@pytest.mark.parametrize("loss", [_linear.squared_error, _linear.cross_entropy])
@given(seed=st.integers(0, 2**32), n_features=st.integers(1, 4), n_experts=st.integers(1, 4))
def test_gradient_matches_finite_differences(loss, seed, n_features, n_experts):
    random = np.random.default_rng(seed)
    problem = random.normal(size=(12, n_features)), random.dirichlet(np.ones(n_experts), 12), loss
    weights = random.normal(size=(n_features + 1) * n_experts)

    def value(at):
        return _linear.objective(at, *problem)[0]

    steps = 1e-5 * np.eye(len(weights))
    slopes = [(value(weights + step) - value(weights - step)) / 2e-5 for step in steps]
    assert_allclose(_linear.objective(weights, *problem)[1], slopes, atol=1e-6)


def test_the_gate_without_ties_is_logistic_regression():
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 3))
    winner = (X + random.normal(size=X.shape)).argmax(axis=1)
    gate = _linear.LinearGate().fit(X, np.eye(3)[winner])
    reference = LogisticRegression(C=1 / X.shape[1], tol=1e-10).fit(X, winner)
    assert_allclose(gate.predict(X), reference.predict_proba(X), atol=1e-4)


def test_referees_recover_the_sigmoids_that_made_their_targets():
    X = np.random.default_rng(0).normal(size=(5000, 2))
    weights = np.array([[0.5, -1], [1, 0], [-0.5, 1.5]])
    targets = 1 / (1 + np.exp(-weights[0] - X @ weights[1:]))
    assert_allclose(_linear.LinearReferees().fit(X, targets).weights_, weights, atol=0.03)
