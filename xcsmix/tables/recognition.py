"""Recognises from a sample what a column holds, how it is written, and what task a target sets."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, pairwise

from xcsmix.tables.dates import DATE_ORDERS, parse_date, parse_time
from xcsmix.tables.numbers import (
    POWERS,
    parse_number,
    parse_plain_numbers,
    split_flag,
    suffix_of,
    unit_of,
)
from xcsmix.tables.schema import NOTATIONS, Column

_BOOLEANS = {"true": 1.0, "false": 0.0, "1": 1.0, "0": 0.0}
_FEW_VALUES = 10
_MOST_NUMBERED_CLASSES = 20
_FEW_DIGIT_STRINGS = 20
_CELLS_JUDGED = 300
_ENOUGH_VOTES = 25
_NEARLY_ALL = 0.96
_FEWEST_DIGIT_DATES = 3
_LIKELY_SECONDS = (-5.4e9, 7.3e9)  # about 1800 to 2200
_DOTTED_CLOCK = re.compile(r"\d\d?\.\d\d\.\d\d")


def parse(cell: str, column: Column, notation: str) -> float | None:
    if column.kind == "number":
        return parse_number(cell, notation, column.unit)
    if column.kind == "boolean":
        return _BOOLEANS.get(cell.lower())
    return parse_date(cell, notation) if column.kind == "date" else parse_time(cell)


def readings(cell: str, column: Column) -> dict[str, float]:
    """Return the cell's value under each notation that can read it."""
    values = {notation: parse(cell, column, notation) for notation in NOTATIONS[column.kind]}
    return {notation: value for notation, value in values.items() if value is not None}


def is_readable(cell: str, column: Column) -> bool:
    return any(parse(cell, column, notation) is not None for notation in NOTATIONS[column.kind])


def recognise_column(name: str, counts: Mapping[str, int]) -> Column:
    """Choose a column's kind from how often each cell occurs, missing cells aside."""
    if not counts:
        return Column(name)
    if parse_plain_numbers(list(counts), ".") is not None:
        return Column(name, "number")
    if _are_dotted_clocks(list(islice(counts, _CELLS_JUDGED))):
        return Column(name, "time")
    unit = Counter(map(unit_of, counts)).most_common(1)[0][0]
    if all(cell.lower() in _BOOLEANS for cell in counts):
        return Column(name, "boolean")
    kinds = [Column(name, "number", unit=unit), Column(name, "date"), Column(name, "time")]
    # What follows the first digits of 2024Q1 or 20240131T1200Z is no unit.
    for column in reversed(kinds) if any(map(str.isdigit, unit)) else kinds:
        readable = [cell for cell in counts if _shows_kind(cell, column)]
        if len(readable) <= _FEW_VALUES:  # Among a few values, 2B is a code and no two billion.
            readable = [cell for cell in readable if not _is_suffixed_code(cell, unit)]
        if _others_are_strays(readable, counts) and not _are_codes(readable, column):
            if unit in POWERS and _changes_scale(readable, unit):
                column.unit = ""
            return column
    return Column(name, "text")


def _changes_scale(cells: list[str], unit: str) -> bool:
    """950 and 1.2K lie on one scale, with K for thousands. Beside 299, 300K is in kelvins."""
    suffixes = {suffix_of(cell) for cell in cells if cell != "0"}
    if len({POWERS[suffix] for suffix in suffixes if suffix}) > 1:
        return True
    sizes = (parse_number(cell, ".", unit) for cell in cells if suffix_of(cell))
    return "" in suffixes and any(abs(size) < 10 for size in sizes if size)


def _shows_kind(cell: str, column: Column) -> bool:
    """Some cells can be read as a kind, but are more often codes, such as 12A or 10.20.30."""
    if column.kind == "time":
        return not _DOTTED_CLOCK.fullmatch(cell) and is_readable(cell, column)
    if column.kind == "date":
        return not cell.removesuffix(".0").isdigit() and is_readable(cell, column)
    if is_readable(cell, column):
        return True
    number, flag = split_flag(cell, column.unit)
    return bool(flag) and not (flag.isalpha() and number.isdigit()) and is_readable(number, column)


def _are_dotted_clocks(cells: Sequence[str]) -> bool:
    """Tell 18.30.00 from 18.03.01."""
    clocks = [c for c in cells if _DOTTED_CLOCK.fullmatch(c) and parse_time(c) is not None]
    if len(clocks) < _NEARLY_ALL * len(cells) - (len(cells) > _FEW_VALUES):
        return False
    dates = max(sum(parse_date(c, order) is not None for c in clocks) for order in DATE_ORDERS)
    hours, minutes, seconds = map(set, zip(*(cell.split(".") for cell in clocks), strict=True))
    # As dates, these would all be in the year 2000, or in one month of each year since then.
    is_regular = seconds == {"00"} or (len(minutes) == 1 and "00" in hours and len(hours) > 1)
    return dates < _NEARLY_ALL * len(clocks) or is_regular


def are_digit_dates(cells: Iterable[str], order: str | None) -> bool:
    """Tell 20190301 from other long numbers, few of which happen to be dates.

    Six digits are dates too often by chance, so they count only if their order is given.
    """
    # pandas writes whole numbers so, once one of them is missing.
    cells = [cell.removesuffix(".0") for cell in islice(cells, _CELLS_JUDGED)]
    needed = max(1 if order else _FEWEST_DIGIT_DATES, _NEARLY_ALL * len(cells))
    needed -= len(cells) > _FEW_VALUES  # such as 99991231, for no end
    cells = [cell for cell in cells if cell.isdigit() and len(cell) >= (6 if order else 8)]
    if len(cells) < needed:
        return False
    low, high = _LIKELY_SECONDS
    return any(
        sum(low < (parse_date(cell, each) or low) < high for cell in cells) >= needed
        for each in ([order] if order else DATE_ORDERS)
    )


def are_digit_codes(cells: Iterable[str]) -> bool:
    """Whether strings of digits are codes such as 01234, and no amounts that were kept as text."""
    numbers = [
        cell for cell in cells if cell[0].isdigit() or is_readable(cell, Column("", "number"))
    ]
    if not all(map(str.isdigit, numbers)):
        return False
    is_padded = any(len(cell) > 1 and cell[0] == "0" for cell in numbers)
    return is_padded or len(numbers) <= _FEW_DIGIT_STRINGS or len(set(map(len, numbers))) == 1


def _is_suffixed_code(cell: str, unit: str) -> bool:
    return suffix_of(cell) not in ("", unit) and cell[:-1].isdigit()


def _others_are_strays(readable: list[str], counts: Mapping[str, int]) -> bool:
    rows = sum(counts.values())
    other_rows = rows - sum(counts[cell] for cell in readable)
    if len(readable) > _FEW_VALUES:
        return 2 * other_rows <= rows or len(readable) > 2 * (len(counts) - len(readable))
    # With few numbers, a frequent word is a category among others, as in 2, 4, "more".
    return 2 * other_rows <= rows and other_rows < max(_FEW_VALUES, rows / 10)


def _are_codes(cells: list[str], column: Column) -> bool:
    """Tell 1A, 2A and 4th from 20 kg and 2.5kg: letters that touch a few whole numbers."""
    stems = (cell.removesuffix(column.unit) for cell in cells)
    return column.unit.isalpha() and len(cells) <= _FEW_VALUES and all(map(str.isdigit, stems))


def vote_on_notation(cells: Iterable[str], column: Column) -> Counter[str]:
    """Count, for each notation, the cells that no other notation can read."""
    votes: Counter[str] = Counter()
    for cell in cells:
        if (column.kind == "date" or not cell.isdigit()) and len(
            found := readings(cell, column)
        ) == 1:
            votes.update(found.keys())
            if votes.total() == _ENOUGH_VOTES:
                break
    return votes


def recognise_task(counts: Counter[str], column: Column) -> str | None:
    """Take whole numbers for classes if they recur, and are two or count up from 0 or 1.

    Return None if they may as well be counts.
    """
    if column.kind != "number":
        return "classification" if column.kind in ("text", "boolean") else "regression"
    values = count_numbers(counts, column)
    distinct = sorted(values.keys() - set(column.codes))
    if not distinct or any(value % 1 for value in distinct):
        return "regression"
    counts_up = distinct[0] in (0, 1) and distinct[-1] - distinct[0] == len(distinct) - 1
    looks_numbered = len(distinct) == 2 or (counts_up and len(distinct) <= _MOST_NUMBERED_CLASSES)
    recurs = counts.total() >= 2 * len(distinct)
    if not (looks_numbered and recurs):
        return "regression"
    rows = [values[value] for value in distinct]
    has_spare_zeros = distinct[0] == 0 and len(rows) > 5 and _thin_out(rows[1:])
    return None if _thin_out(rows) or has_spare_zeros else "classification"


def _thin_out(rows: list[int]) -> bool:
    """Whether each value's rows rise to one peak and then die away, as those of counts do."""
    peak = rows.index(max(rows))
    slopes = [*pairwise(rows[peak:]), *pairwise(rows[peak::-1])]
    has_one_peak = all(far - near <= 2 * (far + near) ** 0.5 for near, far in slopes)
    is_last_rare = rows[-1] <= min(max(5, sum(rows) / 100), rows[peak] / 4)
    is_gradual = len(rows) > 2 and rows[-2] <= 0.6 * rows[peak] and rows[-1] <= rows[-2] + 2
    return has_one_peak and is_last_rare and is_gradual


def count_numbers(counts: Mapping[str, int], column: Column) -> Counter[float]:
    """Turn the counts of a column's cells into counts of its values."""
    notation = column.notation or "."
    plain = parse_plain_numbers(list(counts), notation)
    values = [parse(c, column, notation) for c in counts] if plain is None else plain.tolist()
    if plain is not None and len(set(values)) == len(values):
        return Counter(dict(zip(plain.tolist(), counts.values(), strict=True)))
    found: Counter[float] = Counter()
    for value, count in zip(values, counts.values(), strict=True):
        if value is not None:
            found[value] = found.get(value, 0) + count
    return found
