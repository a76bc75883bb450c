"""Simple predictors that a model has to beat.

Each answers a row of `asked`, and then learns the row of `known` in the same place. That is the
same row, or an earlier one if targets come late.
"""

from collections import Counter
from typing import Any, Protocol

import numpy as np

from xcsmix.evaluation.linear import LinearModel
from xcsmix.evaluation.scores import Answers
from xcsmix.tables.batch import Batch


class Baseline(Protocol):
    def learn_many(self, asked: Batch, known: Batch) -> Answers: ...


class RunningMean:
    def __init__(self) -> None:
        self._rows = 0
        self._mean = 0.0

    def learn_many(self, asked: Batch, known: Batch) -> Answers:
        rows = self._rows + np.arange(1, len(known.target) + 1)
        means = np.append(self._mean, self._mean + np.cumsum(known.target - self._mean) / rows)
        self._rows, self._mean = int(rows[-1]), float(means[-1])
        return Answers(means[:-1])


class RunningMajority:
    """On a tie, the class that was ahead stays. Its probabilities are the shares so far."""

    def __init__(self) -> None:
        self._counts: Counter[Any] = Counter()
        self._rows = 0
        self._leader = None

    def learn_many(self, asked: Batch, known: Batch) -> Answers:
        predictions, chances = np.empty(len(asked.lines), object), np.empty(len(asked.lines))
        for row, (true, label) in enumerate(zip(asked.target, known.target, strict=True)):
            predictions[row], chances[row] = self._leader, self._counts[true] / (self._rows or 1)
            self._rows += 1
            self._counts[label] += 1
            if self._counts[label] > self._counts[self._leader]:
                self._leader = label
        return Answers(predictions, chances)


class PreviousTarget:
    def __init__(self) -> None:
        self._last: np.ndarray | None = None

    def learn_many(self, asked: Batch, known: Batch) -> Answers:
        targets = known.target
        first = np.zeros(1, targets.dtype) if self._last is None else self._last
        self._last = targets[-1:]
        return Answers(np.concatenate([first, targets[:-1]]))


def for_stream(task: str) -> dict[str, Baseline]:
    usual: dict[str, Baseline] = {"running mean": RunningMean()}
    if task == "classification":
        usual = {"majority class": RunningMajority()}
    return usual | {"previous target": PreviousTarget(), "linear model": LinearModel(task)}


def for_held_out(task: str, learned: Batch, held_out: Batch) -> dict[str, Answers]:
    """Return the answers of baselines that never learn the rows that they are asked about."""
    linear, known, asked = LinearModel(task), learned.target, held_out.target
    linear.fit(learned)
    if task == "regression":
        usual = {"mean": Answers(np.full(len(asked), known.mean()))}
    else:
        counts = Counter(known.tolist())
        leader = np.full(len(asked), counts.most_common(1)[0][0], dtype=object)
        shares = np.array([counts[label] for label in asked]) / len(known)
        usual = {"majority class": Answers(leader, shares)}
    return usual | {"linear model": linear.answer(held_out)}
