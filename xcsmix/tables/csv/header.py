"""Finds the delimiter and the row of column names, below any title."""

import csv
import re
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xcsmix.tables.csv.lines import Lines
from xcsmix.tables.names import folded, tidy
from xcsmix.tables.options import ReadOptions, TableError

MAX_COLUMNS = 10_000
_LINES_SEARCHED = 60
_PAUSE_SECONDS = 0.5
_DELIMITERS = ",;\t|"
_NUMERIC = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")


class Header(NamedTuple):
    names: list[str]
    delimiter: str
    line: int  # The last one, if a quoted name holds a line break.


class _Candidate(NamedTuple):
    known_names: int
    fits_rows_below: bool
    words: int
    header: Header


def read_header(lines: Lines, wanted: Sequence[str], options: ReadOptions) -> Header:
    """Consume the lines up to the header. The names in `wanted` help to recognise it."""
    known = {folded(name) for name in wanted}
    top: list[str] = []
    while len(top) < _LINES_SEARCHED:
        if top and not lines.wait(time.monotonic() + _PAUSE_SECONDS):
            best = _best_candidate(top, known, options.delimiter)
            if best and (best.known_names or len(top) >= best.header.line + 3):
                break
        if not (more := lines.take()):
            break
        top += more
    best = _best_candidate(top[:_LINES_SEARCHED], known, options.delimiter)
    if best is None:
        raise TableError("there is no table: the input is empty")
    _check(best, top)
    header = best.header
    lines.put_back(top[header.line :])
    if any(line.strip() for line in top[: header.line - 1]):
        options.notify(f"taking line {header.line} as the header")
    return header


def _best_candidate(top: list[str], known: set[str], delimiter: str | None) -> _Candidate | None:
    if delimiter is None and top and re.fullmatch(r"sep=[^\w\"]", top[0]):
        delimiter = top[0][-1]  # Excel's way to name it.
    candidates = [
        candidate
        for each in delimiter or _DELIMITERS
        for candidate in _candidates(top, each, known)
    ]
    return max(candidates, key=_merit, default=None)


def _merit(candidate: _Candidate) -> tuple[int, bool, int]:
    # Under a wrong delimiter every row is one cell wide, so fitting proves nothing there.
    fits = candidate.fits_rows_below and len(candidate.header.names) > 1
    return candidate.known_names, fits, candidate.words


def _candidates(top: list[str], delimiter: str, known: set[str]) -> Iterator[_Candidate]:
    rows = list(_filled_rows(top, delimiter))
    for index, (line, cells) in enumerate(rows):
        names = [" ".join(tidy(cell).splitlines()) for cell in cells[: MAX_COLUMNS + 1]]
        below = [len(other) for _, other in rows[index + 1 :]]
        fits = 2 * below.count(len(cells)) >= len(below)
        words = len({name for name in names if name and not _NUMERIC.fullmatch(name)})
        known_names = len(known.intersection(map(folded, names)))
        yield _Candidate(known_names, fits, words, Header(names, delimiter, line))
        # Below a full row of names or of numbers come data, even if they look like names.
        numbers = sum(1 for name in names if _NUMERIC.fullmatch(name))
        if fits and max(words, numbers) >= max(3, len(names)):
            return


def _filled_rows(top: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader((line + "\n" for line in top), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield reader.line_num, cells
    except csv.Error:
        yield reader.line_num, [top[reader.line_num - 1][:100]]


def _check(candidate: _Candidate, top: list[str]) -> None:
    names, _, line = candidate.header
    if len(names) > MAX_COLUMNS:
        raise TableError(f"line {line} has more than the limit of {MAX_COLUMNS:,} columns")
    if candidate.known_names:
        return
    if names[0].startswith(("{", "[{")):
        raise TableError("this looks like JSON; save the table as CSV")
    if any("\0" in line for line in top):
        raise TableError("this is not a text table; save it as CSV, or give --encoding")
    if candidate.words <= sum(1 for name in names if _NUMERIC.fullmatch(name)):
        raise TableError(f"line {line} holds numbers, not column names; add a header row")
