"""The features that a date offers besides itself, so that daily and weekly cycles show."""

import re
from collections.abc import Callable, Sequence

import numpy as np

_DAY = 86_400
_EPOCH_WEEKDAY = 3  # 1 January 1970 was a Thursday.
_FEWEST_MONTHS = 3


def _hour(seconds: np.ndarray) -> np.ndarray:
    return seconds % _DAY / 3600


def _weekday(seconds: np.ndarray) -> np.ndarray:
    return (seconds // _DAY + _EPOCH_WEEKDAY) % 7 + 1


def _day_of_year(seconds: np.ndarray) -> np.ndarray:
    days = (seconds // _DAY).astype("datetime64[D]")
    return (days - days.astype("datetime64[Y]")) / np.timedelta64(1, "D") + 1


PARTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "hour": _hour,
    "weekday": _weekday,
    "day_of_year": _day_of_year,
}
_PART_NAME = re.compile(rf"({'|'.join(PARTS)})\((.+)\)", re.DOTALL)


def part_name(part: str, column: str) -> str:
    return f"{part}({column})"


def split_part_name(name: object) -> tuple[str, str] | None:
    """Undo `part_name`, if this is such a name."""
    match = _PART_NAME.fullmatch(name) if isinstance(name, str) else None
    return (match[1], match[2]) if match else None


def parts_shown(seconds: Sequence[float], has_times: bool) -> list[str]:
    """Choose the parts that a sample of dates can tell apart: months have no weekday."""
    moments = np.unique(seconds)
    days = (moments // _DAY).astype("datetime64[D]")
    are_days = len(moments) >= _FEWEST_MONTHS and np.ptp(_hour(moments)) == 0
    are_months = are_days and np.diff(days).min() >= np.timedelta64(28, "D")
    # Daily rows are often written with a time of 00:00, but a slow stream may start at midnight.
    unused = {"hour": are_days or not has_times, "weekday": are_months}
    return [part for part in PARTS if not unused.get(part)]
