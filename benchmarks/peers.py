"""The learners that xcsmix is measured against, behind one small interface."""

from typing import Any

import numpy as np

from benchmarks.streams import Stream

XCSF_FAST_EA = {"select_type": "tournament", "theta_ea": 10}
XCSF_VARIANTS = {
    "xcsf_2000": {"pop_size": 2000},
    "xcsf_500": {"pop_size": 500},
    "xcsf_500_ubr": {"pop_size": 500, "condition": {"type": "hyperrectangle_ubr"}},
    "xcsf_500_fast_ea": {"pop_size": 500, "ea": XCSF_FAST_EA},
}


class Xcsf:
    """xcsf, with inputs and targets scaled to [0, 1] by the whole table's range, as it needs."""

    def __init__(self, X: np.ndarray, Y: np.ndarray, seed: int, threads: int = 1, **options: Any):
        import xcsf

        Y = Y.reshape(len(Y), -1)
        self._x_low, self._x_range = X.min(axis=0), np.maximum(np.ptp(X, axis=0), 1e-300)
        self._y_low, self._y_range = Y.min(axis=0), np.maximum(np.ptp(Y, axis=0), 1e-300)
        defaults = {
            "pop_size": 2000,
            "condition": {"type": "hyperrectangle_csr"},
            "prediction": {"type": "rls_linear"},
        }
        self._model = xcsf.XCS(
            x_dim=X.shape[1],
            y_dim=Y.shape[1],
            n_actions=1,
            omp_num_threads=threads,
            random_state=seed,
            perf_trials=10**9,
            **defaults | options,
        )
        self._unmatched = np.full(Y.shape[1], 0.5)

    def learn_many(self, X: np.ndarray, Y: np.ndarray) -> None:
        self._model.set_params(max_trials=len(X))
        self._model.fit(*self._scaled(X, Y), shuffle=False, warm_start=True, verbose=False)

    def predict(self, X: np.ndarray) -> np.ndarray:
        scaled = self._model.predict((X - self._x_low) / self._x_range, cover=self._unmatched)
        return (scaled * self._y_range + self._y_low).squeeze()

    def predict_then_learn(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        """Go row by row from Python. The scaling is done beforehand, outside the loop."""
        X, Y = self._scaled(X, Y)
        model, before = self._model, np.empty_like(Y)
        model.set_params(max_trials=1)
        for row in range(len(X)):
            x = X[row : row + 1]
            before[row] = model.predict(x, cover=self._unmatched)
            model.fit(x, Y[row : row + 1], shuffle=False, warm_start=True, verbose=False)
        return (before * self._y_range + self._y_low).squeeze()

    def _scaled(self, X: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        X, Y = np.ascontiguousarray(X), Y.reshape(len(Y), -1)
        return (X - self._x_low) / self._x_range, (Y - self._y_low) / self._y_range


def river_learners(is_classification: bool, seed: int) -> dict[str, Any]:
    """river's learners at their defaults. A name that ends in _mm has no standardising."""
    from river import forest, linear_model, neighbors, preprocessing, rules, tree

    def scaled(learner: Any) -> Any:
        return preprocessing.StandardScaler() | learner

    if is_classification:
        return {
            "ht": scaled(tree.HoeffdingTreeClassifier()),
            "arf_mm": forest.ARFClassifier(seed=seed),
        }
    exact = neighbors.LazySearch(window_size=1000)
    return {
        "ht": scaled(tree.HoeffdingTreeRegressor()),
        "amrules": scaled(rules.AMRules()),
        "arf": scaled(forest.ARFRegressor(seed=seed)),
        "knn": scaled(neighbors.KNNRegressor(n_neighbors=5, engine=exact)),
        "linear": scaled(linear_model.LinearRegression()),
        "bayes_linear": scaled(linear_model.BayesianLinearRegression()),
    }


def river_stream(learner: Any, X: np.ndarray, y: np.ndarray, method: str = "predict_one") -> list:
    """Predict each row and then learn it."""
    before, predict = [], getattr(learner, method)
    for row, target in zip(X.tolist(), y.tolist(), strict=True):
        x = dict(enumerate(row))
        before.append(predict(x))
        learner.learn_one(x, target)
    return before


def unit_scaled(values: np.ndarray) -> np.ndarray:
    return (values - values.min(axis=0)) / np.maximum(np.ptp(values, axis=0), 1e-300)


def from_river(generator: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    inputs, targets = zip(*generator.take(rows), strict=True)
    return np.array([list(x.values()) for x in inputs], float), np.array(targets, float)


def xcsf_stream(stream: Stream, options: dict[str, Any]) -> np.ndarray:
    """Return xcsf's prediction of each row from before it was learned: a score for each class."""
    is_class = stream.is_classification
    Y = (stream.y[:, None] == np.unique(stream.y)).astype(float) if is_class else stream.y
    return Xcsf(stream.X, Y, seed=1, **options).predict_then_learn(stream.X, Y)


def peer_errors(stream: Stream) -> dict[str, float]:
    """Run every peer on the stream, scaled by its whole range: a look-ahead that they need."""
    y, is_class = stream.y, stream.is_classification
    before = {name: xcsf_stream(stream, options) for name, options in XCSF_VARIANTS.items()}
    if is_class:
        before = {name: np.unique(y)[scores.argmax(axis=1)] for name, scores in before.items()}
    for name, learner in river_learners(is_class, seed=1).items():
        before[name] = river_predictions(learner, stream)
    return {name: stream.error(predictions) for name, predictions in before.items()}


def river_predictions(learner: Any, stream: Stream) -> np.ndarray:
    """Stream the scaled rows through a river learner, and give its predictions in raw units."""
    X, y = unit_scaled(stream.X), stream.y
    if stream.is_classification:
        return np.array(river_stream(learner, X, y))
    return np.array(river_stream(learner, X, unit_scaled(y)), float) * np.ptp(y) + y.min()
