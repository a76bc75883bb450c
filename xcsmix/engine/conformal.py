"""Sets of classes, by class-conditional conformal prediction (Vovk 2012).

Each class keeps the probabilities that its latest rows were given before they were learned. It is
in a set if its probability is no lower than all but a share of those. As the model and the stream
change, the older ones mislead, so they count only as far back as they agree with the newer ones.
Where most rows get nearly the same probability, the least change in the model could drop them all
below it. So the model as it now is must also cover the rows that it has just learned.
"""

import math
from collections import deque
from collections.abc import Iterable
from typing import Self

import numpy as np

from xcsmix.core.data.records import Floats, Integers
from xcsmix.core.state.state import State
from xcsmix.engine import examples
from xcsmix.engine.packing import typed
from xcsmix.engine.prediction import predict_batch
from xcsmix.parameters.checks import require
from xcsmix.storage.model_file import Arrays

MOST_SCORES = 1000  # of a class
SHORTEST_STRETCH, GROWTH = 20, 1.5
DISAGREEMENT = 2.5  # standard errors
FEWEST_SCORES = 50  # of all the classes, unless the model has met no more rows
JUDGED_ROWS, CHECKED_ROWS = 10_000, 200  # of a class, the latter


class Scores:
    """For each output, the probability that each of its rows was given, oldest first."""

    def __init__(self, by_class: Iterable[Iterable[float]] = ()) -> None:
        self.by_class = [deque(own, MOST_SCORES) for own in by_class]

    def __len__(self) -> int:
        return sum(map(len, self.by_class))

    def add_one(self, output: int, score: float) -> None:
        while len(self.by_class) <= output:
            self.by_class.append(deque(maxlen=MOST_SCORES))
        self.by_class[output].append(score)

    def add(self, outputs: Integers, answers: Floats) -> None:
        scores = answers[np.arange(len(outputs)), outputs]
        for output, score in zip(outputs.tolist(), scores.tolist(), strict=True):
            self.add_one(output, score)

    def thresholds(self, outputs: int, coverage: float, learned: "Scores") -> Floats:
        """`learned` are what the model now gives rows that it has learned, which flatters it."""
        found, miss = np.full(outputs, -np.inf), 1 - coverage
        for output, own in enumerate(self.by_class):
            found[output] = _threshold(np.array(own)[::-1], miss)
        for output, own in enumerate(learned.by_class):
            error = math.sqrt(miss * coverage / max(len(own), 1))
            if own and np.mean(np.array(own) < found[output]) > miss + error:
                found[output] = np.quantile(own, miss, method="lower")
        return found

    def or_stored_rows(self, state: State) -> "Scores":
        """Stand in for the record of a model that has none, such as one that was seeded."""
        has_met_more = state.stream.is_seeded or state.stream.time > 2 * FEWEST_SCORES
        return Scores.of_stored_rows(state) if len(self) < FEWEST_SCORES and has_met_more else self

    def copy(self) -> Self:
        return type(self)(self.by_class)

    def pack(self) -> Arrays:
        counts = np.array(list(map(len, self.by_class)), np.int64)
        return {"counts": counts, "values": np.concatenate([[], *self.by_class])}

    @classmethod
    def unpack(cls, arrays: Arrays, outputs: int) -> Self:
        if not arrays:
            return cls()
        counts = typed(arrays, "counts", np.int64, (min(np.size(arrays["counts"]), outputs),))
        require(((counts >= 0) & (counts <= MOST_SCORES)).all(), "the classes' scores are damaged")
        values = typed(arrays, "values", np.float64, (counts.sum(),))
        return cls(own.tolist() for own in np.split(values, counts.cumsum())[:-1])

    @classmethod
    def of_latest_rows(cls, state: State) -> Self:
        """There are none while a correction for the present would misjudge any but the next row."""
        stream, scores, places = state.stream, cls(), examples.places_in_force(state)
        if state.findings and state.findings.has_runs:
            return scores
        places = places[np.argsort(-stream.window_time[places])]
        labels = stream.window_y[:, places].argmax(axis=0)
        for output in np.unique(labels).tolist():
            scores._add_stored(state, output, places[labels == output][:CHECKED_ROWS])
        return scores

    def _add_stored(self, state: State, output: int, places: Integers) -> None:
        places = places[by_weight(state.stream.window_weight[places], len(places))]
        X = state.stream.window_x[:, np.random.default_rng(0).permutation(places)].T
        view = state.without("copies") if state.findings and state.findings.has_copies else state
        self.add(np.full(len(X), output), predict_batch(view, X, spread=False).means)

    @classmethod
    def of_stored_rows(cls, state: State) -> Self:
        """Score the rows that the rules have learned, which flatters many rules but not a few."""
        stream, scores = state.stream, cls()
        random = np.random.default_rng(0)
        if examples.knows_more_than_it_holds(state):
            X = examples.within_rules(state, JUDGED_ROWS, random)
            answers = examples.lasting_answers(state, X)
            drawn = (answers.cumsum(axis=1) > random.random((len(X), 1))).argmax(axis=1)
            scores.add(drawn, answers)
            return scores
        places = random.permutation(examples.places_in_force(state))
        labels = stream.window_y[:, places].argmax(axis=0)
        for output in np.unique(labels).tolist():
            scores._add_stored(state, output, places[labels == output][:MOST_SCORES])
        return scores


def new_rows(state: State, rows: Integers, counted: int, passed: int) -> Integers:
    """Return those of the rows just learned that were no copies, given the counts from before.

    A copy is answered from its twin, and so says nothing of how new rows fare.
    """
    copies = state.copies
    if not copies or copies.passed == passed:
        return rows
    before = copies.passed_before[np.arange(counted, copies.count) % len(copies.marks)] - passed
    return rows[np.arange(len(before)) + before]


def by_weight(weights: Floats, count: int) -> Integers:
    """Return so many places, each about as often as its weight is due: a systematic sample."""
    ends = weights.cumsum()
    return ends.searchsorted((np.arange(count) + 0.5) * ends[-1] / count)


def _threshold(newest_first: Floats, miss: float) -> float:
    """Take the longest stretch whose quantile would have missed about its share in each shorter."""
    shorter: list[int] = []
    threshold, length = -math.inf, max(SHORTEST_STRETCH, math.ceil(2 / miss))
    while not shorter or shorter[-1] < len(newest_first):
        length = min(length, len(newest_first))
        own = _quantile(newest_first[:length], miss)
        if not all(_agrees(newest_first[:n], own, miss, length) for n in shorter):
            break
        threshold, shorter, length = own, [*shorter, length], int(GROWTH * length)
    return threshold


def _quantile(scores: Floats, miss: float) -> float:
    """The k-th lowest of n leaves out k/(n + 1) of new ones. Too few scores rule nothing out.

    The newest weigh most, so that it lags less behind a slow drift.
    """
    if miss * (len(scores) + 1) < 1:
        return -math.inf
    order, weights = np.argsort(scores), np.arange(len(scores), 0, -1.0)
    ends = weights[order].cumsum()
    return float(np.interp(miss * (ends[-1] + weights @ weights / ends[-1]), ends, scores[order]))


def _agrees(scores: Floats, threshold: float, miss: float, out_of: int) -> bool:
    count = len(scores)
    slack = DISAGREEMENT * math.sqrt(count * miss * (1 - miss) * (1 - count / out_of)) + 1
    below, up_to = np.sum(scores < threshold), np.sum(scores <= threshold)
    return bool(below - slack <= miss * count <= up_to + slack)
