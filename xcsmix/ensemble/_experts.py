"""The base classifiers: checking them, fitting them and reading their posteriors."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted


def are_named_pairs(estimators: Any) -> bool:
    return isinstance(estimators, list | tuple) and all(
        isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], str)
        for pair in estimators
    )


def checked_pool(estimators: Any, reserved: Collection[str]) -> dict[str, BaseEstimator]:
    """Return the experts by name, or say what is wrong with them."""
    if not are_named_pairs(estimators) or not estimators:
        raise ValueError(
            f"estimators must be a non-empty list of (name, classifier) pairs, got {estimators!r}"
        )
    pool = {}
    for name, expert in estimators:
        if name in pool:
            raise ValueError(f"two experts are named {name!r}")
        if name in reserved or "__" in name:
            raise ValueError(
                f"an expert cannot be named {name!r}: set_params could not tell it from a parameter"
            )
        if not (isinstance(expert, BaseEstimator) and is_classifier(expert)):
            raise TypeError(f"expert {name!r} is not a scikit-learn classifier: {expert!r}")
        pool[name] = expert
    return pool


def is_fitted(expert: BaseEstimator) -> bool:
    try:
        check_is_fitted(expert)
    except NotFittedError:
        return False
    return True


def fitted_copy(
    name: str, expert: BaseEstimator, X: Any, y: np.ndarray, random: np.random.RandomState
) -> BaseEstimator:
    """Fit a clone, with a seed wherever the user gave none, so that one seed fixes the ensemble."""
    expert = clone(expert)
    for key, value in expert.get_params().items():
        if key.rpartition("__")[2] == "random_state" and value is None:
            expert.set_params(**{key: draw_seed(random)})
    with _blame(f"fitting expert {name!r} on its {len(y)} training rows"):
        return expert.fit(X, y)


def draw_seed(random: np.random.RandomState) -> int:
    return int(random.randint(np.iinfo(np.int32).max))


def all_classes(pool: dict[str, BaseEstimator], y: np.ndarray) -> np.ndarray:
    """Return the classes of y, and any others that an already fitted expert knows."""
    classes = np.unique(y)
    for name, expert in pool.items():
        if set(expert.classes_).isdisjoint(classes):
            raise ValueError(
                f"expert {name!r} was fitted to the classes {expert.classes_}, "
                f"and y has none of them: {classes}"
            )
        if _knows_only_places(expert.classes_, classes):
            raise ValueError(
                f"expert {name!r} knows the classes as {expert.classes_}, but y has {classes}. "
                "The members of a fitted forest or bagging know each label by its position: "
                "pass y as np.searchsorted(forest.classes_, y)"
            )
    return np.unique(np.concatenate([classes, *(expert.classes_ for expert in pool.values())]))


def _knows_only_places(known: np.ndarray, classes: np.ndarray) -> bool:
    """Whether an expert's labels are 0, 1, 2, ... in place of as many others that y has."""
    return set(known) == set(range(len(classes))) != set(classes)


def posteriors_of(name: str, expert: BaseEstimator, X: Any, classes: np.ndarray) -> np.ndarray:
    """Return (rows, classes), with 0 for the classes that the expert never saw."""
    with _blame(f"running expert {name!r}"):
        if hasattr(expert, "predict_proba"):
            known = expert.predict_proba(X)
        else:
            known = np.reshape(expert.predict(X), (-1, 1)) == expert.classes_
    if not np.isfinite(known).all():
        raise ValueError(f"expert {name!r} returned probabilities that are NaN or infinite")
    posteriors = np.zeros((len(known), len(classes)))
    posteriors[:, np.searchsorted(classes, expert.classes_)] = known
    return posteriors


@contextmanager
def _blame(activity: str) -> Iterator[None]:
    """Name the expert in its error, and keep the error's type for those who catch it."""
    try:
        yield
    except Exception as error:
        error.add_note(f"ExpertiseEnsemble was {activity}.")
        raise
