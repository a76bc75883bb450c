"""Turns the cells of one column into an array."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from xcsmix._limits import MAX_MAGNITUDE
from xcsmix.tables.dates import parse_iso_dates
from xcsmix.tables.names import MISSING, folded, tidy
from xcsmix.tables.numbers import POWERS, parse_number, parse_plain_numbers, suffix_of
from xcsmix.tables.options import ReadOptions, quoted
from xcsmix.tables.recognition import is_readable, parse, readings, recognise_column
from xcsmix.tables.rows import Declared, Header
from xcsmix.tables.schema import MEANINGS, Column

# As categories these mean something, but not among numbers or dates.
_MISSING_NUMBER = frozenset(["na", "n/a", "nan", "-nan", "+nan", "nat", "null", "none", "-", "."])
_REMEMBERED_CATEGORIES = 1000


class BadCell(Exception):
    """One cell is wrong, so its row could be skipped."""


class AmbiguousCell(Exception):
    """A cell can be read in two ways, and so can others like it."""


class ColumnReader:
    """Reads a column batch after batch, and records in `column` what the cells settle."""

    def __init__(self, column: Column, place: int, header: Header, options: ReadOptions) -> None:
        declared = header.declared.get(place, Declared("empty"))
        if column.kind == "empty":
            column.kind = declared.kind
            _tell_meaning(column, options.notify)
        self.column = column
        self.place = place
        self.is_target = False
        self._delimiter = header.delimiter
        self._notify = options.notify
        self._missing = MISSING.difference(declared.categories).union(map(tidy, options.missing))
        self._as_nan = dict.fromkeys(self._missing, "nan")
        # A mark such as -999 also stands for -999.0.
        self._missing_numbers = [
            value
            for word in options.missing
            if (value := parse_number(word.replace(",", "."), ".")) is not None
        ]
        self._categories: dict[str, str | None] = {}
        self._spellings = {_gist(text): text for text in options.categories.get(column.name, ())}
        self._told_of_spellings = False
        self._may_hold_numbers = False
        self._told_of_scale = False

    def count_values(self, cells: Sequence[str]) -> Counter[str]:
        """Count the cells that are surely not missing."""
        counts = Counter(map(tidy, cells))
        return Counter({cell: n for cell, n in counts.items() if not self._lacks_number(cell)})

    def recognise(self, cells: Sequence[str]) -> None:
        """Decide the column's kind from a sample."""
        counts = self.count_values(cells)
        found = recognise_column(self.column.name, counts)
        if self.column.kind == "numeric":
            found.kind = "number" if found.kind in ("text", "empty") else found.kind
        elif not counts and self.is_target and not self._missing.issuperset(map(tidy, cells)):
            found.kind = "text"  # Classes such as "none" and "-".
        self.column.kind, self.column.unit = found.kind, found.unit
        _tell_meaning(self.column, self._notify)
        self._may_hold_numbers = found.kind == "text"

    def read(
        self, cells: Sequence[str], lines: Sequence[int]
    ) -> tuple[np.ndarray, dict[int, Exception]]:
        """Return float64 values, or objects for text, and the fault of each row that has one."""
        if self.column.kind == "empty":
            # Only the first value decides, so that it does not matter how rows are batched.
            self.recognise(list(self.count_values(cells))[:1])
        if self.column.kind == "empty":
            return np.full(len(cells), np.nan), {}
        if self.column.kind == "text":
            return self._read_text(cells, lines), {}
        faults: dict[int, Exception] = {}
        values = self._read_plain(cells)
        if values is None:
            values = np.full(len(cells), np.nan)
            for row, cell in enumerate(cells):
                try:
                    values[row] = self._read_number(cell)
                except (BadCell, AmbiguousCell) as fault:
                    faults[row] = fault
        if self.column.kind == "number" and not self._told_of_scale:
            self._tell_of_scale(cells, values, lines)
        if self._missing_numbers and self.column.kind == "number":
            values[np.isin(values, self._missing_numbers)] = np.nan
        for row in np.flatnonzero(np.abs(values) > MAX_MAGNITUDE).tolist():
            faults[row] = BadCell(f"{quoted(cells[row])} is past the limit of {MAX_MAGNITUDE:g}")
        return values, faults

    def _tell_of_scale(
        self, cells: Sequence[str], values: np.ndarray, lines: Sequence[int]
    ) -> None:
        """12B may be a house, and 950 among 1.2K and 3.4K may not be in thousands."""
        unit = self.column.unit if self.column.unit in POWERS else ""
        if not unit and not any(map("".join(cells).__contains__, POWERS)):
            return
        for cell, value, line in zip(map(tidy, cells), values, lines, strict=True):
            if abs(value) > 0 and suffix_of(cell) != unit:
                self._told_of_scale = True
                self._notify(
                    f"line {line}, column {quoted(self.column.name)}: {quoted(cell)} is read as "
                    f"{value:,.12g}{unit}" + (", the unit of the first rows" if unit else "")
                )
                return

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
        return text in self._missing or text.lower() in _MISSING_NUMBER

    def _read_number(self, cell: str) -> float:
        text, column = tidy(cell), self.column
        if self._lacks_number(text):
            return math.nan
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
            if text.split()[0].count(".") == 2 and len(readings(text, self.column)) == 2:
                return "dmy"  # Nobody writes the month first with full stops.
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

    def _read_text(self, cells: Sequence[str], lines: Sequence[int]) -> np.ndarray:
        if len(self._categories) > _REMEMBERED_CATEGORIES:
            self._categories.clear()
        if not self._categories.keys() >= set(cells):
            for cell, line in zip(cells, lines, strict=True):
                if cell not in self._categories:
                    self._categories[cell] = self._new_category(tidy(cell), line)
        return np.array([self._categories[cell] for cell in cells], dtype=object)

    def _new_category(self, text: str, line: int) -> str | None:
        if text in self._missing:
            return None
        if len(self._spellings) < _REMEMBERED_CATEGORIES:
            self._warn_of_slips(text, line)
        return text

    def _warn_of_slips(self, text: str, line: int) -> None:
        place = f"line {line}, column {quoted(self.column.name)}"
        other = self._spellings.setdefault(_gist(text), text)
        if other != text and not self._told_of_spellings:
            self._told_of_spellings = True
            self._notify(f"{place}: {quoted(text)} and {quoted(other)} count as two categories")
        if self._may_hold_numbers and is_readable(text, Column("", "number")):
            self._may_hold_numbers = False
            self._notify(
                f"{place}: {quoted(text)} counts as a category, since the column also holds "
                "words; name those with --missing if they mean no value"
            )


def _tell_meaning(column: Column, notify: Callable[[str], None]) -> None:
    if column.kind in MEANINGS:
        notify(f"column {quoted(column.name)} is read as {MEANINGS[column.kind]}")


def _gist(category: str) -> str:
    return folded(category).rstrip(".")
