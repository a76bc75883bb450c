"""The streaming loop of the regressor and the classifier, which differ only in their targets."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from xcsmix.core.compiler import jit
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import MISSING_BIN, Sizes, State
from xcsmix.core.population import allocation
from xcsmix.core.prediction.mix import UnusableWeightsError
from xcsmix.core.supervised.step import learn_rows, predict_rows
from xcsmix.encoding.columns import Columns
from xcsmix.encoding.targets import Targets
from xcsmix.engine.compaction import rules_to_keep
from xcsmix.engine.fitting import CHUNK, fit_table
from xcsmix.learners.base import blame
from xcsmix.learners.table_model import TableModel
from xcsmix.mixing import Mixer
from xcsmix.parameters.supervised import PARAMETERS, Range, check, to_settings

Callback = Callable[[Any, int], Any]

LONG_BATCH = 10_000

_direct: dict[Callable[..., bool], Callable[..., bool]] = {}


class SupervisedLearner(TableModel):
    _targets: Targets

    def __init__(
        self, options: dict[str, Any], mixing: str | Mixer | None, seed: int | None
    ) -> None:
        super().__init__(options, mixing, seed)
        self._columns = Columns()

    def learn_one(self, x: Any, y: Any) -> None:
        """Learn one row.

        Parameters
        ----------
        x : sequence, array or mapping
            The features. Text is a category; NaN, None or an absent key is missing.
        y : number, sequence of numbers, or label
            The target.

        Examples
        --------
        >>> from xcsmix import XCSFRegressor
        >>> model = XCSFRegressor(seed=1)
        >>> model.learn_one({"load": 0.4, "season": "winter"}, 17.0)
        >>> model.predict_one({"load": 0.4, "season": "winter"})
        17.0
        """
        with self._lock:
            row, columns = self._columns.encode_row(x, True)
            target, targets = self._targets.encode_one(y)
            self._check_bits(row, columns)
            state = self._state
            if columns is not self._columns or targets is not self._targets or state is None:
                columns.refuse_infinite(row)
                Y = np.array(target, ndmin=2)
                self._learn_blocks([(row[None], columns)], [(Y, targets)], None)
                return
            state.lone_x[0], state.lone_y[0] = row, target
            self._run_lone(learn_rows, state, state.lone_y, state.lone_mean)

    def learn_many(self, X: Any, y: Any, *, callback: Callback | None = None) -> np.ndarray:
        """Learn rows in order, exactly as `learn_one` would.

        Parameters
        ----------
        X : 2-D array, data frame, list of mappings, or mapping of columns
        y : array
        callback : callable, optional
            Called as ``callback(model, rows_learned)`` about every 1,000 rows. Returning true
            stops the learning.

        Returns
        -------
        ndarray
            Each learned row's prediction from before it was learned.

        Examples
        --------
        >>> from xcsmix import XCSFRegressor
        >>> XCSFRegressor(seed=1).learn_many([[0.0], [1.0]], [5.0, 7.0])
        array([0., 5.])
        """
        with self._lock:
            was_new = self._state is None
            before = self._learn_blocks(*self._encode(X, y), callback)
            return self._targets.decode(before, unanswered=int(was_new))

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        passes: int | None = None,
        validation: tuple[Any, Any] | None = None,
        callback: Callback | None = None,
    ) -> Self:
        """Forget everything, and learn a finite table in several shuffled passes.

        Parameters
        ----------
        X, y
            As for `learn_many`.
        passes : int, optional
            By default, enough for the population to settle. Under the adaptive preset each row
            is learned once, and the other passes evolve the rules over the window.
        validation : (X, y), optional
            Stop once the error on these rows has stopped falling, and keep the best model.
        callback : callable, optional
            As for `learn_many`.

        Examples
        --------
        >>> import numpy as np
        >>> from xcsmix import XCSFRegressor
        >>> X = np.linspace(0, 1, 200)[:, None]
        >>> model = XCSFRegressor(seed=1).fit(X, 3 * X[:, 0])
        >>> round(model.predict_one([0.5]), 1)
        1.5
        """
        with self._lock:
            fit_table(self, X, y, passes, validation, callback)
        return self

    def fit_mixing(self, X: Any, y: Any) -> Self:
        """Train the present mixer in batch. The rules' conditions and models stay as they are.

        For a mixer that has nothing to train, this does nothing.

        Examples
        --------
        >>> from xcsmix import XCSFRegressor
        >>> model = XCSFRegressor.from_boxes([[0], [0]], [[1], [2]], local_model="constant")
        >>> X, y = [[0.5], [0.6], [1.5]], [1.0, 1.0, 4.0]
        >>> model.fit(X, y).mixing = "fitness"
        >>> round(model.fit_mixing(X, y).predict_one([0.5]), 2)
        1.25
        """
        with self._lock:
            if self._state is None or not self._state.totals.time:
                raise ValueError("fit_mixing needs trained rules: call fit or learn_many first")
            rows, Y = self._encode_known(X, y)
            if len(rows):
                with self._undone_on_error():
                    self._mixer._fit(self._state, _writable(rows), Y)
                self._state.work.is_reusable = False
        return self

    def compact(self, max_rules: int | None = None) -> Self:
        """Keep only the few rules that predict most like the whole population on recent inputs.

        Learning may go on afterwards, and the population then grows again.

        Parameters
        ----------
        max_rules : int, optional
            How many to keep. By default a fifth, or fewer if that changes next to nothing.

        Examples
        --------
        >>> import numpy as np
        >>> from xcsmix import XCSFRegressor
        >>> X = np.random.default_rng(0).uniform(-1, 1, (1000, 1))
        >>> model = XCSFRegressor(seed=1).fit(X, abs(X[:, 0])).compact(max_rules=4)
        >>> model.n_rules, round(model.predict_one([-0.5]), 1)
        (4, 0.5)
        """
        if max_rules is not None:
            max_rules = check("max_rules", max_rules, PARAMETERS["max_rules"])
        with self._mixing_by(None) as state:
            if state is None or not state.totals.time:
                raise ValueError("compact needs rows to judge the rules by: learn some first")
            allocation.keep_rules(state, rules_to_keep(state, max_rules))
            self._note_boxes()
            if not self._mixer._follows_evolution:
                self._memory_owner = None
                self._adopt(state, self._mixer)
        return self

    def _start_afresh(self) -> None:
        self._state = self._memory_owner = None
        self._columns, self._targets = Columns(), type(self._targets)()

    def _populate(self, state: State, first: Floats) -> None:
        """Put into a new state the rules that the model starts with, given its first input."""

    def _encode(self, X: Any, y: Any) -> tuple[list, list]:
        """Check a batch, and return its inputs and its targets as runs of unchanging shape."""
        inputs, targets = self._columns.encode_rows(X, True), self._targets.encode_many(y)
        _check_lengths(*(sum(len(block) for block, _ in runs) for runs in (inputs, targets)))
        first_row = 0
        for block, columns in inputs:
            self._check_bits(block, columns, first_row)
            first_row += len(block)
        return inputs, targets

    def _encode_known(self, X: Any, y: Any) -> tuple[Floats, Floats]:
        """Encode rows to be scored, not learned."""
        rows, Y = self._columns.encode_rows(X, False)[0][0], self._targets.encode_known(y)
        _check_lengths(len(rows), len(Y))
        return rows, Y

    def _check_bits(self, rows: Floats, columns: Columns, first_row: int = 0) -> None:
        if self._options["condition"] != "ternary":
            return
        rows = np.atleast_2d(rows)
        for row, column in np.argwhere((rows != 0) & (rows != 1) & ~np.isnan(rows))[:1]:
            raise ValueError(
                f"ternary conditions need features of two values, 0 and 1, but row "
                f"{first_row + row}, column {columns.keys[column]!r} is {rows[row, column]:g}"
            )

    def _learn_blocks(self, inputs: list, targets: list, callback: Callback | None) -> Floats:
        before = np.zeros((sum(len(block) for block, _ in inputs), targets[-1][1].n_outputs))
        done = 0
        # The rows have been checked, so only growth or a user's mixer can fail. A copy is not free.
        may_fail = len(inputs) > 1 or len(targets) > 1 or not self._mixer._built_in
        with self._undone_on_error(needed=may_fail):
            for X, columns, Y, known in _chunks(inputs, targets):
                self._shaped_for(columns, known, X[0])
                before[done : done + len(X), : Y.shape[1]] = self._learn_chunk(X, Y, done)
                done += len(X)
                if callback is not None and callback(self, done):
                    break
        return before[:done, : self._targets.n_outputs]

    def _learn_chunk(self, X: Floats, Y: Floats, first_row: int | None = None) -> Floats:
        state: Any = self._state
        before = np.empty_like(Y)
        try:
            learn_rows(state, _writable(X), _writable(Y), before)
        except UnusableWeightsError as error:
            row = None if first_row is None else first_row + state.work.row
            raise blame(self._mixer, error, row) from None
        return before

    def _predict_encoded(self, rows: Floats) -> Floats:
        means = np.empty((len(rows), self._targets.n_outputs))
        with self._mixing_by(None) as state:
            assert state is not None
            _predict_in_chunks(state, rows, means, means[:0])
        return means

    @contextmanager
    def _undone_on_error(self, needed: bool = True) -> Iterator[None]:
        """Put the model back if the block raises. Ctrl-C is no error: it keeps what was learned."""
        checkpoint = self._checkpoint() if needed else None
        try:
            yield
        except Exception:
            if checkpoint is not None:
                self.__dict__.update(checkpoint)
            raise

    def _checkpoint(self) -> dict[str, Any]:
        return self.__dict__ | {"_state": self._state and allocation.snapshot(self._state)}

    def _shaped_for(self, columns: Columns, targets: Targets, first: Floats) -> State:
        """Return the state, after making or growing it to suit these columns and targets."""
        state = self._state
        if state is None or columns is not self._columns or targets is not self._targets:
            numeric = 2 if self._options["condition"] == "ternary" else 0
            symbols = [MISSING_BIN if is_text else numeric for is_text in columns.categorical]
            outputs = targets.n_outputs
            if state is None:
                sizes = Sizes(len(symbols), outputs, window=self._options["window"])
                state = allocation.new_state(to_settings(self._options), sizes, symbols, self._seed)
                self._populate(state, first)
            elif symbols != state.symbol_count.tolist() or outputs != state.sizes.outputs:
                state = allocation.grown(state, symbols, outputs)
            self._adopt(state, self._mixer)
            self._columns, self._targets = columns, targets
        assert self._state is not None
        return self._state

    def _predict_row(self, x: Any) -> Floats | None:
        """Return the mixed outputs for one input, or None before any learning.

        They are scratch, so the caller holds the lock until it has read them.
        """
        row, state = self._columns.encode_row(x, False)[0], self._state
        if state is None:
            self._columns.refuse_infinite(row)
            return None
        state.lone_x[0] = row
        self._run_lone(predict_rows, state, state.lone_mean, state.no_spreads)
        return state.mixed

    def _run_lone(
        self, step: Callable[..., bool], state: State, one: Floats, other: Floats
    ) -> None:
        if step not in _direct:
            _direct[step] = jit.direct(step, state, state.lone_x, one, other)
        try:
            if not _direct[step](state, state.lone_x, one, other):
                self._columns.refuse_infinite(state.lone_x)
        except UnusableWeightsError as error:
            raise blame(self._mixer, error) from None

    def _predict_rows(
        self, X: Any, mixing: str | Mixer | None, threads: int, with_spread: bool = False
    ) -> tuple[Floats, Floats, Targets]:
        """Return the mixed outputs, their spreads if wanted, and the targets that they refer to."""
        threads = check("threads", threads, Range(int, 1, 1024))
        with self._mixing_by(mixing) as state:
            rows, targets = self._columns.encode_rows(X, False)[0][0], self._targets
            means = np.zeros((len(rows), targets.n_outputs))
            spreads = np.full_like(means, np.inf) if with_spread else means[:0]
            if state is None or len(rows) == 0:
                return means, spreads, targets
            if len(rows) < LONG_BATCH:
                _predict_in_chunks(state, rows, means, spreads)
                return means, spreads, targets
            # Working on a copy frees the model for other threads.
            state = allocation.snapshot(state)

        starts = iter(range(0, len(rows), 4 * CHUNK))

        def predict_parts() -> None:
            own = allocation.with_own_scratch(state)
            for start in starts:  # shared, so that a quicker thread takes more
                part = slice(start, start + 4 * CHUNK)
                predict_rows(own, _writable(rows[part]), means[part], spreads[part])

        try:
            with ThreadPoolExecutor(threads) as pool:
                others = [pool.submit(predict_parts) for _ in range(threads - 1)]
                try:
                    predict_parts()
                finally:
                    deque(starts, maxlen=0)  # after an error or Ctrl-C, leave the others no work
            for other in others:
                other.result()
        except UnusableWeightsError as error:
            raise blame(mixing if isinstance(mixing, Mixer) else self._mixer, error) from None
        return means, spreads, targets


def _predict_in_chunks(state: State, rows: Floats, means: Floats, spreads: Floats) -> None:
    for start in range(0, len(rows), 8 * CHUNK):
        part = slice(start, start + 8 * CHUNK)
        predict_rows(state, _writable(rows[part]), means[part], spreads[part])


def _chunks(inputs: list, targets: list) -> Iterator[tuple[Floats, Columns, Floats, Targets]]:
    """Cut two lists of runs at each other's ends, and into chunks."""
    remaining = iter(targets)
    Y, known = next(remaining)
    for X, columns in inputs:
        while len(X):
            while not len(Y):
                Y, known = next(remaining)
            count = min(len(X), len(Y), CHUNK)
            yield X[:count], columns, Y[:count], known
            X, Y = X[count:], Y[count:]


def _check_lengths(rows: int, targets: int) -> None:
    if rows != targets:
        raise ValueError(f"X has {rows} rows, but y has {targets}")


def _writable(array: Floats) -> Floats:
    """numba would compile everything again for a read-only array."""
    return array if array.flags.carray else array.copy()
