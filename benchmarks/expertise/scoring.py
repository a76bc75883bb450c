"""Run ExpertiseEnsemble on one fold, over experts that repeat the pool's cached outputs."""

from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from benchmarks.expertise.folds import Fold
from xcsmix.ensemble import ExpertiseEnsemble

COMBINERS = ("linear_referee", "tree_referee", "local_accuracy", "linear_gate", "tree_gate", "vote")
# What a user would do without an ensemble: keep the expert that did best on the validation rows.
BASELINE = "best_single"
METHODS = (*COMBINERS, BASELINE)


class Score(NamedTuple):
    """One method on one fold's test rows. The arrays have an entry for each expert."""

    accuracy: float
    run: np.ndarray  # the share of rows on which the expert ran
    weight: np.ndarray  # its mean weight in the vote
    right: np.ndarray  # the same, counting only the rows that it got right


class Recorded(ClassifierMixin, BaseEstimator):
    """A fitted expert that looks its answers up."""

    def __init__(self, row_numbers: dict[bytes, int], posteriors: np.ndarray) -> None:
        self.row_numbers = row_numbers
        self.posteriors = posteriors
        self.classes_ = np.arange(posteriors.shape[1])

    def fit(self, X: np.ndarray, y: np.ndarray) -> None:
        raise TypeError("a recorded expert cannot be fitted again")

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.posteriors[[self.row_numbers[row.tobytes()] for row in X]]


def score_fold(fold: Fold, seed: int, gate_label: str) -> dict[str, Score]:
    validation, test = slice(fold.n_validation), slice(fold.n_validation, None)
    row_numbers = {row.tobytes(): number for number, row in enumerate(fold.X)}
    experts = [
        (str(name), Recorded(row_numbers, posteriors))
        for name, posteriors in zip(fold.names, fold.posteriors, strict=True)
    ]
    right = (fold.posteriors.argmax(axis=2) == fold.y).T

    def score(hits: np.ndarray, weights: np.ndarray) -> Score:
        shares = np.mean([weights > 0, weights, weights * right[test]], axis=1)
        return Score(float(hits.mean()), *shares)

    scores = {}
    for combiner in COMBINERS:
        model = ExpertiseEnsemble(experts, combiner, gate_label=gate_label, random_state=seed)
        model.fit(fold.X[validation], fold.y[validation])
        hits = model.predict(fold.X[test]) == fold.y[test]
        scores[combiner] = score(hits, model.expert_weights(fold.X[test]))

    best = right[validation].sum(axis=0).argmax()
    only_best = np.zeros(right[test].shape)
    only_best[:, best] = 1
    return scores | {BASELINE: score(right[test, best], only_best)}
