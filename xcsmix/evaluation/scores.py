"""How well one predictor has done so far, in constant memory."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

Measures = dict[str, float]  # The main one comes first. NaN where there is nothing to score.

COVERAGE = 0.95
_CURVE_POINTS = 2048
_LEAST_CHANCE = 1e-15
_ODDS_BINS = 8001  # over the logarithm of the odds, with even odds in the middle one


class Answers(NamedTuple):
    predictions: np.ndarray
    chances: np.ndarray | None = None  # The probability that was given to each true class.

    def last(self, rows: int) -> "Answers":
        chances = None if self.chances is None else self.chances[-rows:]
        return Answers(self.predictions[-rows:], chances)


def joined(parts: list[Answers]) -> Answers:
    chances = [part.chances for part in parts if part.chances is not None]
    predictions = np.concatenate([part.predictions for part in parts])
    return Answers(predictions, np.concatenate(chances) if chances else None)


def chances_of(targets: np.ndarray, classes: Any, probabilities: np.ndarray) -> np.ndarray:
    """Pick each target's probability, which is 0 for a class that is not known."""
    codes = {label: code for code, label in enumerate(classes)}
    places = np.array([codes.get(label, -1) for label in targets], dtype=int)
    return np.pad(probabilities, ((0, 0), (0, 1)))[np.arange(len(targets)), places]


def loss(measures: Mapping[str, float]) -> float:
    return measures["rmse"] if "rmse" in measures else 1 - measures["accuracy"]


class Score:
    """The mean error, and its learning curve."""

    def __init__(self) -> None:
        self.rows = 0
        self.rows_per_point = 1
        self._sums = np.zeros(_CURVE_POINTS)

    def add(self, answers: Answers, targets: np.ndarray) -> None:
        raise NotImplementedError

    def measures(self) -> Measures:
        raise NotImplementedError

    def by_class(self) -> dict[str, Measures]:
        """Return each class's own scores, the rarest first."""
        return {}

    def curve(self) -> np.ndarray:
        """Return the mean error of each successive `rows_per_point` rows."""
        return self._sums[: self.rows // self.rows_per_point] / self.rows_per_point

    def _add_errors(self, errors: np.ndarray) -> None:
        rows = np.arange(self.rows, self.rows + len(errors))
        self.rows += len(errors)
        while self.rows > _CURVE_POINTS * self.rows_per_point:
            self._sums = np.pad(self._sums[::2] + self._sums[1::2], (0, _CURVE_POINTS // 2))
            self.rows_per_point *= 2
        self._sums += np.bincount(rows // self.rows_per_point, errors, _CURVE_POINTS)

    def _mean_error(self) -> float:
        return _ratio(float(self._sums.sum()), self.rows)


class AmountScore(Score):
    """Keeps roots of sums of squares, since hypot does not overflow where squares would."""

    def __init__(self) -> None:
        super().__init__()
        self._error = 0.0
        self._mean = 0.0
        self._scatter = 0.0
        self._covered = 0.0
        self._intervals = 0.0

    def add(self, answers: Answers, targets: np.ndarray) -> None:
        errors = np.abs(answers.predictions - targets)
        self._error = math.hypot(self._error, _length(errors))
        mean = targets[0] + float((targets - targets[0]).mean())  # Exact for a constant target.
        share = len(targets) / (self.rows + len(targets))
        between = (mean - self._mean) * math.sqrt(self.rows * share)
        self._scatter = math.hypot(self._scatter, between, _length(targets - mean))
        self._mean += float(mean - self._mean) * share
        self._add_errors(errors)

    def add_intervals(
        self, ends: tuple[np.ndarray, np.ndarray], targets: np.ndarray, weight: float = 1.0
    ) -> None:
        low, high = (end.ravel() for end in ends)
        self._covered += weight * int(np.count_nonzero((low <= targets) & (targets <= high)))
        self._intervals += weight * len(targets)

    def measures(self) -> Measures:
        unexplained = _ratio(self._error, self._scatter)
        found = {
            "rmse": _ratio(self._error, math.sqrt(self.rows)),
            "mae": self._mean_error(),
            "r2": 1 - unexplained * unexplained,
        }
        return found | ({"coverage": self._covered / self._intervals} if self._intervals else {})


class ClassScore(Score):
    def __init__(self) -> None:
        super().__init__()
        self._counts: Counter[Any] = Counter()
        self._hits: Counter[Any] = Counter()
        self._named: Counter[Any] = Counter()
        self._log_loss: float | None = None
        self._odds: defaultdict[Any, np.ndarray] = defaultdict(lambda: np.zeros(_ODDS_BINS))

    def add(self, answers: Answers, targets: np.ndarray) -> None:
        misses = answers.predictions.astype(object) != targets
        self._counts.update(targets.tolist())
        self._hits.update(targets[~misses].tolist())
        self._named.update(answers.predictions.tolist())
        self._add_errors(misses.astype(float))
        if answers.chances is not None:
            self._add_chances(answers.chances.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE), targets)

    def _add_chances(self, chances: np.ndarray, targets: np.ndarray) -> None:
        self._log_loss = (self._log_loss or 0.0) - float(np.log(chances).sum())
        if len(self._counts) <= 2:
            # asinh makes the bins finest near even odds, where most rows are.
            odds = np.arcsinh(np.log(chances / (1 - chances)))
            middle, widest = _ODDS_BINS // 2, math.asinh(1 - math.log(_LEAST_CHANCE))
            bins = middle + np.rint(odds * middle / widest).astype(int)
            for label in self._counts:
                self._odds[label] += np.bincount(bins[targets == label], minlength=_ODDS_BINS)

    def measures(self) -> Measures:
        recalls = [self._hits[label] / count for label, count in self._counts.items()]
        found = {
            "accuracy": 1 - self._mean_error(),
            "balanced_accuracy": _ratio(sum(recalls), len(recalls)),
        }
        if self._log_loss is not None:
            found["log_loss"] = self._log_loss / self.rows
            if len(self._counts) == 2:
                found["auc"] = self._auc()
        return found

    def by_class(self) -> dict[str, Measures]:
        return {
            str(label): {
                "rows": count,
                "recall": self._hits[label] / count,
                "precision": _ratio(self._hits[label], self._named[label]),
            }
            for label, count in reversed(self._counts.most_common())
        }

    def _auc(self) -> float:
        ours, theirs = self._odds.values()
        theirs = theirs[::-1]  # The odds that they gave to our class.
        below = np.cumsum(theirs) - theirs / 2
        return float(ours @ below / (ours.sum() * theirs.sum()))


def new_score(task: str) -> Score:
    return AmountScore() if task == "regression" else ClassScore()


def _length(values: np.ndarray) -> float:
    unit = float(abs(values).max()) or 1.0
    return unit * float(np.linalg.norm(values / unit))


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
