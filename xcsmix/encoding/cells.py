"""What one value of a feature is: a number, a text, or missing."""

import datetime
import math
import re
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np


class NumbersAsTextWarning(UserWarning):
    """A feature's categories are whole numbers, few enough to be learned one by one."""


def read_cell(value: Any) -> float | str:
    """Return text as a `str`, a number or time as a `float`, and a missing value as NaN."""
    if type(value) is float or type(value) is str:
        return value
    if isinstance(value, int | float):
        return _to_float(value)
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return math.nan
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64):
        return float(to_seconds(_to_numpy_time(value)))
    if isinstance(value, datetime.time):
        return 3600.0 * value.hour + 60 * value.minute + value.second + value.microsecond / 1e6
    if isinstance(value, Real | Decimal | np.bool_):
        return _to_float(value)
    if type(value).__name__ == "Period":
        return read_cell(value.start_time)
    if type(value).__name__ == "Interval":  # pd.cut's category
        return re.sub(r"\.0(?=[,)\]])", "", str(value))  # One gap makes floats of whole bounds.
    if hasattr(value, "as_py"):  # pyarrow's scalars
        return read_cell(value.as_py())
    if isinstance(value, np.ndarray) and value.ndim == 0 and value.dtype != object:
        return read_cell(value[()])
    # scikit-learn's checks look for this wording.
    raise TypeError(f"the argument must be a string or a number, not {type(value).__name__}")


def is_date(value: Any) -> bool:
    return isinstance(value, datetime.date | np.datetime64) or type(value).__name__ == "Period"


def to_seconds(times: np.ndarray) -> np.ndarray:
    """Return durations in seconds, and dates in seconds since 1970 began in UTC."""
    if times.dtype.kind == "M":
        times = times.astype("datetime64[us]") - np.datetime64(0, "us")
    return times.astype("timedelta64[us]") / np.timedelta64(1, "s")


def number_as_text(number: float) -> str:
    """Name the category of a number in a text column, so that 3, 3.0 and "3" are one."""
    return repr(number).removesuffix(".0")


def as_category(value: Any) -> float | str:
    """Return a value as the text of its category, or NaN if it is missing."""
    cell = read_cell(value)
    return number_as_text(cell) if isinstance(cell, float) and cell == cell else cell


def _to_float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def _to_numpy_time(value: Any) -> np.ndarray:
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    if isinstance(value, datetime.date):
        return np.array(value, dtype="datetime64[us]")
    if isinstance(value, datetime.timedelta):
        return np.array(value, dtype="timedelta64[us]")
    return np.asarray(value)
