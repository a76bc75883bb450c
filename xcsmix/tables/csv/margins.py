"""Tells the text around a table from its rows: titles and units above them, and notes below."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from xcsmix.tables.csv.splitting import Line, is_numeric
from xcsmix.tables.names import bare, lacks_number, tidy
from xcsmix.tables.recognition import is_readable, recognise_column
from xcsmix.tables.rows import Block

_ROWS_JUDGED = 60
_MOST_CAPTIONS = 4
_MOST_NOTES = 200


class _Likeness:
    """Knows from some rows what each column's cells are like."""

    def __init__(self, rows: Sequence[list[str]], width: int) -> None:
        columns = zip(*(row for row in rows if len(row) == width), strict=True)
        self._counts = [Counter(map(tidy, cells)) for cells in columns] or [Counter()] * width
        self._columns = [
            recognise_column("", {cell: n for cell, n in counts.items() if not lacks_number(cell)})
            for counts in self._counts
        ]
        self.is_measured = [column.kind not in ("text", "empty") for column in self._columns]

    def filled_places(self, row: list[str]) -> list[int]:
        return [place for place, cell in enumerate(row) if not lacks_number(tidy(cell))]

    def fitting_places(self, row: list[str]) -> list[int]:
        """Find the cells that are a value of their column's kind, or a category that recurs."""
        return [
            place
            for place in self.filled_places(row[: len(self._columns)])
            if is_readable(row[place], self._columns[place])
            or (not self.is_measured[place] and self._counts[place][tidy(row[place])] > 1)
        ]

    def count_misplaced_words(self, row: list[str]) -> int:
        filled = self.filled_places(row[: len(self._columns)])
        return sum(self.is_measured[place] for place in {*filled} - {*self.fitting_places(row)})


def header_below_titles(rows: Sequence[Line], known: set[str]) -> int:
    """Return the number of the last line before the data that may be the header, or else 0.

    Such a line has wanted names, and nothing in common with the cells below it.
    """
    found, most_known = 0, 0
    for at, line in enumerate(rows):
        below = [row.cells for row in rows[at + 1 :] if len(row.cells) == len(line.cells)]
        shared = sum(
            bool(cell.strip()) and (cell in cells or (is_numeric(cell) and is_numeric(cells[-1])))
            for cell, cells in zip(line.cells, zip(*below, strict=True), strict=False)
        )
        known_names = len(known.intersection(map(bare, line.cells)))
        most_known = max(most_known, known_names)
        # Values above any wanted name, such as a station's place, are a part of the title.
        if most_known and 2 * shared >= len(line.cells) and (shared > 1 or found):
            return found if found > rows[0].number else 0
        is_all_names = not shared and not any(map(is_numeric, line.cells))
        if 0 < known_names == most_known and is_all_names and 2 * len(below) >= len(rows) - at:
            found = line.number
    return 0


def find_captions(rows: Sequence[Line], width: int) -> Sequence[Line]:
    """Return the first rows below a header if they have words, such as units, above numbers."""
    if not rows or any(map(is_numeric, rows[0].cells)):
        return []
    for count, line in enumerate(rows[: _MOST_CAPTIONS + 1]):
        below = [row.cells for row in rows[count + 1 :]]
        # The rows right below may be captions too, which must not hide the numbers.
        numeric = [row for row in below if any(map(is_numeric, row))]
        likeness = _Likeness(numeric or below, width)
        words, filled = (
            likeness.count_misplaced_words(line.cells),
            likeness.filled_places(line.cells),
        )
        # One word beside a category is a row with a slip in it.
        if likeness.fitting_places(line.cells) or words < min(2, len(filled)) or not words:
            return rows[:count]
    return []


def without_notes(
    blocks: Iterator[Block], width: int, notify: Callable[[str], None]
) -> Iterator[Block]:
    """Hold back what may be notes, and drop it if no row of the table follows."""
    first_rows: list[list[str]] = []
    likeness, held = None, Block([], [])
    for block in blocks:
        if len(first_rows) < _ROWS_JUDGED:
            first_rows, likeness = first_rows + block.rows[: _ROWS_JUDGED - len(first_rows)], None
        if held.rows:
            block = Block(held.rows + block.rows, [*held.lines, *block.lines])
        start = len(block.rows)
        if block.rows and not _is_plainly_data(block.rows[-1], width):
            likeness = likeness or _Likeness(first_rows, width)
            start = _start_of_notes(block.rows, width, likeness)
        held = block.between(start, None)
        yield block.between(0, start) if held.rows else block
    if lines := [line for row, line in zip(*held, strict=True) if not _is_blank(row)]:
        notify(f"leaving out the notes below the table, from line {lines[0]} on")


def _is_blank(row: list[str]) -> bool:
    return not "".join(row).strip()


def _is_plainly_data(row: list[str], width: int) -> bool:
    return len(row) == width and 2 * sum(map(is_numeric, row)) >= width


def _start_of_notes(rows: list[list[str]], width: int, likeness: _Likeness) -> int:
    """Return where the last rows turn blank or into notes."""
    start = len(rows)
    for at in reversed(range(max(0, len(rows) - _MOST_NOTES), len(rows))):
        row = rows[at]
        if _is_blank(row):
            start = at if start == at + 1 or _is_set_apart(rows[at + 1], width, likeness) else start
        elif not _is_prose(row, width, likeness):
            break
        elif not likeness.fitting_places(row) and _lacks_the_tables_form(row, width, likeness):
            start = at
    return start


def _is_prose(row: list[str], width: int, likeness: _Likeness) -> bool:
    """A row that is cut short, or has another delimiter, still has mostly values."""
    pieces = re.split(r"[,;|\s]+", " ".join(row).strip())
    if 2 * sum(map(is_numeric, pieces)) >= len(pieces) and len(pieces) >= min(3, width):
        return False
    fitting, filled = likeness.fitting_places(row), likeness.filled_places(row)
    text = "".join(row).strip()
    return 2 * len(fitting) < len(filled) and (any(map(str.isalpha, text)) or not text[0].isdigit())


def _lacks_the_tables_form(row: list[str], width: int, likeness: _Likeness) -> bool:
    """A spreadsheet pads a note with empty cells, and then it stands where a number should."""
    return len(row) != width or (likeness.is_measured[0] and width > 1 and _is_blank(row[1:]))


def _is_set_apart(row: list[str], width: int, likeness: _Likeness) -> bool:
    """Below a blank line, a note may be as wide as the table."""
    is_padded = width > 1 and _is_blank(row[1:])
    return len(row) != width or is_padded or likeness.count_misplaced_words(row) > 1
