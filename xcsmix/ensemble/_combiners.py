"""The combiners that learn. Each is a regression from an input to the trust in every expert."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from xcsmix.ensemble._linear import LinearGate, LinearReferees

# The rows behind one local estimate: the least in a leaf, and the size of a neighbourhood.
LOCAL_ROWS = 10
# Posteriors closer than this differ by rounding alone.
TIE = 1e-9


def true_class_posterior(posteriors: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Pick (rows, experts) out of posteriors of shape (rows, experts, classes)."""
    return posteriors[np.arange(len(y)), :, y]


def share_of_win(posteriors: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Divide 1 among the experts that give the true class the highest posterior."""
    return _share_among_best(true_class_posterior(posteriors, y))


def share_of_correct(posteriors: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Divide 1 among the experts that predict the true class, or among all if none does."""
    return _share_among_best(correctness(posteriors, y))


def correctness(posteriors: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Give 1 to the experts that predict the true class."""
    return (posteriors.argmax(axis=2) == y[:, None]).astype(float)


def _share_among_best(merit: np.ndarray) -> np.ndarray:
    winners = merit >= merit.max(axis=1, keepdims=True) - TIE
    return winners / winners.sum(axis=1, keepdims=True)


def _tree(seed: int) -> DecisionTreeRegressor:
    return DecisionTreeRegressor(min_samples_leaf=LOCAL_ROWS, random_state=seed)


class Combiner(NamedTuple):
    target: Callable[[np.ndarray, np.ndarray], np.ndarray]
    regressor: Callable[[int, int], BaseEstimator]  # from the number of rows and a seed
    selects: bool  # the n most trusted experts count equally; otherwise trust is the weight


COMBINERS = {
    "linear_referee": Combiner(true_class_posterior, lambda rows, seed: LinearReferees(), True),
    "tree_referee": Combiner(
        true_class_posterior, lambda rows, seed: MultiOutputRegressor(_tree(seed)), True
    ),
    "linear_gate": Combiner(share_of_win, lambda rows, seed: LinearGate(), False),
    # Squared error on the shares is the Gini impurity, and a leaf's mean is its class frequencies.
    "tree_gate": Combiner(share_of_win, lambda rows, seed: _tree(seed), False),
    "local_accuracy": Combiner(
        correctness, lambda rows, seed: KNeighborsRegressor(min(LOCAL_ROWS, rows)), True
    ),
}
GATE_LABELS = {"highest_posterior": share_of_win, "correct": share_of_correct}


class Expertise:
    """Where each expert is to be trusted, learned from rows that the experts have not seen."""

    def __init__(
        self, combiner: Combiner, X: np.ndarray, posteriors: np.ndarray, y: np.ndarray, seed: int
    ) -> None:
        targets = combiner.target(posteriors, y)
        self.selects = combiner.selects
        self._model = make_pipeline(StandardScaler(), combiner.regressor(len(X), seed))
        self._model.fit(X, targets)
        self._best_overall_first = np.argsort(-targets.mean(axis=0), kind="stable")

    def trust(self, X: np.ndarray) -> np.ndarray:
        """Return pⱼ(x), as (rows, experts)."""
        return self._model.predict(X).reshape(len(X), -1)

    def ranking(self, X: np.ndarray) -> np.ndarray:
        """Order the experts for each row by trust, and equally trusted ones by overall merit."""
        order = self._best_overall_first
        return order[np.argsort(-self.trust(X)[:, order], axis=1, kind="stable")]

    def weights(self, X: np.ndarray, n_experts: int) -> np.ndarray:
        """Return each expert's weight in each row's vote."""
        if not self.selects:
            return self.trust(X)
        place = self.ranking(X).argsort(axis=1)
        return (place < n_experts) / n_experts

    def best_size(self, X: np.ndarray, posteriors: np.ndarray, y: np.ndarray) -> int:
        """Find the smallest n at which the n most trusted experts are right most often."""
        ranked = np.take_along_axis(posteriors, self.ranking(X)[:, :, None], axis=1)
        hits_by_size = correctness(ranked.cumsum(axis=1), y).sum(axis=0)
        return int(hits_by_size.argmax()) + 1
