"""Several passes over a finite table."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import State
from xcsmix.core.population import allocation
from xcsmix.core.supervised.step import learn_rows, revisit_rows
from xcsmix.mixing import _resolve
from xcsmix.parameters.supervised import Range, check

if TYPE_CHECKING:
    from xcsmix.learners.supervised import Callback, SupervisedLearner

REVISITS = 20_000  # rows after which a population that replays has settled,
REPEATS = 50_000  # and one that does not
MOST_PASSES = 50
MOST_HELD_BACK = 2000
PATIENCE = 3
FEWEST_WILD = 3
TRIAL_ROWS = 10_000
CHUNK = 1000  # rows between chances to stop: a running kernel ignores Ctrl-C


class _Stopped(Exception):
    """The callback has asked to stop."""


def fit_table(
    model: "SupervisedLearner",
    X: Any,
    y: Any,
    passes: int | None,
    validation: tuple[Any, Any] | None,
    callback: "Callback | None",
) -> None:
    if passes is not None:
        passes = check("passes", passes, Range(int, 1))
    if validation is not None and not (
        isinstance(validation, tuple | list) and len(validation) == 2
    ):
        raise TypeError("validation must be a pair (X, y)")
    with model._undone_on_error():
        model._start_afresh()
        fitting = _Fitting(model, X, y, validation, callback)
        fitting.detect_change(False)
        try:
            fitting.choose_outlier_limit()
            fitting.run(passes)
        except _Stopped:
            pass
        finally:
            fitting.detect_change(True)


class _Fitting:
    def __init__(
        self,
        model: "SupervisedLearner",
        X: Any,
        y: Any,
        validation: tuple[Any, Any] | None,
        callback: "Callback | None",
    ) -> None:
        inputs, targets = model._encode(X, y)
        self.X, self.Y = _joined(inputs, np.nan), _joined(targets, 0.0)
        if len(self.X) == 0:
            raise ValueError("fit needs at least one row")
        model._shaped_for(inputs[-1][1], targets[-1][1], self.X[0])
        self.validation = None if validation is None else model._encode_known(*validation)
        if self.validation is not None and len(self.validation[0]) == 0:
            raise ValueError("validation needs at least one row")
        self.model, self.callback, self.rows_done = model, callback, 0
        self.random = np.random.default_rng(model._seed)

    def detect_change(self, is_wanted: bool) -> None:
        """Shuffled rows hold no change, and a false alarm would discard those before it."""
        self.state.settings.detects_change = is_wanted and self.model._options["detects_change"]

    def choose_outlier_limit(self) -> None:
        """Lift the limit if the table's wild targets can be foreseen.

        In a stream such targets widen the limit as they recur, but here each is learned once.
        So a sample is streamed with and without the limit, and the lower absolute error decides.
        """
        limit = self.state.settings.outlier_limit
        usual = np.clip(self.Y, *np.quantile(self.Y, [0.03, 0.97], axis=0))
        is_wild = abs(self.Y - usual.mean(axis=0)) > limit * usual.std(axis=0)
        if limit == 0 or is_wild.sum() < FEWEST_WILD:
            return
        sample = np.random.default_rng(0).permutation(len(self.X))[:TRIAL_ROWS]
        X, Y, errors = self.X[sample], self.Y[sample], {}
        for choice in (limit, 0.0):
            trial, before = allocation.snapshot(self.state), np.empty_like(Y)
            trial.settings.outlier_limit = choice
            _resolve("precision")._install(trial)
            for start in range(0, len(X), CHUNK):
                rows = slice(start, start + CHUNK)
                learn_rows(trial, X[rows], Y[rows], before[rows])
            errors[choice] = np.sum(abs(before - Y)[len(Y) // 4 :] / (self.Y.std(axis=0) + 1e-300))
        self.state.settings.outlier_limit = min(errors, key=errors.__getitem__)

    @property
    def state(self) -> State:
        assert self.model._state is not None
        return self.model._state

    def run(self, passes: int | None) -> None:
        options, rows = self.model._options, len(self.X)
        if not options["evolves"]:
            self._repeat(lambda: self._learn(np.arange(rows)), passes or 1)
        elif options["replay_rows"]:
            self._learn_once_and_revisit(passes)
        else:
            passes = passes or min(math.ceil(REPEATS / rows), 10 * MOST_PASSES)
            self._repeat(lambda: self._learn(self.random.permutation(rows)), passes)

    def _learn_once_and_revisit(self, passes: int | None) -> None:
        """Learn each row once, so that no variance counts it twice; later passes only evolve.

        A fifth of the rows wait until the end. The evolved rules have not seen them, so their
        errors tune the mixer and calibrate the intervals honestly.
        """
        order = self.random.permutation(len(self.X))
        first = len(order) - min(len(order) // 5, MOST_HELD_BACK)
        held = min(first, self.model._options["window"])
        if passes is None:
            wanted = MOST_PASSES if self.validation else math.ceil(REVISITS / held)
            passes = 1 + min(wanted, MOST_PASSES)
        self._learn(order[:first])
        self._repeat(lambda: self._revisit(held), passes - 1)
        self._learn(order[first:])

    def _repeat(self, make_pass: Callable[[], None], passes: int) -> None:
        """Make the passes; with validation rows, stop when they no longer help and go back."""
        best, least, idle = None, math.inf, 0
        for _ in range(passes):
            make_pass()
            if self.validation is None:
                continue
            error, idle = self._validation_error(*self.validation), idle + 1
            if error < least:
                best, least, idle = self.model._checkpoint(), error, 0
            if idle == PATIENCE:
                break
        if best is not None:
            self.model.__dict__.update(best)

    def _validation_error(self, X: Floats, Y: Floats) -> float:
        return float(np.sum((self.model._predict_encoded(X) - Y) ** 2 * self.state.output_weight))

    def _learn(self, order: np.ndarray) -> None:
        model = self.model
        for start in range(0, len(order), CHUNK):
            part = order[start : start + CHUNK]
            model._learn_chunk(self.X[part], self.Y[part])
            self._report(len(part))

    def _revisit(self, rows: int) -> None:
        for start in range(0, rows, CHUNK):
            revisit_rows(self.state, min(CHUNK, rows - start))
            self._report(min(CHUNK, rows - start))

    def _report(self, rows: int) -> None:
        self.rows_done += rows
        if self.callback is not None:
            self.detect_change(True)  # the callback may save the model
            if self.callback(self.model, self.rows_done):
                raise _Stopped
            self.detect_change(False)


def _joined(runs: list, absent: float) -> Floats:
    """Stack runs that grow wider, filling in the columns that had not yet appeared."""
    width = runs[-1][0].shape[1]
    return np.concatenate(
        [
            np.pad(run, ((0, 0), (0, width - run.shape[1])), constant_values=absent)
            for run, _ in runs
        ]
    )
