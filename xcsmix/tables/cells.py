"""Turns the cells of one column into an array."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from xcsmix._limits import MAX_MAGNITUDE
from xcsmix.tables.dates import orders_for, parse_iso_dates
from xcsmix.tables.missing_codes import CodeWatch
from xcsmix.tables.names import MISSING, folded, lacks_number, tidy
from xcsmix.tables.numbers import POWERS, parse_number, parse_plain_numbers, split_flag, suffix_of
from xcsmix.tables.options import ReadOptions, quoted
from xcsmix.tables.recognition import (
    are_digit_codes,
    are_digit_dates,
    is_readable,
    parse,
    readings,
    recognise_column,
)
from xcsmix.tables.rows import Declared, Header
from xcsmix.tables.schema import MEANINGS, Column

_REMEMBERED_CATEGORIES = 1000
_FEW_VALUES = 10
_FAR_BEYOND = 1000  # times the largest plain number


class BadCell(Exception):
    """One cell is wrong, so its row could be skipped."""


class AmbiguousCell(Exception):
    """A cell can be read in two ways, and so can others like it."""


class ColumnReader:
    """Reads a column batch after batch, and records in `column` what the cells settle."""

    def __init__(self, column: Column, place: int, header: Header, options: ReadOptions) -> None:
        declared = header.declared.get(place, Declared("empty"))
        if column.kind == "empty":
            column.kind, column.is_verbatim = declared.kind, declared.is_string
            _tell_meaning(column, options.notify)
        self.column = column
        self.place = place
        self.is_target = False
        self.is_predicting = False
        self.is_as_given = False  # An option has named its kind, so its cells are not questioned.
        self._declared = declared
        self._order = options.dates
        self._delimiter = header.delimiter
        self._notify = options.notify
        self._known = set(options.categories.get(column.name, ()))
        marks = {""} if column.is_verbatim and declared.is_string else MISSING
        self._missing = {*marks}.difference(declared.categories, self._known - {""})
        self._missing.update(map(tidy, options.missing))
        self._as_nan = dict.fromkeys(self._missing, "nan")
        # A mark such as -999 also stands for -999.0.
        self.missing_numbers = [
            value
            for word in options.missing
            if (value := parse_number(word.replace(",", "."), ".")) is not None
        ]
        self._categories: dict[str, str | None] = {}
        self._spellings = {_gist(text): text for text in options.categories.get(column.name, ())}
        self._told_of_spellings = False
        self._may_hold_numbers = False
        self._told_of_scale = False
        self._flags: set[str] = set()
        self._has_shown_scale = False
        self._largest_amount = math.inf
        learned = options.ranges.get(column.name)
        self.code_watch = CodeWatch(*learned) if learned else None

    def count_values(self, cells: Sequence[str]) -> Counter[str]:
        """Count the cells that are surely not missing."""
        joined = "".join(cells)
        counts = Counter(map(str.strip if joined.isascii() and "\0" not in joined else tidy, cells))
        words = [text for text in counts if not text[-1:].isdigit()]
        for text in [*filter(lacks_number, words), *self._missing]:
            del counts[text]
        return counts

    def recognise(self, cells: Sequence[str], counts: Counter[str]) -> None:
        """Decide the column's kind from a sample, and from what `count_values` makes of it."""
        found = recognise_column(self.column.name, counts)
        if self.column.kind == "numeric":
            found.kind = "number" if found.kind in ("text", "empty") else found.kind
        elif not counts and (self.is_target or self._declared.is_string):
            is_blank = self._missing.issuperset(map(tidy, cells))
            found.kind = "empty" if is_blank else "text"  # Categories such as "none" and "-".
        self._may_hold_numbers = found.kind == "text"
        if found.kind == "number" and self.column.kind == "empty":
            self._question_digits(found, counts)
        self.column.kind, self.column.unit = found.kind, found.unit
        _tell_meaning(self.column, self._notify)

    def _question_digits(self, found: Column, counts: Counter[str]) -> None:
        if are_digit_dates(counts, self._order):
            found.kind, meaning = "date", "dates"
        elif self._declared.is_string and are_digit_codes(counts):
            found.kind, found.unit, meaning = "text", "", "categories, since they are strings"
        else:
            return
        self._notify(
            f"the digits of {quoted(found.name)} are read as {meaning}; "
            "--numbers keeps a column as numbers"
        )

    def note_scale(self, counts: Counter[str]) -> None:
        """Learn from a sample which later cells would be on a doubtful scale."""
        if self.column.unit in POWERS:
            self._has_shown_scale = bool(counts) and all(map(suffix_of, counts.keys() - {"0"}))
            return
        whole = set(filter(str.isdecimal, counts))
        if len(whole) > _FEW_VALUES * max(1, len(counts) - len(whole)):
            self._largest_amount = _FAR_BEYOND * max(map(float, whole))

    def read(
        self, cells: Sequence[str], lines: Sequence[int]
    ) -> tuple[np.ndarray, dict[int, Exception]]:
        """Return float64 values, or objects for text, and the fault of each row that has one."""
        if self.column.kind == "empty":
            # Only the first value decides, so that it does not matter how rows are batched.
            first = list(self.count_values(cells))[:1]
            self.recognise(first, Counter(first))
        if self.column.kind == "empty":
            return np.full(len(cells), np.nan), {}
        if self.column.kind == "text":
            return self._read_text(cells, lines)
        faults: dict[int, Exception] = {}
        values = self._read_plain(cells)
        may_be_scaled = values is None or self.column.unit in POWERS
        if values is None:
            values = np.full(len(cells), np.nan)
            for row, cell in enumerate(cells):
                try:
                    values[row] = self._read_cell(tidy(cell), lines[row])
                except (BadCell, AmbiguousCell) as fault:
                    faults[row] = fault
        if self.column.kind == "number":
            if codes := self.missing_numbers + self.column.codes:
                values[np.isin(values, codes)] = np.nan
            if self.code_watch and not self.is_as_given:
                self._drop_late_codes(self.code_watch, values, lines)
            if may_be_scaled:
                faults = self._check_scale(cells, values, lines) | faults
        for row in (np.abs(values) > MAX_MAGNITUDE).nonzero()[0].tolist():
            faults[row] = BadCell(f"{quoted(cells[row])} is past the limit of {MAX_MAGNITUDE:g}")
        return values, faults

    def _drop_late_codes(self, watch: CodeWatch, values: np.ndarray, lines: Sequence[int]) -> None:
        for row, code in watch.drop_codes(values):
            self.column.codes.append(code)
            self._tell(
                lines[row],
                f"{code:.15g} lies far from the earlier values, so it counts as missing; "
                "--numbers keeps a column as it is",
            )

    def _check_scale(
        self, cells: Sequence[str], values: np.ndarray, lines: Sequence[int]
    ) -> dict[int, Exception]:
        """12B may be a house, and 950 after 1.2K and 3.4K may or may not be in thousands."""
        unit = self.column.unit if self.column.unit in POWERS else ""
        faults: dict[int, Exception] = {}
        if not unit and not any(map("".join(cells).__contains__, POWERS)):
            return faults
        for row, (cell, value) in enumerate(zip(map(tidy, cells), values.tolist(), strict=True)):
            if not abs(value) > 0 or (suffix := suffix_of(cell)) == unit:
                continue
            if self._has_shown_scale and not suffix:
                faults[row] = BadCell(f"{quoted(cell)} lacks the {unit} of the first rows; add one")
            elif value > self._largest_amount and cell[:-1].isdecimal() and not self.is_as_given:
                faults[row] = BadCell(
                    f"{quoted(cell)} is far beyond the other numbers; give --text if the column "
                    f"holds categories, or --numbers if it means {value:,.12g}"
                )
            elif not self._told_of_scale:
                self._told_of_scale = True
                why = ", the unit of the first rows" if unit else ""
                self._tell(lines[row], f"{quoted(cell)} is read as {value:,.12g}{unit}{why}")
        return faults

    def _read_plain(self, cells: Sequence[str]) -> np.ndarray | None:
        """The quick way for the usual column: plain numbers and gaps, or ISO dates."""
        if self.column.kind != "number":
            is_usual_date = self.column.kind == "date" and self._missing.isdisjoint(cells)
            return parse_iso_dates(cells) if is_usual_date else None
        values = parse_plain_numbers(cells, self.column.notation)
        if values is None:
            cells = list(map(str.strip, cells))
            cells = list(map(self._as_nan.get, cells, cells))
            values = parse_plain_numbers(cells, self.column.notation)
        return values

    def _lacks_number(self, text: str) -> bool:
        return text in self._missing or lacks_number(text)

    def _read_cell(self, text: str, line: int) -> float:
        if self._lacks_number(text):
            return math.nan
        describe_misfit = self._declared.describe_misfit
        if describe_misfit and parse_iso_dates([text]) is None:
            raise BadCell(describe_misfit(text))
        try:
            return self._read_number(text)
        except BadCell:
            number, flag = split_flag(text, self.column.unit)
            if self.column.kind != "number" or not (flag and is_readable(number, self.column)):
                raise
        if flag not in self._flags:
            self._flags.add(flag)
            self._tell(line, f"{quoted(text)} is read as {number}, without the flag {quoted(flag)}")
        return self._read_number(number)

    def _read_number(self, text: str) -> float:
        column = self.column
        if column.notation is not None:
            value = parse(text, column, column.notation)
            if value is None:
                raise BadCell(self._describe_stray(text))
            return value
        found = readings(text, column)
        if not found:
            raise BadCell(self._describe_stray(text))
        if len(set(found.values())) > 1:
            column.notation = self._customary_notation(text)
            return self._read_number(text)
        if len(found) == 1:
            (column.notation,) = found
        return next(iter(found.values()))

    def _customary_notation(self, text: str) -> str:
        if self.column.kind == "date":
            usual = readings(text, self.column).keys() & orders_for(text)
            if len(usual) == 1:
                return usual.pop()
            raise AmbiguousCell(
                f"{quoted(text)} does not show which part is the day; "
                "give --dates dmy, --dates mdy or --dates ymd"
            )
        if "." in text and self._delimiter != ";":
            return "."
        raise AmbiguousCell(
            f"the mark in {quoted(text)} may be a decimal mark or a thousands mark; "
            "give --decimal . or --decimal ,"
        )

    def _describe_stray(self, text: str) -> str:
        column = self.column
        if is_readable(text, column):
            option = "--dates" if column.kind == "date" else "--decimal"
            return f"{quoted(text)} does not fit this column's '{option} {column.notation}'"
        what = "finite number" if "inf" in text.lower() else column.kind
        what += f" in {column.unit}" if column.unit else ""
        return (
            f"{quoted(text)} is not a {what}; use --missing if it means no value, "
            "or --text if the column holds categories"
        )

    def _read_text(
        self, cells: Sequence[str], lines: Sequence[int]
    ) -> tuple[np.ndarray, dict[int, Exception]]:
        if len(self._categories) > _REMEMBERED_CATEGORIES:
            self._categories.clear()
        faults: dict[int, Exception] = {}
        if not self._categories.keys() >= set(cells):
            for row, cell in enumerate(cells):
                if cell not in self._categories:
                    try:
                        self._categories[cell] = self._new_category(tidy(cell), lines[row])
                    except (BadCell, AmbiguousCell) as fault:
                        faults[row] = fault
        return np.array(list(map(self._categories.get, cells)), dtype=object), faults

    def _new_category(self, text: str, line: int) -> str | None:
        if text in self._missing:
            return None
        if self._declared.categories and text not in self._declared.categories:
            raise BadCell(f"{quoted(text)} is not among the values that the file declares")
        if len(self._spellings) >= _REMEMBERED_CATEGORIES:
            return text
        if self._may_hold_numbers and is_readable(text, Column("", "number")):
            self._may_hold_numbers = False
            self._tell(
                line,
                f"{quoted(text)} counts as a category, since the column also holds "
                "words; name those with --missing if they mean no value",
            )
        other = self._spellings.setdefault(_gist(text), text)
        is_meant = self.is_as_given or text in self._known or text in self._declared.categories
        return text if other == text or is_meant else self._respelled(text, other, line)

    def _respelled(self, text: str, other: str, line: int) -> str:
        """Two spellings can both be learned as features, but would compete as classes."""
        if self.is_target:
            raise AmbiguousCell(
                f"{quoted(text)} and {quoted(other)} may be one class; spell them alike, "
                f"or give --text {quoted(self.column.name)} if they are two"
            )
        takes_other = self.is_predicting and other in self._known
        if not self._told_of_spellings:
            self._told_of_spellings = True
            fate = "count as one category" if takes_other else "count as two categories"
            self._tell(line, f"{quoted(text)} and {quoted(other)} {fate}")
        return other if takes_other else text

    def _tell(self, line: int, message: str) -> None:
        self._notify(f"line {line}, column {quoted(self.column.name)}: {message}")


def _tell_meaning(column: Column, notify: Callable[[str], None]) -> None:
    if column.kind in MEANINGS:
        notify(f"column {quoted(column.name)} is read as {MEANINGS[column.kind]}")


def _gist(category: str) -> str:
    return folded(category).rstrip(".")
