"""A feature's values as floats: a number as it is, and a category as its code."""

from typing import Any

import numpy as np

from xcsmix._limits import MAX_CATEGORIES, MAX_MAGNITUDE
from xcsmix.encoding.cells import is_date, number_as_text, read_cell
from xcsmix.encoding.features import Features
from xcsmix.encoding.inputs import NUMERIC_KINDS, Table
from xcsmix.encoding.naming import Known


def encode_column(
    features: Known, values: np.ndarray, position: int, learning: bool
) -> tuple[Any, Known]:
    """Return a column as floats, and the features after it."""
    if values.dtype.kind in NUMERIC_KINDS and not features.categories[position]:
        settles = learning and not features.numeric[position] and not np.isnan(values).all()
        return values, features.with_number(position) if settles else features
    encoded = []
    for row, value in enumerate(values.tolist()):
        number, features = encode_cell(features, value, row, position, learning)
        encoded.append(number)
    return encoded, features


def encode_cell(
    features: Known, value: Any, row: int, position: int, learning: bool
) -> tuple[float, Known]:
    """Return one value as a float, and the features after it."""
    try:
        cell = read_cell(value)
    except TypeError as error:
        raise TypeError(f"{_place(features, row, position)}: {error}") from None
    known = features.categories[position]
    if isinstance(cell, float):
        if cell != cell:
            return cell, features
        if abs(cell) > MAX_MAGNITUDE:
            raise huge_error(features, row, position, cell)
        if not known:
            if not learning or features.numeric[position]:
                return cell, features
            return cell, features.with_number(position).with_dates([position] * is_date(value))
        cell = number_as_text(cell)
    elif features.numeric[position]:
        raise ValueError(
            f"{_place(features, row, position)}: the text {cell[:60]!r} is in a numeric column. "
            "A missing value is None or NaN"
        )
    if (code := features.code_of(position, cell)) is not None:
        return code, features
    is_added = learning and len(known) < MAX_CATEGORIES
    return float(len(known)), features.with_category(position, cell) if is_added else features


def noting_dates(before: Features, after: Known, table: Table, sources: dict[int, int]) -> Known:
    """Mark the features that the table's dates have just made numeric."""
    dates = (j for j, source in sources.items() if source in table.dates)
    return after.with_dates(j for j in dates if after.numeric[j] > before.numeric[j])


def huge_error(features: Features, row: int, position: int, value: float) -> ValueError:
    return ValueError(
        f"{_place(features, row, position)}: the value is {value}, but features must be finite "
        f"and at most {MAX_MAGNITUDE:g} in size. A missing value is None or NaN"
    )


def _place(features: Features, row: int, position: int) -> str:
    return f"row {row}, column {features.keys[position]!r}"
