"""The linear baseline: ridge regression, or for classes a linear discriminant."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from xcsmix.evaluation.scores import Answers, chances_of, joined
from xcsmix.tables.batch import Batch

_RIDGE = 1.0  # in rows, on standardised features
_ROWS_AT_ONCE = 1024
_GROWTH_BETWEEN_SOLVES = 1 / 16
_MOST_INDICATORS = 500
_MOST_CATEGORIES = 62


class LinearModel:
    """Keeps the sums of all its rows, and solves them anew each time that they have grown a bit."""

    def __init__(self, task: str) -> None:
        self._is_regression = task == "regression"
        self._design = _Design()
        self._classes: dict[Any, int] = {}
        self._lowest, self._highest = np.inf, -np.inf
        self._rows, self._next_solve = 0, 1
        self._xx, self._xy = np.zeros((1, 1)), np.zeros((1, 1))
        self._weights = np.zeros((1, 1))
        self._limits = (0.0, 0.0)

    def learn_many(self, asked: Batch, known: Batch) -> Answers:
        parts = []
        for rows in _slices(len(asked.lines)):
            X, y = self._design.encode(known.features[rows]), known.target[rows]
            X_asked = X if asked is known else self._design.encode(asked.features[rows])
            done = 0
            while done < len(y):
                part = slice(done, done + self._next_solve - self._rows)
                parts.append(self._answer(X_asked[part], asked.target[rows][part]))
                self._add(X[part], y[part])
                if self._rows == self._next_solve:
                    self._solve()
                done = part.stop
        return joined(parts)

    def fit(self, known: Batch) -> None:
        for rows in _slices(len(known.lines)):
            self._add(self._design.encode(known.features[rows]), known.target[rows])
        self._solve()

    def answer(self, asked: Batch) -> Answers:
        parts = map(asked.select, _slices(len(asked.lines)))
        return joined([self._answer(self._design.encode(p.features), p.target) for p in parts])

    def _answer(self, X: np.ndarray, targets: np.ndarray) -> Answers:
        with np.errstate(over="ignore", invalid="ignore"):
            outputs = np.nan_to_num(X[:, : len(self._weights)] @ self._weights)
            if self._is_regression:
                return Answers(outputs[:, 0].clip(*self._limits))
            odds = np.exp(outputs - outputs.max(axis=1, keepdims=True))
        classes = np.array(list(self._classes)[: odds.shape[1]] or [None], dtype=object)
        chances = chances_of(targets, classes, odds / odds.sum(axis=1, keepdims=True))
        return Answers(classes[odds.argmax(axis=1)], chances)

    def _add(self, X: np.ndarray, targets: np.ndarray) -> None:
        if self._is_regression:
            Y = targets[:, None]
            self._lowest, self._highest = min(self._lowest, Y.min()), max(self._highest, Y.max())
        else:
            codes = [self._classes.setdefault(label, len(self._classes)) for label in targets]
            Y = np.equal.outer(codes, range(len(self._classes))).astype(float)
        self._xx, self._xy = _sum(self._xx, X.T @ X), _sum(self._xy, X.T @ Y)
        self._rows += len(X)

    def _solve(self) -> None:
        rows, totals = self._rows, self._xy[0]
        means = self._xx[0, 1:] / rows
        scatter = self._xx[1:, 1:] - rows * np.outer(means, means)
        scales = np.sqrt(scatter.diagonal().clip(0) / rows)
        scales[scales == 0] = np.inf
        scatter = scatter / scales / scales[:, None] + _RIDGE * np.eye(len(means))
        cross = (self._xy[1:] - np.outer(means, totals)) / scales[:, None]
        if self._is_regression:
            slopes, offsets = np.linalg.solve(scatter, cross), totals / rows
            # One wild guess from a few rows would spoil its score, and so flatter the model.
            span = self._highest - self._lowest
            self._limits = (self._lowest - span, self._highest + span)
        else:
            centres = cross / totals
            slopes = np.linalg.solve((scatter - cross @ centres.T) / rows, centres)
            offsets = np.log(totals / rows) - (slopes * centres).sum(axis=0) / 2
        slopes = slopes / scales[:, None]
        self._weights = np.vstack([offsets - means @ slopes, slopes])
        pause = min(int(rows * _GROWTH_BETWEEN_SOLVES), max(_ROWS_AT_ONCE, 8 * len(means)))
        self._next_solve = rows + max(1, len(means) // 16, pause)


class _Design:
    """Makes floats of rows: a 1, each number, and an indicator for each category and each gap."""

    def __init__(self) -> None:
        self._width = 1
        self._numbers: dict[str, tuple[int, float]] = {}
        self._indicators: dict[str, dict[Any, int]] = {}

    def encode(self, features: np.ndarray) -> np.ndarray:
        entries: list[tuple[int, np.ndarray]] = [(0, np.ones(len(features)))]
        for name in features.dtype.names or ():
            values = features[name]
            if values.dtype == object:
                entries += self._indicate(name, values.tolist())
                continue
            gaps = np.isnan(values)
            if name not in self._numbers and not gaps.all():
                # Counting from the first value keeps the squares of dates exact enough.
                self._numbers[name] = self._new_place(), values[~gaps][0]
            if name in self._numbers:
                place, origin = self._numbers[name]
                entries.append((place, np.where(gaps, 0.0, values - origin)))
            if gaps.any():
                entries += self._indicate(name, np.where(gaps, "gap", "").tolist())
        X = np.zeros((len(features), self._width))
        for place, column in entries:
            X[:, place] = column
        return X

    def _indicate(self, name: str, cells: list[Any]) -> list[tuple[int, np.ndarray]]:
        known = self._indicators.setdefault(name, {})
        for cell in dict.fromkeys(cells):
            is_full = self._width - len(self._numbers) > _MOST_INDICATORS
            is_new = cell and isinstance(cell, str) and cell not in known
            if is_new and not is_full and len(known) < _MOST_CATEGORIES:
                known[cell] = self._new_place()
        places = np.array([known.get(cell, 0) for cell in cells])
        return [(place, places == place) for place in set(places.tolist()) - {0}]

    def _new_place(self) -> int:
        self._width += 1
        return self._width - 1


def _slices(rows: int) -> Iterator[slice]:
    return (slice(start, start + _ROWS_AT_ONCE) for start in range(0, rows, _ROWS_AT_ONCE))


def _sum(earlier: np.ndarray, wider: np.ndarray) -> np.ndarray:
    wider[: earlier.shape[0], : earlier.shape[1]] += earlier
    return wider
