"""Finds the delimiter and the width of a table that has no row of names."""

from collections import Counter
from typing import NamedTuple

from xcsmix.tables.csv.splitting import (
    ALIGNED,
    DELIMITERS,
    count_opening_comments,
    filled_lines,
    is_numeric,
)
from xcsmix.tables.lines import Lines
from xcsmix.tables.options import ReadOptions, TableError
from xcsmix.tables.rows import Header, check_width

_LINES_SEARCHED = 1000
_ROWS_JUDGED = 60


class _Layout(NamedTuple):
    delimiter: str
    width: int
    fits: bool
    words: int
    share_of_words: float


def number_columns(lines: Lines, options: ReadOptions) -> Header:
    """Name the columns 1, 2, 3 and so on. Only the opening comments are consumed."""
    top = lines.peek(_LINES_SEARCHED)
    comments = count_opening_comments(top)
    if comments == len(top):  # Rows that all start with # are no comments.
        comments = 0
    top = top[comments : comments + _ROWS_JUDGED]
    if not "".join(top).strip():
        raise TableError("there is no table: the input is empty")
    best, *others = (
        _layout(top, delimiter) for delimiter in options.delimiter or (*DELIMITERS, ALIGNED)
    )
    for other in others:
        # A wrong delimiter glues numbers into words.
        is_cleaner = other.words < best.words and other.share_of_words < best.share_of_words
        if other.fits > best.fits or (other.fits and is_cleaner):
            best = other
    lines.put_back(lines.take()[comments:])
    names = [str(number) for number in range(1, best.width + 1)]
    check_width(names)
    return Header(names, best.delimiter, comments, is_numbered=True)


def _layout(top: list[str], delimiter: str) -> _Layout:
    filled = list(filled_lines(top, delimiter))
    rows = [line.cells for line in filled if not line.is_comment]
    rows = rows or [line.cells for line in filled] or [[""]]
    width, count = Counter(map(len, rows)).most_common(1)[0]
    cells = [cell for row in rows for cell in row]
    words = sum(1 + ("  " in cell.strip()) for cell in cells if not is_numeric(cell))
    fits = width > 1 and 2 * count > len(rows)
    return _Layout(delimiter, width, fits, words, words / len(cells))
