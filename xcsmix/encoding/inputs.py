"""Take apart the many kinds of row and table that people pass, without importing their makers."""

import re
from collections import Counter
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from xcsmix._limits import MAX_FEATURES
from xcsmix.encoding.cells import is_date, to_seconds
from xcsmix.encoding.labels import encode_label

NUMERIC_KINDS = "biuf"


class Table(NamedTuple):
    """An input, column by column."""

    n_rows: int
    columns: Sequence[Any]  # 1-D arrays; of a single row, the bare values
    names: Sequence[Hashable] | None = None
    ordered: bool = True  # the order of a mapping's keys means nothing
    categorical: Container[int] = ()  # the columns that the frame declares to be categories
    dates: Container[int] = ()  # the columns of dates that have already become seconds
    typed: Container[int] = ()  # the columns whose text a reader has already told from numbers


def read_row(x: Any) -> Table:
    """Read a sequence, an array, a mapping, a pandas Series or a frame of one row."""
    if isinstance(x, Mapping):
        return Table(1, list(x.values()), list(x), ordered=False)
    if isinstance(x, list | tuple):
        return Table(1, x)
    names = column_names(x)
    if names and np.ndim(x[names[0]]) == 1 and len(x) == 1:
        table = _read_named_columns(x, names, ordered=True)
        return table._replace(columns=[column[0] for column in table.columns])
    values = as_array(x)
    if values.ndim != 1:
        raise ValueError(
            f"x must be one row: a mapping, or a sequence of shape (n_features,). "
            f"Got {type(x).__name__} of shape {values.shape}"
        )
    return Table(1, values.tolist(), _distinct(x.keys()) if hasattr(x, "keys") else None)


def read_table(X: Any) -> Table | np.ndarray:
    """Read all but a list of mappings: a `Table` if the columns have names, else any array."""
    if isinstance(X, Mapping):
        return _read_named_columns(X, list(X), ordered=False)
    if hasattr(type(X), "columns") and hasattr(type(X), "collect"):
        raise TypeError("X is a lazy frame; pass X.collect()")
    if hasattr(X, "read_all"):
        raise TypeError("X is a reader of batches; pass each batch, or X.read_all()")
    if (names := column_names(X)) is not None:
        return _read_named_columns(X, names, ordered=True)
    if hasattr(X, "toarray"):
        raise TypeError("X is a sparse matrix; pass X.toarray()")
    array = as_array(X)
    if array.ndim == 1 and array.dtype == object:
        _refuse_ragged(array)
    return array


def are_mappings(X: Any) -> bool:
    return isinstance(X, Sequence) and len(X) > 0 and hasattr(X[0], "keys")


def keys_of(rows: Sequence[Any]) -> list[Hashable]:
    """Return the keys of mappings, in order of first appearance."""
    keys: dict[Hashable, None] = {}
    for index, row in enumerate(rows):
        if not hasattr(row, "keys"):
            raise TypeError(f"row 0 is a mapping, but row {index} is a {type(row).__name__}")
        keys.update(dict.fromkeys(row.keys()))
    return list(keys)


def read_mappings(rows: Sequence[Any], keys: list[Hashable]) -> Table:
    columns = [_gather([row.get(key) for row in rows]) for key in keys]
    dates = {place for place, key in enumerate(keys) if _starts_with_date(r.get(key) for r in rows)}
    return Table(len(rows), columns, keys, ordered=not isinstance(rows[0], Mapping), dates=dates)


def fields_of(row: Any) -> tuple[str, ...]:
    """Return the fields of a named tuple, and none for any other row."""
    return getattr(row, "_fields", ()) if isinstance(row, tuple) else ()


def is_placeholder(field: str) -> bool:
    """A name that is no identifier loses its spelling in a named tuple, but not its place."""
    return field.startswith("_")


def by_field(row: Any, names: Sequence[Hashable] | None) -> Any:
    """Make a mapping of a named tuple, if the model has names too. Further fields are left out."""
    fields = fields_of(row)
    if not (fields and names and any(isinstance(name, str) for name in names)):
        return row
    if fields == names:
        return dict(zip(fields, row, strict=True))
    is_in_place = len(fields) == len(names) and all(
        field == name or is_placeholder(field) for field, name in zip(fields, names, strict=True)
    )
    if is_in_place:
        return row
    lacking = [name for name in names if name not in fields]
    strangers = [field for field in fields if field not in names]
    if lacking and strangers:
        raise ValueError(
            f"the named tuple has no field {lacking[0]!r}, and the model has no feature "
            f"{strangers[-1]!r}. Use the model's names, in a mapping if need be"
        )
    return {field: value for field, value in zip(fields, row, strict=True) if field in names}


def column_names(X: Any) -> list[Hashable] | None:
    """Return the names of a frame's or a structured array's columns."""
    if isinstance(X, np.ndarray):
        return list(X.dtype.names) if X.dtype.names else None
    if hasattr(X, "column_names"):  # pyarrow's `columns` are the values.
        return _distinct(X.column_names)
    return _distinct(X.columns) if hasattr(X, "columns") else None


def as_array(values: Any) -> np.ndarray:
    """Return an array of numbers if all the values are numbers, else one of objects."""
    if isinstance(values, np.ndarray) and hasattr(values, "mask"):
        return np.where(np.ma.getmaskarray(values), np.nan, as_array(np.asarray(values)))
    if isinstance(values, list | tuple) and any(map(_is_masked, set(map(type, values)))):
        values = [as_array(item)[()] if _is_masked(type(item)) else item for item in values]
    if _is_categorical(values) and hasattr(values, "to_pylist"):
        values = values.to_pylist()  # numpy would get a category in place of each null.
    try:
        array = np.asarray(values)
    except ValueError:  # ragged
        return np.fromiter(values, dtype=object)
    if array.dtype.kind in NUMERIC_KINDS:
        return array
    if array.dtype.kind in "mM":
        return to_seconds(array)
    # From the original, because numpy turns the numbers beside a text into text.
    return np.asarray(values, dtype=object)


def name_order(name: Hashable) -> tuple[int, Any, str]:
    """Sort feature names of any type, with x2 before x10."""
    if isinstance(name, int | np.integer):
        return 0, int(name), ""
    if isinstance(name, str):
        return 1, re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name
    return 2, repr(encode_label(name)), ""


def refuse_too_many_features(count: int) -> None:
    if count > MAX_FEATURES:
        raise ValueError(f"{count:,} features are more than the limit of {MAX_FEATURES:,}")


def _is_categorical(column: Any) -> bool:
    kind = getattr(column, "dtype", None)
    if isinstance(kind, np.dtype):
        return False
    kind = getattr(column, "type", None) if kind is None else kind
    return str(kind).lower().startswith(("categor", "dictionary", "enum"))


def _is_masked(kind: type) -> bool:
    return issubclass(kind, np.ndarray) and hasattr(kind, "mask")


def _distinct(labels: Iterable[Hashable]) -> list[Hashable]:
    names = list(labels)
    if len(set(names)) < len(names):
        raise ValueError(f"column {Counter(names).most_common(1)[0][0]!r} occurs more than once")
    return names


def _read_named_columns(X: Any, names: Sequence[Hashable], ordered: bool) -> Table:
    columns = [as_array(X[name]) for name in names]
    for name, column in zip(names, columns, strict=True):
        if column.ndim != 1:
            raise ValueError(
                f"column {name!r} has shape {column.shape}, but (n_rows,) is needed. "
                "To pass a single row as X, put it in a list"
            )
        if len(column) != len(columns[0]):
            raise ValueError(
                f"column {name!r} has {len(column)} rows, but {names[0]!r} has {len(columns[0])}"
            )
    categorical = {place for place, name in enumerate(names) if _is_categorical(X[name])}
    dates = {place for place, name in enumerate(names) if _holds_dates(X[name])}
    n_rows = len(columns[0]) if columns else len(X)
    # A plain structured array is what the command's readers make, with objects for text.
    is_typed = type(X) is np.ndarray
    typed = {place for place, name in enumerate(names) if is_typed and X.dtype[name].kind == "O"}
    return Table(n_rows, columns, names, ordered, categorical, dates, typed)


def _holds_dates(column: Any) -> bool:
    if isinstance(column, list | tuple):
        return _starts_with_date(column)
    if isinstance(column, np.ndarray):
        return column.dtype.kind == "M"
    kind = str(getattr(column, "dtype", None) or getattr(column, "type", "")).lower()
    return kind.startswith(("date", "timestamp"))


def _starts_with_date(cells: Iterable[Any]) -> bool:
    return is_date(next((cell for cell in cells if cell is not None), None))


def _gather(cells: list[Any]) -> np.ndarray:
    column = as_array(cells)
    return column if column.ndim == 1 else np.fromiter(cells, dtype=object)


def _refuse_ragged(rows: np.ndarray) -> None:
    widths = [len(row) if isinstance(row, list | tuple | np.ndarray) else 1 for row in rows]
    for index, width in enumerate(widths):
        if width != widths[0]:
            raise ValueError(f"row {index} has shape ({width},), but row 0 has ({widths[0]},)")
