"""From a user's batch to the engine, as runs of rows in which no feature or class is new."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from xcsmix._left_out import LeftOut
from xcsmix.core.data.records import Floats
from xcsmix.encoding.blocks import joined
from xcsmix.encoding.columns import Columns
from xcsmix.encoding.inputs import are_mappings
from xcsmix.encoding.targets import Classes, Targets
from xcsmix.encoding.weights import encode_weights
from xcsmix.engine.supervised import CHUNK, SupervisedEngine
from xcsmix.learners.notices import is_review_due, review_keys, review_room, review_sizes
from xcsmix.learners.parts import Parts
from xcsmix.parameters.feature_weights import hints_for
from xcsmix.rules.public.provenance import Provenance
from xcsmix.rules.public.tally import Tally

TableParts = Parts[SupervisedEngine, Any]


def new_columns(options: dict[str, Any]) -> Columns:
    boxes = options.get("boxes")
    return as_options_say(Columns.positional(len(boxes[0][0])) if boxes else Columns(), options)


def as_options_say(columns: Columns, options: dict[str, Any]) -> Columns:
    return replace(columns, absent_is_zero=options["absent"] == "zero")


def start_afresh(parts: TableParts) -> None:
    parts.engine.forget()
    parts.columns, parts.next_notice = new_columns(parts.engine.options), 0
    parts.targets, parts.provenance = type(parts.targets)(), Provenance()
    parts.left_out = LeftOut()


def encode_runs(parts: TableParts, X: Any, y: Any, weights: Any) -> tuple[list, list, Floats]:
    """Check a batch, and return the runs of its inputs, those of its targets, and its weights."""
    X = list(X) if isinstance(X, Iterator) else X
    inputs, targets = (
        parts.columns.encode_rows(X, True, parts.stored_inputs),
        parts.targets.encode_many(y),
    )
    _check_lengths(*(sum(len(block) for block, _ in runs) for runs in (inputs, targets)))
    first_row = 0
    for block, columns in inputs:
        check_bits(parts, block, columns, first_row)
        first_row += len(block)
    weights = encode_weights(weights, first_row)
    if is_review_due(parts, first_row):
        review_sizes(parts, inputs, targets)
        if are_mappings(X):
            review_keys(parts, X, inputs)
    if inputs[-1][1].is_full:
        review_room(parts, X, inputs[-1][1])
    return inputs, targets, weights


def encode_table(parts: TableParts, X: Any, y: Any, weights: Any) -> tuple[Floats, Floats, Floats]:
    """Encode the rows that have weight at the table's final widths, and give the model those."""
    inputs, targets, weights = encode_runs(parts, X, y, weights)
    counts = weights > 0
    if len(counts) == 0:
        raise ValueError("fit needs at least one row")
    if not counts.any():
        raise ValueError("fit needs a row that counts, but every weight is zero")
    columns, known = inputs[-1][1].without_spares(), targets[-1][1]
    known = known.with_outputs(0) if isinstance(known, Classes) else known
    rows, width = joined(inputs, columns), known.n_outputs
    del inputs  # a wide table's copies are most of the memory
    Y = np.concatenate([np.pad(run, ((0, 0), (0, width)))[:, :width] for run, _ in targets])
    _shape_for(parts, columns, known, rows[counts.argmax()].copy())
    parts.provenance.tally.add(rows, Y, weights, columns, known)
    return rows if counts.all() else rows[counts], Y[counts], weights[counts]


def encode_known(parts: TableParts, X: Any, y: Any) -> tuple[Floats, Floats]:
    """Encode rows to be scored, not learned."""
    rows = parts.columns.encode_rows(X, False, parts.stored_inputs)[0][0]
    Y = parts.targets.encode_known(y)
    _check_lengths(len(rows), len(Y))
    return rows, Y


def check_bits(parts: TableParts, rows: Floats, columns: Columns, first_row: int = 0) -> None:
    if parts.engine.options["condition"] != "ternary":
        return
    rows = np.atleast_2d(rows)
    for row, column in np.argwhere((rows != 0) & (rows != 1) & ~np.isnan(rows))[:1]:
        raise ValueError(
            f"ternary conditions need features of two values, 0 and 1, but row "
            f"{first_row + row}, column {columns.keys[column]!r} is {rows[row, column]:g}"
        )


def learn_runs(
    parts: TableParts,
    inputs: list,
    targets: list,
    weights: Floats,
    on_progress: Callable[[int], bool],
) -> Floats:
    """Learn until `on_progress` returns true. Return the predictions from before each row."""
    before = np.zeros((sum(len(block) for block, _ in inputs), targets[-1][1].n_outputs))
    done = 0
    # The rows have been checked, so only growth or a user's code can fail. A copy is not free.
    may_fail = len(inputs) > 1 or len(targets) > 1 or not parts.engine.mixer.is_built_in
    may_fail |= parts.engine.has_plugins
    with undone_on_error(parts, needed=may_fail):
        for X, columns, Y, known in _chunks(inputs, targets):
            earlier = parts.targets
            _shape_for(parts, columns, known, X[0])
            if isinstance(known, Classes) and len(known.labels) > len(earlier.labels):
                parts.engine.journal.note_class(len(earlier.labels))
            rows = slice(done, done + len(X))
            before[rows, : Y.shape[1]] = parts.engine.learn(X, Y, weights[rows], done)
            parts.provenance.tally.add(X, Y, weights[rows], columns, known)
            if isinstance(known, Classes):  # Room for a class must not give away that it will come.
                before[rows, len(known.labels) :] = before[done, len(earlier.labels) :] = 0.0
            done += len(X)
            if on_progress(done):
                break
    return before[:done, : parts.targets.n_outputs]


@contextmanager
def undone_on_error(parts: TableParts, needed: bool = True) -> Iterator[None]:
    """Put the model back if the block raises. Ctrl-C is no error: it keeps what was learned."""
    checkpoint = parts.engine.checkpoint() if needed else None
    provenance = parts.provenance
    if needed:
        provenance = replace(provenance, tally=Tally(provenance.tally.entries.items()))
    before = parts.columns, parts.targets, provenance, parts.next_notice
    try:
        yield
    except Exception:
        if checkpoint is not None:
            parts.engine.restore(checkpoint)
            parts.columns, parts.targets, parts.provenance, parts.next_notice = before
        raise


@contextmanager
def counting_repeats(parts: TableParts, rows: int) -> Iterator[None]:
    """Note how many of a fit's steps went over its rows again, also if Ctrl-C ends it."""
    try:
        yield
    finally:
        repeats = max(int(parts.engine.ready_state.stream.time) - rows, 0)
        parts.provenance = replace(parts.provenance, repeats=repeats)


def _shape_for(parts: TableParts, columns: Columns, targets: Targets, first: Floats) -> None:
    if parts.engine.state is None or columns is not parts.columns or targets is not parts.targets:
        hints = _hints(parts, columns)
        engine = parts.engine.grown_to(list(map(len, columns.categories)), targets.n_outputs, first)
        if hints is not None:
            for own in (engine, engine.answering):  # which differ under a delay
                own.ready_state.arrays["relevance.hint"][: len(hints)] = hints
        parts.engine, parts.columns, parts.targets = engine, columns, targets


def _hints(parts: TableParts, columns: Columns) -> Floats | None:
    """Only the keys of sparse rows may be named before they have come."""
    pairs = parts.engine.options["feature_weights"]
    if not pairs or (parts.engine.state is not None and columns.names == parts.columns.names):
        return None
    if pairs[0][0] is None and not columns.ordered and parts.engine.state is None:
        raise ValueError("the rows' features have no order, so give feature_weights by name")
    may_come_later = columns.absent_is_zero or parts.engine.state is not None
    if parts.engine.state is not None and pairs[0][0] is None:  # later features have no weight
        pairs = [[key, weight] for key, (_, weight) in zip(columns.keys, pairs, strict=False)]
    return hints_for(pairs, columns.positions, may_come_later)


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
