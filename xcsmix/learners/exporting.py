"""Handing a supervised model over: as a file without rows, as SQL, or as ONNX."""

import os
from collections.abc import Hashable
from typing import Any

import numpy as np

from xcsmix._warn import warn
from xcsmix.core.data.records import Floats
from xcsmix.encoding.columns import Columns
from xcsmix.encoding.labels import encode_label
from xcsmix.encoding.targets import Classes, Targets
from xcsmix.engine.supervised import SupervisedEngine
from xcsmix.export import differences
from xcsmix.export.expressions import evaluate
from xcsmix.export.formula import Formula, is_partition
from xcsmix.export.onnx import onnx_model
from xcsmix.export.shareable import shareable
from xcsmix.export.sources import sources_of
from xcsmix.export.sql import SqlWriter
from xcsmix.learners.base import Learner, kind_of
from xcsmix.learners.parts import Parts
from xcsmix.rules.public.evidence import Evidence
from xcsmix.rules.reader import FEWEST_ROWS, RuleReader
from xcsmix.storage.model_file import write_model_file

_NOTES = ("table", "target")  # how the command reads a file; its bookmarks are checksums of rows


class Exporting(Learner):
    _parts: Parts[SupervisedEngine, Any]

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the model for others, without its training rows, ids and rare categories.

        `xcsmix.load` opens the file. For complete rows of known categories, that model gives this
        one's predictions, intervals and sets. To resume learning exactly, use `save` instead.

        Warns
        -----
        UserWarning
            If what is left out moves the answers. It says what, and by how much.

        Examples
        --------
        >>> import pathlib, tempfile, numpy as np, xcsmix
        >>> X = np.random.default_rng(0).uniform(0, 3, (1000, 1))
        >>> model = xcsmix.XCSFRegressor(seed=1).fit(X, 1 + 2 * X[:, 0])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     model.export(pathlib.Path(folder, "shared.xcs"))
        ...     xcsmix.load(pathlib.Path(folder, "shared.xcs")).predict([[2.0]]).round(2)
        array([5.])
        """
        parts = self._parts
        with parts.lock, parts.engine.mixing_by(None):
            self._refuse_unwritable("export")
            copy = shareable(parts.engine, self._private_reader(), parts.provenance)
            targets = parts.targets
            if copy.vocabulary.labels != self._vocabulary().labels:
                targets = Classes(copy.vocabulary.labels or ())
            header = copy.header | {
                "kind": kind_of(type(self)),
                "notes": {name: parts.notes[name] for name in _NOTES if name in parts.notes},
                "provenance": copy.provenance.to_json(),
                "features": copy.vocabulary.columns.to_json(encode_label),
                "targets": targets.to_json(encode_label),
            }
            _warn_of_export(parts, self._build_parts(header, copy.arrays, parts.engine.mixer))
            write_model_file(path, header, copy.arrays, private=False)

    def to_sql(self, output: Hashable = None) -> str:
        """Return a compacted model as one SQL expression over its columns, by name.

        It equals `predict` in SQLite and DuckDB. A gap is NULL, and a date is a date, a timestamp
        or ISO 8601 text. Features without names are ``x0``, ``x1``, ...

        Parameters
        ----------
        output : optional
            Of a classifier, the class whose probability to give in place of the likeliest class.
            Of a regressor with several targets, the name or the position of one.

        Warns
        -----
        UserWarning
            If it leaves out something that moves the answers, or names a rare category.

        Examples
        --------
        >>> import sqlite3, numpy as np, xcsmix
        >>> x = np.random.default_rng(0).uniform(0, 10, 1000)
        >>> model = xcsmix.XCSFRegressor(seed=1).fit({"x": x}, np.where(x <= 4, 2 * x, 20 - x))
        >>> query = f"SELECT ROUND({model.compact(2).to_sql()}, 1) FROM (SELECT 7 AS x)"
        >>> database = sqlite3.connect(":memory:")
        >>> database.execute(query).fetchall()
        [(13.0,)]
        >>> database.close()
        """
        parts = self._parts
        with parts.lock:
            formula, labels = self._formula("to_sql"), _labels(parts.targets)
            writer = SqlWriter(parts.columns, sources_of(parts.columns, parts.notes))
            if labels is not None and output is None:
                text = writer.label(formula.place_of_class, labels)
            else:
                text = writer.text(formula.outputs[place_of_output(parts.targets, output)])
            self._warn_of_formula("the SQL", formula, writer.named)
            return text

    def to_onnx(self) -> Any:
        """Return a compacted model as an ``onnx.ModelProto``. Needs the `onnx` extra.

        Each feature is an input of its name, with a float64 or a text for each row. Numbers
        without names are one matrix, ``X``. A date is in seconds since 1970, and a gap is NaN or
        the empty text. The output is ``prediction``, or ``label`` and ``probabilities``.

        Warns
        -----
        UserWarning
            As for `to_sql`.

        Examples
        --------
        >>> import numpy as np, xcsmix
        >>> x = np.random.default_rng(0).uniform(0, 10, 1000)
        >>> graph = xcsmix.XCSClassifier(seed=1).fit({"x": x}, x > 4).compact(2).to_onnx().graph
        >>> [tensor.name for tensor in (*graph.input, *graph.output)]
        ['x', 'label', 'probabilities']
        """
        parts = self._parts
        with parts.lock:
            formula, labels = self._formula("to_onnx"), _labels(parts.targets)
            sources = sources_of(parts.columns, parts.notes)
            model, named = onnx_model(
                formula, sources, labels, labels is None and bool(parts.targets.shape)
            )
            self._warn_of_formula("the ONNX model", formula, named)
            return model

    def _private_reader(self) -> RuleReader:
        return RuleReader(self._packed(), self._parts.engine.options, self._vocabulary())

    def _refuse_unwritable(self, call: str) -> None:
        engine = self._parts.engine
        if engine.state is None or not engine.n_rules:
            raise ValueError(f"{call} needs rules: learn some rows first")
        for name in ("condition", "local_model"):
            if not isinstance(engine.options[name], str):
                raise ValueError(
                    f"{call} cannot tell what a {name} of your own computes or holds: "
                    "use a built-in one, or hand over the file from save, which holds rows"
                )

    def _formula(self, call: str) -> Formula:
        self._refuse_unwritable(call)
        parts = self._parts
        state, targets = parts.engine.ready_state, parts.targets
        if not is_partition(state):
            raise ValueError(
                f"{call} needs a few rules of which exactly one matches each row, and these "
                f"{self.n_rules:,} are not such: compact the model first, to a given size, as in "
                f"model.compact(10, copy=True).{call}()"
            )
        order = targets.sorted_order if isinstance(targets, Classes) else range(targets.n_outputs)
        return Formula(state, parts.columns, order)

    def _warn_of_formula(self, form: str, formula: Formula, named: set[tuple[int, int]]) -> None:
        parts = self._parts
        with parts.engine.mixing_by(None):
            state = parts.engine.ready_state
            X = differences.rows_to_compare(state)
            steps, answers = differences.steps_to_lasting(state, X)
        cause = "what the model has learned beside its rules since it was compacted"
        if parts.engine.options["smooth"]:
            cause = "the blending of rules near their borders"
        steps[cause] = evaluate(formula.outputs, X) - _as_given(parts.targets, answers)
        differences.warn_of(form, state, steps)
        evidence = Evidence(self._private_reader(), parts.provenance)
        is_common = {j: evidence.common_categories(j) for j in {j for j, _ in named}}
        if rare := sum(not is_common[j][code] for j, code in named):
            warn(
                f"{form} names {rare:,} categories that have fewer than {FEWEST_ROWS} rows. To "
                "leave those out, export the model, load the export, and write that one"
            )


def place_of_output(targets: Targets, output: Hashable) -> int:
    """Return the place of a class among `classes_`, or of one of a regressor's targets."""
    choices = _labels(targets)
    if choices is None:
        places = list(range(targets.n_outputs))
        if output is None and len(places) == 1:
            return 0
        names = getattr(targets, "names", ())
        choices = list(names if names and output not in places else places)
    if output not in choices:
        raise ValueError(f"output must be one of {choices!r:.200}, not {output!r:.60}")
    return choices.index(output)


def _labels(targets: Targets) -> list[Hashable] | None:
    return (
        [targets.labels[k] for k in targets.sorted_order] if isinstance(targets, Classes) else None
    )


def _as_given(targets: Targets, outputs: Floats) -> Floats:
    """Return the core's outputs as `predict` or `predict_proba` gives them."""
    if not isinstance(targets, Classes):
        return outputs
    shares = np.maximum(outputs[:, targets.sorted_order], 1e-300)
    return shares / shares.sum(axis=1, keepdims=True)


def _warn_of_export(own: Parts, copy: Parts) -> None:
    """Say how each thing that the exported `copy` lacks moves the answers for complete rows."""
    state = own.engine.ready_state
    X = differences.rows_to_compare(state)
    is_complete = ~np.isnan(X[:, : own.columns.n_known]).any(axis=1)
    X = X[is_complete] if is_complete.any() else X
    steps, answers = differences.steps_to_lasting(state, X)
    recoded, is_rare = _recoded(X, own.columns, copy.columns)
    with copy.engine.mixing_by(None):
        theirs = _as_given(copy.targets, copy.engine.predict(recoded).means)
    if (labels := _labels(own.targets)) is not None:
        by_label = dict(zip(_labels(copy.targets) or (), theirs.T, strict=True))
        theirs = np.column_stack([by_label.get(label, np.zeros(len(X))) for label in labels])
    moves = theirs - _as_given(own.targets, answers)
    is_rare |= set(labels or ()) != set(_labels(copy.targets) or ())  # which moves every row
    steps[f"the categories, classes and keys of fewer than {FEWEST_ROWS} rows"] = (
        moves * is_rare[:, None]
    )
    steps["details that could give single rows away"] = moves * ~is_rare[:, None]
    widths = None
    if labels is None and (is_judged := ~is_rare & ~np.isnan(X).any(axis=1)).any():
        widths = differences.widths(copy.engine, recoded[is_judged])
        widths -= differences.widths(own.engine, X[is_judged])
    differences.warn_of("the export", state, steps, widths)


def _recoded(X: Floats, own: Columns, theirs: Columns) -> tuple[Floats, np.ndarray]:
    """Return the rows in the export's codes, and which have a name that it does not know."""
    X, is_rare = X.copy(), np.zeros(len(X), bool)
    for j in own.text_positions:
        new, is_given = len(theirs.categories[j]), ~np.isnan(X[:, j])
        codes = [theirs.code_of(j, name) for name in own.categories[j]]
        table = np.array([new if code is None else code for code in (*codes, None)])
        X[is_given, j] = table[X[is_given, j].astype(int).clip(max=len(codes))]
        is_rare |= X[:, j] == new
    for j, key in enumerate(own.known_keys):
        if key not in theirs.positions:
            is_rare |= ~np.isnan(X[:, j]) & (X[:, j] != own.absent_row[j])
            X[:, j] = own.absent_row[j]
    return X, is_rare
