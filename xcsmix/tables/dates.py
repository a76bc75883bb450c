"""Dates as seconds since 1970, as the learners take them, and times of day as seconds.

A date with no time zone is taken as UTC, so the machine's own zone never matters.
"""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

DATE_ORDERS = ("dmy", "mdy", "ymd")
_MONTH_NAMES = "january february march april may june july august september october november"
MONTHS = {
    spelling: number
    for number, name in enumerate([*_MONTH_NAMES.split(), "december"], start=1)
    for spelling in (name, name[:3], name[:4])
}
_EPOCH = datetime(1970, 1, 1)
# ISO 8601 would take the minutes of 18.30 for a fraction.
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?!.\d\d\.)|\d{8}(?:$|[T:_ ]\d|-\d{4}(?:\d\d)?$)|\d{4}-W\d\d")
_DIGITS = re.compile(r"(?P<day>\d{8}|\d{6})(?:[T:_ ]?(?P<time>\d\d(?::?\d\d){0,2}))?", re.ASCII)
_DOTTED_DATE = re.compile(r"\d+\.\d+\.\d")
MONTH_AFTER_NUMBER = re.compile(r"\d[-/. ]+[a-zA-Z]{3,9}[-/., ]+\d")
_QUARTER_OR_MONTH = re.compile(r"(?P<year>\d{4})[- ]?(?:Q(?P<quarter>[1-4])|M(?P<month>\d\d))")
_QUARTER_FIRST = re.compile(r"^(Q[1-4])[- /](\d{4})$")
# Other ways to write a moment, and each as `_DATE` reads it: C's, SAS's, and a file name's.
_RESPELLINGS = {
    re.compile(r"^(\w{3} \w{3}) +(\d\d?) (\d\d:\S+(?: \S+)?) (\d{4})$"): r"\1 \2 \4 \3",
    re.compile(r"^(\d\d)([a-zA-Z]{3})(\d{4})"): r"\1 \2 \3",
    re.compile(
        r"^(\d{4})\W(\d\d)\W(\d\d)[-_T ](\d\d)[-_:](\d\d)[-_:](\d\d)$"
    ): r"\1-\2-\3 \4:\5:\6",
}
_TIME = r"(?P<hour>\d{1,2})(?P<gap>[:.])(?P<minute>[0-5]\d)"
_TIME += r"(?:(?P=gap)(?P<second>[0-5]\d(?:[.,]\d+)?))?"
_TIME += r"\s?(?P<half>[ap]m)?"
_CLOCK = re.compile(_TIME, re.ASCII | re.IGNORECASE)
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<first>\d{1,4}|[a-z]{3,9})(?P<mark>[-/. ]) ?(?P<second_part>\d{1,4}|[a-z]{3,9})"
    r"(?:(?:(?P=mark)|, ) ?(?P<third>\d{1,4}))?"
    rf"(?:(?:t|,? +|:)(?P<time>{_TIME}) ?(?:z|utc|gmt)?(?P<zone>[-+]\d\d:?\d\d)?)?",
    re.ASCII | re.IGNORECASE,
)


def parse_time(cell: str) -> float | None:
    """Read 13:30, 13.30.05 or 1:30 pm as seconds after midnight, or return None."""
    match = _CLOCK.fullmatch(cell.strip())
    if match is None or (match["gap"] == "." and not (match["second"] or match["half"])):
        return None
    return _clock_seconds(match)


def _clock_seconds(match: re.Match[str]) -> float | None:
    hour = int(match["hour"])
    if match["gap"] == "." and hour > 24:
        return None
    if match["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + 12 * (match["half"].lower() == "pm")
    seconds = float((match["second"] or "0").replace(",", "."))
    return 3600 * hour + 60 * int(match["minute"]) + seconds


def parse_date(cell: str, order: str) -> float | None:
    """Read a date, with or without a time, as seconds since 1970, or return None.

    `order` decides only what the cell leaves open, as 01/02/2024 does and 2024-02-01 does not.
    """
    text = cell.strip()
    try:
        seconds = _iso_seconds(text)
        return _written_seconds(text, order) if seconds is None else seconds
    except (ValueError, OverflowError):
        return None


def orders_for(cell: str) -> tuple[str, ...]:
    """Return the orders that a date may be in. Nobody writes the month first with full stops."""
    if len({parse_date(cell, order) for order in DATE_ORDERS}) == 1:
        return ()
    is_month_second = _DOTTED_DATE.match(cell.strip()) or MONTH_AFTER_NUMBER.search(cell)
    return ("dmy", "ymd") if is_month_second else DATE_ORDERS


def parse_iso_dates(cells: Sequence[str]) -> np.ndarray | None:
    """Read a whole column as `parse_date` would, if all its cells are in ISO 8601."""
    seconds = list(map(_iso_seconds, cells))
    return None if None in seconds else np.array(seconds)


def _iso_seconds(text: str) -> float | None:
    if not _ISO.match(text):
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment.timestamp() if moment.tzinfo else (moment - _EPOCH).total_seconds()


def _written_seconds(text: str, order: str) -> float | None:
    if digits := _DIGITS.fullmatch(text.removesuffix(".0")):
        return _digit_seconds(digits["day"], (digits["time"] or "").replace(":", ""), order)
    period = _QUARTER_OR_MONTH.fullmatch(_QUARTER_FIRST.sub(r"\2\1", text))
    if period:
        text = f"{period['year']}-{int(period['month'] or 3 * int(period['quarter']) - 2):02}"
    respelled = (each.sub(usual, text) for each, usual in _RESPELLINGS.items() if each.match(text))
    match = _DATE.fullmatch(text) or _DATE.fullmatch(next(respelled, ""))
    if match is None:
        return None
    parts = [part.lower() for part in match.group("first", "second_part", "third") if part]
    order = _order_of(parts, match["mark"], order)
    time = _clock_seconds(match) if match["time"] else 0.0
    if not order or time is None or time > 24 * 3600:
        return None
    named = dict(zip(order, parts, strict=True))
    month = MONTHS.get(named["m"]) or int(named["m"])
    midnight = datetime(_year(named["y"]), month, int(named.get("d", 1)), tzinfo=UTC)
    return midnight.timestamp() + time - _zone_seconds(match["zone"])


def _digit_seconds(day: str, time: str, order: str) -> float | None:
    """Read 20190301, 01032019 or 190301. No month is 13 or more, as a century is."""
    if len(day) == 8 and day[4:6] <= "12":
        order = "ymd"
    first = len(day) - 4 if order == "ymd" else 2
    parts = dict(zip(order, (day[:first], day[first : first + 2], day[first + 2 :]), strict=True))
    clock = [int(time[at : at + 2]) for at in range(0, len(time), 2)]
    hour, minute, second = [*clock, 0, 0, 0][:3]
    moment = datetime(_year(parts["y"]), int(parts["m"]), int(parts["d"]), 0, minute, second)
    return (moment - _EPOCH).total_seconds() + 3600 * hour if hour <= 24 else None


def _order_of(parts: list[str], mark: str, order: str) -> str:
    """Say which part is the day, the month and the year; nothing if this is no date."""
    years = [len(part) == 4 and part.isdigit() for part in parts]
    named_month = not all(map(str.isdigit, parts))
    if mark == " " and not named_month:
        return ""
    if len(parts) == 2:
        if years[0] and mark != "." and len(parts[1]) >= 2 and _is_likely_year(parts[0]):
            return "ym"
        return "my" if years[1] and parts[0] in MONTHS else ""
    if years[0]:
        return "ymd"
    if parts[0] in MONTHS:
        return "mdy"
    if named_month:
        return "ymd" if order == "ymd" and not years[2] else "dmy"
    if mark == "." and not years[2] and min(map(len, parts)) < 2:
        return ""  # A version, such as 1.2.10.
    return order


def _is_likely_year(digits: str) -> bool:
    """Beside a month alone, other numbers are more often codes, such as the account 1010-01."""
    return "1500" <= digits < "2200"


def _year(digits: str) -> int:
    if len(digits) == 2:  # The POSIX rule.
        return int(digits) + (1900 if int(digits) >= 69 else 2000)
    if len(digits) != 4:
        raise ValueError("a year has two digits or four")
    return int(digits)


def _zone_seconds(zone: str | None) -> int:
    if zone is None:
        return 0
    return (3600 * int(zone[1:3]) + 60 * int(zone[-2:])) * (-1 if zone[0] == "-" else 1)
