"""Several passes over a finite table."""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from xcsmix.core.data.records import Floats
from xcsmix.engine.supervised import CHUNK, SupervisedEngine
from xcsmix.mixing import _resolve

REVISITS = 20_000  # rows after which a population that replays has settled,
REPEATS = 50_000  # and one that does not
MOST_PASSES = 50
MOST_HELD_BACK = 2000
PATIENCE = 3
FEWEST_WILD = 3
FORESEEN_SHARE = 0.2
TRIAL_ROWS = 10_000


class _Stopped(Exception):
    """The callback has asked to stop."""


def fit(
    engine: SupervisedEngine,
    table: tuple[Floats, Floats, Floats],
    passes: int | None,
    validation: tuple[Floats, Floats] | None,
    on_progress: Callable[[int], bool],
) -> None:
    """Teach inputs, targets and weights to an engine that has their shapes and is untrained."""
    fitting = _Fitting(engine, table, validation, on_progress)
    with suppress(_Stopped):
        fitting.choose_outlier_limit()
        fitting.run(passes)


class _Fitting:
    def __init__(
        self,
        engine: SupervisedEngine,
        table: tuple[Floats, Floats, Floats],
        validation: tuple[Floats, Floats] | None,
        on_progress: Callable[[int], bool],
    ) -> None:
        self.engine, (self.X, self.Y, self.weights), self.validation = engine, table, validation
        self.on_progress, self.rows_done = on_progress, 0
        self.random = np.random.default_rng(engine.seed)

    def choose_outlier_limit(self) -> None:
        """Lift the limit if the table's wild targets can be foreseen.

        In a stream such targets widen the limit as they recur, but here each is learned once.
        So a sample is streamed without the limit. They are foreseen if the predictions for the
        later ones come a fair share of the way.
        """
        limit = self.engine.options["outlier_limit"]
        usual = np.clip(self.Y, *np.quantile(self.Y, [0.03, 0.97], axis=0))
        is_wild = abs(self.Y - usual.mean(axis=0)) > limit * usual.std(axis=0)
        if limit == 0 or is_wild.sum() < FEWEST_WILD:
            return
        sample = np.random.default_rng(0).permutation(len(self.X))[:TRIAL_ROWS]
        trial = self.engine.copy()
        trial.use_mixer(_resolve("precision"))
        trial.ready_state.totals.limit_lifted = True
        before = trial.learn_at_once(self.X[sample], self.Y[sample], self.weights[sample])
        centre, where = usual.mean(axis=0), is_wild[sample]
        later = slice(where.sum() // 2, None)
        said, truth = ((values - centre)[where][later] for values in (before, self.Y[sample]))
        is_foreseen = np.sum(said * np.sign(truth)) > FORESEEN_SHARE * np.sum(abs(truth))
        self.engine.ready_state.totals.limit_lifted = bool(is_foreseen)

    def run(self, passes: int | None) -> None:
        options, rows = self.engine.options, len(self.X)
        if not options["evolves"]:
            self._repeat(lambda: self._learn(np.arange(rows)), passes or 1)
        elif options["evolution"] == "guided":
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
        held = min(first, self.engine.options["window"])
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
                best, least, idle = self.engine.checkpoint(), error, 0
            if idle == PATIENCE:
                break
        if best is not None:
            self.engine.restore(best)

    def _validation_error(self, X: Floats, Y: Floats) -> float:
        with self.engine.mixing_by(None):
            means = self.engine.predict(X).means
        return float(np.sum((means - Y) ** 2 * self.engine.ready_state.output_weight))

    def _learn(self, order: np.ndarray) -> None:
        for start in range(0, len(order), CHUNK):
            part = order[start : start + CHUNK]
            self.engine.learn_at_once(self.X[part], self.Y[part], self.weights[part])
            self._report(len(part))

    def _revisit(self, rows: int) -> None:
        for start in range(0, rows, CHUNK):
            self.engine.revisit(min(CHUNK, rows - start))
            self._report(min(CHUNK, rows - start))

    def _report(self, rows: int) -> None:
        self.rows_done += rows
        if self.on_progress(self.rows_done):
            raise _Stopped
