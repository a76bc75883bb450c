"""The streaming loop of the regressor and the classifier, which differ only in their targets."""

from collections.abc import Callable, Hashable, Mapping
from copy import copy as shallow_copy
from typing import Any, Self

import numpy as np

from xcsmix.compaction import compacted, compacted_monotone
from xcsmix.core.data.records import Floats
from xcsmix.encoding.columns import Columns
from xcsmix.encoding.labels import Encode
from xcsmix.encoding.targets import Targets, targets_from_json
from xcsmix.encoding.weights import encode_weight
from xcsmix.engine import fitting
from xcsmix.engine.census import values_in_force
from xcsmix.engine.delay import engine_for
from xcsmix.engine.prediction import Prediction
from xcsmix.engine.supervised import SupervisedEngine
from xcsmix.engine.undoing import learn_row
from xcsmix.learners import batches, notices
from xcsmix.learners.base import kind_of, parts_of
from xcsmix.learners.describing import explain_last, vocabulary_of
from xcsmix.learners.explaining import Explaining
from xcsmix.learners.exporting import Exporting
from xcsmix.learners.inspection import Inspection
from xcsmix.learners.loading import seeded_model
from xcsmix.learners.monotone import directions_of
from xcsmix.learners.parts import Parts
from xcsmix.learners.progress import shown
from xcsmix.learners.watching import Watching, log_events
from xcsmix.mixing import Mixer, _resolve
from xcsmix.parameters.checks import Range, check, require
from xcsmix.parameters.supervised import PARAMETERS, listed
from xcsmix.rules.explanation import Explanation
from xcsmix.rules.reader import Vocabulary
from xcsmix.rules.sequence import Rules
from xcsmix.storage.model_file import Arrays, Header

Callback = Callable[[Any, int], Any]

LONG_BATCH, MOST_COPIED_BYTES = 10_000, 2**27

_THREADS = Range(int, 1, 1024)


class SupervisedLearner(Inspection, Exporting, Explaining, Watching):
    _parts: Parts[SupervisedEngine, Any]

    @classmethod
    def from_rules(
        cls,
        rules: Rules | str,
        *,
        mixing: str | Mixer | None = None,
        seed: int | None = None,
        **parameters: Any,
    ) -> Self:
        """Make a model that starts from these rules, and goes on with `learn_one` or `learn_many`.

        Parameters
        ----------
        rules : Rules or str
            What `rules()` returned, a slice of that, or the text from its `to_json()`.
        mixing, seed, **parameters
            As for the constructor. Parameters and mixer default to the exporting model's.

        Examples
        --------
        >>> from xcsmix import XCSFRegressor
        >>> model = XCSFRegressor.from_boxes([[0]], [[4]])
        >>> _ = model.fit([[0], [1], [2], [3], [4]], [8, 10, 12, 14, 16])
        >>> XCSFRegressor.from_rules(model.rules().to_json()).predict([[2]])
        array([12.])
        """
        return seeded_model(cls, rules, mixing, seed, parameters)

    def learn_one(self, x: Any, y: Any, *, weight: float = 1.0) -> None:
        """Learn one row.

        Parameters
        ----------
        x : sequence, array or mapping
            The features. Text is a category; NaN or None is missing, and so is an absent key
            unless the model has ``absent="zero"``.
        y : number, sequence of numbers, or label
            The target.
        weight : float, default 1
            How much the row counts beside the others. With 0 it is not learned.

        Examples
        --------
        >>> from xcsmix import XCSFRegressor
        >>> model = XCSFRegressor(seed=1)
        >>> model.learn_one({"load": 0.4, "season": "winter"}, 17.0)
        >>> model.predict_one({"load": 0.4, "season": "winter"})
        17.0
        """
        parts = self._parts
        with parts.lock:
            row, columns = parts.columns.encode_row(x, True, parts.stored_inputs)
            (target, targets), weight = parts.targets.encode_one(y), encode_weight(weight)
            batches.check_bits(parts, row, columns)
            state = parts.engine.state
            is_same = columns is parts.columns and targets is parts.targets
            is_plain = is_same and state is not None and state.stream.time + 1 < parts.next_notice
            if not is_plain:
                columns.refuse_infinite(row)
                runs = [(row[None], columns)], [(np.array(target, ndmin=2), targets)]
                if notices.is_review_due(parts, 1):
                    notices.review_sizes(parts, *runs)
                    if isinstance(x, Mapping):
                        notices.review_keys(parts, [x], runs[0])
            if columns.is_full:
                notices.review_room(parts, x, columns, is_one=True)
            if not is_plain:
                self._learn_runs(*runs, np.array([weight]), None)
            elif not learn_row(parts.engine, row, target, weight):
                columns.refuse_infinite(row)
            else:
                parts.provenance.tally.add_one(row, target, weight, columns, targets)
                if parts.engine.journal.unsent:
                    log_events(parts)

    def learn_many(
        self, X: Any, y: Any, *, weights: Any = None, callback: Callback | None = None
    ) -> np.ndarray:
        """Learn rows in order, exactly as `learn_one` would.

        Parameters
        ----------
        X : 2-D array, data frame, list of mappings, or mapping of columns
        y : array
        weights : array or number, optional
            How much each row counts. Only their ratios matter.
        callback : callable, optional
            Called as ``callback(model, rows_learned)`` about every 1,000 rows. Returning true
            stops the learning.

        Returns
        -------
        ndarray
            Each learned row's prediction from before it was learned. Under a `delay`, from that
            many rows earlier still.

        Examples
        --------
        >>> from xcsmix import XCSFRegressor
        >>> XCSFRegressor(seed=1).learn_many([[0.0], [1.0]], [5.0, 7.0])
        array([0., 5.])
        """
        before, targets, unanswered = self._learn_rows(X, y, weights, callback)
        return targets.decode(before, unanswered)

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        weights: Any = None,
        passes: int | None = None,
        validation: tuple[Any, Any] | None = None,
        callback: Callback | None = None,
        threads: int = 1,
    ) -> Self:
        """Forget everything, and learn a finite table in several shuffled passes.

        Under the adaptive preset two populations evolve apart and are pooled. Unless `max_rules`
        was set, it becomes 10,000 to 20,000, by the size of the table.

        Parameters
        ----------
        X, y, weights
            As for `learn_many`.
        passes : int, optional
            Under the adaptive preset each row is learned once, and the other passes evolve the
            rules over the table. By default they go on for as long as held-back rows improve,
            with a progress line on a terminal.
        validation : (X, y), optional
            Stop once the error on these rows has stopped falling, and keep the best model.
        callback : callable, optional
            As for `learn_many`.
        threads : int, default 1
            With 2, each population has a core. The result is the same.

        Examples
        --------
        >>> import numpy as np
        >>> from xcsmix import XCSFRegressor
        >>> X = np.linspace(0, 1, 200)[:, None]
        >>> model = XCSFRegressor(seed=1).fit(X, 3 * X[:, 0])
        >>> round(model.predict_one([0.5]), 1)
        1.5
        """
        if passes is not None:
            passes = check("passes", passes, Range(int, 1))
        threads = check("threads", threads, _THREADS)
        is_pair = isinstance(validation, tuple | list) and len(validation) == 2
        if validation is not None and not is_pair:
            raise TypeError("validation must be a pair (X, y)")
        parts = self._parts
        with parts.lock, batches.undone_on_error(parts):
            parts.engine.refuse_if_held("fit")
            batches.start_afresh(parts)
            table = batches.encode_table(parts, X, y, weights)
            held_out = None if validation is None else batches.encode_known(parts, *validation)
            if held_out is not None and len(held_out[0]) == 0:
                raise ValueError("validation needs at least one row")
            with (
                shown(self._progress(callback)) as progress,
                batches.counting_repeats(parts, len(table[0])),
            ):
                fitting.fit(parts.engine, table, passes, held_out, progress, threads)
            parts.engine.journal.rows = len(table[0])
            notices.refuse_endless_covering(parts)
        with parts.lock:  # a warning that is raised as an error must not undo the fit
            notices.warn_of_rows(parts)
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
        parts = self._parts
        with parts.lock:
            if not parts.engine.has_learned:
                raise ValueError("fit_mixing needs trained rules: call fit or learn_many first")
            rows, Y = batches.encode_known(parts, X, y)
            if len(rows):
                with batches.undone_on_error(parts):
                    parts.engine.fit_mixer(rows, Y)
        return self

    def compact(
        self,
        max_rules: int | None = None,
        *,
        monotone: Mapping[Hashable, int] | None = None,
        copy: bool = False,
    ) -> Self:
        """Replace the population by a few short rules that share out the inputs between them.

        They are fitted to the window's rows and to the population's predictions between those.
        Intervals and probabilities are calibrated to them. Learning may go on afterwards, and the
        population then grows again.

        Parameters
        ----------
        max_rules : int, optional
            The most rules to make. By default, the fewest that do about as well as the whole
            population. If no partition does, those are some of its own overlapping rules.
        monotone : mapping, optional
            From a numeric feature to 1 if the prediction must never fall as it grows, or to -1 if
            it must never rise. Of two classes, this is the probability of the second of `classes_`.
        copy : bool, default False
            Return a new model, and leave this one as it is.

        Examples
        --------
        >>> import numpy as np
        >>> from xcsmix import XCSFRegressor
        >>> x = np.random.default_rng(0).uniform(0, 10, 1000)
        >>> model = XCSFRegressor(seed=1).fit({"x": x}, np.where(x <= 4, 1 + 2 * x, 20 - x))
        >>> for rule in model.compact(copy=True).rules():
        ...     print(rule.condition, "->", rule.formula)
        x > 4 -> y = 20 - x
        x <= 4 -> y = 1 + 2*x
        """
        if max_rules is not None:
            max_rules = check("max_rules", max_rules, PARAMETERS["max_rules"])
        model = shallow_copy(self) if check("copy", copy, (True, False)) else self
        parts = parts_of(model)
        with parts.lock:
            parts.engine.refuse_if_held("compact")
            parts.engine.refuse_plugins("compact")
            if not parts.engine.has_learned:
                raise ValueError("compact needs rows to judge the rules by: learn some first")
            dates, directions = parts.columns.dates, directions_of(parts, monotone)
            parts.engine.replace_rules(
                lambda whole: (
                    compacted_monotone(whole, max_rules, dates, directions)
                    if directions
                    else compacted(whole, max_rules, dates)
                )
            )
        return model

    def explain(self, x: Any) -> Explanation:
        """Return the rules that match one input, with their predictions and mixing weights.

        Examples
        --------
        >>> from xcsmix import XCSFRegressor
        >>> model = XCSFRegressor.from_boxes([[0], [0]], [[1], [2]], local_model="constant")
        >>> model.fit([[0.5], [0.6], [1.5]], [1.0, 3.0, 5.0]).explain([0.5])
        2.33333, from 2 matching rules
          0.667 * 2  0 <= x0 <= 1
          0.333 * 3  0 <= x0 <= 2
        """
        with self._parts.lock:
            return explain_last(self._parts, self.predict_one(x), self._rules_in)

    def parameters_in_force(self) -> dict[str, Any]:
        """Return the value that each parameter has now, also where its default adapts.

        This is a report. To make a like model, pass on `parameters`.

        Examples
        --------
        >>> from xcsmix import XCSFRegressor
        >>> model = XCSFRegressor()
        >>> model.parameters["max_rules"], model.parameters_in_force()["max_rules"]
        (None, 5000)
        """
        with self._parts.lock:
            return {**self.parameters, **values_in_force(self._parts.engine, PARAMETERS)}

    def predict_one(self, x: Any) -> Any:
        raise NotImplementedError

    def _learn_rows(
        self, X: Any, y: Any, weights: Any, callback: Callback | None
    ) -> tuple[Floats, Any, int]:
        """Return the outputs from before each row, their targets, and how many rows had none."""
        parts = self._parts
        with parts.lock:
            unanswered = parts.engine.rows_unanswered
            before = self._learn_runs(*batches.encode_runs(parts, X, y, weights), callback)
            return before, parts.targets, unanswered

    def _learn_runs(
        self, inputs: list, targets: list, weights: Floats, callback: Callback | None
    ) -> Floats:
        parts = self._parts
        is_watched = notices.may_cover_for_ever(parts) and notices.is_review_due(
            parts, len(weights)
        )
        with batches.undone_on_error(parts, needed=is_watched):
            before = batches.learn_runs(parts, inputs, targets, weights, self._progress(callback))
            if is_watched:
                notices.refuse_endless_covering(parts)
        log_events(parts)
        notices.warn_of_rows(parts)
        return before

    def _progress(self, callback: Callback | None = None) -> Callable[[int], bool]:
        return lambda rows: callback is not None and bool(callback(self, rows))

    def _predict_row(self, x: Any) -> Floats | None:
        """Return the mixed outputs for one input, or None before any learning.

        They are scratch, so the caller holds the lock until it has read them.
        """
        parts = self._parts
        row = parts.columns.encode_row(x, False, parts.stored_inputs)[0]
        outputs = None if parts.engine.state is None else parts.engine.predict_one(row)
        if outputs is None:
            parts.columns.refuse_infinite(row)
        return outputs

    def _predict_rows(
        self, X: Any, mixing: str | Mixer | None, threads: int, spread: bool = False
    ) -> tuple[Prediction, Targets]:
        """Return the mixed outputs, with the targets that they refer to."""
        threads = check("threads", threads, _THREADS)
        parts, mixer = self._parts, None if mixing is None else _resolve(mixing)
        with parts.lock, parts.engine.mixing_by(mixer):
            rows = parts.columns.encode_rows(X, False, parts.stored_inputs)[0][0]
            targets = parts.targets
            if parts.engine.state is None:
                means = np.zeros((len(rows), targets.n_outputs))
                return Prediction(means, np.full_like(means, np.inf), np.ones(len(rows))), targets
            if len(rows) < LONG_BATCH:
                return parts.engine.predict(rows, spread=spread), targets
            if parts.engine.state.nbytes > MOST_COPIED_BYTES:
                return parts.engine.predict(rows, spread=spread, threads=threads), targets
            twin = parts.engine.checkpoint()  # which frees the model for other threads
        with twin.mixing_by(None):
            return twin.predict(rows, spread=spread, threads=threads), targets

    def _parameters(self) -> dict[str, Any]:
        return listed(self._parts.engine.options)

    def _vocabulary(self) -> Vocabulary:
        return vocabulary_of(self._parts)

    def _rules_heading(self) -> Header:
        return super()._rules_heading() | {"targets": self._parts.targets}

    def _describe_terms(self, encode: Encode) -> Header:
        parts = self._parts
        return {"features": parts.columns.to_json(encode), "targets": parts.targets.to_json(encode)}

    def _build_parts(self, header: Header, arrays: Arrays, mixer: Mixer) -> Parts[Any, Any]:
        one_hot = kind_of(type(self)) == "XCSClassifier"
        require(header["options"]["one_hot"] == one_hot, "the option one_hot is damaged")
        engine = engine_for(header["options"]).from_parts(header, arrays, mixer)
        columns = batches.as_options_say(Columns.from_json(header["features"]), engine.options)
        outputs = engine.state.sizes.outputs if engine.state else 0
        targets = targets_from_json(header["targets"], one_hot, outputs)
        engine.check_widths(columns.n_features, targets.n_outputs)
        return Parts(engine, columns, targets)
