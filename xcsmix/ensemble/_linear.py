"""Linear referees and the linear gate: one weight vector for each expert."""

from collections.abc import Callable
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax
from sklearn.base import BaseEstimator

# A loss takes the scores vⱼᵀx + vⱼ₀ and the targets, both (rows, experts), and returns its sum
# and its derivative by each score.
Loss = Callable[[np.ndarray, np.ndarray], tuple[float, np.ndarray]]

MAX_ITERATIONS = 300


def squared_error(scores: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """Σ (p − target)², where p = sigmoid(score)."""
    trust = expit(scores)
    error = trust - targets
    return float(np.sum(error**2)), 2 * error * trust * (1 - trust)


def cross_entropy(scores: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """−Σ target · log p, where p = softmax(scores) and each row of targets sums to 1."""
    log_trust = log_softmax(scores, axis=1)
    return float(-np.sum(targets * log_trust)), np.exp(log_trust) - targets


def objective(
    flat_weights: np.ndarray, X: np.ndarray, targets: np.ndarray, loss: Loss
) -> tuple[float, np.ndarray]:
    """Return the loss plus a ridge on the slopes, and its gradient.

    The ridge is the number of features, which keeps the prior variance of a score at 1 however
    many standardised features there are. With a fixed ridge, wide inputs overfit.
    """
    ridge = X.shape[1]
    weights = flat_weights.reshape(X.shape[1] + 1, targets.shape[1])
    slopes = weights[1:]
    value, by_score = loss(_scores(weights, X), targets)
    gradient = np.vstack([by_score.sum(axis=0), X.T @ by_score + ridge * slopes])
    return value + ridge / 2 * float(np.sum(slopes**2)), gradient.ravel()


class LinearReferees(BaseEstimator):
    """A sigmoid for each expert. They share no weight, so fitting their sum fits each alone."""

    def fit(self, X: np.ndarray, targets: np.ndarray) -> Self:
        self.weights_ = _best_weights(X, targets, squared_error)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return expit(_scores(self.weights_, X))


class LinearGate(BaseEstimator):
    """A softmax over the experts. LogisticRegression would not take a label shared by several."""

    def fit(self, X: np.ndarray, targets: np.ndarray) -> Self:
        self.weights_ = _best_weights(X, targets, cross_entropy)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return softmax(_scores(self.weights_, X), axis=1)


def _scores(weights: np.ndarray, X: np.ndarray) -> np.ndarray:
    return weights[0] + X @ weights[1:]


def _best_weights(X: np.ndarray, targets: np.ndarray, loss: Loss) -> np.ndarray:
    start = np.zeros((X.shape[1] + 1, targets.shape[1]))
    found = minimize(
        objective,
        start.ravel(),
        args=(X, targets, loss),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": MAX_ITERATIONS},
    )
    return found.x.reshape(start.shape)
