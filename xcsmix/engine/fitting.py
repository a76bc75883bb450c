"""Several passes over a finite table.

Two `islands` learn each row once, and then only evolve over the rows. Held-back rows say how long:
the passes stop if they harm, and are doubled while that pays. Those rows are learned last, so that
their errors calibrate the intervals.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np

from xcsmix.core.adaptive.upkeep import refit_rules
from xcsmix.core.data.memories import LASTING_MEMORY
from xcsmix.core.data.records import Floats
from xcsmix.core.monitor import tails
from xcsmix.engine import islands, trimming
from xcsmix.engine.calibration import FEWEST_ROWS
from xcsmix.engine.screening import screened
from xcsmix.engine.supervised import CHUNK, SupervisedEngine
from xcsmix.mixing import _resolve
from xcsmix.parameters.supervised import for_core

REVISITS = 20_000  # rows after which populations that replay have settled,
REPEATS = 50_000  # and one that does not
FOR_CLASSES = 0.7  # of the former
REVISITED_SHARE = 0.3  # of a large table, by each
MOST_PASSES = 50
MOST_FOR_NUMBERS = 3  # of the revisiting ones: after more, the rules fit a small table's noise
MOST_HELD_BACK, MOST_JUDGES = 2000, 1000  # the latter say which rules can go
PATIENCE = 3
STRONG_PROMISE = 0.2  # past which an island tries a tight prior on its slopes,
TIGHT_SHARE = 0.01  # this share of the usual one
MOST_USUALS = 128
WORTHWHILE, NEGLIGIBLE = 0.1, 0.01  # a fall as a share of the loss; a loss as one of the variance
FEWEST_WILD = 3
FORESEEN_SHARE = 0.2
ORDINARY = 0.95  # a quantile
TRIAL_ROWS = 10_000


class _Stopped(Exception):
    """The callback has asked to stop."""


def fit(
    engine: SupervisedEngine,
    table: tuple[Floats, Floats, Floats],
    passes: int | None,
    validation: tuple[Floats, Floats] | None,
    on_progress: Callable[[int], bool],
    threads: int,
) -> None:
    """Teach inputs, targets and weights to an engine that has their shapes and is untrained."""
    fitting = _Fitting(engine, table, validation, on_progress, threads)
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
        threads: int,
    ) -> None:
        self.engine, (self.X, self.Y, self.weights), self.validation = engine, table, validation
        self.on_progress, self.rows_done = on_progress, 0
        self.islands, self.threads = [engine], threads
        self.random = np.random.default_rng(engine.seed)

    def choose_outlier_limit(self) -> None:
        """Lift the limit if the table's wild targets can be foreseen.

        In a stream such targets widen the limit as they recur, but here each is learned once.
        So a sample is streamed without the limit. They are foreseen if the predictions for the
        later ones stand out from those for ordinary rows, and come a fair share of the way.
        """
        limit = self.engine.options["outlier_limit"]
        usual = np.clip(self.Y, *np.quantile(self.Y, [0.03, 0.97], axis=0))
        is_wild = abs(self.Y - usual.mean(axis=0)) > limit * usual.std(axis=0)
        if limit == 0 or is_wild.sum() < FEWEST_WILD:
            return
        sample = np.random.default_rng(0).permutation(len(self.X))[:TRIAL_ROWS]
        trial = self.engine.checkpoint()
        trial.use_mixer(_resolve("precision"))
        _lift_limit(trial, True)
        before = trial.learn_at_once(self.X[sample], self.Y[sample], self.weights[sample])
        said, truth = (values - usual.mean(axis=0) for values in (before, self.Y[sample]))
        where = is_wild[sample]
        stands_out = abs(said) > np.quantile(abs(said) * ~where, ORDINARY, axis=0)
        shares = np.clip((said * stands_out)[where] / truth[where], 0, 1)[where.sum() // 2 :]
        is_foreseen = shares.sum() > FORESEEN_SHARE * len(shares)
        _lift_limit(self.engine, bool(is_foreseen))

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
        order, first = _with_last_held_back(self.X, self.random.permutation(len(self.X)))
        options = self.engine.options
        self.islands = islands.split(self.engine, first, self.random)
        tries_ridge = self._screen(order[:first]) > STRONG_PROMISE and len(self.islands) > 1
        try:
            if tries_ridge:
                _set_slope_prior(self.islands[1], TIGHT_SHARE * options["slope_prior"])
            self._learn(*(self.random.permutation(order[:first]) for _ in self.islands))
            if tries_ridge:
                self._keep_better_ridge(order[first:])
            self._revisit_in_passes(
                min(first, self.engine.options["window"]), passes, order[first:]
            )
        finally:  # a stop keeps what has been learned
            prior = self.engine.options["slope_prior"]
            islands.pool(self.islands, options)
            self.islands = [self.engine]
        if len(judges := order[first:][:MOST_JUDGES]) >= FEWEST_ROWS:
            table = self.X[judges], self.Y[judges], self.weights[judges]
            trimming.drop_narrow_rules(self.engine, *table)
        try:
            _set_slope_prior(self.engine, prior)
            self._learn(order[first:])
        finally:
            _set_slope_prior(self.engine, options["slope_prior"])
        state = self.engine.ready_state
        trimming.drop_idle_digits(state)
        if state.runs:
            state.runs.dismiss()
        self._measure_bias(order[:LASTING_MEMORY])

    def _screen(self, rows: np.ndarray) -> float:
        """Return the greatest promise."""
        state = self.engine.ready_state
        if not state.relevance:
            return 0.0
        rows = rows[: state.sizes.window]
        promise = screened(state, self.X.T.take(rows, axis=1), self.Y.T.take(rows, axis=1))
        for island in self.islands:
            island.ready_state.arrays["relevance.promise"][:] = promise
        return float(promise.max())

    def _keep_better_ridge(self, held_back: np.ndarray) -> None:
        """Where the signal lies in the conditions, slopes on other features may fit only noise."""
        X, Y, weights = self.X[held_back], self.Y[held_back], self.weights[held_back]
        better, worse = sorted(self.islands, key=lambda own: weights @ self._losses(X, Y, [own]))
        _set_slope_prior(worse, better.options["slope_prior"])
        worse.ready_state.population.rules["slope_prior"][:] = better.options["slope_prior"]
        refit_rules(worse.ready_state.system, 0)

    def _measure_bias(self, rows: np.ndarray) -> None:
        """Take the bias from the whole table, since the held-back rows have few large targets."""
        if not (found := self.engine.ready_state.tails):
            return
        sums = found.sums.T
        if np.all(sums[tails.NET_MISSES] ** 2 <= tails.DOUBTED_LEAD**2 * (sums[tails.MISSES] + 1)):
            return
        sums[tails.RESIDUAL], sums[tails.RECENT_LEVEL] = 0.0, sums[tails.LEVEL]
        with self.engine.mixing_by(None):
            levels, spreads, *_ = self.engine.predict(self.X[rows], spread=True)
        misses, weights = self.Y[rows] - levels, self.weights[rows]
        usual = np.sort(abs(misses), axis=0)[-1 - tails.KEPT_MISSES]
        misses = np.where(abs(misses) > tails.GAP * usual, np.copysign(usual, misses), misses)
        sums[tails.RESIDUAL] = np.average(misses, axis=0, weights=weights)
        sums[tails.LEVEL] = sums[tails.RECENT_LEVEL] = np.average(levels, axis=0, weights=weights)
        spreads = np.minimum(spreads, tails.GAP * sums[tails.RECENT_SPREAD])
        sums[tails.RECENT_SPREAD] = np.average(spreads, axis=0, weights=weights)

    def _revisit_in_passes(self, rows: int, passes: int | None, held_back: np.ndarray) -> None:
        share = FOR_CLASSES if self.engine.ready_state.boosting else 1.0  # which does the rest
        wanted = max(int(share * REVISITS) // len(self.islands), int(REVISITED_SHARE * rows))
        if passes is not None:
            self._repeat(lambda: self._revisit(rows), passes - 1)
        elif self.validation:
            self._repeat(lambda: self._revisit(min(rows, wanted)), MOST_PASSES)
        else:
            most = MOST_PASSES if self.engine.options["one_hot"] else MOST_FOR_NUMBERS
            self._revisit_while_it_pays(min(wanted, most * rows), held_back)

    def _revisit_while_it_pays(self, usual: int, held_back: np.ndarray) -> None:
        """Double the revisits up to the usual ones unless they harm, and then while they gain."""
        X, Y, weights = self.X[held_back], self.Y[held_back], self.weights[held_back]
        negligible = NEGLIGIBLE * self.engine.ready_state.stream.pooled_variance * weights.sum()
        done, losses = 0, self._losses(X, Y) * weights
        while done < MOST_USUALS * usual:
            more = done or math.ceil(usual / 2)
            self._revisit(more)
            done, before, losses = done + more, losses, self._losses(X, Y) * weights
            fall, error = np.sum(before - losses), math.hypot(*(before - losses))
            has_gained = fall > max(WORTHWHILE * before.sum(), 2 * error)
            if not (fall >= 0 if done < usual else has_gained and losses.sum() > negligible):
                break

    def _repeat(self, make_pass: Callable[[], None], passes: int) -> None:
        """Make the passes; with validation rows, stop when they no longer help and go back."""
        best, least, idle = [], math.inf, 0
        for _ in range(passes):
            make_pass()
            if self.validation is None:
                continue
            error, idle = self._losses(*self.validation).sum(), idle + 1
            if error < least:
                best, least, idle = [island.checkpoint() for island in self.islands], error, 0
            if idle == PATIENCE:
                break
        for island, checkpoint in zip(self.islands, best, strict=False):
            island.restore(checkpoint)

    def _losses(self, X: Floats, Y: Floats, of: Sequence[SupervisedEngine] = ()) -> Floats:
        """Return those of the mean answers of some islands: by default, all."""

        def predict(island: SupervisedEngine) -> Floats:
            with island.mixing_by(None):
                return island.predict(X).means

        means = np.mean(list(map(predict, of)) or self._on_islands(predict), axis=0)
        return (means - Y) ** 2 @ self.engine.ready_state.stream.output_weight

    def _learn(self, *orders: np.ndarray) -> None:
        """Teach each island the rows in its own order."""

        def learn(island: SupervisedEngine, part: np.ndarray) -> None:
            island.learn_at_once(self.X[part], self.Y[part], self.weights[part])

        for start in range(0, len(orders[0]), CHUNK):
            parts = [order[start : start + CHUNK] for order in orders]
            self._on_islands(learn, parts)
            self._report(len(parts[0]))

    def _revisit(self, rows: int) -> None:
        for start in range(0, rows, CHUNK):
            count = min(CHUNK, rows - start)
            self._on_islands(lambda island, own: island.revisit(own), [count] * len(self.islands))
            self._report(count)

    def _on_islands(self, work: Callable[..., Any], *arguments: list[Any]) -> list[Any]:
        if self.threads == 1:
            return list(map(work, self.islands, *arguments))
        with ThreadPoolExecutor(self.threads) as workers:  # Ctrl-C waits here for all to finish
            return list(workers.map(work, self.islands, *arguments))

    def _report(self, rows: int) -> None:
        self.rows_done += rows
        if self.on_progress(self.rows_done):
            raise _Stopped


def _with_last_held_back(X: Floats, order: np.ndarray) -> tuple[np.ndarray, int]:
    """Return the rows with those that wait at the end, and how many go first.

    A row waits together with its twins, unless there are few distinct inputs.
    """
    factors = np.random.default_rng(0).uniform(1, 2, X.shape[1])
    with np.errstate(under="ignore"):
        marks = np.concatenate(
            [
                (np.nan_to_num(X[part]) * factors).sum(axis=1)
                for part in np.split(order, range(CHUNK, len(X), CHUNK))
            ]
        )
    _, firsts, groups = np.unique(marks, return_index=True, return_inverse=True)
    if len(firsts) < 5 * FEWEST_ROWS:
        return order, len(order) - min(len(order) // 5, MOST_HELD_BACK)
    waits = firsts[groups] >= np.sort(firsts)[-min(len(firsts) // 5, MOST_HELD_BACK)]
    return np.r_[order[~waits], order[waits]], int(np.sum(~waits))


def _lift_limit(engine: SupervisedEngine, is_lifted: bool) -> None:
    if outliers := engine.ready_state.outliers:
        outliers.is_lifted = is_lifted


def _set_slope_prior(engine: SupervisedEngine, prior: float) -> None:
    """Set that of the rules to come."""
    engine.options = engine.options | {"slope_prior": prior}
    engine.ready_state.configure(for_core(engine.options))
