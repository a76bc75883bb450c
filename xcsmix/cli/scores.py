"""Prequential scores: each row is predicted before it is learned. The first is not scored."""

import math
from collections import Counter
from typing import Any

import numpy as np

_CURVE_POINTS = 2048


class Score:
    """The error of one predictor so far, and its learning curve, in constant memory."""

    def __init__(self, task: str) -> None:
        self.is_regression = task == "regression"
        self.rows_per_point = 1
        self._scored = 0
        self._past_first_row = False
        self._root_sum_of_squares = 0.0
        self._sums = np.zeros(_CURVE_POINTS)

    def add(self, predictions: np.ndarray, targets: np.ndarray) -> None:
        if not self._past_first_row:
            predictions, targets, self._past_first_row = predictions[1:], targets[1:], True
        if self.is_regression:
            errors = np.abs(predictions - targets)
            # hypot does not overflow where squares would.
            self._root_sum_of_squares = math.hypot(self._root_sum_of_squares, *errors.tolist())
        else:
            errors = (predictions.astype(object) != targets).astype(float)
        rows = np.arange(self._scored, self._scored + len(errors))
        self._scored += len(errors)
        while self._scored > _CURVE_POINTS * self.rows_per_point:
            self._sums = np.pad(self._sums[::2] + self._sums[1::2], (0, _CURVE_POINTS // 2))
            self.rows_per_point *= 2
        self._sums += np.bincount(rows // self.rows_per_point, errors, _CURVE_POINTS)

    def measures(self) -> dict[str, float]:
        """Return the scores by name, the main one first. They are NaN until a row is scored."""
        rows = self._scored or math.nan
        mean_error = float(self._sums.sum()) / rows
        if self.is_regression:
            return {"rmse": self._root_sum_of_squares / math.sqrt(rows), "mae": mean_error}
        return {"accuracy": 1 - mean_error}

    def loss(self) -> float:
        main = next(iter(self.measures().values()))
        return main if self.is_regression else 1 - main

    def curve(self) -> np.ndarray:
        """Return the mean error of each successive `rows_per_point` rows."""
        return self._sums[: self._scored // self.rows_per_point] / self.rows_per_point

    def headings(self) -> list[str]:
        return ["RMSE", "MAE"] if self.is_regression else ["accuracy"]

    def cells(self) -> list[str]:
        layout = "#.5g" if self.is_regression else ".2%"
        values = self.measures().values()
        return ["-" if math.isnan(value) else format(value, layout).rstrip(".") for value in values]


class RunningMean:
    """The regression baseline."""

    name = "running mean"

    def __init__(self) -> None:
        self._rows = 0
        self._mean = 0.0

    def learn_many(self, targets: np.ndarray) -> np.ndarray:
        rows = self._rows + np.arange(1, len(targets) + 1)
        means = np.append(self._mean, self._mean + np.cumsum(targets - self._mean) / rows)
        self._rows, self._mean = int(rows[-1]), float(means[-1])
        return means[:-1]


class RunningMajority:
    """The classification baseline. On a tie, the class that was ahead stays."""

    name = "majority class"

    def __init__(self) -> None:
        self._counts: Counter[Any] = Counter()
        self._leader = None

    def learn_many(self, targets: np.ndarray) -> np.ndarray:
        predictions = np.empty(len(targets), dtype=object)
        for row, label in enumerate(targets):
            predictions[row] = self._leader
            self._counts[label] += 1
            if self._counts[label] > self._counts[self._leader]:
                self._leader = label
        return predictions


def make_baseline(task: str) -> RunningMean | RunningMajority:
    return RunningMean() if task == "regression" else RunningMajority()
