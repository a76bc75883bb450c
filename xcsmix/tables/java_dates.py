"""Dates under a pattern of Java's SimpleDateFormat, as ARFF declares them."""

import re
from datetime import UTC, datetime, timedelta

from xcsmix.tables.dates import MONTHS
from xcsmix.tables.options import quoted

_PART = re.compile(r"'((?:[^']|'')+)'|''|([a-zA-Z])\2*|.", re.DOTALL)
_NUMBERS = "yYMLdDHkKhmsSu"
_WORDS = {
    **dict.fromkeys("MLE", "[a-z]+"),
    "a": "[ap]m",
    **dict.fromkeys("zZX", r"(?:gmt|utc)?[-+]\d\d?(?::?\d\d)?|[a-z][a-z ]*"),
}
_SAME_FIELD = str.maketrans("YLZX", "yMzz")
_OFFSET = re.compile(r"(?:GMT|UTC)?([-+])(\d\d?):?(\d\d)?")
# Hours east of Greenwich, as Java has them in English. Other names, such as IST, serve many zones.
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONES |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_YEARS_AHEAD = 20


class _UnknownZone(ValueError):
    pass


class DatePattern:
    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        self._fields: list[str] = []
        self._unread = ""
        self._has_short_years = False
        expression = _PART.sub(self._translate, pattern)
        self._expression = re.compile(expression, re.ASCII | re.IGNORECASE)

    def to_iso(self, cell: str) -> str:
        """Return the moment in ISO 8601, or the cell as it is if it does not fit."""
        try:
            return self._moment(cell).isoformat()
        except (ValueError, OverflowError):
            return cell

    def describe_misfit(self, cell: str) -> str:
        pattern = f"the pattern {quoted(self._pattern)}"
        if self._unread:
            return f"the letter {self._unread} of {pattern} is not read; write year, month and day"
        try:
            self._moment(cell)
        except _UnknownZone as zone:
            return f"the time zone {zone} is not known; write its offset, as in GMT+02:00"
        except (ValueError, OverflowError):
            pass
        return f"{quoted(cell)} is not a date of {pattern}"

    def _translate(self, part: re.Match[str]) -> str:
        letter, count = part[2], len(part[0])
        if letter is None:
            return re.escape((part[1] or part[0]).replace("''", "'"))
        self._fields.append(letter.translate(_SAME_FIELD))
        self._has_short_years |= letter in "yY" and count <= 2
        if letter in _WORDS and (letter not in _NUMBERS or count > 2):
            return f"({_WORDS[letter]})"
        if letter not in _NUMBERS:
            self._unread = letter  # Weeks, for one, start where the writer's locale says.
        touches_next = part.string[part.end() : part.end() + 1] in tuple(_NUMBERS)
        return rf" ?(\d{{{count}}})" if touches_next else r" ?(\d{1,9}+)"

    def _moment(self, cell: str) -> datetime:
        match = self._expression.fullmatch(cell.strip())
        if match is None or self._unread:
            raise ValueError
        fields = dict(zip(self._fields, match.groups(), strict=True))
        year, month = fields.get("y", "1970"), fields.get("M", "1")
        hour = int(fields.get("H") or fields.get("K", 0)) + int(fields.get("k", 0)) % 24
        hour += int(fields.get("h", 0)) % 12
        hour += 12 * (fields.get("a", "").lower() == "pm" and hour < 12)
        moment = datetime(
            int(year) + 2000 * (is_short := self._has_short_years and len(year) == 2),
            MONTHS.get(month.lower()) or int(month),
            int(fields.get("d", 1)),
            hour,
            int(fields.get("m", 0)),
            int(fields.get("s", 0)),
            int(fields.get("S", "").zfill(3).ljust(6, "0")[:6]),
        )
        if is_short:
            today = datetime.now(UTC)
            if (moment.year - _YEARS_AHEAD, *moment.timetuple()[1:3]) > today.timetuple()[:3]:
                moment = moment.replace(year=moment.year - 100)
        if "D" in fields and "d" not in fields:
            moment = moment.replace(month=1) + timedelta(int(fields["D"]) - 1)
        return moment - _offset(fields["z"].upper()) if "z" in fields else moment


def _offset(zone: str) -> timedelta:
    if zone in _ZONES:
        return timedelta(hours=_ZONES[zone])
    if (match := _OFFSET.fullmatch(zone)) is None:
        raise _UnknownZone(quoted(zone))
    sign, hours, minutes = match.groups("0")
    return timedelta(hours=int(sign + hours), minutes=int(sign + minutes))
