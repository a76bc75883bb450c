"""Numbers as people write them: 1,234.5 or 1.234,5 or (12.50) or 20 kg."""

import math
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

DECIMAL_MARKS = (".", ",")
POWERS = {"k": 3, "K": 3, "M": 6, "B": 9}
_SUFFIX = re.compile(r"(?<=\d) ?([kKMB])(?=\)?$)")
CURRENCY = r"[A-Z]{0,2}[$€£¥₹]|(?:USD|EUR|GBP|CHF|JPY) "


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    group = r"\d{2,3}" if thousands == "," else r"\d{3}"  # India writes 12,34,567.
    grouped = rf"[1-9]\d{{0,2}}(?P<mark>[{thousands} '’])(?:{group}(?P=mark))*\d{{3}}"
    digits = rf"(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[-+]?(?:{digits})(?:[eE][-+]?\d+)?", re.ASCII)


_PATTERNS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
# Few prefixes count as units, since "A12" and "Zone 3" are categories.
_UNIT = re.compile(
    rf"[-+(]?(?P<before>{CURRENCY})? ?[-+]?[\d.,][\d.,'’ ]{{0,30}}"
    r"(?P<after>(?:[^\W\d_]|[%°$€£¥₹])[^\s()]{0,9})?\)?"
)
# A letter that may be a scale, a usual unit or a mistyped digit is no flag.
_FLAG = re.compile(
    r"(?<=\d) ?(?:[*†‡§#^]{1,3}|\([a-zA-Z]\)|\[[a-zA-Z]\]|(?![kKMBGmghxOoIl])[a-zA-Z])$"
)


def parse_number(cell: str, decimal: str, unit: str = "") -> float | None:
    """Read a finite number that has this decimal mark and perhaps this unit, or return None.

    K, M and B scale it. If the unit is one of these, the number is given in that: 500K is 0.5M.
    """
    text, power = _plain(cell), 0
    if (suffix := suffix_of(text)) and (unit in POWERS or not unit or _is_currency(unit)):
        text, power = _SUFFIX.sub("", text), POWERS[suffix] - POWERS.get(unit, 0)
    if unit and unit_of(text) == unit:
        text = text.replace(unit, "", 1).strip()
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1].strip()
    elif text.endswith("-"):
        text = "-" + text[:-1]
    match = _PATTERNS[decimal].fullmatch(text)
    if match is None:
        return None
    if match["mark"]:
        text = text.replace(match["mark"], "")
    value = float(text.replace(decimal, "."))
    if power:  # In decimal, so that 415.2K is exactly 415200.
        value = float(Decimal(repr(value)).scaleb(power))
    return value if math.isfinite(value) else None


def suffix_of(cell: str) -> str:
    """Return the K, M or B that follows a number, if there is one."""
    match = _SUFFIX.search(cell)
    return match[1] if match else ""


def split_flag(cell: str, unit: str) -> tuple[str, str]:
    """Part a number from a footnote's mark, as in 4.33* or 0.74E. Among units, a letter is one."""
    match = _FLAG.search(cell)
    if match is None or (match[0][-1].isalpha() and unit[-1:].isalpha()):
        return cell, ""
    return cell[: match.start()], match[0].strip()


def _is_currency(unit: str) -> bool:
    return re.match(CURRENCY, unit + " ") is not None


def unit_of(cell: str) -> str:
    """Return the unit or currency beside a number, if there is one."""
    text = _plain(cell)
    match = _UNIT.fullmatch(text)
    if match is None or any(pattern.fullmatch(text) for pattern in _PATTERNS.values()):
        return ""
    return (match["before"] or match["after"] or "").strip()


def parse_plain_numbers(cells: Sequence[str], decimal: str | None) -> np.ndarray | None:
    """Read a whole column at C speed, if all its cells are plain numbers or "nan".

    Where this gives an answer, `parse_number` gives the same one.
    """
    joined = "\n".join(cells)
    if not joined.isascii() or "_" in joined or (decimal != "." and "." in joined):
        return None
    if decimal == ",":
        cells = [cell.replace(",", ".") for cell in cells]
    try:
        values = np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        return None
    return None if np.isinf(values).any() else values


def _plain(cell: str) -> str:
    if cell.isascii():
        return cell.strip()
    # NFKC gives full-width digits and no-break spaces their plain forms, but must spare 10².
    plain = (c if c in "²³¹" else unicodedata.normalize("NFKC", c) for c in cell)
    return "".join(plain).replace("−", "-").strip()
