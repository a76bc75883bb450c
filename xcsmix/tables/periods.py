"""pandas stores a Period as a count of such periods. This gives the moment at which each starts."""

import re

import numpy as np

from xcsmix.tables.dates import MONTHS
from xcsmix.tables.options import TableError, quoted

_FREQUENCY = re.compile(r"\d*([a-zA-Z]+)(?:-([A-Z]{3}))?")
_MONTHS_IN = {"Y": 12, "A": 12, "Q": 3, "M": 1}
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
# numpy's unit for each of pandas's, which were renamed in its release 2.2.
_UNITS = {"D": "D", "h": "h", "min": "m", "s": "s", "ms": "ms", "us": "us", "ns": "ns"}
_UNITS |= {"H": "h", "T": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"}
_FIRST_WEEK_START = -10  # Week 0 ends on the last Sunday of 1969.


def period_starts(counts: np.ndarray, frequency: str) -> np.ndarray:
    """A frequency may name where its periods end, as Q-MAR and W-FRI do."""
    match = _FREQUENCY.fullmatch(frequency)
    unit, end = match.groups("") if match else ("", "")
    if unit in _MONTHS_IN:
        months = counts * _MONTHS_IN[unit] + MONTHS.get(end.lower(), 12) - 12
        return months.astype("datetime64[M]").astype("datetime64[D]")
    if unit == "W" and end in _WEEKDAYS:
        return (7 * counts + _FIRST_WEEK_START + _WEEKDAYS.index(end)).astype("datetime64[D]")
    if unit == "B":
        return np.busday_offset(np.zeros(1, "datetime64[D]"), counts)
    if unit not in _UNITS:
        raise TableError(f"periods of {quoted(frequency)} are not known; store them as timestamps")
    moments = counts.astype(f"datetime64[{_UNITS[unit]}]")
    return moments.astype("datetime64[m]") if _UNITS[unit] == "h" else moments
