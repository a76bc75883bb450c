"""The ten folds of a data set, with the pool's outputs on each, cached on disk."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.expertise.pool import make_pool


class Fold(NamedTuple):
    """The validation rows followed by the test rows, and what the pool says of them."""

    X: np.ndarray
    y: np.ndarray
    n_validation: int
    names: np.ndarray
    posteriors: np.ndarray  # (experts, rows, classes)


def folds(path: Path, max_rows: int, cache: Path) -> Iterator[Fold]:
    """Hold out a third for testing and yield the 5×2 folds of the rest, in order."""
    table = pd.read_csv(path).dropna(axis="columns", how="all")
    table = table.sample(min(max_rows, len(table)), random_state=0)
    X, y = table.iloc[:, :-1], np.unique(table.iloc[:, -1], return_inverse=True)[1]
    for train, validation, test in _splits(y):
        pool = make_pool(len(train))
        features = _encoder().fit(X.iloc[train]).transform(X)
        # Everything that the outputs depend on is in the name, so a stale file is never read.
        digest = joblib.hash((pool, features, y, train, validation, test))
        file = cache / f"{path.name.split('.')[0]}-{digest}.npy"
        held_out = np.concatenate([validation, test])
        if not file.exists():
            _save(file, _posteriors(pool, features, y, train, held_out))
        names = np.array(list(pool))
        yield Fold(features[held_out], y[held_out], len(validation), names, np.load(file))


def _splits(y: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        rest, test = next(StratifiedKFold(3).split(y, y))
        halves = RepeatedStratifiedKFold(n_splits=2, n_repeats=5, random_state=0)
        return [(rest[one], rest[other], test) for one, other in halves.split(rest, y[rest])]


def _encoder():
    return make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )


def _posteriors(
    pool: dict, X: np.ndarray, y: np.ndarray, train: np.ndarray, held_out: np.ndarray
) -> np.ndarray:
    posteriors = np.zeros((len(pool), len(held_out), y.max() + 1), dtype=np.float32)
    for outputs, expert in zip(posteriors, pool.values(), strict=True):
        with warnings.catch_warnings():
            # The perceptrons stop at 100 iterations on purpose.
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "Only one sample available")  # a class of one row
            expert.fit(X[train], y[train])
        outputs[:, expert.classes_] = expert.predict_proba(X[held_out])
    return posteriors


def _save(file: Path, posteriors: np.ndarray) -> None:
    """Write under another name first, so that a stopped run leaves no half file to resume from."""
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_suffix(".partial.npy")
    np.save(partial, posteriors)
    partial.replace(file)
