"""Targets as the core's rows of outputs, and back. Immutable, so a refusal changes nothing."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from xcsmix._limits import MAX_MAGNITUDE, MAX_OUTPUTS
from xcsmix.core.data.records import Floats
from xcsmix.encoding.inputs import column_names, fields_of, is_placeholder
from xcsmix.encoding.labels import Encode, decode_label, encode_label
from xcsmix.encoding.room import room_for
from xcsmix.parameters.checks import Range, check


@dataclass(frozen=True)
class Numbers:
    """A regressor's targets. `shape` is one target's: () or (outputs,), or None until seen.

    Several outputs that first came as a frame or a series keep their `names`.
    """

    shape: tuple[int, ...] | None = None
    names: tuple[str, ...] = ()

    @property
    def n_outputs(self) -> int:
        return self.shape[0] if self.shape else 1

    def encode_one(self, y: Any) -> tuple[Floats | float, "Numbers"]:
        if self.shape == () and isinstance(y, float) and -MAX_MAGNITUDE <= y <= MAX_MAGNITUDE:
            return y, self
        if fields_of(y):
            return self.encode_many([y])[0]
        return self._encode(_as_floats([y]), y.keys() if hasattr(y, "keys") else ())

    def encode_many(self, y: Any) -> list[tuple[Floats, "Numbers"]]:
        fields = fields_of(y[0]) if isinstance(y, list | tuple) and y else ()
        names = self.names or (() if any(map(is_placeholder, fields)) else fields)
        if len(names) > 1 and isinstance(y, list | tuple):
            return [self._encode(_as_floats([_in_order(row, names) for row in y]), names)]
        return [self._encode(_as_floats(y), column_names(y) or ())]

    def _encode(self, values: Floats, labels: Iterable[Hashable]) -> tuple[Floats, "Numbers"]:
        names = tuple(label for label in labels if isinstance(label, str))
        names = names if len(names) > 1 and values.shape[1:] == (len(set(names)),) else ()
        if values.ndim not in (1, 2):
            raise ValueError(f"y must have shape (rows,) or (rows, outputs), not {values.shape}")
        if len(values) == 0:
            return np.empty((0, self.n_outputs)), self
        known = self if self.shape is not None else Numbers(values.shape[1:], names)
        if names and known.names and names != known.names:
            if set(names) != set(known.names):
                raise ValueError(f"y has the targets {names}, but the model has {known.names}")
            values = values[:, list(map(names.index, known.names))]
        Y = np.ascontiguousarray(values.reshape(len(values), -1))
        if Y.shape[1] != known.n_outputs:
            raise ValueError(
                f"a target has shape {values.shape[1:]}, but the model learned shape {known.shape}"
            )
        if not 1 <= Y.shape[1] <= MAX_OUTPUTS:
            raise ValueError(f"y has {Y.shape[1]} outputs; from 1 to {MAX_OUTPUTS} are allowed")
        is_usable = np.abs(Y) <= MAX_MAGNITUDE
        if not is_usable.all():
            row, column = np.argwhere(~is_usable)[0]
            raise ValueError(
                f"the target in row {row}, column {column} is {Y[row, column]}: "
                f"it must be a finite number, at most {MAX_MAGNITUDE:g} in size"
            )
        return Y, known

    def encode_known(self, y: Any) -> Floats:
        return self.encode_many(y)[0][0]

    def decode(self, outputs: Floats, unanswered: int = 0) -> np.ndarray:
        return outputs if self.shape else outputs[:, 0]

    def to_json(self, encode: Encode = encode_label) -> Any:
        return None if self.shape is None else list(self.names or self.shape)

    @classmethod
    def from_json(cls, record: Any) -> "Numbers":
        if record is None:
            return cls()
        is_named = isinstance(record, list) and all(isinstance(name, str) for name in record)
        if is_named and 1 < len(set(record)) == len(record) <= MAX_OUTPUTS:
            return cls((len(record),), tuple(record))
        if not isinstance(record, list) or len(record) > 1:
            raise ValueError("the shape of the targets is damaged")
        return cls(tuple(check("outputs", size, Range(int, 1, MAX_OUTPUTS)) for size in record))


@dataclass(frozen=True)
class Classes:
    """A classifier's labels, in the order of first sight, which is the order of the outputs."""

    labels: tuple[Hashable, ...] = ()
    spare: int = 0  # outputs after those: see `room`

    @property
    def n_outputs(self) -> int:
        return len(self.labels) + self.spare

    def with_outputs(self, outputs: int) -> "Classes":
        """Take up the spare outputs of a saved model, as far as it can have any."""
        most = room_for(len(self.labels), MAX_OUTPUTS) - len(self.labels)
        return Classes(self.labels, min(max(outputs - len(self.labels), 0), most))

    @cached_property
    def sorted_order(self) -> list[int]:
        """The outputs by sorted label, or by first sight if the labels cannot be sorted."""
        labels: Any = self.labels
        try:
            return sorted(range(len(labels)), key=labels.__getitem__)
        except TypeError:
            return list(range(len(labels)))

    @cached_property
    def array(self) -> np.ndarray:
        """The labels, with a dtype of their own if they are all of one plain type."""
        kinds = {type(label) for label in self.labels}
        if len(kinds) == 1 and kinds <= {bool, int, float, str}:
            natural = np.array(self.labels)
            if all(a == b for a, b in zip(natural.tolist(), self.labels, strict=True)):
                return natural
        return np.fromiter(self.labels, object, len(self.labels))

    @cached_property
    def output_of(self) -> dict[Hashable, int]:
        return {label: output for output, label in enumerate(self.labels)}

    def encode_one(self, y: Any) -> tuple[Floats, "Classes"]:
        known = self.including(y, 0)
        target = np.zeros((1, known.n_outputs))
        target[0, known.output_of[y]] = 1.0
        return target, known

    def encode_many(self, y: Any) -> list[tuple[Floats, "Classes"]]:
        """Return one-hot rows, in runs that each start where a class first appears."""
        runs: list[tuple[list[int], Classes]] = [([], self)]
        outputs, known = runs[0]
        for row, label in enumerate(_as_labels(y)):
            grown = known.including(label, row)
            if grown is not known:
                outputs, known = [], grown
                runs.append((outputs, known))
            outputs.append(known.output_of[label])
        return [(_one_hot(outputs, known.n_outputs), known) for outputs, known in runs]

    def encode_known(self, y: Any) -> Floats:
        """Return one-hot rows; an unknown class gets a row of zeros."""
        Y = _one_hot([self.output_of.get(label, -1) for label in _as_labels(y)], self.n_outputs + 1)
        return np.ascontiguousarray(Y[:, :-1])

    def decode(self, outputs: Floats, unanswered: int = 0) -> np.ndarray:
        """Return the likeliest labels, with None for the first `unanswered` rows."""
        if not self.labels:
            return np.full(len(outputs), None)
        order = self.sorted_order  # so that a tie goes as it does in `predict_proba`
        labels = self.array[order][outputs[:, order].argmax(axis=1)]
        if unanswered:
            labels = labels.astype(object)
            labels[:unanswered] = None
        return labels

    def to_json(self, encode: Encode = encode_label) -> Any:
        return list(map(encode, self.labels))

    @classmethod
    def from_json(cls, record: Any) -> "Classes":
        labels = tuple(map(decode_label, record))
        if not isinstance(record, list) or not len(set(labels)) == len(labels) <= MAX_OUTPUTS:
            raise ValueError("the list of classes is damaged")
        return cls(labels)

    def including(self, label: Any, row: int) -> "Classes":
        try:
            if label in self.output_of:
                return self
        except TypeError:
            raise TypeError(f"the label in row {row} is not hashable: {label!r}") from None
        label = label.item() if isinstance(label, np.number | np.bool_ | np.str_) else label
        is_missing = label is None or type(label).__name__ == "NAType" or label != label
        if is_missing or (isinstance(label, float) and not math.isfinite(label)):
            raise ValueError(f"the label in row {row} is missing or not finite: {label!r}")
        if len(self.labels) == MAX_OUTPUTS:
            raise ValueError(
                f"the label {label!r} in row {row} would pass the limit of {MAX_OUTPUTS} classes; "
                "is the target a number to be predicted by regression?"
            )
        return Classes((*self.labels, label)).with_outputs(
            self.n_outputs if self.spare else MAX_OUTPUTS
        )


Targets = Numbers | Classes


def targets_from_json(record: Any, one_hot: bool, outputs: int = 0) -> Targets:
    return Classes.from_json(record).with_outputs(outputs) if one_hot else Numbers.from_json(record)


def _in_order(row: Any, names: tuple[str, ...]) -> Any:
    """Put the fields of a named tuple in the order of the targets' names."""
    fields = fields_of(row)
    if not fields or any(map(is_placeholder, fields)):
        return row
    if set(fields) != set(names):
        raise ValueError(f"y has the targets {fields}, but the model has {names}")
    return [getattr(row, name) for name in names]


def _as_floats(y: Any) -> Floats:
    if isinstance(y, np.ndarray) and hasattr(y, "mask"):
        return np.where(np.ma.getmaskarray(y), np.nan, _as_floats(np.asarray(y)))
    if isinstance(y, list | tuple) and np.ma.MaskedArray in map(type, y):
        y = [row.tolist() if np.ma.isMaskedArray(row) else row for row in y]
    try:
        values = np.asarray(y)
    except ValueError:
        raise ValueError("the rows of y differ in length") from None
    if values.dtype.kind in "biuf":
        return values.astype(np.float64, copy=False)
    numbers = np.empty(values.shape)
    for place, value in np.ndenumerate(np.asarray(y, dtype=object)):
        try:
            if isinstance(value, str | bytes) or values.dtype.kind in "mMc":
                raise TypeError
            is_missing = value is None or type(value).__name__ == "NAType"
            numbers[place] = math.nan if is_missing else float(value)
        except (TypeError, ValueError, OverflowError):
            row = place[0] if place else 0
            raise TypeError(f"the target in row {row} is not a number: {value!r}") from None
    return numbers


def _as_labels(y: Any) -> list[Any]:
    if hasattr(y, "shape"):
        if len(y.shape) == 2 and y.shape[1] == 1:
            y = (y if np.ma.isMaskedArray(y) else np.asarray(y))[:, 0]
        if len(y.shape) != 1:
            raise ValueError(f"y must hold one label a row, but has shape {y.shape}")
    if isinstance(y, str | bytes) or not hasattr(y, "__iter__"):
        raise TypeError(f"y must be a sequence of labels, not {y!r}")
    if hasattr(y, "to_pylist"):  # pyarrow iterates over scalars of its own
        return y.to_pylist()
    return y.tolist() if isinstance(y, np.ndarray) and y.dtype.kind in "biufU" else list(y)


def _one_hot(outputs: list[int], width: int) -> Floats:
    Y = np.zeros((len(outputs), width))
    Y[np.arange(len(outputs)), np.array(outputs, int)] = 1.0
    return Y
