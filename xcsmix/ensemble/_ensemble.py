"""The scikit-learn estimator."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import _safe_indexing, check_random_state, check_X_y
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from xcsmix.ensemble import _experts
from xcsmix.ensemble._combiners import COMBINERS, GATE_LABELS, Expertise
from xcsmix.ensemble._split import hold_out


class ExpertiseEnsemble(ClassifierMixin, BaseEstimator):
    """Classify each row with the classifiers that are expert in its part of the input space.

    After Kilic and Alpaydin, "Learning the areas of expertise of classifiers in an ensemble"
    (2011). An expert runs only on the rows where it has a weight.

    Parameters
    ----------
    estimators : list of (str, classifier)
        The experts. An unfitted one is cloned and fitted. A fitted one is used as it is, so give
        `fit` rows that it has not seen. One without `predict_proba` puts probability 1 on the
        class that it predicts.
    combiner : str, default="linear_referee"
        "linear_referee", "tree_referee" and "local_accuracy" average the `n_experts` most trusted
        experts. "linear_gate" and "tree_gate" weight the experts. "vote" averages them all.
    n_experts : int, optional
        How many experts to choose for a row. By default, the smallest number with the best
        accuracy on half of the validation rows. Gates and the vote ignore it.
    gate_label : {"highest_posterior", "correct"}, default="highest_posterior"
        Which experts a gate learns to favour on a row: those that give the true class the highest
        posterior, or all that predict it. Use "correct" if some experts are overconfident.
    validation_fraction : float, default=0.5
        The share of each class that is kept from the experts to train the combiner. Nothing is
        kept from them for the vote, and if all are fitted the combiner gets every row.
    random_state : int or RandomState, optional
        Seeds the splits, the trees, and the unfitted experts that have no seed of their own.

    Attributes
    ----------
    classes_ : ndarray
        The classes of `y` and of the fitted experts.
    named_estimators_ : dict
        The fitted experts by name, in the order given.
    n_experts_ : int
        How many experts are chosen for a row; for gates and the vote, the size of the pool.
    n_features_in_ : int
    feature_names_in_ : ndarray
        Only if `X` had column names.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> pool = [("gaussian", GaussianNB()), ("stump", DecisionTreeClassifier(max_depth=1))]
    >>> model = ExpertiseEnsemble(pool, combiner="tree_referee", random_state=0).fit(X, y)
    >>> model.predict(X[-1:])
    array([2])
    >>> model.chosen_experts(X[-1:])
    [['gaussian']]
    """

    def __init__(
        self,
        estimators: list[tuple[str, BaseEstimator]],
        combiner: str = "linear_referee",
        *,
        n_experts: int | None = None,
        gate_label: str = "highest_posterior",
        validation_fraction: float = 0.5,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimators = estimators
        self.combiner = combiner
        self.n_experts = n_experts
        self.gate_label = gate_label
        self.validation_fraction = validation_fraction
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the unfitted experts, then learn where each is to be trusted.

        `X` must be numeric and finite. A call that fails leaves the ensemble as it was.
        """
        pool = _experts.checked_pool(self.estimators, reserved=self.get_params(deep=False))
        self._check_parameters(len(pool))
        features, labels = check_X_y(X, y, estimator=self)
        check_classification_targets(labels)
        table = _for_experts(X, features)
        random = check_random_state(self.random_state)

        pool, validation = self._fit_experts(pool, table, labels, random)
        classes = _experts.all_classes(pool, labels)
        expertise, n_experts = None, len(pool)
        if self.combiner != "vote":
            posteriors = _all_posteriors(pool, table, validation, classes)
            truth = np.searchsorted(classes, labels[validation])
            expertise, n_experts = self._fit_combiner(
                features[validation], posteriors, truth, random
            )

        validate_data(self, X, skip_check_array=True)
        self.named_estimators_, self.classes_ = pool, classes
        self._expertise, self.n_experts_ = expertise, n_experts
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the most probable class of each row."""
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return the weighted mean of the experts' posteriors, as (rows, classes)."""
        features = self._features(X)
        weights, table = self._weights(features), _for_experts(X, features)
        mixed = np.zeros((len(features), len(self.classes_)))
        for (name, expert), weight in zip(self.named_estimators_.items(), weights.T, strict=True):
            rows = np.flatnonzero(weight)
            if len(rows):
                asked = _safe_indexing(table, rows)
                posteriors = _experts.posteriors_of(name, expert, asked, self.classes_)
                mixed[rows] += weight[rows, None] * posteriors
        return mixed

    def expert_weights(self, X: ArrayLike) -> np.ndarray:
        """Return each expert's weight in each row's vote, without running any expert.

        Returns
        -------
        ndarray of shape (rows, experts)
            In the order of `estimators`. Each row sums to 1, and 0 means not chosen.
        """
        return self._weights(self._features(X))

    def chosen_experts(self, X: ArrayLike) -> list[list[str]]:
        """Name the experts that have a weight in each row's vote, the most trusted first."""
        features = self._features(X)
        names = list(self.named_estimators_)
        if self._expertise is None:
            return [names.copy() for _ in features]
        counts = np.count_nonzero(self._weights(features), axis=1)
        return [
            [names[expert] for expert in ranking[:count]]
            for ranking, count in zip(self._expertise.ranking(features), counts, strict=True)
        ]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters; if `deep`, also each expert and its `name__parameter`."""
        params = super().get_params(deep=False)
        if deep and _experts.are_named_pairs(self.estimators):
            for name, expert in self.estimators:
                params.setdefault(name, expert)
                if isinstance(expert, BaseEstimator):
                    params |= {f"{name}__{key}": v for key, v in expert.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters, replace an expert by its name, or set its `name__parameter`."""
        self.estimators = params.pop("estimators", self.estimators)
        if _experts.are_named_pairs(self.estimators) and params.keys() & dict(self.estimators):
            self.estimators = [(name, params.pop(name, old)) for name, old in self.estimators]
        return super().set_params(**params)

    def _check_parameters(self, pool_size: int) -> None:
        combiners, n, fraction = [*COMBINERS, "vote"], self.n_experts, self.validation_fraction
        if self.combiner not in combiners:
            raise ValueError(f"combiner must be one of {combiners}, got {self.combiner!r}")
        if self.gate_label not in (labels := list(GATE_LABELS)):
            raise ValueError(f"gate_label must be one of {labels}, got {self.gate_label!r}")
        if n is not None and not (isinstance(n, Integral) and 1 <= n <= pool_size):
            raise ValueError(
                f"n_experts must be None or a whole number from 1 to {pool_size}, got {n!r}"
            )
        if not (isinstance(fraction, Real) and 0 < fraction < 1):
            raise ValueError(f"validation_fraction must be above 0 and below 1, got {fraction!r}")

    def _fit_experts(
        self,
        pool: dict[str, BaseEstimator],
        table: Any,
        y: np.ndarray,
        random: np.random.RandomState,
    ) -> tuple[dict[str, BaseEstimator], np.ndarray]:
        """Return the fitted pool and the rows that are left for the combiner."""
        unfitted = [name for name, expert in pool.items() if not _experts.is_fitted(expert)]
        train = validation = np.arange(len(y))
        if unfitted and self.combiner != "vote":
            purpose = f"for the combiner at validation_fraction={self.validation_fraction}"
            train, validation = hold_out(train, y, self.validation_fraction, random, purpose)
        fitted = {
            name: _experts.fitted_copy(
                name, pool[name], _safe_indexing(table, train), y[train], random
            )
            for name in unfitted
        }
        return pool | fitted, validation

    def _fit_combiner(
        self, X: np.ndarray, posteriors: np.ndarray, y: np.ndarray, random: np.random.RandomState
    ) -> tuple[Expertise, int]:
        """Return what was learned of the experts, and how many of them to choose."""
        combiner, seed = COMBINERS[self.combiner], _experts.draw_seed(random)
        if not combiner.selects:
            gate = combiner._replace(target=GATE_LABELS[self.gate_label])
            return Expertise(gate, X, posteriors, y, seed), posteriors.shape[1]
        if self.n_experts is not None:
            return Expertise(combiner, X, posteriors, y, seed), self.n_experts
        learn, tune = hold_out(np.arange(len(y)), y, 0.5, random, "to tune n_experts")
        expertise = Expertise(combiner, X[learn], posteriors[learn], y[learn], seed)
        return expertise, expertise.best_size(X[tune], posteriors[tune], y[tune])

    def _features(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False)

    def _weights(self, features: np.ndarray) -> np.ndarray:
        if self._expertise is None:
            return np.full((len(features), self.n_experts_), 1 / self.n_experts_)
        return self._expertise.weights(features, self.n_experts_)


def _for_experts(X: Any, features: np.ndarray) -> Any:
    """A data frame goes to the experts as it is, because they may pick columns by name."""
    return X if hasattr(X, "columns") else features


def _all_posteriors(
    pool: dict[str, BaseEstimator], table: Any, rows: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """Return (rows, experts, classes)."""
    asked = _safe_indexing(table, rows)
    each = [_experts.posteriors_of(name, expert, asked, classes) for name, expert in pool.items()]
    return np.stack(each, axis=1)
